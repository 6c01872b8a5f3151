import { TriangleAlert } from "lucide-react";

import { hasStatus } from "../api/client";
import { Button } from "../ui/buttons";
import { Failure } from "../ui/states";

export const MOST_NOTE = 10_000;

/** The note that a save means to replace. Without the key, it replaces any. */
export interface Expecting {
  expected_note?: string | null;
}

interface Props {
  error: Error;
  onReplace: (expecting: Expecting) => void;
}

/** Why a note was not saved. If another stood in its way, shows that one and offers to replace it. */
export function NoteFailure({ error, onReplace }: Props) {
  const { note, note_withheld: isWithheld } = hasStatus(error, 409) ? error.problem : {};
  if (note === undefined) return <Failure error={error} />;
  return (
    <div className="callout" data-tone="warn" role="alert">
      <TriangleAlert />
      <div className="stack">
        <p>
          <strong>Not saved.</strong>{" "}
          {isWithheld
            ? "This edge has a note that is withheld from your token."
            : note
              ? "This edge has another note:"
              : "This edge's note was removed while you were writing."}
        </p>
        {note && <p className="prose">{note}</p>}
        <Button onClick={() => onReplace(isWithheld ? {} : { expected_note: note })}>
          {note || isWithheld ? "Replace it with mine" : "Save mine anyway"}
        </Button>
      </div>
    </div>
  );
}
