import { ViewLink } from "../ui/links";
import { hasGraph, type View, writeSelection } from "../view/view";
import { keepDraft, useDrafts } from "./drafts";

/** Leads back to notes that were begun in a panel which has since closed. */
export function UnsavedNotes({ view }: { view: View }) {
  const isInGraph = view.page === null && hasGraph(view);
  const shown = isInGraph || view.page === "changes" ? view.details : null;
  const left = useDrafts()
    .map((draft) => ({ ...draft, details: writeSelection({ type: "edge", id: `${draft.edge}` }) }))
    .filter(({ text, base, details }) => text !== (base ?? "") && details !== shown);
  if (!left.length) return null;
  return (
    <div className="floating unsaved" role="status" aria-label="Unsaved notes">
      {left.map(({ edge, subject, details }) => (
        <p key={edge}>
          Unsaved note on {subject}.{" "}
          <ViewLink className="link" to={{ ...view, page: isInGraph ? null : "changes", details }}>
            Go on writing
          </ViewLink>
          {" · "}
          <button type="button" className="link" onClick={() => keepDraft(edge, null)}>
            Discard
          </button>
        </p>
      ))}
    </div>
  );
}
