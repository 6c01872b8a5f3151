import type { NodeChange } from "@xyflow/react";
import { useCallback, useMemo, useState } from "react";

import { type Picture, planOf } from "../graph/geometry";
import { layOut, type Plan, type Point } from "../graph/layout";

const UNMOVED: ReadonlyMap<string, Point> = new Map();

/** Where the cards are: as laid out, or where they were dragged since. */
export function useLayout(picture: Picture) {
  // As text, so that a change that moves nothing, such as a fresh reply, keeps the layout.
  const plan = useMemo(() => JSON.stringify(planOf(picture)), [picture]);
  const planned = useMemo(() => layOut(JSON.parse(plan) as Plan), [plan]);
  const [round, setRound] = useState(0);
  const layout = useMemo(() => ({ ...planned, round }), [planned, round]);
  const [drags, setDrags] = useState({ layout, moved: UNMOVED });

  const onNodesChange = useCallback(
    (changes: NodeChange[]) => {
      const moves = changes.flatMap((change) =>
        change.type === "position" && change.position
          ? [[change.id, change.position] as const]
          : [],
      );
      if (!moves.length) return;
      setDrags((before) => ({
        layout,
        moved: new Map([...(before.layout === layout ? before.moved : UNMOVED), ...moves]),
      }));
    },
    [layout],
  );
  return {
    layout,
    moved: drags.layout === layout ? drags.moved : UNMOVED,
    onNodesChange,
    layOutAgain: () => setRound(round + 1),
  };
}
