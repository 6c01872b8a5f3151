import { request } from "../api/client";
import { useChange, useIdentity, useSources } from "../api/queries";
import type { Source } from "../api/types";
import { Badge } from "../ui/badges";
import { Button } from "../ui/buttons";
import { Failure } from "../ui/states";
import { Ago, Facts, When } from "../ui/text";
import { span, titled } from "../ui/words";
import { OpenProblems } from "./Problems";
import { SyncFaults } from "./SyncFaults";
import { SyncStatus } from "./SyncStatus";

const WATCH_MS = 1000;

export function SourceCard({ source }: { source: Source }) {
  const { last_sync: sync, lag_seconds: lag } = source;
  const isAdmin = useIdentity().data?.role === "admin";
  return (
    <article className="source-card" aria-label={source.name}>
      <header>
        <h2>{source.name}</h2>
        {!source.enabled && <Badge>Switched off</Badge>}
        {source.behind && <Badge tone="warn">Behind</Badge>}
        {sync && <SyncStatus sync={sync} />}
      </header>
      <Facts
        facts={{
          Type: titled(source.type),
          Namespace: source.namespace,
          Lag: lag === null ? "No live history" : span(Math.max(0, lag)),
          "Read up to": source.read_to && <When time={source.read_to} />,
          "Last sync": sync ? <Ago time={sync.started_at} /> : "Never",
          "Next sync": source.next_run_at && <Ago time={source.next_run_at} />,
          Problems: sync && !source.open_problems.length && "No rows with problems",
        }}
      />
      {sync && <SyncFaults report={sync.report} />}
      <OpenProblems source={source} />
      {isAdmin && <SourceActions source={source} />}
    </article>
  );
}

function SourceActions({ source }: { source: Source }) {
  const path = `/sources/${encodeURIComponent(source.name)}`;
  const lastSync = source.last_sync?.id;
  const start = useChange(async () => {
    await request(`${path}/sync`, { method: "POST" });
    return { after: lastSync };
  });
  const flip = useChange(() =>
    request(path, { method: "PATCH", body: { enabled: !source.enabled } }),
  );
  // Only a source that the daemon schedules can be started or stopped from here.
  if (source.enabled && source.next_run_at === null) return null;
  const isQueued = start.isSuccess && start.data.after === lastSync;
  const isBusy = isQueued || source.last_sync?.status === "running";
  const error = start.error ?? flip.error;
  return (
    <>
      {error && <Failure error={error} />}
      <div className="actions">
        <Button
          disabled={start.isPending || !source.enabled}
          onClick={() => start.mutate(undefined)}
        >
          Sync now
        </Button>
        <Button disabled={flip.isPending} onClick={() => flip.mutate(undefined)}>
          {source.enabled ? "Switch off" : "Switch on"}
        </Button>
        <span className="hint" role="status">
          {isBusy && <Progress>{isQueued ? "Queued" : "Syncing"}</Progress>}
        </span>
      </div>
    </>
  );
}

/** While it is shown, the sources are read more often. */
function Progress({ children }: { children: string }) {
  useSources(WATCH_MS);
  return children;
}
