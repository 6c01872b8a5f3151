import { useStore } from "@xyflow/react";

import type { Card } from "../graph/cards";
import { isInSight } from "../graph/framing";
import type { CardNode } from "./elements";
import { boxOf } from "./useCamera";

function isSame(a: readonly Card[], b: readonly Card[]): boolean {
  return a.length === b.length && a.every((card, index) => card === b[index]);
}

/** The cards that the camera leaves out. */
export function useOffScreen(): Card[] {
  return useStore(({ nodes, transform: [x, y, zoom], width, height }) => {
    const isOut = (node: CardNode) => !isInSight(boxOf(node), { x, y, zoom }, { width, height });
    return width ? (nodes as CardNode[]).filter(isOut).map((node) => node.data.card) : [];
  }, isSame);
}
