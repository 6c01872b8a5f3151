import type { Reader } from "../api/types";
import { List } from "../details/parts";
import { KindIcon } from "../ui/KindIcon";
import { Ago, Name } from "../ui/text";
import { counted } from "../ui/words";

const KINDS = { user: "User", tool: "BI tool", dashboard: "Dashboard" };

/** People, tools and dashboards, the busiest first. */
export function Readers({ readers }: { readers: readonly Reader[] }) {
  return (
    <List title="Readers" items={readers} atFirst={10}>
      {({ name, kind, label, reads, last_read }) => (
        <div className="row still">
          <KindIcon kind={kind} />
          <Name parts={[`${KINDS[kind]} `, name === "restricted" ? "Name withheld" : label]} />
          <Reads reads={reads} last={last_read} />
        </div>
      )}
    </List>
  );
}

export function Reads({ reads, last }: { reads: number; last: string }) {
  return (
    <span className="aside">
      {counted(reads, "read")} · <Ago time={last} />
    </span>
  );
}
