import type { Sync } from "../api/types";
import { Badge, StatusBadge } from "../ui/badges";

/** A sync that read everything may still not have understood it all. */
export function SyncStatus({ sync: { status, report } }: { sync: Sync }) {
  if (status === "succeeded" && (report.rows?.problem || report.partial_rows)) {
    return <Badge tone="warn">Succeeded with problems</Badge>;
  }
  return <StatusBadge status={status} />;
}
