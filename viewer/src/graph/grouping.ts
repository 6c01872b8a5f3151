/** Collapses a card's many neighbours into a group, along with what lies only beyond them. */

import type { Direction } from "../view/view";
import { type AssetCard, type Card, type Drawing, type GroupCard, joined, within } from "./cards";
import { DIRECTIONS, Neighbours } from "./paths";

const MOST_NEIGHBOURS = 10;
const KEPT_BESIDE_GROUP = 5;

/** `shown` holds groups that were opened, and cards that must stay in sight. */
export function grouped(drawing: Drawing, root: string, shown: ReadonlySet<string>): Drawing {
  const neighbours = new Neighbours(drawing.lines);
  const byId = new Map(drawing.cards.map((card) => [card.id, card]));
  const connected = neighbours.reach(root, ...DIRECTIONS);
  const visible = new Set([root, ...[...byId.keys()].filter((id) => !connected.has(id))]);
  const groupOf = new Map<string, string>();
  const groups: Omit<GroupCard, "beyond">[] = [];

  function spread(from: string, direction: Direction): void {
    const fresh = neighbours
      .cards(from, direction)
      .filter((id) => !visible.has(id) && !groupOf.has(id))
      .flatMap((id) => byId.get(id) ?? []);
    const id = `group:${direction}:${from}`;
    const members = shown.has(id) ? [] : surplus(fresh).filter((card) => !shown.has(card.id));
    if (members.length > 1) {
      groups.push({ type: "group", id, direction, members });
      members.forEach((member) => groupOf.set(member.id, id));
    }
    fresh.filter((card) => !groupOf.has(card.id)).forEach((card) => visible.add(card.id));
  }

  for (const id of visible) DIRECTIONS.forEach((direction) => spread(id, direction));
  const cards = drawing.cards.filter((card) => visible.has(card.id) || shown.has(card.id));
  const redirected = drawing.lines
    .filter((line) => !(groupOf.has(line.source) && groupOf.has(line.target)))
    .map((line) => ({
      ...line,
      source: groupOf.get(line.source) ?? line.source,
      target: groupOf.get(line.target) ?? line.target,
    }));
  const unseen = (id: string) => !visible.has(id) && !shown.has(id) && !groupOf.has(id);
  const withBeyond = groups.map((group) => {
    const reached = group.members.flatMap(({ id }) => [...neighbours.reach(id, group.direction)]);
    return { ...group, beyond: new Set(reached.filter(unseen)).size };
  });
  return within([...cards, ...withBeyond], joined(redirected));
}

function surplus(cards: readonly Card[]): AssetCard[] {
  if (cards.length <= MOST_NEIGHBOURS) return [];
  return cards
    .filter((card) => card.type === "asset")
    .toSorted((a, b) => interest(b) - interest(a) || byLabel(a, b))
    .slice(KEPT_BESIDE_GROUP);
}

function interest({ node, trouble, quality }: AssetCard): number {
  if (trouble || quality?.status === "anomalies") return 2;
  if (node.restricted) return -1;
  return node.kind === "dashboard" ? 1 : 0;
}

const collator = new Intl.Collator("en", { numeric: true });

function byLabel(a: AssetCard, b: AssetCard): number {
  return collator.compare(a.node.label, b.node.label);
}
