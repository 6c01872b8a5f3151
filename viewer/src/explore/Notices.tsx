import { CalendarClock, EyeOff, Info, Move, Play, Spline } from "lucide-react";

import { useCamera } from "../canvas/useCamera";
import { focusCard } from "../canvas/useCardKeys";
import { useOffScreen } from "../canvas/useOffScreen";
import { type Card, nameOf, troubleOf } from "../graph/cards";
import type { Picture } from "../graph/geometry";
import type { Chain, Lineage } from "../graph/lineage";
import { MOST_CARDS } from "../graph/scene";
import { TroubleBadge } from "../ui/badges";
import { counted, sentence } from "../ui/words";
import { go, releaseColumn, selectEdges } from "../view/navigation";
import { filterCount } from "../view/requests";
import { type View, writeSelection } from "../view/view";
import { Notice } from "./Notice";
import { TagNotices } from "./TagNotices";

interface Props {
  view: View;
  lineage: Lineage;
  picture: Picture;
  chainError: Error | null;
}

/** What a reader must know to take the picture the right way. */
export function Notices({ view, lineage, picture, chainError }: Props) {
  const { scene, chain } = picture;
  const root = lineage.nodes.get(scene.root);
  const isAlone = !lineage.edges.size && !root?.more_upstream && !root?.more_downstream;
  return (
    <div className="notices" role="status">
      {view.column !== null && (
        <Notice icon={<Spline />} tone="accent" dismiss={["Release column", releaseColumn]}>
          {chain ? <ChainName chain={chain} /> : <strong>{view.column}</strong>}{" "}
          {chainError ? sentence(chainError.message) : <ChainSummary chain={chain} />}{" "}
          <kbd>Esc</kbd>
        </Notice>
      )}
      <TagNotices view={view} picture={picture} />
      {view.as_of && (
        <Notice icon={<CalendarClock />} dismiss={["Show the present", () => go({ as_of: null })]}>
          As of {view.as_of}
        </Notice>
      )}
      {view.run && (
        <Notice icon={<Play />} dismiss={["Show all runs", () => go({ run: null })]}>
          Only run {view.run}
        </Notice>
      )}
      {scene.hidden > 0 && (
        <Notice icon={<EyeOff />} tone="warn">
          {counted(scene.hidden, "more card is", "more cards are")} hidden. A view holds{" "}
          {MOST_CARDS}: lower the depth, or filter.
        </Notice>
      )}
      {scene.filtered > 0 && (
        <Notice icon={<EyeOff />} dismiss={["Show every kind", () => go({ hide_kind: [] })]}>
          The filter hides {counted(scene.filtered, "asset")}
        </Notice>
      )}
      <OffScreen picture={picture} />
      {isAlone && (
        <Notice icon={<Info />}>
          {filterCount(view)
            ? "No lineage passes these filters."
            : `No lineage is known for this ${root ? "asset" : "job"}.`}
        </Notice>
      )}
    </div>
  );
}

const MOST_NAMED = 2;

/** How many cards are out of sight, and a way to those in trouble. */
function OffScreen({ picture: { faces } }: { picture: Picture }) {
  const [cards, camera] = [useOffScreen(), useCamera()];
  if (!cards.length) return null;
  const unwell = (["failed", "overdue"] as const).flatMap((trouble) =>
    cards.filter((card) => troubleOn(card) === trouble).map((card) => ({ card, trouble })),
  );
  function goTo({ id }: Card) {
    focusCard(id);
    camera.reveal(id);
  }
  return (
    <Notice icon={<Move />}>
      <button type="button" className="link" title="Fit to screen" onClick={camera.fit}>
        {counted(cards.length, "card")} off screen
      </button>
      {unwell.slice(0, MOST_NAMED).map(({ card, trouble }) => (
        <button
          key={card.id}
          type="button"
          className="unwell"
          title={nameOf(card)}
          onClick={() => goTo(card)}
        >
          <TroubleBadge trouble={trouble} /> {faces.get(card.id)?.parts[1]}
        </button>
      ))}
      {unwell.length > MOST_NAMED && ` and ${unwell.length - MOST_NAMED} more`}
    </Notice>
  );
}

function troubleOn(card: Card) {
  if (card.type === "group") return card.members.find((member) => member.trouble)?.trouble;
  return card.type === "job" ? troubleOf(card.job) : card.trouble;
}

function ChainName({ chain: { root: id, column } }: { chain: Chain }) {
  const onClick = () => go({ details: writeSelection({ type: "asset", id }), tab: "schema" });
  return (
    <button type="button" aria-label={`Details of ${column}`} title="Details" onClick={onClick}>
      <strong>{column}</strong>
    </button>
  );
}

function ChainSummary({ chain }: { chain: Chain | null }) {
  if (!chain) return "Tracing…";
  if (!chain.edges.length) {
    const order = counted(
      chain.windows.length,
      "column orders or partitions",
      "columns order or partition",
    );
    return chain.windows.length
      ? `copies no value, but ${order} it`
      : "has no known column lineage";
  }
  const listLinks = () => selectEdges([...new Set(chain.edges.map(({ id }) => id))]);
  return (
    <button type="button" className="link" title="List the links" onClick={listLinks}>
      {counted(chain.edges.length, "link")} across {counted(chain.nodes.size, "asset")}
    </button>
  );
}
