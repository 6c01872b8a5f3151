import { type KeyboardEvent, useState } from "react";

import { useCamera } from "../canvas/useCamera";
import { focusCard } from "../canvas/useCardKeys";
import { type Card, kindOf, nameOf, selectionOf } from "../graph/cards";
import { matching } from "../graph/columns";
import type { Lineage } from "../graph/lineage";
import { kindsOf, type Scene } from "../graph/scene";
import { SearchBox } from "../ui/fields";
import { moveThroughResults } from "../ui/hooks";
import { KindIcon } from "../ui/KindIcon";
import { Name } from "../ui/text";
import { counted, figure, nameParts } from "../ui/words";
import { adjust, currentView, select } from "../view/navigation";

const MOST_MATCHES = 8;

/** Finds a card in this graph, also one that is inside a group or past the limit. */
export function FindNode({ lineage, scene }: { lineage: Lineage; scene: Scene }) {
  const [text, setText] = useState("");
  const camera = useCamera();
  const matches = text.trim() ? matching(findable(lineage, scene), text, nameOf) : null;
  const footnote = matches && footnoteOf(matches.length, lineage.leftOut);

  function goTo(card: Card) {
    setText("");
    if (!scene.cards.some(({ id }) => id === card.id)) {
      adjust({ show: [...currentView().show, card.id] });
    }
    select(selectionOf(card));
    // Once the card, and the panel that narrows the canvas, have been drawn.
    requestAnimationFrame(() => {
      focusCard(card.id);
      camera.focus(card.id);
    });
  }
  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    if (event.key === "Escape" && text) {
      event.preventDefault();
      setText("");
    }
    moveThroughResults(event);
  }
  return (
    <div className="find-node" data-results>
      <SearchBox label="Find a node" value={text} onChange={setText} onKeyDown={onKeyDown} />
      {matches && (
        <ul className="floating" aria-label="Matching nodes">
          {matches.slice(0, MOST_MATCHES).map((card) => (
            <li key={card.id}>
              <button
                type="button"
                className="row"
                aria-label={nameOf(card)}
                onClick={() => goTo(card)}
                onKeyDown={onKeyDown}
              >
                <KindIcon kind={kindOf(card)} />
                <Name parts={card.type === "asset" ? nameParts(card.node) : ["", nameOf(card)]} />
              </button>
            </li>
          ))}
          {footnote && <li className="nothing">{footnote}</li>}
        </ul>
      )}
    </div>
  );
}

function footnoteOf(matches: number, leftOut: number): string | null {
  if (matches > MOST_MATCHES) return `${figure(matches - MOST_MATCHES)} more match. Keep typing.`;
  if (!leftOut) return matches ? null : "Nothing in this graph matches.";
  const beyond = counted(leftOut, "more asset");
  return `${beyond} did not fit in this view, and only the side panel searches those.`;
}

function findable(lineage: Lineage, scene: Scene): Card[] {
  const drawn = new Set(scene.cards.map((card) => card.id));
  const filtered = currentView().hide_kind;
  const undrawn = [...lineage.nodes.values()]
    .filter((node) => !drawn.has(node.id) && !kindsOf(node).some((kind) => filtered.includes(kind)))
    .map((node): Card => ({ type: "asset", id: node.id, node, trouble: null, quality: null }));
  const ofType = (type: Card["type"]) => scene.cards.filter((card) => card.type === type);
  return [...ofType("asset"), ...undrawn, ...ofType("job")];
}
