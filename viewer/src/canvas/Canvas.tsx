import {
  Background,
  MiniMap,
  ReactFlow,
  type ReactFlowProps,
  useStore,
  ViewportPortal,
} from "@xyflow/react";
import { type ReactNode, useEffect, useEffectEvent, useMemo, useState } from "react";

import { selectionOf } from "../graph/cards";
import type { Browsing } from "../graph/columns";
import { FAR_ZOOM, LEAST_ZOOM } from "../graph/framing";
import type { Picture } from "../graph/geometry";
import { Neighbours, pathThrough } from "../graph/paths";
import type { Tagging } from "../graph/tags";
import { classes } from "../ui/classes";
import { currentView, go, select } from "../view/navigation";
import { centredOn, readExpansions, type View, writeSelection } from "../view/view";
import { CameraButtons } from "./CameraButtons";
import { CardView } from "./CardView";
import { type CardNode, edgesOf, type LineEdge, nodesOf, StageContext } from "./elements";
import { LineView } from "./LineView";
import { light, useAnyLit } from "./spotlight";
import { useCamera } from "./useCamera";
import { useCardKeys } from "./useCardKeys";
import { AFTER_FRAMING_MS, useFraming } from "./useFraming";
import { useKeptFocus } from "./useKeptFocus";
import { useLayout } from "./useLayout";

const FEWEST_FOR_MAP = 14;
/** Past this, shadows and fades cost frames. */
const MOST_FOR_EFFECTS = 40;

const SETTINGS: ReactFlowProps<CardNode, LineEdge> = {
  nodeTypes: { card: CardView },
  edgeTypes: { line: LineView },
  minZoom: LEAST_ZOOM,
  maxZoom: 2,
  // Cards and labels hold real buttons, and the selection is in the address.
  nodesFocusable: false,
  edgesFocusable: false,
  elementsSelectable: false,
  nodesConnectable: false,
  disableKeyboardA11y: true,
  deleteKeyCode: null,
  selectionKeyCode: null,
  panActivationKeyCode: null,
  zoomOnDoubleClick: false,
  nodeDragThreshold: 4,
  nodeClickDistance: 4,
  onNodeDragStart: () => light(null),
  onNodeMouseLeave: () => light(null),
  onEdgeMouseLeave: () => light(null),
  onEdgeClick: (_, edge) => select(edge.data.selection),
  onPaneClick: () => select(null),
  onNodeClick: (event, node) => isControl(event.target) || select(selectionOf(node.data.card)),
  onNodeDoubleClick: (event, { data: { card } }) => {
    if (isControl(event.target)) return;
    if (card.type === "job" && !card.job.restricted) {
      go(centredOn(currentView(), { job: String(card.job.id) }));
    }
    if (card.type === "asset" && !card.node.restricted) {
      go(centredOn(currentView(), { asset: card.node.name, namespace: card.node.namespace }));
    }
  },
};

function isControl(target: EventTarget): boolean {
  return (target as Element).closest(".nodrag") !== null;
}

interface Props {
  picture: Picture;
  tagging: Tagging;
  view: View;
  browse: (id: string, browsing: Browsing) => void;
  children: ReactNode;
}

export function Canvas({ picture, tagging, view, browse, children }: Props) {
  const { scene, chain, density } = picture;
  const { lens } = tagging;
  const [area, setArea] = useState<HTMLElement | null>(null);
  const [labels, setLabels] = useState<HTMLElement | null>(null);
  const { layout, moved, onNodesChange, layOutAgain } = useLayout(picture);
  const neighbours = useMemo(() => new Neighbours(scene.lines), [scene]);
  const edges = useMemo(() => edgesOf(picture, layout, lens), [picture, layout, lens]);
  const placed = useMemo(
    () => nodesOf(picture, layout, tagging, view.open, view.expand),
    [picture, layout, tagging, view.open, view.expand],
  );
  const nodes = useMemo(
    () =>
      placed.map((node) => {
        const position = moved.get(node.id);
        return position ? { ...node, position } : node;
      }),
    [placed, moved],
  );

  const selected = scene.cards.find((card) => writeSelection(selectionOf(card)) === view.details);
  const ids = chain?.edges.length ? [...chain.nodes.keys()] : scene.cards.map((card) => card.id);
  const centre = chain?.root ?? lastExpanded(view) ?? scene.root;
  const { hold, release } = useFraming(layout, { ids, centre, density }, area);
  useKeptInSight(selected?.id);
  useCardKeys(area, nodes, neighbours);
  useKeptFocus(area, scene);
  // The card under the pointer may be gone, and with it the event that would put the light out.
  useEffect(() => () => light(null), [neighbours]);

  const stage = useMemo(() => ({ labels, hold, browse }), [labels, hold, browse]);
  const hover = useMemo<ReactFlowProps<CardNode, LineEdge>>(
    () => ({
      onNodeMouseEnter: ({ buttons }, { id }) => buttons || light(pathThrough(neighbours, id, id)),
      onEdgeMouseEnter: ({ buttons }, e) =>
        buttons || light(pathThrough(neighbours, e.source, e.target).add(e.id)),
    }),
    [neighbours],
  );
  function tidy() {
    release();
    layOutAgain();
  }
  return (
    <Surface picture={picture} hasLens={Boolean(lens?.reached.size)} onElement={setArea}>
      <StageContext value={stage}>
        <ReactFlow
          {...SETTINGS}
          {...hover}
          nodes={nodes}
          edges={edges}
          onNodesChange={onNodesChange}
        >
          <Background gap={22} size={1.4} />
          {/* After the cards, so that Tab reaches those first. */}
          <ViewportPortal>
            <div ref={setLabels} />
          </ViewportPortal>
          {nodes.length >= FEWEST_FOR_MAP && <Overview />}
        </ReactFlow>
      </StageContext>
      <CameraButtons focusOn={selected?.id ?? scene.root} onLayOut={tidy} />
      {children}
    </Surface>
  );
}

function lastExpanded({ expand }: View): string | undefined {
  return readExpansions(expand).at(-1)?.node;
}

/** The details panel takes room from the canvas, and may cover the card that it describes. */
function useKeptInSight(id: string | undefined): void {
  const camera = useCamera();
  const reveal = useEffectEvent(camera.reveal);
  useEffect(() => {
    const timer = setTimeout(() => id && reveal(id), AFTER_FRAMING_MS);
    return () => clearTimeout(timer);
  }, [id]);
}

interface SurfaceProps {
  picture: Picture;
  hasLens: boolean;
  onElement: (element: HTMLElement | null) => void;
  children: ReactNode;
}

/** Apart from `Canvas`, so that a hover changes one class and draws nothing else again. */
function Surface({
  picture: { density, chain, scene },
  hasLens,
  onElement,
  children,
}: SurfaceProps) {
  const isTracing = Boolean(chain?.edges.length);
  const className = classes(
    "canvas",
    density,
    useStore((state) => state.transform[2] < FAR_ZOOM) && "far",
    isTracing && "tracing",
    hasLens && !isTracing && "lens",
    useAnyLit() && !isTracing && !hasLens && "spotlit",
    scene.cards.length <= MOST_FOR_EFFECTS ? "sparse" : "dense",
  );
  return (
    <section ref={onElement} className={className} aria-label="Lineage graph">
      {children}
    </section>
  );
}

const mapClass = (node: CardNode) => (node.data.isRoot ? "root" : "");
const MAP_SIZE = { width: 150, height: 110 };

function Overview() {
  return (
    <MiniMap pannable zoomable style={MAP_SIZE} nodeClassName={mapClass} ariaLabel="Overview map" />
  );
}
