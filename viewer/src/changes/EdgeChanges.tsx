import { usePages } from "../api/queries";
import type { Change } from "../api/types";
import { PanelHead, Section } from "../details/parts";
import { useDrafts } from "../editing/drafts";
import { Button, MoreButton } from "../ui/buttons";
import { When } from "../ui/text";
import { selectEdges } from "../view/navigation";
import { ChangeEntry, subjectOf } from "./ChangeEntry";

export function EdgeChanges({ id }: { id: number | null }) {
  const changes = usePages<Change>("/changes", { edge: id, limit: 10 });
  if (!changes.data?.length) return null;
  return (
    <Section title="Changes">
      <ul>
        {changes.data.map((change) => (
          <li key={change.id}>
            <ChangeEntry change={change} />
          </li>
        ))}
      </ul>
      <MoreButton pages={changes} />
    </Section>
  );
}

interface DeletedProps {
  id: string;
  /** For a column edge, this may be the deletion of its table edge. */
  deletion: Change;
  returnedAs: number | null;
}

/** What a link to a deleted edge shows in the details. */
export function DeletedEdge({ id, deletion, returnedAs }: DeletedProps) {
  const draft = useDrafts().find(({ edge }) => String(edge) === id);
  return (
    <>
      <PanelHead>Deleted edge</PanelHead>
      <div className="panel-body">
        <p className="prose" role="status">
          {deletion.who} deleted <strong>{subjectOf(deletion)}</strong> on{" "}
          <When time={deletion.at} />.{returnedAs !== null && " It has since been added again."}
        </p>
        {returnedAs !== null && (
          <Button onClick={() => selectEdges([returnedAs])}>Show the edge as it is now</Button>
        )}
        {draft && (
          <Section title="Your unsaved note">
            <p className="prose">{draft.text}</p>
          </Section>
        )}
        <EdgeChanges id={deletion.edge_id} />
      </div>
    </>
  );
}
