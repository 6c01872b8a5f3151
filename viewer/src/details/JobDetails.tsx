import { Crosshair } from "lucide-react";

import { usePages, useReply } from "../api/queries";
import type { JobDetail, Run } from "../api/types";
import { Badge, JobBadges, StatusBadge } from "../ui/badges";
import { MoreButton } from "../ui/buttons";
import { OutsideLink, ViewLink } from "../ui/links";
import { Loaded } from "../ui/states";
import { Facts, Name, Sql, When } from "../ui/text";
import { every, sentence, titled } from "../ui/words";
import { go } from "../view/navigation";
import { pastParams } from "../view/requests";
import { centredOn, type View } from "../view/view";
import { AssetRow, List, PanelHead, Section } from "./parts";

const ANALYSES = {
  complete: "Everything in it was understood.",
  partial: "Some edges were left out.",
  fallback: "Its text could not be read, so a coarser account stands in.",
  failed: "No edges are known.",
  none: "There was nothing to analyse.",
};

export function JobDetails({ id, view }: { id: string; view: View }) {
  const query = useReply<JobDetail>(`/jobs/${encodeURIComponent(id)}`, pastParams(view));
  return (
    <>
      <PanelHead kind="job">
        <Name parts={query.data ? ["Job ", query.data.label] : ["", "Job"]} />
      </PanelHead>
      <div className="panel-body">
        <Loaded query={query} what="the job">
          {(job) => <Body job={job} view={view} />}
        </Loaded>
      </div>
    </>
  );
}

function Body({ job, view }: { job: JobDetail; view: View }) {
  const { last_run: run, usual_interval_seconds: usual, analysis } = job;
  const id = String(job.id);
  return (
    <>
      <Facts
        facts={{
          Name: job.name !== job.label && job.name,
          Kind: titled(job.kind),
          Owner: job.owner ?? "Unowned",
          Status: <JobBadges job={job} />,
          "Last run": run ? <When time={run.ended_at ?? run.started_at} /> : "Never",
          "Usually runs": usual ? sentence(every(usual)) : null,
          "Next expected": job.next_expected && <When time={job.next_expected} />,
        }}
      />
      {run?.error && <pre className="error-text">{run.error}</pre>}
      <div className="actions">
        {view.job !== id && (
          <ViewLink className="button" to={centredOn(view, { job: id, details: view.details })}>
            <Crosshair /> Centre here
          </ViewLink>
        )}
        <OutsideLink url={job.url}>Open job</OutsideLink>
      </div>
      <List title="Inputs" items={job.inputs} none="None are known.">
        {(node) => <AssetRow node={node} />}
      </List>
      <List title="Outputs" items={job.outputs} none="None are known.">
        {(node) => <AssetRow node={node} />}
      </List>
      <Section title="Analysis">
        <p>
          <StatusBadge status={analysis.status} /> {ANALYSES[analysis.status]}
        </p>
        {analysis.warnings.map(({ code, message }, index) => (
          <div key={index} className="entry">
            <header>
              <Badge tone="warn">{titled(code)}</Badge>
            </header>
            {message && <p>{message}</p>}
          </div>
        ))}
      </Section>
      {job.sql && (
        <Section title="SQL">
          <JobSql job={job} sql={job.sql} />
        </Section>
      )}
      <Runs job={id} current={view.run} />
    </>
  );
}

/** Only statements that succeeded are kept, so their text must not pass for one that did not. */
function JobSql({ job, sql }: { job: JobDetail; sql: string }) {
  if (!job.sql_ran_at || job.status === "succeeded") return <Sql text={sql} />;
  return (
    <>
      {job.status === "failed" && <p className="hint">The SQL that failed is not kept.</p>}
      <details className="earlier-sql">
        <summary>
          SQL that last succeeded, on <When time={job.sql_ran_at} />
        </summary>
        <Sql text={sql} />
      </details>
    </>
  );
}

function Runs({ job, current }: { job: string; current: string | null }) {
  const runs = usePages<Run>("/runs", { job, limit: 10 });
  return (
    <Section title="Runs">
      <Loaded query={runs} what="runs">
        {(items) => (
          <ul>
            {items.map(({ run_id: id, status, started_at }, index) => (
              <li key={index} className="run" title={id ?? undefined}>
                <When time={started_at} />
                <StatusBadge status={status} />
                {id && (
                  <button
                    type="button"
                    className="link"
                    onClick={() => go({ run: id === current ? null : id })}
                  >
                    {id === current ? "Show all runs" : "Show only this run"}
                  </button>
                )}
              </li>
            ))}
            {!items.length && <li className="hint">None are recorded.</li>}
          </ul>
        )}
      </Loaded>
      <MoreButton pages={runs} />
    </Section>
  );
}
