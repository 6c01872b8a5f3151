import { useEffect, useEffectEvent } from "react";

import type { Line } from "../graph/cards";
import { cardToward } from "../graph/framing";
import { DIRECTIONS, type Neighbours, pathThrough } from "../graph/paths";
import type { CardNode } from "./elements";
import { light } from "./spotlight";
import { boxOf, useCamera } from "./useCamera";

export function cardAround(target: EventTarget | null): string | undefined {
  return (target as Element).closest<HTMLElement>(".react-flow__node")?.dataset.id;
}

/** False if it is not drawn. */
export function focusCard(id: string): boolean {
  const title = `.react-flow__node[data-id="${CSS.escape(id)}"] .card-title`;
  const button = document.querySelector<HTMLElement>(title);
  button?.focus({ preventScroll: true });
  return button !== null;
}

/** Arrow keys move from card to card. The card with the focus is kept in sight, its path lit. */
export function useCardKeys(
  area: HTMLElement | null,
  nodes: readonly CardNode[],
  neighbours: Neighbours<Line>,
): void {
  const camera = useCamera();
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    const boxes = new Map(nodes.map((node) => [node.id, boxOf(node)]));
    const id = cardAround(event.target) ?? "";
    const from = boxes.get(id);
    if (!from || !(event.target as Element).matches(".card-title")) return;
    const joined = DIRECTIONS.flatMap((direction) => neighbours.cards(id, direction));
    const next = cardToward(event.key, from, boxes, joined);
    event.preventDefault();
    if (next) focusCard(next);
  });
  const onFocus = useEffectEvent((event: FocusEvent) => {
    const id = cardAround(event.target);
    if (!id || !(event.target as Element).matches("button:focus-visible")) return;
    camera.reveal(id);
    light(pathThrough(neighbours, id, id));
  });
  useEffect(() => {
    const listening = new AbortController();
    area?.addEventListener("keydown", onKeyDown, listening);
    area?.addEventListener("focusin", onFocus, listening);
    area?.addEventListener("focusout", () => light(null), listening);
    return () => listening.abort();
  }, [area]);
}
