import { ChevronRight, Info } from "lucide-react";

import type { Sync } from "../api/types";
import { When } from "../ui/text";
import { figure } from "../ui/words";
import { adjust } from "../view/navigation";
import { Problems } from "./Problems";
import { SyncFaults } from "./SyncFaults";
import { SyncStatus } from "./SyncStatus";

const COUNTS = [
  ["read", "Rows read"],
  ["lineage", "Lineage"],
  ["no_data", "No data moved"],
  ["skipped", "Skipped"],
  ["problem", "Problems"],
] as const;
const HEADINGS = ["Sync", "Source", "Status", "Started"];
const FIGURES = [...COUNTS.map(([, heading]) => heading), "New edges"];

export function SyncTable({ syncs, opened }: { syncs: Sync[]; opened: string | null }) {
  const isListed = syncs.some((sync) => String(sync.id) === opened);
  return (
    <>
      {opened && !isListed && (
        <section className="source-card" aria-label={`Sync ${opened}`}>
          <h2>Sync #{opened}</h2>
          <Problems of={{ sync: opened }} />
        </section>
      )}
      <h2>Recent syncs</h2>
      <div className="table-frame">
        <table aria-label="Recent syncs">
          <thead>
            <tr>
              {[...HEADINGS, ...FIGURES].map((heading) => (
                <th key={heading} className={FIGURES.includes(heading) ? "figure" : undefined}>
                  {heading}
                </th>
              ))}
            </tr>
          </thead>
          {syncs.map((sync) => (
            <SyncRows key={sync.id} sync={sync} isOpen={String(sync.id) === opened} />
          ))}
        </table>
      </div>
    </>
  );
}

function SyncRows({ sync, isOpen }: { sync: Sync; isOpen: boolean }) {
  const { rows, edges, notices = [], partial_rows: partly = 0 } = sync.report;
  const toggle = () => adjust({ sync: isOpen ? null : String(sync.id) });
  return (
    <tbody>
      <tr>
        <td>
          <button
            type="button"
            className="disclosure"
            aria-label={`Sync ${sync.id}`}
            aria-expanded={isOpen}
            onClick={toggle}
          >
            <ChevronRight />#{sync.id}
          </button>
        </td>
        <td>{sync.source}</td>
        <td>
          <SyncStatus sync={sync} />
        </td>
        <td>
          <When time={sync.started_at} />
        </td>
        {COUNTS.map(([key]) => (
          <td
            key={key}
            className="figure"
            data-tone={key === "problem" && rows?.[key] ? "warn" : null}
          >
            {rows ? figure(rows[key]) : "–"}
            {key === "lineage" && partly > 0 && (
              <span className="hint"> ({figure(partly)} in part)</span>
            )}
          </td>
        ))}
        <td className="figure">{edges ? figure(edges.new) : "–"}</td>
      </tr>
      {isOpen && (
        <tr>
          <td colSpan={HEADINGS.length + FIGURES.length} className="opened">
            <div ref={bringIntoView} className="stack">
              <SyncFaults report={sync.report} />
              {notices.map(({ relation, message }, index) => (
                <div key={index} className="callout">
                  <Info />
                  <p>
                    <strong>{relation}</strong> {message}
                  </p>
                </div>
              ))}
              <Problems of={{ sync: sync.id }} />
            </div>
          </td>
        </tr>
      )}
    </tbody>
  );
}

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}
