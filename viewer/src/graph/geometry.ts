/** The room that cards and lines need, and the course of lines. styles/canvas.css draws to the
 * same figures. */

import { kindOf, type Line, linkKind } from "./cards";
import type { ColumnList } from "./columns";
import { type Density, type Face, facesOf, FULL_WIDTH } from "./faces";
import { fitsAcross } from "./framing";
import {
  boundsOf,
  type Box,
  type Layout,
  pairKey,
  type Passage,
  type Plan,
  type Point,
  widthOf,
} from "./layout";
import type { Chain } from "./lineage";
import { append } from "./paths";
import type { Scene } from "./scene";

export const ROW_HEIGHT = 26;
const LIST_PADDING = 5;
const SEARCH_HEIGHT = 32;
const PAGER_HEIGHT = 28;
/** With more lines than this, labels appear only along the path under the pointer. */
const MOST_LABELS = 150;

export type Lists = ReadonlyMap<string, ColumnList>;

/** A scene, with all that decides its size. */
export interface Picture {
  scene: Scene;
  chain: Chain | null;
  lists: Lists;
  density: Density;
  faces: ReadonlyMap<string, Face>;
}

export function pictureOf(scene: Scene, chain: Chain | null, lists: Lists, density: Density) {
  return { scene, chain, lists, density, faces: facesOf(scene.cards, density) };
}

/** Narrow cards, where roomy ones would be too small to read. Open columns have no say, so that
 * opening some does not change every card. */
export function densityFor(scene: Scene, screenWidth: number): Density {
  const roomy = planOf(pictureOf(scene, null, new Map(), "roomy"));
  return fitsAcross(widthOf(roomy), screenWidth) ? "roomy" : "narrow";
}

function listHeight(list: ColumnList | undefined): number {
  if (!list) return 0;
  const controls = list.paging ? SEARCH_HEIGHT + PAGER_HEIGHT : 0;
  return 2 * LIST_PADDING + list.slots * ROW_HEIGHT + controls;
}

export function isLabelled(line: Line, { scene, density }: Picture): boolean {
  if (line.bare || !line.edges.length) return false;
  return line.columns !== undefined || (density !== "compact" && scene.lines.length <= MOST_LABELS);
}

export function planOf(picture: Picture): Plan {
  const { scene, lists, density, faces } = picture;
  const gap = (line: Line) => {
    if (line.columns) return 156;
    if (scene.lines.length > MOST_LABELS) return 160;
    if (line.bare) return density === "narrow" ? 32 : 48;
    return density === "roomy" && isLabelled(line, picture) ? 124 : 72;
  };
  return {
    root: scene.root,
    cards: scene.cards.map((card) => {
      const { width, height } = faces.get(card.id) as Face;
      const list = lists.get(card.id);
      return {
        id: card.id,
        width: list ? FULL_WIDTH : width,
        height: height + listHeight(list),
        last: kindOf(card) === "dashboard",
      };
    }),
    pairs: scene.lines.map((line) => ({
      source: line.source,
      target: line.target,
      gap: gap(line),
    })),
    spacing: density === "compact" ? 18 : 28,
  };
}

export interface Course {
  /** The top corners of the two cards, on the sides that face the line. */
  from: Point;
  to: Point;
  /** How far below those corners the line meets each card. */
  sourceDrop: number;
  targetDrop: number;
  passages: Passage[];
  /** For a line that runs back, to close a cycle: a stretch clear of the cards between its ends. */
  detour: Passage | null;
  /** It joins two columns of one card. */
  inside: boolean;
  /** Moves the label clear of others. */
  labelShift: number;
}

export function coursesOf(picture: Picture, layout: Layout) {
  const { scene, lists, faces } = picture;
  const drop = (id: string, column: string | undefined) => {
    const { height } = faces.get(id) as Face;
    const list = lists.get(id);
    const row = list?.rows.findIndex(({ name }) => name === column) ?? -1;
    if (row < 0) return height / 2;
    return height + LIST_PADDING + (list?.paging ? SEARCH_HEIGHT : 0) + (row + 0.5) * ROW_HEIGHT;
  };
  const courses = new Map<Line, Course>();
  const obstacles = [...layout.boxes.values()];
  for (const line of scene.lines) {
    const source = layout.boxes.get(line.source) as Box;
    const target = layout.boxes.get(line.target) as Box;
    const runsBack = source !== target && target.x < source.x + source.width;
    const detour = runsBack ? detourOf(source, target, obstacles) : null;
    if (detour) {
      obstacles.push({ x: detour.left, y: detour.y, width: detour.right - detour.left, height: 0 });
    }
    courses.set(line, {
      from: { x: source.x + source.width, y: source.y },
      to: { x: target.x, y: target.y },
      sourceDrop: drop(line.source, line.columns?.source),
      targetDrop: drop(line.target, line.columns?.target),
      passages: layout.passages.get(pairKey(line)) ?? [],
      detour,
      inside: line.source === line.target,
      labelShift: 0,
    });
  }
  spreadLabels([...courses].filter(([line]) => isLabelled(line, picture)));
  return courses;
}

/** Room for half a label. */
const CLEARANCE = 24;

/** The lowest level above the two cards that no obstacle between them reaches. */
function detourOf(source: Box, target: Box, obstacles: readonly Box[]): Passage {
  const between = obstacles.filter(
    (box) => box.x < source.x + source.width && target.x < box.x + box.width,
  );
  let y = Math.min(source.y, target.y) - CLEARANCE;
  for (const box of between.toSorted((a, b) => b.y + b.height - (a.y + a.height))) {
    if (y < box.y + box.height + CLEARANCE) y = Math.min(y, box.y - CLEARANCE);
  }
  const { x, width } = boundsOf([source, target, ...between]);
  return { left: x, right: x + width, y };
}

/** The expression that a link's label shows. A plain copy's says nothing new. */
export function shownExpression({ columns, edges: [edge] }: Line): string | null {
  if (!columns || !edge) return null;
  return linkKind(edge) === "direct" ? null : edge.expression;
}

function spreadLabels(labelled: readonly [Line, Course][]): void {
  const stacks = new Map<number, { course: Course; y: number; height: number }[]>();
  for (const [line, course] of labelled) {
    const { x, y } = trace(course).label;
    const height = line.columns && !shownExpression(line) ? 22 : 37;
    append(stacks, Math.round(x / 100), { course, y, height });
  }
  for (const stack of stacks.values()) {
    let floor = -Infinity;
    for (const { course, y, height } of stack.toSorted((a, b) => a.y - b.y)) {
      course.labelShift = Math.max(0, floor - (y - height / 2));
      floor = y + course.labelShift + height / 2;
    }
  }
}

const ARROW_LENGTH = 7;
const LOOP_REACH = 104;
const TURN_RADIUS = 12;

/** SVG paths of the line and its arrowhead, and the centre of its label. */
export function trace(course: Course): { path: string; arrow: string; label: Point } {
  const start = { x: course.from.x, y: course.from.y + course.sourceDrop };
  if (course.inside) return loop(start, course.to.y + course.targetDrop, course.labelShift);
  const tip = { x: course.to.x - 1, y: course.to.y + course.targetDrop };
  const end = { x: tip.x - ARROW_LENGTH, y: tip.y };
  const arrow = `M${tip.x},${tip.y} l${-ARROW_LENGTH - 1},-4.5 v9 z`;
  if (end.x < start.x) {
    // Without a detour, a card was dragged past another.
    const overBoth = Math.min(course.from.y, course.to.y) - CLEARANCE;
    const { left, right, y } = course.detour ?? { left: end.x, right: start.x, y: overBoth };
    const out = `M${start.x},${start.y} H${right} ${turn(right, start.y, y, 1)}`;
    const back = `H${left - ARROW_LENGTH} ${turn(left - ARROW_LENGTH, y, end.y, -1)} H${end.x}`;
    return { path: `${out} ${back}`, arrow, label: { x: (left + right) / 2, y } };
  }
  let [path, at] = [`M${start.x},${start.y}`, start];
  for (const { left, right, y } of course.passages) {
    path += `${curve(at, { x: left, y })} H${right}`;
    at = { x: right, y };
  }
  const [first] = course.passages;
  const middle = first
    ? { x: (first.left + first.right) / 2, y: first.y }
    : { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 };
  const label = { x: middle.x, y: middle.y + course.labelShift };
  return { path: path + curve(at, end), arrow, label };
}

/** Out of a card's right side, and back into it at the height `y`. */
function loop(start: Point, y: number, labelShift: number) {
  const far = start.x + LOOP_REACH;
  return {
    path: `M${start.x},${start.y} C${far},${start.y} ${far},${y} ${start.x + ARROW_LENGTH},${y}`,
    arrow: `M${start.x + 1},${y} l${ARROW_LENGTH + 1},-4.5 v9 z`,
    label: { x: start.x + 0.75 * LOOP_REACH, y: (start.y + y) / 2 + labelShift },
  };
}

/** A U-turn between two levels, to the right of `x` or to its left. */
function turn(x: number, from: number, to: number, side: 1 | -1): string {
  const [far, bend] = [x + side * TURN_RADIUS, Math.sign(to - from) * TURN_RADIUS];
  return `Q${far},${from} ${far},${from + bend} V${to - bend} Q${far},${to} ${x},${to}`;
}

function curve(from: Point, to: Point): string {
  const middle = (from.x + to.x) / 2;
  return ` C${middle},${from.y} ${middle},${to.y} ${to.x},${to.y}`;
}

/** The course after a card at either end was dragged. */
export function dragged(course: Course, from: Point, to: Point): Course {
  const near = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y) < 3;
  if (near(from, course.from) && near(to, course.to)) return course;
  return { ...course, from, to, passages: [], detour: null, labelShift: 0 };
}
