import { History } from "lucide-react";
import { useState } from "react";

import { useIdentity, usePages } from "../api/queries";
import type { Change } from "../api/types";
import { EdgeDetails } from "../details/EdgeDetails";
import { MoreButton } from "../ui/buttons";
import { SearchBox } from "../ui/fields";
import { useDebounced, useShortcut, useTitle } from "../ui/hooks";
import { Empty, Loaded } from "../ui/states";
import { select, selectEdges } from "../view/navigation";
import { readSelection, type View } from "../view/view";
import { ChangeEntry, subjectOf } from "./ChangeEntry";

const REFRESH_MS = 30_000;
/** By the `action` that asks for them. */
const KINDS = {
  "": "All changes",
  "edge_*": "Edges and notes",
  edge_deleted: "Deleted edges",
  "tag_*": "Tags",
  "definition_*": "Definitions",
  "quality_*": "Quality reports",
};
const ADMINS_KINDS = { ...KINDS, "token_*": "Tokens", "source_*": "Sources" };

export function ChangesPage({ view }: { view: View }) {
  const [text, setText] = useState("");
  const [action, setAction] = useState("");
  const q = useDebounced(text.trim());
  const changes = usePages<Change>(
    "/changes",
    { q, action, limit: 50 },
    { steady: true, everyMs: REFRESH_MS },
  );
  const kinds = useIdentity().data?.role === "admin" ? ADMINS_KINDS : KINDS;
  const selection = readSelection(view.details);
  useTitle("Changes");
  useShortcut("Escape", () => select(null));
  return (
    <div className="page-and-details">
      <main className="page">
        <div>
          <h1>Changes</h1>
          <div className="page-tools">
            <SearchBox
              label="Search by name or person"
              maxLength={200}
              value={text}
              onChange={setText}
            />
            <select
              aria-label="Kind of change"
              value={action}
              onChange={(event) => setAction(event.target.value)}
            >
              {Object.entries(kinds).map(([value, title]) => (
                <option key={value} value={value}>
                  {title}
                </option>
              ))}
            </select>
          </div>
          <Loaded query={changes} what="changes">
            {(items) =>
              items.length ? (
                <ChangeList changes={items} />
              ) : (
                <Empty
                  icon={<History />}
                  title={q || action ? "No changes match" : "No changes yet"}
                >
                  <p>Edges, notes and tags that people add or remove are listed here.</p>
                </Empty>
              )
            }
          </Loaded>
          <MoreButton pages={changes} />
        </div>
      </main>
      {selection?.type === "edge" && (
        <aside key={selection.id} className="details" aria-label="Details">
          <EdgeDetails ids={selection.id.split(",")} />
        </aside>
      )}
    </div>
  );
}

function ChangeList({ changes }: { changes: Change[] }) {
  return (
    <ul className="stack" aria-label="Changes">
      {changes.map((change) => (
        <li key={change.id}>
          <ChangeEntry change={change}>
            <Subject change={change} />
          </ChangeEntry>
        </li>
      ))}
    </ul>
  );
}

function Subject({ change }: { change: Change }) {
  const { edge_id: edge } = change;
  if (edge === null) return <p>{change.subject}</p>;
  return (
    <button type="button" className="link" onClick={() => selectEdges([edge])}>
      {subjectOf(change)}
    </button>
  );
}
