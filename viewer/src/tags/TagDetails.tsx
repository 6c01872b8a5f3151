import type { TaggedPlace } from "../api/types";
import { Verdict } from "../details/Verdict";
import { List, PanelHead, Path } from "../details/parts";
import { Badge } from "../ui/badges";
import { KindIcon } from "../ui/KindIcon";
import { Loaded } from "../ui/states";
import { Ago, Name } from "../ui/text";
import { counted, placeParts } from "../ui/words";
import { Readers } from "../usage/Readers";
import { go } from "../view/navigation";
import { writeSelection } from "../view/view";
import { useTagReport } from "./useTags";
import { HOWS, setter } from "./words";

/** Every place that a tag reaches, whether or not it has a card. */
export function TagDetails({ tag }: { tag: string }) {
  return (
    <>
      <PanelHead kind="tag">{tag}</PanelHead>
      <div className="panel-body">
        <Loaded query={useTagReport(tag)} what="the tag's places">
          {({ message, blind_spots, items, hidden, readers, stops }) => (
            <>
              <Verdict message={message} blindSpots={blind_spots} />
              <List title="Places" items={items}>
                {(place) => <Place place={place} />}
              </List>
              {hidden > 0 && (
                <p className="hint">
                  {counted(hidden, "more place is", "more places are")} withheld from your token.
                </p>
              )}
              <List title="Stops" items={stops}>
                {({ name, column, set_by, set_at }) => (
                  <p className="pair">
                    <span>
                      {placeParts(name, column).join("")}, by {setter(set_by)}
                    </span>
                    <Ago time={set_at} />
                  </p>
                )}
              </List>
              <Readers readers={readers} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}

function Place({ place }: { place: TaggedPlace }) {
  const { node_id: id, label, kind, column, how, superseded, path } = place;
  const details = writeSelection({ type: "asset", id });
  const onClick = () => go({ details, tab: column === null ? null : "schema" });
  return (
    <>
      <button type="button" className="row" onClick={onClick}>
        <KindIcon kind={column === null ? kind : "column"} />
        <Name parts={placeParts(label, column)} />
        {superseded && <Badge tone="warn">Superseded</Badge>}
        <span className="aside">{HOWS[how]}</span>
      </button>
      <div className="under-row">
        <Path steps={path} />
      </div>
    </>
  );
}
