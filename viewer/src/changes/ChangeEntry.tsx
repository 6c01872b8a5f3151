import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";

import { request } from "../api/client";
import { useChange } from "../api/queries";
import type { Change } from "../api/types";
import { Button } from "../ui/buttons";
import { Failure } from "../ui/states";
import { Facts, When } from "../ui/text";
import { titled } from "../ui/words";

const ACTIONS = new Map([
  ["edge_created", "Added"],
  ["edge_annotated", "Annotated"],
  ["edge_deleted", "Deleted"],
  ["edge_restored", "Restored"],
  ["edge_withdrawn", "Declaration withdrawn"],
  ["tag_unstopped", "Stop on a tag lifted"],
  ["forget", "Forgotten"],
]);
const DETAILS = new Map([
  ["edge", "Note"],
  ["tag", "Tag"],
  ["definition", "Description"],
  ["token", "Access"],
]);
const WITHHELD = <span className="hint">Withheld from your token</span>;

export function subjectOf({ subject, edge_id }: Change): string {
  return edge_id === null ? subject : subject.replace(" -> ", " → ");
}

/** `children` say what it was a change to, where the place of the entry does not. */
export function ChangeEntry({ change, children }: { change: Change; children?: ReactNode }) {
  const { action, detail, earlier_note: earlier } = change;
  const undo = useChange(() => request(`/changes/${change.id}/undo`, { method: "POST" }));
  const said = change.detail_withheld ? WITHHELD : detail && <p className="prose">{detail}</p>;
  return (
    <div className="entry change">
      <header>
        <span>
          <strong>{ACTIONS.get(action) ?? titled(action)}</strong> by {change.who}
        </span>
        <When time={change.at} />
        {change.undoable && (
          <Button disabled={undo.isPending} onClick={() => undo.mutate(undefined)}>
            <Undo2 /> Undo
          </Button>
        )}
      </header>
      {children}
      <Facts
        facts={{
          [DETAILS.get(action.replace(/_.*/, "")) ?? "Detail"]:
            said ?? (action === "edge_annotated" && <span className="hint">Removed</span>),
          "Earlier note": change.earlier_note_withheld
            ? WITHHELD
            : earlier && <p className="prose">{earlier}</p>,
        }}
      />
      {undo.error && <Failure error={undo.error} />}
    </div>
  );
}
