/** Where the camera goes. */

import type { Box, Point } from "./layout";

export interface Camera extends Point {
  zoom: number;
}

interface Size {
  width: number;
  height: number;
}

export const LEAST_ZOOM = 0.03;
/** Below this, names cannot be read. */
export const READABLE_ZOOM = 0.55;
const EASY_ZOOM = 0.62;
/** Below this, cards give their room to their names. */
export const FAR_ZOOM = 0.75;
const MARGIN = { x: 44, y: 56 };

/** Shows all of `bounds`, or where that needs less than `leastZoom`, the part around `centre`. */
export function framing(bounds: Box, centre: Box, screen: Size, leastZoom: number): Camera {
  const room = { width: screen.width - 2 * MARGIN.x, height: screen.height - 2 * MARGIN.y };
  const fitting = Math.min(1, room.width / bounds.width, room.height / bounds.height);
  const zoom = Math.max(fitting, leastZoom);
  const along = (axis: "x" | "y", extent: "width" | "height") => {
    const centring = (box: Box) => screen[extent] / 2 - (box[axis] + box[extent] / 2) * zoom;
    if (bounds[extent] * zoom <= room[extent] + 1) return centring(bounds);
    const atStart = MARGIN[axis] - bounds[axis] * zoom;
    const atEnd = screen[extent] - MARGIN[axis] - (bounds[axis] + bounds[extent]) * zoom;
    return Math.min(atStart, Math.max(atEnd, centring(centre)));
  };
  return { x: along("x", "width"), y: along("y", "height"), zoom };
}

/** Whether a picture of this width can be shown whole, and read with ease. */
export function fitsAcross(width: number, screenWidth: number): boolean {
  return (screenWidth - 2 * MARGIN.x) / width >= EASY_ZOOM;
}

/** Whether the middle of `box` is on screen. */
export function isInSight(box: Box, camera: Camera, screen: Size): boolean {
  const along = (axis: "x" | "y", extent: "width" | "height") => {
    const middle = camera[axis] + (box[axis] + box[extent] / 2) * camera.zoom;
    return middle >= 0 && middle <= screen[extent];
  };
  return along("x", "width") && along("y", "height");
}

/** The smallest pan that brings `box` on screen; its top left corner, if it is too large. */
export function revealing(box: Box, camera: Camera, screen: Size): Camera {
  const along = (axis: "x" | "y", extent: "width" | "height") => {
    const least = MARGIN[axis] / 2 - box[axis] * camera.zoom;
    const most = screen[extent] - MARGIN[axis] - (box[axis] + box[extent]) * camera.zoom;
    return Math.max(least, Math.min(most, camera[axis]));
  };
  return { x: along("x", "width"), y: along("y", "height"), zoom: camera.zoom };
}

/** The card that an arrow key leads to: along a line where there is one, else the nearest. */
export function cardToward(
  key: string,
  from: Box,
  boxes: ReadonlyMap<string, Box>,
  joined: readonly string[],
): string | undefined {
  const middle = (box: Box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
  const [axis, across] = /Left|Right/.test(key) ? (["x", "y"] as const) : (["y", "x"] as const);
  const sign = /Left|Up/.test(key) ? -1 : 1;
  const ahead = [...boxes].flatMap(([id, box]) => {
    const distance = sign * (middle(box)[axis] - middle(from)[axis]);
    const aside = Math.abs(middle(box)[across] - middle(from)[across]);
    if (distance < 1 || (axis === "y" && aside > from.width / 2)) return [];
    return { id, cost: distance + aside + (axis === "x" && !joined.includes(id) ? 1e6 : 0) };
  });
  return ahead.toSorted((a, b) => a.cost - b.cost)[0]?.id;
}
