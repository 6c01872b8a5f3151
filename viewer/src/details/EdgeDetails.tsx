import { useQuery } from "@tanstack/react-query";
import { ArrowDown, ArrowRight } from "lucide-react";

import { hasStatus, type Params } from "../api/client";
import { reply, useMayEdit, usePages } from "../api/queries";
import type { Edge } from "../api/types";
import { DeletedEdge, EdgeChanges } from "../changes/EdgeChanges";
import { DeleteEdge } from "../editing/DeleteEdge";
import { EdgeNote } from "../editing/EdgeNote";
import { alongFlow } from "../graph/cards";
import { Badge, LinkBadge } from "../ui/badges";
import { MoreButton } from "../ui/buttons";
import { Loaded } from "../ui/states";
import { Facts, Sql, When } from "../ui/text";
import { counted, endLabel, figure, isWithheld, titled } from "../ui/words";
import { selectEdges } from "../view/navigation";
import { EvidenceList } from "./EvidenceList";
import { List, PanelHead, Section } from "./parts";

interface Setting {
  /** The date or run of the view. */
  past?: Params;
  /** The edges in its graph. */
  drawn?: readonly Edge[];
}

/** One edge in full, or several to choose from. */
export function EdgeDetails({ ids, ...setting }: Setting & { ids: string[] }) {
  const [only = ""] = ids;
  if (ids.length === 1) return <OneEdge id={only} {...setting} />;
  return (
    <>
      <PanelHead>{counted(ids.length, "edge")}</PanelHead>
      <div className="panel-body">
        <List title="Edges" items={ids} atFirst={15}>
          {(id) => <EdgeChoice id={id} {...setting} />}
        </List>
      </div>
    </>
  );
}

/** The API tells of an edge between two placeholders only as part of a graph. */
function useEdge(id: string, { past, drawn }: Setting) {
  const withheld = drawn?.find(
    (edge) => String(edge.id) === id && [edge.source, edge.target].every(isWithheld),
  );
  const asked = reply<Edge>(`/edges/${encodeURIComponent(id)}`, past);
  const { data, error, refetch } = useQuery({ ...asked, enabled: !withheld });
  return withheld ? { data: withheld, error: null, refetch } : { data, error, refetch };
}

function EdgeChoice({ id, ...setting }: Setting & { id: string }) {
  return (
    <Loaded query={useEdge(id, setting)} what="the edge">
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

function OneEdge({ id, ...setting }: Setting & { id: string }) {
  const query = useEdge(id, setting);
  const gone = hasStatus(query.error, 404) ? query.error.problem : null;
  if (gone?.deletion) {
    return <DeletedEdge id={id} deletion={gone.deletion} returnedAs={gone.returned_as ?? null} />;
  }
  return (
    <>
      <PanelHead>{query.data ? <Ends edge={query.data} /> : "Edge"}</PanelHead>
      <div className="panel-body">
        <Loaded query={query} what="the evidence">
          {(edge) => <Body edge={edge} past={setting.past} />}
        </Loaded>
      </div>
    </>
  );
}

function Body({ edge, past = {} }: { edge: Edge; past?: Params }) {
  const isRestricted = [edge.source, edge.target].some(isWithheld);
  const isUnnamed = [edge.source, edge.target].every(isWithheld);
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
      {isRestricted && (
        <p className="hint">
          Your token does not cover {isUnnamed ? "either end" : "one end"}, so this edge's{" "}
          {isUnnamed ? "columns, evidence" : "columns, SQL"} and note are withheld.
        </p>
      )}
      {edge.expression && (
        <Section title="Expression">
          <Sql text={edge.expression} />
        </Section>
      )}
      <List title="Fields" items={edge.fields ?? []}>
        {(flow) => (
          <p className="row still column-edge">
            <span>
              {flow.source} <ArrowRight aria-label="to" /> {flow.target}
            </span>
            {flow.superseded && <Badge tone="warn">Superseded</Badge>}
            <LinkBadge edge={alongFlow(edge, flow)} />
          </p>
        )}
      </List>
      <EdgeNote edge={edge} mayEdit={mayEdit}>
        <DeleteEdge edge={edge} />
      </EdgeNote>
      {!isUnnamed && <EvidenceList edge={edge} past={past} />}
      {!isLink && !isRestricted && <ColumnEdges id={edge.id} past={past} />}
      <List title="Used to join, filter, group or sort" items={edge.indirect ?? []}>
        {({ column, kind }) => (
          <p className="pair">
            <span>{column}</span> <Badge>{titled(kind)}</Badge>
          </p>
        )}
      </List>
      {!isRestricted && <EdgeChanges id={edge.id} />}
    </>
  );
}

function ColumnEdges({ id, past }: { id: number; past: Params }) {
  const links = usePages<Edge>("/edges", { ...past, table_edge: id, limit: 25 });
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
