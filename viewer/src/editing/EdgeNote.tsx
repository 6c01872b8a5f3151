import { StickyNote } from "lucide-react";
import type { ReactNode, SubmitEvent } from "react";

import { request } from "../api/client";
import { useChange, useIdentity } from "../api/queries";
import type { Edge } from "../api/types";
import { Button } from "../ui/buttons";
import { endLabel } from "../ui/words";
import { keepDraft, type NoteDraft, useDrafts } from "./drafts";
import { type Expecting, MOST_NOTE, NoteFailure } from "./NoteFailure";

interface Props {
  edge: Edge;
  mayEdit: boolean;
  /** Other edits, offered beside the note's. */
  children: ReactNode;
}

export function EdgeNote({ edge, mayEdit, children }: Props) {
  const { id, note, note_withheld: isWithheld } = edge;
  const author = useIdentity().data?.name ?? "";
  const draft = useDrafts().find((each) => each.edge === id);
  if (draft && mayEdit) return <NoteForm draft={draft} />;
  const subject = `${endLabel(edge.source)} → ${endLabel(edge.target)}`;
  const begin = () => keepDraft(id, { author, edge: id, subject, text: note ?? "", base: note });
  return (
    <>
      {(note || isWithheld) && (
        <div className="callout" data-tone={note ? "accent" : undefined} role="note">
          <StickyNote />
          <p className="prose">{note ?? "Its note is withheld from your token."}</p>
        </div>
      )}
      {mayEdit && (
        <div className="actions">
          <Button onClick={begin}>
            <StickyNote /> {note ? "Edit note" : isWithheld ? "Replace note" : "Add note"}
          </Button>
          {children}
        </div>
      )}
    </>
  );
}

function NoteForm({ draft }: { draft: NoteDraft }) {
  const discard = () => keepDraft(draft.edge, null);
  const save = useChange((expecting: Expecting) => {
    const body = { note: draft.text.trim() || null, ...expecting };
    return request(`/edges/${draft.edge}`, { method: "PATCH", body });
  }, discard);
  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    save.mutate({ expected_note: draft.base });
  }
  return (
    <form className="form" onSubmit={onSubmit}>
      <textarea
        ref={focusOnMount}
        aria-label="Note"
        rows={3}
        maxLength={MOST_NOTE}
        value={draft.text}
        onChange={(event) => keepDraft(draft.edge, { ...draft, text: event.target.value })}
        // Escape would otherwise close the panel in the middle of a sentence.
        onKeyDown={(event) => event.key === "Escape" && event.preventDefault()}
      />
      {save.error && <NoteFailure error={save.error} onReplace={save.mutate} />}
      <div className="actions">
        <Button type="submit" className="primary" disabled={save.isPending}>
          Save note
        </Button>
        <Button onClick={discard}>Cancel</Button>
      </div>
    </form>
  );
}

function focusOnMount(element: HTMLElement | null): void {
  element?.focus();
}
