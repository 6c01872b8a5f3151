import { Handle, type NodeProps, Position } from "@xyflow/react";
import { ChevronDown, EyeOff } from "lucide-react";
import { type CSSProperties, memo } from "react";

import {
  type AssetCard,
  type GroupCard,
  type JobCard,
  kindOf,
  nameOf,
  selectionOf,
  troubleOf,
} from "../graph/cards";
import { DIRECTIONS } from "../graph/paths";
import { isFiltered } from "../graph/scene";
import { allTags } from "../graph/tags";
import { TagButton } from "../tags/chips";
import { Badge, QualityBadge, TroubleBadge } from "../ui/badges";
import { CopyButton } from "../ui/buttons";
import { classes } from "../ui/classes";
import { KindIcon } from "../ui/KindIcon";
import { Name } from "../ui/text";
import { counted, figure, titled } from "../ui/words";
import { adjust, currentView, go, select, useIsSelected } from "../view/navigation";
import { toggled, writeSelection } from "../view/view";
import { ColumnRows } from "./ColumnRows";
import { type CardData, type CardNode, useStage } from "./elements";
import { Expander } from "./Expander";
import { useIsLit } from "./spotlight";

/** React Flow passes the position too; a card that only moved is not drawn again. */
export const CardView = memo(CardFrame, (a, b) => a.data === b.data);

function CardFrame({ data }: NodeProps<CardNode>) {
  const { card } = data;
  const node = card.type === "asset" ? card.node : null;
  const className = classes(
    "card",
    `${card.type}-card`,
    data.isRoot && "root",
    data.onChain && "on-chain",
    data.inLens && "in-lens",
    data.face.namesake && "namesake",
    isFiltered(card) && "filtered",
    node?.external && "external",
    node?.restricted && "restricted",
    useIsLit(card.id) && "lit",
    useIsSelected(selectionOf(card)) && "selected",
  );
  return (
    <article
      className={className}
      style={{ "--head": `${data.face.height}px` } as CSSProperties}
      aria-label={nameOf(card)}
      aria-current={data.isRoot || undefined}
    >
      {card.type === "asset" && <AssetBody card={card} data={data} />}
      {card.type === "job" && <JobBody card={card} data={data} />}
      {card.type === "group" && <GroupBody card={card} data={data} />}
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </article>
  );
}

function Title({ data: { card, face } }: { data: CardData }) {
  const onClick = () => select(selectionOf(card));
  return (
    <button type="button" className="card-title" aria-label={nameOf(card)} onClick={onClick}>
      <KindIcon kind={kindOf(card)} />
      <Name parts={face.parts} whole={nameOf(card)} />
    </button>
  );
}

function HiddenStep({ card }: { card: AssetCard }) {
  const label = `Hidden by the filter: ${nameOf(card)}`;
  return (
    <button
      type="button"
      className="card-title"
      aria-label={label}
      title={label}
      onClick={() => select(selectionOf(card))}
    >
      <EyeOff />
    </button>
  );
}

function AssetBody({ card, data }: { card: AssetCard; data: CardData }) {
  const { node } = card;
  if (card.filtered) return <HiddenStep card={card} />;
  return (
    <>
      <div className="card-head">
        <Title data={data} />
        {node.external && <CopyButton text={node.label} label="Copy name" />}
        <div className="card-foot">
          {node.restricted ? (
            <span className="card-kind">Name withheld</span>
          ) : (
            <AssetFoot card={card} isOpen={data.isOpen} />
          )}
        </div>
      </div>
      {data.list && <ColumnRows node={node} list={data.list} data={data} />}
      <Tags card={card} data={data} />
      {!node.restricted &&
        DIRECTIONS.map((direction) => (
          <Expander key={direction} node={node} direction={direction} {...data.sides[direction]} />
        ))}
    </>
  );
}

const MOST_TAGS = 2;

function Tags({ card, data }: { card: AssetCard; data: CardData }) {
  const tags = allTags(data.tags);
  if (!tags.length) return null;
  const more = tags.length - MOST_TAGS;
  return (
    <div className="tags" role="group" aria-label="Tags">
      {tags.slice(0, MOST_TAGS).map((held) => (
        <TagButton key={held.tag} held={held} />
      ))}
      {more > 0 && (
        <button
          type="button"
          className="tag more-tags nodrag"
          aria-label={counted(more, "more tag")}
          onClick={() => adjust({ details: writeSelection(selectionOf(card)), tab: null })}
        >
          +{more}
        </button>
      )}
    </div>
  );
}

const WITHOUT_COLUMNS = ["dashboard", "ml_model", "business_definition"];

function AssetFoot({ card, isOpen }: { card: AssetCard; isOpen: boolean }) {
  const { node, trouble, quality } = card;
  const { hold } = useStage();
  const isCrowded = trouble !== null && quality !== null && quality.status !== "unchecked";
  function toggleColumns() {
    hold(node.id);
    adjust({ open: toggled(currentView().open, node.id) });
  }
  return (
    <>
      {trouble && <TroubleBadge trouble={trouble} />}
      {quality && <QualityBadge quality={quality} />}
      <span className="card-kind">
        {!isCrowded && (node.external ? "External" : titled(node.kind))}
      </span>
      {!WITHOUT_COLUMNS.includes(node.kind) && (
        <button
          type="button"
          className="columns-toggle nodrag"
          aria-label={`Columns of ${node.label}`}
          aria-expanded={isOpen}
          onClick={toggleColumns}
        >
          {!isCrowded && <span>Columns</span>}
          <ChevronDown />
        </button>
      )}
    </>
  );
}

function JobBody({ card, data }: { card: JobCard; data: CardData }) {
  const { job } = card;
  const trouble = troubleOf(job);
  return (
    <div className="card-head" data-trouble={trouble}>
      <Title data={data} />
      <div className="job-mark">
        {trouble && <TroubleBadge trouble={trouble} />}
        {!trouble && job.status === "running" && <Badge tone="accent">Running</Badge>}
      </div>
    </div>
  );
}

function GroupBody({ card, data }: { card: GroupCard; data: CardData }) {
  const unwell = card.members.filter(
    ({ trouble, quality }) => trouble || quality?.status === "anomalies",
  );
  const showAll = () => go({ show: [...currentView().show, card.id] });
  return (
    <div className="card-head">
      <Title data={data} />
      <div className="card-foot">
        {unwell.length > 0 && <Badge tone="bad">{counted(unwell.length, "problem")}</Badge>}
        <span className="card-kind">
          {card.beyond ? `and ${figure(card.beyond)} beyond` : "Group"}
        </span>
        <button type="button" className="columns-toggle nodrag" onClick={showAll}>
          Show all
        </button>
      </div>
    </div>
  );
}
