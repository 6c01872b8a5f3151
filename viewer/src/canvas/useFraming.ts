import { useReactFlow, useStore } from "@xyflow/react";
import { useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef } from "react";

import type { Density } from "../graph/faces";
import { type Camera, framing, READABLE_ZOOM, revealing } from "../graph/framing";
import { boundsOf, type Layout } from "../graph/layout";
import { gliding } from "./useCamera";

/** A click that opens the details may be the first of two; the card must wait for the second. */
const DOUBLE_CLICK_MS = 300;
export const AFTER_FRAMING_MS = 2 * DOUBLE_CLICK_MS;

interface Subject {
  /** Cards to show: all of them, if they stay readable, and else those around `centre`. */
  ids: string[];
  centre: string;
  density: Density;
}

function sizeOf(area: HTMLElement) {
  return { width: area.clientWidth, height: area.clientHeight };
}

function isSame(a: Camera, b: Camera): boolean {
  return Math.hypot(a.x - b.x, a.y - b.y, 1000 * (a.zoom - b.zoom)) < 1;
}

/** Frames each new layout, unless a card was held: that one then keeps its place on screen.
 * Until a person moves the camera, it also follows the canvas's size. */
export function useFraming(layout: Layout, subject: Subject, area: HTMLElement | null) {
  const flow = useReactFlow();
  const held = useRef<{ id: string; subject: string } | null>(null);
  const before = useRef(layout);
  const framed = useRef<Camera | null>(null);
  const subjectKey = JSON.stringify(subject);

  const frame = useEffectEvent((element: HTMLElement): Camera => {
    const bounds = boundsOf(subject.ids.flatMap((id) => layout.boxes.get(id) ?? []));
    const centre = layout.boxes.get(subject.centre) ?? bounds;
    framed.current = framing(bounds, centre, sizeOf(element), READABLE_ZOOM);
    return framed.current;
  });
  const onLayout = useEffectEvent((next: Layout, element: HTMLElement) => {
    const id = held.current?.subject === subjectKey ? held.current.id : "";
    const [was, is] = [before.current.boxes.get(id), next.boxes.get(id)];
    before.current = next;
    if (was && is) {
      const { x, y, zoom } = flow.getViewport();
      const still = { x: x + (was.x - is.x) * zoom, y: y + (was.y - is.y) * zoom, zoom };
      void flow.setViewport(revealing(is, still, sizeOf(element)));
    } else {
      held.current = null;
      void flow.setViewport(frame(element));
    }
  });
  const isReady = flow.viewportInitialized;
  useLayoutEffect(() => {
    if (isReady && area) onLayout(layout, area);
  }, [layout, isReady, area]);

  const onResize = useEffectEvent(() => {
    const now = flow.getViewport();
    if (!area || !framed.current || !isSame(framed.current, now)) return;
    const next = frame(area);
    if (!isSame(next, now)) void flow.setViewport(next, gliding());
  });
  const size = useStore(({ width, height }) => `${width} ${height}`);
  useEffect(() => {
    const timer = setTimeout(() => onResize(), DOUBLE_CLICK_MS);
    return () => clearTimeout(timer);
  }, [size]);

  return useMemo(
    () => ({
      hold: (id: string) => void (held.current = { id, subject: subjectKey }),
      release: () => void (held.current = null),
    }),
    [subjectKey],
  );
}
