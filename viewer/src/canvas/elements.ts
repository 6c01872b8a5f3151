/** The scene in React Flow's terms. */

import { type Edge, type Node, Position } from "@xyflow/react";
import { createContext, use } from "react";

import type { AssetTags } from "../api/types";
import { type Card, type Line, nameOf, selectionOf } from "../graph/cards";
import type { Browsing, ColumnList } from "../graph/columns";
import type { Face } from "../graph/faces";
import { type Course, coursesOf, isLabelled, type Picture } from "../graph/geometry";
import type { Box, Layout } from "../graph/layout";
import { DIRECTIONS, Neighbours } from "../graph/paths";
import { carriesTag, type Lens, type Tagging } from "../graph/tags";
import { type Direction, readExpansions, type Selection } from "../view/view";

export interface Side {
  expanded: boolean;
  hasLines: boolean;
}

export type CardData = {
  card: Card;
  isRoot: boolean;
  isOpen: boolean;
  face: Face;
  list: ColumnList | null;
  onChain: boolean;
  inLens: boolean;
  tags: AssetTags | undefined;
  /** The column whose chain is lit, if it is this card's. */
  traced: string | null;
  sides: Record<Direction, Side>;
};

export type LineData = {
  line: Line;
  course: Course;
  ends: string;
  labelled: boolean;
  inLens: boolean;
  selection: Selection;
};

export type CardNode = Node<CardData, "card">;
export type LineEdge = Edge<LineData, "line"> & { data: LineData };

export function nodesOf(
  { scene, chain, lists, faces }: Picture,
  layout: Layout,
  { tags, lens }: Tagging,
  open: readonly string[],
  expand: readonly string[],
): CardNode[] {
  const neighbours = new Neighbours(scene.lines);
  const expansions = readExpansions(expand);
  return scene.cards.map((card) => {
    const { id } = card;
    const { x, y, width, height } = layout.boxes.get(id) as Box;
    const side = (direction: Direction): Side => ({
      expanded: expansions.some((e) => e.node === id && e.direction === direction),
      hasLines: neighbours.lines(id, direction).length > 0,
    });
    const passesTag = (direction: Direction) =>
      lens !== null && neighbours.lines(id, direction).some((line) => carriesTag(line, lens));
    const data = {
      card,
      isRoot: id === scene.root,
      isOpen: open.includes(id),
      face: faces.get(id) as Face,
      list: lists.get(id) ?? null,
      onChain: chain?.nodes.has(id) ?? false,
      inLens: card.type === "asset" ? (lens?.reached.has(id) ?? false) : DIRECTIONS.some(passesTag),
      tags: tags.get(id),
      traced: chain?.root === id ? chain.column : null,
      sides: { upstream: side("upstream"), downstream: side("downstream") },
    };
    // Given sizes and handles let React Flow draw the lines without measuring first.
    const corner = { y: 0, width: 1, height: 1 };
    const handles = [
      { ...corner, type: "target", position: Position.Left, x: 0 },
      { ...corner, type: "source", position: Position.Right, x: width - 1 },
    ] satisfies CardNode["handles"];
    const size = { width, height, measured: { width, height } };
    return { id, type: "card", position: { x, y }, zIndex: 1, data, handles, ...size };
  });
}

function end(card: Card, column: string | undefined): string {
  const isNamed = column && card.type === "asset" && !card.node.restricted;
  return isNamed ? `${nameOf(card)}.${column}` : nameOf(card);
}

export function edgesOf(picture: Picture, layout: Layout, lens: Lens | null): LineEdge[] {
  const cards = new Map(picture.scene.cards.map((card) => [card.id, card]));
  return [...coursesOf(picture, layout)].map(([line, course]) => {
    const [source, target] = [cards.get(line.source), cards.get(line.target)] as [Card, Card];
    const ends = `${end(source, line.columns?.source)} to ${end(target, line.columns?.target)}`;
    const group = [source, target].find((card) => card.type === "group");
    const ids = line.edges.map((edge) => edge.id).join(",");
    const selection: Selection =
      group || !ids ? selectionOf(group ?? source) : { type: "edge", id: ids };
    const labelled = isLabelled(line, picture);
    const inLens = lens !== null && carriesTag(line, lens);
    const data = { line, course, ends, labelled, inLens, selection };
    const { id } = line;
    // Its label is the line's button; the stroke alone says nothing to a screen reader.
    const domAttributes = { "aria-hidden": true };
    return { id, type: "line", source: source.id, target: target.id, data, domAttributes };
  });
}

export interface Stage {
  /** Where labels are drawn, above every line. */
  labels: HTMLElement | null;
  /** Keeps this card still on screen through the change that follows. */
  hold: (id: string) => void;
  browse: (id: string, browsing: Browsing) => void;
}

export const StageContext = createContext<Stage | null>(null);

export function useStage(): Stage {
  return use(StageContext) as Stage;
}
