import { useEffect, useEffectEvent } from "react";

import type { Scene } from "../graph/scene";
import { cardAround, focusCard } from "./useCardKeys";

/** A button that goes away when pressed takes the keyboard's focus with it. This hands the focus
 * to what is nearest: the same panel, what opened the panel, or the button's card. */
export function useKeptFocus(area: HTMLElement | null, scene: Scene): void {
  const heirsOf = useEffectEvent((element: Element): string[] => {
    const card = scene.cards.find(({ id }) => id === cardAround(element));
    const members = card?.type === "group" ? card.members : [];
    return card ? [card, ...members].map(({ id }) => id) : [];
  });
  const focusCentre = useEffectEvent(() => focusCard(scene.root));
  useEffect(() => {
    const stage = area?.closest("main");
    if (!stage) return;
    let focused: HTMLElement | null = null;
    let outside: { element: HTMLElement; heirs: string[] } | null = null;
    function onFocus({ target }: FocusEvent) {
      focused = target as HTMLElement;
      if (!focused.closest(".details")) outside = { element: focused, heirs: heirsOf(focused) };
    }
    const removals = new MutationObserver(() => {
      if (!focused || focused.isConnected || document.activeElement !== document.body) return;
      const panel = focused !== outside?.element && stage.querySelector<HTMLElement>(".details");
      if (panel) panel.focus();
      else if (outside?.element.isConnected) outside.element.focus({ preventScroll: true });
      else if (!outside?.heirs.some(focusCard)) focusCentre();
    });
    stage.addEventListener("focusin", onFocus);
    removals.observe(stage, { childList: true, subtree: true });
    return () => {
      stage.removeEventListener("focusin", onFocus);
      removals.disconnect();
    };
  }, [area]);
}
