import { PanelRight, Plus } from "lucide-react";
import { useMemo, useState } from "react";

import { useMayEdit, useReply } from "../api/queries";
import type { Facets, Timing } from "../api/types";
import { AddEdge } from "../editing/AddEdge";
import { type Card, kindOf, nameOf, selectionOf } from "../graph/cards";
import type { Lineage } from "../graph/lineage";
import { DIRECTIONS } from "../graph/paths";
import { countsOf, type Scene } from "../graph/scene";
import { TroubleBadge } from "../ui/badges";
import { Button } from "../ui/buttons";
import { useTitle } from "../ui/hooks";
import { KindIcon } from "../ui/KindIcon";
import { Ago, When } from "../ui/text";
import { counted, every, figure } from "../ui/words";
import { select } from "../view/navigation";
import { isPast } from "../view/requests";
import type { View } from "../view/view";
import { ExportMenu } from "./ExportMenu";

interface Props {
  view: View;
  lineage: Lineage;
  scene: Scene;
}

export function Heading({ view, lineage, scene }: Props) {
  const centre = scene.cards.find((card) => card.id === scene.root) as Card;
  const [isAdding, setAdding] = useState(false);
  const mayEdit = useMayEdit();
  useTitle(nameOf(centre));
  return (
    <header className="heading">
      <KindIcon kind={kindOf(centre)} />
      <div className="heading-text">
        <h1 title={nameOf(centre)}>{nameOf(centre)}</h1>
        <Summary
          view={view}
          lineage={lineage}
          namespace={centre.type === "asset" && centre.node.namespace}
        />
      </div>
      <div className="actions">
        {mayEdit && (
          <Button onClick={() => setAdding(true)}>
            <Plus /> Add edge
          </Button>
        )}
        <ExportMenu view={view} leftOut={lineage.leftOut} scene={scene} name={nameOf(centre)} />
        <Button
          aria-pressed={view.details !== null}
          onClick={() => select(view.details === null ? selectionOf(centre) : null)}
        >
          <PanelRight /> Details
        </Button>
      </div>
      {isAdding && (
        <AddEdge
          around={centre.type === "asset" ? centre.node : null}
          onClose={() => setAdding(false)}
        />
      )}
    </header>
  );
}

function Summary({
  view,
  lineage,
  namespace,
}: Omit<Props, "scene"> & { namespace: string | false }) {
  const scheme = namespace && `${namespace.split(":")[0]}:`;
  const namespaces = useReply<Facets>("/facets").data?.namespaces ?? [];
  const accounts = namespaces.filter((other) => scheme && other.startsWith(scheme));
  const counts = useMemo(() => countsOf(lineage, view), [lineage, view]);
  const parts = [
    accounts.length > 1 && namespace,
    ...DIRECTIONS.map((direction) => {
      const { count, isExact } = counts[direction];
      return `${isExact ? "" : "at least "}${figure(count)} ${direction}`;
    }),
    counts.external > 0 && `${figure(counts.external)} external`,
    lineage.jobs.size > 0 && counted(lineage.jobs.size, "job"),
  ];
  return (
    <p className="summary" role="status" aria-label="Summary">
      <span>
        {parts.filter(Boolean).join(" · ")}
        <LastRun timing={lineage.timing} view={view} />
      </span>
      {lineage.timing.last_run?.status === "failed" && <TroubleBadge trouble="failed" />}
      {lineage.timing.overdue && <TroubleBadge trouble="overdue" />}
    </p>
  );
}

function LastRun({ timing, view }: { timing: Timing; view: View }) {
  const { last_run: run, usual_interval_seconds: usual } = timing;
  if (!run) return null;
  const time = run.ended_at ?? run.started_at;
  return (
    <>
      {view.run ? " · ran " : " · last run "}
      {isPast(view) ? <When time={time} /> : <Ago time={time} />}
      {usual ? `, usually ${every(usual)}` : null}
    </>
  );
}
