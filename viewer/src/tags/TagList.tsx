import { type SubmitEvent, useRef, useState } from "react";

import { request } from "../api/client";
import { useChange, useMayEdit } from "../api/queries";
import type { HeldTag, Node } from "../api/types";
import { isSameName } from "../graph/tags";
import { Button } from "../ui/buttons";
import { Failure } from "../ui/states";
import { TagButton } from "./chips";
import { isFromSource, tagStory } from "./words";

const MOST_LETTERS = 500;

const EDITS = {
  add: { verb: "Add", method: "POST", path: "/tags" },
  remove: { verb: "Remove", method: "DELETE", path: "/tags" },
  stop: { verb: "Stop", method: "POST", path: "/tags/stops" },
  lift: { verb: "Lift stop", method: "DELETE", path: "/tags/stops" },
};

interface Edit {
  kind: keyof typeof EDITS;
  tag: string;
  column: string | null;
}

function send({ name, namespace }: Node, { kind, ...what }: Edit): Promise<Response> {
  const { method, path } = EDITS[kind];
  return method === "POST"
    ? request(path, { method, body: { name, namespace, ...what } })
    : request(path, { method, params: { asset: name, namespace, ...what } });
}

/** A person's tag is removed where it was put. Any other can only be stopped. */
function editOf(held: HeldTag, column: string | null): Edit {
  const place = { tag: held.tag, column: held.field ?? column };
  if (held.how === "stopped") return { ...place, kind: "lift" };
  const isPutHere = !held.inherited && isSameName(held.origin.column, place.column);
  return { ...place, kind: isPutHere && !isFromSource(held) ? "remove" : "stop" };
}

interface Props {
  asset: Node;
  /** A column or field, or null for the asset as a whole. */
  column: string | null;
  tags: readonly HeldTag[];
  none: string;
}

/** The tags of one place, with how each came there. A manager can change them. */
export function TagList({ asset, column, tags, none }: Props) {
  const mayEdit = useMayEdit();
  const [text, setText] = useState("");
  const box = useRef<HTMLInputElement>(null);
  const change = useChange(
    (edit: Edit) => send(asset, edit),
    () => {
      setText("");
      // The button that was pressed goes away.
      box.current?.focus();
    },
  );
  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    const { value } = event.nativeEvent.submitter as HTMLButtonElement;
    change.mutate({ kind: value as Edit["kind"], tag: text, column });
  }
  return (
    <div className="tag-list">
      {!tags.length && <p className="hint">{none}</p>}
      <ul aria-label={`Tags of ${column ?? asset.label}`}>
        {tags.map((held, index) => {
          const edit = editOf(held, column);
          const { verb } = EDITS[edit.kind];
          return (
            <li key={index}>
              <p className="hint">
                <TagButton held={held} /> {whereabouts(held, column)}
                {tagStory(held)}
              </p>
              {mayEdit && (
                <Button
                  aria-label={`${verb}: ${held.tag}`}
                  disabled={change.isPending}
                  onClick={() => change.mutate(edit)}
                >
                  {verb}
                </Button>
              )}
            </li>
          );
        })}
      </ul>
      {mayEdit && (
        <form onSubmit={onSubmit}>
          <input
            ref={box}
            aria-label={`Tag for ${column ?? asset.label}`}
            placeholder="pii, or key=value"
            required
            maxLength={MOST_LETTERS}
            autoComplete="off"
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
          <Button type="submit" value="add">
            Add tag
          </Button>
          <Button type="submit" value="stop" title="Keep it from passing into or through here">
            Stop tag
          </Button>
        </form>
      )}
      {change.error && <Failure error={change.error} />}
    </div>
  );
}

/** Where it sits, if that is not the place whose tags are listed. */
function whereabouts({ field, inherited, origin }: HeldTag, column: string | null): string {
  if (field !== null && !isSameName(field, column)) return `On ${field}. `;
  return column !== null && !inherited && origin.column === null ? "On the whole table. " : "";
}
