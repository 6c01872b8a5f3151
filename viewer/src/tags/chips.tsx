/** A tag as it is drawn: filled where it was set, and outlined where it is inherited. */

import { CornerDownRight, Tag, X } from "lucide-react";

import type { HeldTag } from "../api/types";
import { classes } from "../ui/classes";
import { go, useView } from "../view/navigation";
import { tagTitle } from "./words";

function looks({ inherited, how, superseded }: HeldTag): string {
  return classes(
    "tag",
    inherited && "inherited",
    how === "stopped" && "stopped",
    superseded && "superseded",
  );
}

function Face({ held }: { held: HeldTag }) {
  return (
    <>
      {held.how === "stopped" ? <X /> : held.inherited ? <CornerDownRight /> : <Tag />}
      <span>{held.tag}</span>
    </>
  );
}

/** Turns the tag's lens on and off. */
export function TagButton({ held }: { held: HeldTag }) {
  const isOn = useView().tag === held.tag;
  return (
    <button
      type="button"
      className={classes(looks(held), "nodrag")}
      aria-label={`Light all that ${held.tag} reaches`}
      title={tagTitle(held)}
      aria-pressed={isOn}
      onClick={() => go({ tag: isOn ? null : held.tag })}
    >
      <Face held={held} />
    </button>
  );
}

/** For a row that is a button itself. */
export function TagMarks({ tags, most }: { tags: readonly HeldTag[]; most: number }) {
  if (!tags.length) return null;
  return (
    <span className="tags">
      {tags.slice(0, most).map((held) => (
        <span key={held.tag} className={looks(held)} title={tagTitle(held)}>
          <Face held={held} />
        </span>
      ))}
      {tags.length > most && <span className="tag more-tags">+{tags.length - most}</span>}
    </span>
  );
}
