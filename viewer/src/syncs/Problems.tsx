import { TriangleAlert } from "lucide-react";
import { useState } from "react";

import type { Params } from "../api/client";
import { usePages } from "../api/queries";
import type { Source, SyncProblem } from "../api/types";
import { Badge } from "../ui/badges";
import { MoreButton } from "../ui/buttons";
import { Dialog } from "../ui/overlays";
import { Loaded } from "../ui/states";
import { Sql } from "../ui/text";
import { counted, figure, titled } from "../ui/words";

/** What no sync has mended yet, however long ago it was read. */
export function OpenProblems({ source: { name, open_problems: open } }: { source: Source }) {
  const [isListed, setListed] = useState(false);
  if (!open.length) return null;
  return (
    <div className="callout" data-tone="warn">
      <TriangleAlert />
      <div>
        <p>
          <strong>Some rows were not understood,</strong> so lineage may be missing.{" "}
          {open.map(({ code, rows }) => `${titled(code)}: ${figure(rows)}`).join(", ")}.
        </p>
        <button type="button" className="link" onClick={() => setListed(true)}>
          See the rows and what to do
        </button>
      </div>
      {isListed && (
        <Dialog title={`Open problems of ${name}`} onClose={() => setListed(false)}>
          <Problems of={{ source: name }} />
        </Dialog>
      )}
    </div>
  );
}

export function Problems({ of }: { of: Params }) {
  const problems = usePages<SyncProblem>("/problems", { ...of, limit: 20 });
  return (
    <>
      <Loaded query={problems} what="problems">
        {(items) => (
          <ul className="stack" aria-label="Problems">
            {items.map((problem, index) => (
              <Problem key={index} problem={problem} />
            ))}
            {!items.length && <li className="hint">No problems are recorded.</li>}
          </ul>
        )}
      </Loaded>
      <MoreButton pages={problems} />
    </>
  );
}

function Problem({ problem }: { problem: SyncProblem }) {
  const { code, rows, relation, statement_id, message, sql, open, remedy } = problem;
  return (
    <li className="entry">
      <header>
        <Badge tone={open ? "warn" : "plain"}>{titled(code)}</Badge>
        {!open && <Badge title="A later sync read it again">Closed</Badge>}
        <span className="hint">
          {[counted(rows, "row"), relation, statement_id].filter(Boolean).join(" · ")}
        </span>
      </header>
      {message && <p>{message}</p>}
      {sql && <Sql text={sql} />}
      {open && (
        <p>
          <strong>What to do:</strong>{" "}
          {remedy
            .split("`")
            .map((text, index) => (index % 2 ? <code key={index}>{text}</code> : text))}
        </p>
      )}
    </li>
  );
}
