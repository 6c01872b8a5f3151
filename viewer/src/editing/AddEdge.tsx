import { ArrowUpDown } from "lucide-react";
import { type SubmitEvent, useState } from "react";

import { request } from "../api/client";
import { useChange } from "../api/queries";
import type { Edge, Node } from "../api/types";
import { Button } from "../ui/buttons";
import { Dialog } from "../ui/overlays";
import { selectEdges } from "../view/navigation";
import { type Draft, EndFields, NO_END } from "./EndFields";
import { type Expecting, MOST_NOTE, NoteFailure } from "./NoteFailure";

interface Declaration {
  source: Draft;
  target: Draft;
  note: string;
}

async function declare({
  source,
  target,
  note,
  ...expecting
}: Declaration & Expecting): Promise<Edge> {
  const end = ({ name, namespace, column }: Draft) => ({
    name: name.trim(),
    namespace: namespace.trim() || undefined,
    column: column.trim() || undefined,
  });
  const body = {
    source: end(source),
    target: end(target),
    note: note.trim() || undefined,
    ...expecting,
  };
  return (await (await request("/edges", { method: "POST", body })).json()) as Edge;
}

export function AddEdge({ around, onClose }: { around: Node | null; onClose: () => void }) {
  const [draft, setDraft] = useState<Declaration>({
    source: NO_END,
    target: around ? { name: around.name, namespace: around.namespace, column: "" } : NO_END,
    note: "",
  });
  const add = useChange(declare, (edge) => {
    onClose();
    selectEdges([edge.id]);
  });
  function change(part: Partial<Declaration>) {
    setDraft({ ...draft, ...part });
    // A warning about one edge's note must not let another's be replaced.
    if (add.isError) add.reset();
  }
  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    add.mutate({ ...draft, expected_note: null });
  }
  return (
    <Dialog title="Add an edge" onClose={onClose}>
      <form className="form" onSubmit={onSubmit}>
        <EndFields side="Source" draft={draft.source} onChange={(source) => change({ source })} />
        <Button
          className="swap"
          onClick={() => change({ source: draft.target, target: draft.source })}
        >
          <ArrowUpDown /> Swap
        </Button>
        <EndFields side="Target" draft={draft.target} onChange={(target) => change({ target })} />
        <p className="hint">
          Give both columns, or neither. For an asset that is not known yet, give its namespace too.
        </p>
        <label className="field">
          Note
          <textarea
            rows={2}
            maxLength={MOST_NOTE}
            value={draft.note}
            onChange={(event) => change({ note: event.target.value })}
          />
        </label>
        {add.error && (
          <NoteFailure
            error={add.error}
            onReplace={(expecting) => add.mutate({ ...draft, ...expecting })}
          />
        )}
        <div className="actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" className="primary" disabled={add.isPending}>
            Save edge
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
