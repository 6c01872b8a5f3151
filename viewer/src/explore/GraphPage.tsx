import { useMemo, useState } from "react";

import { Canvas } from "../canvas/Canvas";
import { DetailsPanel } from "../details/DetailsPanel";
import { densityFor, pictureOf } from "../graph/geometry";
import type { Lineage } from "../graph/lineage";
import { sceneOf } from "../graph/scene";
import { lensOf } from "../graph/tags";
import { NO_TAGS, useCardTags, useTagReport } from "../tags/useTags";
import { useShortcut, useWidth } from "../ui/hooks";
import { Loading } from "../ui/states";
import { go, releaseColumn, select } from "../view/navigation";
import { isPast } from "../view/requests";
import { readSelection, type View } from "../view/view";
import { GraphError } from "./GraphError";
import { Heading } from "./Heading";
import { Legend } from "./Legend";
import { Notices } from "./Notices";
import { Toolbar } from "./Toolbar";
import { useColumnLists } from "./useColumnLists";
import { useChain, useLineage } from "./useLineage";
import { useListedIds } from "./useListedIds";

export function GraphPage({ view }: { view: View }) {
  const { data, error, refetch, isPlaceholderData } = useLineage(view);
  useShortcut("Escape", () => {
    if (view.column !== null) releaseColumn();
    else if (view.details === null && data) go({ tag: null });
    else select(null);
  });
  if (data && !error) return <Graph view={view} lineage={data} isStale={isPlaceholderData} />;
  return (
    <main className="stage centred">
      {error ? (
        <GraphError error={error} view={view} retry={refetch} />
      ) : (
        <Loading what="lineage" />
      )}
    </main>
  );
}

function Graph({ view, lineage, isStale }: { view: View; lineage: Lineage; isStale: boolean }) {
  const tracing = useChain(view);
  const chain = tracing.data ?? null;
  const report = useTagReport(view.tag).data;
  const lens = useMemo(() => (report ? lensOf(report) : null), [report]);
  const { jobs, movement, hide_kind, show, compact } = view;
  const past = isPast(view);
  const scene = useMemo(
    () => sceneOf(lineage, chain, lens, { jobs, movement, hide_kind, show, past }),
    [lineage, chain, lens, jobs, movement, hide_kind, show, past],
  );
  // Only the present tags are known, so a view of the past has none on its cards.
  const held = useCardTags(scene).data?.tags;
  const tagging = useMemo(
    () => ({ tags: past || !held ? NO_TAGS : held, lens }),
    [past, held, lens],
  );
  const { lists, browse } = useColumnLists(scene, chain, lens, view.open);
  // With the details, so that opening them changes no card.
  const [stage, setStage] = useState<HTMLElement | null>(null);
  const width = useWidth(stage) ?? Infinity;
  const density = useMemo(
    () => (compact ? "compact" : chain || lens ? "roomy" : densityFor(scene, width)),
    [compact, chain, lens, scene, width],
  );
  const picture = useMemo(
    () => pictureOf(scene, chain, lists, density),
    [scene, chain, lists, density],
  );
  useListedIds(view, lineage);
  const selection = readSelection(view.details);
  return (
    <main ref={setStage} className="stage">
      <Heading view={view} lineage={lineage} scene={scene} />
      <Toolbar view={view} lineage={lineage} scene={scene} />
      <div
        className="workspace"
        aria-busy={
          isStale || (tracing.isFetching && !tracing.isRefetching) || tracing.isPlaceholderData
        }
      >
        <Canvas picture={picture} tagging={tagging} view={view} browse={browse}>
          {!isStale && (
            <Notices view={view} lineage={lineage} picture={picture} chainError={tracing.error} />
          )}
          <Legend />
        </Canvas>
        {selection && (
          <DetailsPanel
            key={view.details}
            selection={selection}
            view={view}
            scene={scene}
            chain={chain}
          />
        )}
      </div>
    </main>
  );
}
