/** The tabs that put a question to the API about an asset, or one of its columns. */

import type { Params } from "../api/client";
import { useReply } from "../api/queries";
import type { Affected, Cause, Impact, RootCause } from "../api/types";
import { Badge, type Tone } from "../ui/badges";
import { Loaded } from "../ui/states";
import { When } from "../ui/text";
import { counted, titled } from "../ui/words";
import { Readers } from "../usage/Readers";
import { AssetRow, JobRow, List, Path } from "./parts";
import { Verdict } from "./Verdict";

const AFFECTED = [
  ["dashboards", "Dashboards"],
  ["ml_models", "ML models"],
  ["definitions", "Business definitions"],
  ["assets", "Tables and views"],
  ["superseded", "Only through superseded lines"],
] as const;

export function ImpactTab({ place }: { place: Params }) {
  return (
    <Loaded query={useReply<Impact>("/impact", place)} what="the impact">
      {(impact) => (
        <>
          <Verdict
            tone={impact.coverage === null ? "warn" : "good"}
            message={impact.message}
            blindSpots={impact.blind_spots}
          />
          {AFFECTED.map(([key, title]) => (
            <List key={key} title={title} items={impact[key]}>
              {(affected) => <AffectedAsset affected={affected} />}
            </List>
          ))}
          <List title="Jobs" items={impact.jobs}>
            {(job) => <JobRow job={job} />}
          </List>
          <Readers readers={impact.readers} />
          {impact.left_out > 0 && (
            <p className="hint">At least {counted(impact.left_out, "more asset")} not listed.</p>
          )}
        </>
      )}
    </Loaded>
  );
}

function AffectedAsset({ affected }: { affected: Affected }) {
  const uses = affected.used_for.join(", ").replaceAll("_", " ");
  const how = {
    table: null,
    column: affected.restricted ? "Its columns are withheld" : affected.columns.join(", "),
    indirect: uses ? `Only to ${uses}` : "Its rows may change",
    possible: "Possibly: the columns it reads are not known",
  }[affected.usage];
  const owner = affected.owner ? `Owner: ${affected.owner}` : !affected.restricted && "Unowned";
  return (
    <>
      <AssetRow node={affected}>
        <span className="aside">{counted(affected.distance, "step")}</span>
      </AssetRow>
      <div className="under-row">
        <p>{[owner, how].filter(Boolean).join(" · ")}</p>
        {affected.distance > 1 && <Path steps={affected.path} />}
      </div>
    </>
  );
}

export function RootCauseTab({ place }: { place: Params }) {
  return (
    <Loaded query={useReply<RootCause>("/root-cause", place)} what="causes">
      {({ causes, message, truncated, blind_spots }) => (
        <>
          <Verdict
            tone={causes.length ? "warn" : "good"}
            message={message}
            blindSpots={blind_spots}
          />
          <List title="Causes, earliest first" items={causes}>
            {(cause) => <CauseEntry cause={cause} />}
          </List>
          {truncated && <p className="hint">More lies upstream than could be checked.</p>}
        </>
      )}
    </Loaded>
  );
}

const CAUSE_TONES: Record<Cause["kind"], Tone> = {
  failed_job: "bad",
  dropped: "bad",
  quality: "bad",
  skipped_job: "warn",
  overdue_job: "warn",
  schema_change: "accent",
};

function CauseEntry({ cause }: { cause: Cause }) {
  return (
    <div className="entry">
      <header>
        <Badge tone={CAUSE_TONES[cause.kind]}>{titled(cause.kind)}</Badge>
        <When time={cause.at} />
      </header>
      <p>{cause.message}</p>
      {cause.error && <pre className="error-text">{cause.error}</pre>}
      {cause.job ? <JobRow job={cause.job} /> : <AssetRow node={cause.asset} />}
      <Path steps={cause.path} />
    </div>
  );
}
