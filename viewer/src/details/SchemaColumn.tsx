/** A column in the schema, which unfolds into its tags, window columns and fields. */

import { type ReactNode, useState } from "react";

import type { AssetDetail, Column, HeldTag, Window } from "../api/types";
import { fieldsOf, isFieldOf, matching } from "../graph/columns";
import { distinctTags, isSameName } from "../graph/tags";
import { TagMarks } from "../tags/chips";
import { TagList } from "../tags/TagList";
import { Badge } from "../ui/badges";
import { FoldButton } from "../ui/buttons";
import { classes } from "../ui/classes";
import { counted, isPlaceholder, placeLabel, windowUse } from "../ui/words";
import { traceColumn } from "../view/navigation";
import { Descriptions } from "./Descriptions";
import { List } from "./parts";

export interface Setting {
  asset: AssetDetail;
  isRoot: boolean;
  traced: string | null;
}

export function SchemaColumn(props: Setting & { column: Column; search: string }) {
  const { column, search, ...setting } = props;
  const { name, type, tags, windows } = column;
  const { traced } = setting;
  const fields = fieldsOf(column, traced === null ? [] : [traced]);
  const isMatch = matching([name], search, String).length > 0;
  const face = (
    <>
      <span className="column-name">{name}</span>
      {column.removed && <Badge tone="warn">Removed</Badge>}
      <TagMarks tags={distinctTags(tags)} most={1} />
      <span className="column-type">{type}</span>
      <span className="column-use">{edgeCounts(column)}</span>
    </>
  );
  return (
    <Foldable
      {...setting}
      name={name}
      face={face}
      hasLineage={column.has_lineage}
      opens={!isMatch || (traced !== null && holdsTraced(column, traced))}
      aside={fields.length > 0 && <p>{counted(fields.length, "field")}</p>}
    >
      <TagList asset={setting.asset} column={name} tags={tags} none="No known tag reaches it." />
      <List title="Window columns" items={windows}>
        {(window) => <WindowColumn window={window} />}
      </List>
      <List
        title="Fields"
        items={isMatch ? fields : matching(fields, search, String)}
        alsoShows={(field) => field === traced}
      >
        {(field) => (
          <Field
            key={field}
            {...setting}
            name={field}
            text={field.slice(name.length)}
            tags={tags.filter((held) => isSameName(held.field, field))}
          />
        )}
      </List>
    </Foldable>
  );
}

export function holdsTraced({ name }: Column, traced: string): boolean {
  return name === traced || isFieldOf(traced, name);
}

function edgeCounts({ upstream, downstream, indirect }: Column): string {
  const direct = [upstream && `${upstream} in`, downstream && `${downstream} out`].filter(Boolean);
  return direct.join(" · ") || (indirect ? "indirect" : "");
}

function Field(props: Setting & { name: string; text: string; tags: HeldTag[] }) {
  const { text, tags, ...place } = props;
  const face = (
    <>
      <span className="column-name">{text}</span>
      <TagMarks tags={distinctTags(tags)} most={2} />
    </>
  );
  return (
    <Foldable {...place} face={face} hasLineage opens={place.name === place.traced}>
      <TagList
        asset={place.asset}
        column={place.name}
        tags={tags}
        none="No tag is on this field alone. Those of its parents cover it."
      />
    </Foldable>
  );
}

function WindowColumn({ window }: { window: Window }) {
  const { node_id: id, column } = window.source;
  return (
    <button
      type="button"
      className="column"
      disabled={isPlaceholder(id)}
      onClick={() => traceColumn(column, id)}
    >
      <span className="column-name">
        {windowUse(window)} {placeLabel(window.source)}
      </span>
    </button>
  );
}

interface FoldableProps extends Setting {
  name: string;
  face: ReactNode;
  hasLineage: boolean;
  /** It is open until a person says otherwise. */
  opens: boolean;
  /** Said under it while it is folded. */
  aside?: ReactNode;
  children: ReactNode;
}

function Foldable(props: FoldableProps) {
  const { asset, isRoot, traced, name, face, hasLineage, opens, aside, children } = props;
  const [chosen, choose] = useState<boolean | null>(null);
  const isOpen = chosen ?? opens;
  return (
    <>
      <div className="column-row">
        <button
          type="button"
          className={classes("column", hasLineage && "linked")}
          title={`Trace ${name}`}
          aria-pressed={name === traced}
          onClick={() => traceColumn(name, isRoot ? null : asset.id)}
        >
          {face}
        </button>
        <FoldButton label={`Unfold ${name}`} isOpen={isOpen} onClick={() => choose(!isOpen)} />
      </div>
      <div className={classes("under-column", isOpen && "unfolded")}>
        <Descriptions asset={asset} column={name} />
        {isOpen ? children : aside}
      </div>
    </>
  );
}
