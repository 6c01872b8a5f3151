/** Pieces that the details of assets, jobs and edges share. */

import { X } from "lucide-react";
import { type ReactNode, useState } from "react";

import type { Job, Node, Step } from "../api/types";
import { JobBadges } from "../ui/badges";
import { Button, IconButton } from "../ui/buttons";
import { KindIcon } from "../ui/KindIcon";
import { Name } from "../ui/text";
import { figure, isPlaceholder, jobParts, nameParts, splitName, titled } from "../ui/words";
import { follow, select } from "../view/navigation";

export function PanelHead({ kind, children }: { kind?: string; children: ReactNode }) {
  return (
    <header className="panel-head">
      {kind && <KindIcon kind={kind} />}
      <h2>{children}</h2>
      <IconButton label="Close details" onClick={() => select(null)}>
        <X />
      </IconButton>
    </header>
  );
}

export function Withheld({ what }: { what: "asset" | "job" }) {
  return (
    <>
      <PanelHead kind="restricted">Restricted {what}</PanelHead>
      <p className="panel-body hint">
        Your token does not cover this {what}, so its name and details are withheld.
      </p>
    </>
  );
}

export function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="section" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

interface ListProps<T> {
  title: string;
  items: readonly T[];
  /** Said when there are no items. Without it, the whole section is left out. */
  none?: string;
  atFirst?: number;
  /** The list starts out long enough to hold the item for which this is true. */
  alsoShows?: (item: T) => boolean;
  children: (item: T) => ReactNode;
}

export function List<T>({ title, items, none, atFirst = 25, alsoShows, children }: ListProps<T>) {
  const [isWhole, setWhole] = useState(false);
  if (!items.length && !none) return null;
  const needed = alsoShows ? items.findIndex(alsoShows) + 1 : 0;
  const shown = isWhole ? items : items.slice(0, Math.max(atFirst, needed));
  return (
    <section className="section" aria-label={title}>
      <h3>
        {title} {items.length > 0 && <span className="tally">{figure(items.length)}</span>}
      </h3>
      {!items.length && <p className="hint">{none}</p>}
      <ul>
        {shown.map((item, index) => (
          <li key={index}>{children(item)}</li>
        ))}
      </ul>
      {shown.length < items.length && (
        <Button className="more" onClick={() => setWhole(true)}>
          Show all {figure(items.length)}
        </Button>
      )}
    </section>
  );
}

export function AssetRow({ node, children }: { node: Node; children?: ReactNode }) {
  const onClick = () => follow({ type: "asset", id: node.id });
  return (
    <button type="button" className="row" disabled={node.restricted} onClick={onClick}>
      <KindIcon kind={node.kind} />
      <Name parts={nameParts(node)} />
      {children}
    </button>
  );
}

export function JobRow({ job }: { job: Job }) {
  const onClick = () => follow({ type: "job", id: String(job.id) });
  const about = [titled(job.kind), job.owner].filter(Boolean).join(" · ");
  return (
    <button type="button" className="row" disabled={job.restricted} onClick={onClick}>
      <KindIcon kind="job" />
      <Name parts={job.restricted ? jobParts(job) : [about, job.label]} />
      <JobBadges job={job} />
    </button>
  );
}

export function Path({ steps }: { steps: readonly Step[] }) {
  if (steps.length < 2) return null;
  const whole = (step: Step, label: string) =>
    isPlaceholder(step.node_id) ? "withheld" : [label, step.column].filter(Boolean).join(".");
  return (
    <ol className="path" aria-label="Path">
      {steps.map((step, index) => (
        <li key={index} title={whole(step, step.label)}>
          {step.steps_left_out && `(${step.steps_left_out} more) `}
          {whole(step, splitName(step.label)[1])}
        </li>
      ))}
    </ol>
  );
}
