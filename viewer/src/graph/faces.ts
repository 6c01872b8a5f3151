/** What the head of each card says, and the room that this takes. Sizes are worked out from the
 * text, so nothing is measured; styles/canvas.css draws to the same figures. */

import { accountOf, jobParts, nameParts, repeated } from "../ui/words";
import { abridged, wordsOf } from "./abridging";
import { type Card, nameOf } from "./cards";

/** Narrow cards let a long chain fit the screen at a size that can be read. */
export type Density = "roomy" | "narrow" | "compact";

export interface Face {
  /** The qualifier and the last part of its name. */
  parts: [string, string];
  /** Another card has the same last part, so the qualifier always shows. */
  namesake: boolean;
  width: number;
  height: number;
}

export const FULL_WIDTH = 224;
const MOST_LETTERS = 48;
const QUALIFIER_FONT = 14;
const LEADING = 1.17;
const HIDDEN_STEP = { width: 32, height: 32 };

/** `font` is the largest that is used, from afar. `beside` is the width that is not the name's. */
const FRAMES = {
  roomy: {
    asset: { widths: [FULL_WIDTH, FULL_WIDTH], beside: 52, font: 18, title: 52, foot: 32 },
    job: { widths: [180, 180], beside: 52, font: 15, title: 52, foot: 0 },
  },
  narrow: {
    asset: { widths: [124, FULL_WIDTH], beside: 18, font: 18, title: 52, foot: 32 },
    job: { widths: [96, 180], beside: 22, font: 15, title: 52, foot: 0 },
  },
  compact: {
    asset: { widths: [196, 196], beside: 76, font: 14, title: 36, foot: 0 },
    job: { widths: [160, 160], beside: 40, font: 14, title: 36, foot: 0 },
  },
} as const;
const COPY_BUTTON = 28;
const BADGED_WIDTH = 148;

export function facesOf(cards: readonly Card[], density: Density): Map<string, Face> {
  const nodes = cards.flatMap((card) =>
    card.type === "asset" && !card.node.restricted ? card.node : [],
  );
  const names = repeated(nodes.map((node) => node.label));
  const lastParts = repeated(nodes.map((node) => nameParts(node)[1]));
  function wholeParts(card: Card): [string, string] {
    if (card.type !== "asset") return card.type === "job" ? jobParts(card.job) : ["", nameOf(card)];
    const [qualifier, last] = nameParts(card.node);
    const account = names.has(card.node.label) ? `${accountOf(card.node)} · ` : "";
    return [account + qualifier, last];
  }
  const short = abridged(cards.flatMap(wholeParts), MOST_LETTERS);
  return new Map(
    cards.map((card) => {
      const whole = wholeParts(card);
      const parts = whole.map((part) => short.get(part)) as Face["parts"];
      const namesake = card.type === "asset" && lastParts.has(whole[1]);
      return [card.id, { parts, namesake, ...sizeOf(card, parts, namesake, density) }];
    }),
  );
}

function sizeOf(card: Card, [qualifier, last]: Face["parts"], namesake: boolean, density: Density) {
  if (card.type === "asset" && card.filtered) return HIDDEN_STEP;
  const { widths, font, ...frame } = FRAMES[density][card.type === "job" ? "job" : "asset"];
  const hasButton = card.type === "asset" && card.node.external && density !== "narrow";
  const beside = frame.beside + (hasButton ? COPY_BUTTON : 0);
  const longestWord = Math.ceil(font * Math.max(...wordsOf(last).map(ems)));
  const least = Math.max(widths[0], hasBadge(card) ? BADGED_WIDTH : 0);
  const width = Math.min(Math.max(least, longestWord + beside), widths[1]);
  const heightOf = (text: string, size: number) =>
    lineCount(text, (width - beside) / size) * size * LEADING;
  const text = heightOf(last, font) + (namesake ? heightOf(qualifier, QUALIFIER_FONT) : 0);
  const padding = frame.title > 36 ? 9 : 3;
  return { width, height: Math.max(frame.title, Math.ceil(text) + padding) + frame.foot };
}

function hasBadge(card: Card): boolean {
  if (card.type !== "asset") return card.type === "group";
  return card.trouble !== null || card.quality?.status === "anomalies";
}

function lineCount(text: string, room: number): number {
  let [lines, used] = [1, 0];
  for (const width of wordsOf(text).map(ems)) {
    if (used && used + width > room) [lines, used] = [lines + 1, 0];
    // A word that is longer than a line breaks anywhere, which wastes about half a letter.
    for (used += width; used > room; used -= room - 0.5) lines++;
  }
  return lines;
}

/** Of letters in the page's font, rounded up. Any other is taken as square. */
const WIDTHS = [
  [/[\siIjl.,:/]/, 0.3],
  [/[_frt-]/, 0.47],
  [/[mwMW]/, 0.96],
  [/[a-z\dEFL]/, 0.62],
  [/[ -\u052f]/, 0.73],
] as const;

function ems(text: string): number {
  const width = (letter: string) => WIDTHS.find(([kind]) => kind.test(letter))?.[1] ?? 1;
  return Array.from(text).reduce((sum, letter) => sum + width(letter), 0);
}
