import { Tag, TriangleAlert } from "lucide-react";

import type { Tagged } from "../api/types";
import { useOffScreen } from "../canvas/useOffScreen";
import type { Picture } from "../graph/geometry";
import { isFiltered } from "../graph/scene";
import { useCardTags, useTagReport } from "../tags/useTags";
import { counted, figure, sentence } from "../ui/words";
import { follow, go } from "../view/navigation";
import { isPast } from "../view/requests";
import type { View } from "../view/view";
import { Notice } from "./Notice";

/** What the lens reaches, and whatever the cards' tags leave unsaid. */
export function TagNotices({ view, picture }: { view: View; picture: Picture }) {
  const held = useCardTags(picture.scene);
  const { data: report, error } = useTagReport(view.tag);
  return (
    <>
      {view.tag !== null && (
        <Notice icon={<Tag />} tone="tag" dismiss={["Turn the lens off", () => go({ tag: null })]}>
          <strong>{view.tag}</strong>{" "}
          {error ? (
            sentence(error.message)
          ) : report ? (
            <Reach report={report} picture={picture} />
          ) : (
            "Following…"
          )}
          {isPast(view) && " · tags are of the present"}
        </Notice>
      )}
      {(held.error || held.data?.truncated) && (
        <Notice icon={<TriangleAlert />} tone="warn">
          {held.error
            ? `Tags could not be loaded. ${sentence(held.error.message)}`
            : "Too much lies upstream to follow, so cards may lack inherited tags."}
        </Notice>
      )}
    </>
  );
}

function Reach({ report, picture: { scene } }: { report: Tagged; picture: Picture }) {
  const { tag, items, hidden, truncated, blind_spots: spots } = report;
  const assets = new Set(items.map((item) => item.node_id));
  const offScreen = useOffScreen().filter(({ id }) => assets.has(id)).length;
  if (!items.length) return report.message;
  const drawn = scene.cards.filter((card) => assets.has(card.id) && !isFiltered(card)).length;
  const gaps = [
    offScreen > 0 && `${figure(offScreen)} off screen`,
    drawn < assets.size && `${figure(assets.size - drawn)} not drawn`,
    hidden > 0 && `${counted(hidden, "place")} withheld`,
    spots.length > 0 && counted(spots.length, "blind spot"),
  ];
  return (
    <button
      type="button"
      className="link"
      title="List the places"
      onClick={() => follow({ type: "tag", id: tag })}
    >
      {[`reaches ${truncated ? "at least " : ""}${counted(assets.size, "asset")}`, ...gaps]
        .filter(Boolean)
        .join(" · ")}
    </button>
  );
}
