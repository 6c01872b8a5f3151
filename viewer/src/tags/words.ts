import type { HeldTag } from "../api/types";
import { isPlaceholder, placeLabel } from "../ui/words";

const SOURCE = "source:";

export const HOWS = {
  origin: "Set here",
  copied: "Copied",
  transformed: "Transformed",
  aggregated: "Aggregated",
  unknown: "Possibly carried",
  stopped: "Stopped",
};

export function isFromSource({ set_by }: HeldTag): boolean {
  return set_by?.startsWith(SOURCE) ?? false;
}

export function setter(who: string | null): string {
  return who?.replace(SOURCE, "the source ") ?? "someone whose name is withheld";
}

export function tagTitle(held: HeldTag): string {
  return `${held.tag}${held.field === null ? "" : ` on ${held.field}`}: ${tagStory(held)}`;
}

/** How the tag came to be there, such as "Copied from RAW.PEOPLE.EMAIL". */
export function tagStory({ inherited, how, origin, set_by, superseded }: HeldTag): string {
  if (!inherited) return `${how === "stopped" ? "Stopped" : "Set"} by ${setter(set_by)}`;
  const from = isPlaceholder(origin.node_id) ? "a withheld asset" : placeLabel(origin);
  return `${HOWS[how]} from ${from}${superseded ? ", through a superseded line" : ""}`;
}
