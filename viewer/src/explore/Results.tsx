import type { Asset, ColumnMatch, Job, Node, TagMatch } from "../api/types";
import { troubleOf } from "../graph/cards";
import { Badge, QualityBadge, TroubleBadge } from "../ui/badges";
import { moveThroughResults } from "../ui/hooks";
import { KindIcon } from "../ui/KindIcon";
import { ViewLink } from "../ui/links";
import { Name } from "../ui/text";
import { accountOf, jobParts, nameParts, repeated } from "../ui/words";
import { centredOn, type View } from "../view/view";

export type Found = Asset | ColumnMatch | Job | TagMatch;

export function Results({ label, items, view }: { label: string; items: Found[]; view: View }) {
  const twins = repeated(items.map(labelOf));
  const tags = new Set(items.flatMap((item) => ("tag" in item ? item.tag : [])));
  return (
    <ul aria-label={label}>
      {[...tags].map((tag) => (
        <li key={`lens ${tag}`}>
          <LensResult tag={tag} view={view} />
        </li>
      ))}
      {items.map((item, index) => (
        <li key={index}>
          <Result item={item} view={view} isTwin={twins.has(labelOf(item))} />
        </li>
      ))}
    </ul>
  );
}

function LensResult({ tag, view }: { tag: string; view: View }) {
  return (
    <ViewLink
      className="row"
      to={centredOn(view, { tag })}
      aria-label={`All that ${tag} reaches`}
      aria-current={tag === view.tag || undefined}
      onKeyDown={moveThroughResults}
    >
      <KindIcon kind="tag" />
      <Name parts={["", tag]} />
      <span className="aside">all that it reaches</span>
    </ViewLink>
  );
}

function labelOf(item: Found): string {
  if (!("asset" in item)) return item.label;
  const place = item.column === null ? item.asset.label : `${item.asset.label}.${item.column}`;
  return "tag" in item ? `${item.tag} on ${place}` : place;
}

/** A twin has the name of another result, in another namespace. */
function Result({ item, view, isTwin }: { item: Found; view: View; isTwin: boolean }) {
  const account = (node: Node) => (isTwin ? `${accountOf(node)} · ` : "");
  const link = (centre: Partial<View>, isCurrent: boolean) => ({
    className: "row",
    to: centredOn(view, centre),
    "aria-label": labelOf(item),
    "aria-current": isCurrent || undefined,
    onKeyDown: moveThroughResults,
  });
  const at = (node: Node) => ({ asset: node.name, namespace: node.namespace });
  const isAt = (node: Node) =>
    node.name === view.asset && (view.namespace ?? node.namespace) === node.namespace;

  if ("asset" in item) {
    const { asset, column } = item;
    const [qualifier, last] = column === null ? nameParts(asset) : [`${asset.label}.`, column];
    return (
      <ViewLink {...link({ ...at(asset), column }, isAt(asset) && column === view.column)}>
        <KindIcon kind={column === null ? asset.kind : "column"} />
        <Name parts={[account(asset) + qualifier, last]} />
        {"tag" in item ? (
          <Badge title={item.tag}>{item.tag}</Badge>
        ) : (
          !item.has_lineage && <span className="aside">no lineage</span>
        )}
      </ViewLink>
    );
  }
  if ("status" in item) {
    const trouble = troubleOf(item);
    return (
      <ViewLink {...link({ job: String(item.id) }, String(item.id) === view.job)}>
        <KindIcon kind="job" />
        <Name parts={jobParts(item)} />
        {trouble && <TroubleBadge trouble={trouble} />}
      </ViewLink>
    );
  }
  const [qualifier, last] = nameParts(item);
  return (
    <ViewLink {...link(at(item), isAt(item))} title={item.namespace}>
      <KindIcon kind={item.kind} />
      <Name parts={[account(item) + qualifier, last]} />
      {item.quality.status === "anomalies" && <QualityBadge quality={item.quality} />}
      <span className="aside">
        {item.external ? "external" : !item.has_lineage && "no lineage"}
      </span>
    </ViewLink>
  );
}
