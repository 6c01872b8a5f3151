import { ArrowDown, ArrowRight } from "lucide-react";

import { hasStatus } from "../api/client";
import { useMayEdit, usePages, useReply } from "../api/queries";
import type { Edge } from "../api/types";
import { DeletedEdge, EdgeChanges } from "../changes/EdgeChanges";
import { DeleteEdge } from "../editing/DeleteEdge";
import { EdgeNote } from "../editing/EdgeNote";
import { Badge, LinkBadge } from "../ui/badges";
import { MoreButton } from "../ui/buttons";
import { Loaded } from "../ui/states";
import { Facts, Sql, When } from "../ui/text";
import { counted, endLabel, figure, titled } from "../ui/words";
import { selectEdges } from "../view/navigation";
import { EvidenceList } from "./EvidenceList";
import { List, PanelHead, Section } from "./parts";

/** One edge in full, or several to choose from. */
export function EdgeDetails({ ids }: { ids: string[] }) {
  const [only = ""] = ids;
  if (ids.length === 1) return <OneEdge id={only} />;
  return (
    <>
      <PanelHead>{counted(ids.length, "edge")}</PanelHead>
      <div className="panel-body">
        <List title="Edges" items={ids} atFirst={15}>
          {(id) => <EdgeChoice id={id} />}
        </List>
      </div>
    </>
  );
}

function useEdge(id: string) {
  return useReply<Edge>(`/edges/${encodeURIComponent(id)}`);
}

function EdgeChoice({ id }: { id: string }) {
  return (
    <Loaded query={useEdge(id)} what="the edge">
      {(edge) => (
        <button type="button" className="entry edge-choice" onClick={() => selectEdges([edge.id])}>
          {" "}
          <Ends edge={edge} />
          {edge.transformation !== null && (
            <span>
              <LinkBadge edge={edge} /> <code>{edge.expression}</code>
            </span>
          )}
        </button>
      )}
    </Loaded>
  );
}

function Ends({ edge }: { edge: Edge }) {
  return (
    <span className="ends">
      <span className="end-mark" />
      <span>{endLabel(edge.source)}</span>
      <ArrowDown aria-label="to" />
      <span>{endLabel(edge.target)}</span>
    </span>
  );
}

function OneEdge({ id }: { id: string }) {
  const query = useEdge(id);
  const gone = hasStatus(query.error, 404) ? query.error.problem : null;
  if (gone?.deletion) {
    return <DeletedEdge id={id} deletion={gone.deletion} returnedAs={gone.returned_as ?? null} />;
  }
  return (
    <>
      <PanelHead>{query.data ? <Ends edge={query.data} /> : "Edge"}</PanelHead>
      <div className="panel-body">
        <Loaded query={query} what="the evidence">
          {(edge) => <Body edge={edge} />}
        </Loaded>
      </div>
    </>
  );
}

function Body({ edge }: { edge: Edge }) {
  const isRestricted = [edge.source, edge.target].some((end) => end.namespace === "restricted");
  const mayEdit = useMayEdit() && !isRestricted;
  const isLink = edge.source.column !== undefined;
  return (
    <>
      <Facts
        facts={{
          Status: (
            <>
              <Badge tone={edge.observed ? "good" : "plain"}>
                {edge.observed ? "Observed" : "Derived"}
              </Badge>
              {edge.superseded && <Badge tone="warn">Superseded</Badge>}
              {isLink && <LinkBadge edge={edge} />}
            </>
          ),
          Origin: edge.origins.map(titled).join(", "),
          Executions: edge.count > 0 && figure(edge.count),
          "First seen": <When time={edge.first_seen} />,
          "Last seen": <When time={edge.last_seen} />,
        }}
      />
      {edge.expression && (
        <Section title="Expression">
          <Sql text={edge.expression} />
        </Section>
      )}
      <EdgeNote edge={edge} mayEdit={mayEdit}>
        <DeleteEdge edge={edge} />
      </EdgeNote>
      <EvidenceList edge={edge} />
      {!isLink && <ColumnEdges id={edge.id} />}
      <List title="Used to join, filter, group or sort" items={edge.indirect ?? []}>
        {({ column, kind }) => (
          <p className="pair">
            <span>{column}</span> <Badge>{titled(kind)}</Badge>
          </p>
        )}
      </List>
      <EdgeChanges id={edge.id} />
    </>
  );
}

function ColumnEdges({ id }: { id: number }) {
  const links = usePages<Edge>("/edges", { table_edge: id, limit: 25 });
  return (
    <Section title="Columns">
      <Loaded query={links} what="columns">
        {(items) => (
          <ul>
            {items.map((link) => (
              <li key={link.id}>
                <button
                  type="button"
                  className="row column-edge"
                  onClick={() => selectEdges([link.id])}
                >
                  <span>
                    {link.source.column} <ArrowRight aria-label="to" /> {link.target.column}
                  </span>
                  {link.superseded && <Badge tone="warn">Superseded</Badge>}
                  <LinkBadge edge={link} />
                </button>
              </li>
            ))}
            {!items.length && <li className="hint">No column lineage is known for this edge.</li>}
          </ul>
        )}
      </Loaded>
      <MoreButton pages={links} />
    </Section>
  );
}
