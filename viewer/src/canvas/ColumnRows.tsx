import { ChevronLeft, ChevronRight } from "lucide-react";

import type { GraphNode } from "../api/types";
import { abridged } from "../graph/abridging";
import { type Browsing, type ColumnList, PAGE_SIZE, type Row } from "../graph/columns";
import { ROW_HEIGHT } from "../graph/geometry";
import { distinctTags, tagsAt } from "../graph/tags";
import { TagMarks } from "../tags/chips";
import { tagTitle } from "../tags/words";
import { FoldButton, IconButton } from "../ui/buttons";
import { classes } from "../ui/classes";
import { SearchBox } from "../ui/fields";
import { figure, isPlaceholder, placeLabel, windowUse, WITHHELD_COLUMN } from "../ui/words";
import { releaseColumn, traceColumn } from "../view/navigation";
import { toggled } from "../view/view";
import { type CardData, useStage } from "./elements";

/** What a row holds on two lines, and on one when it is seen from afar. */
const MOST_LETTERS = 40;
const MOST_ON_A_LINE = 17;
/** Beside a longer name, a tag has room only for its mark. */
const MOST_BESIDE_TAG = 9;
/** The letters that an indent, a tag's mark or the button that unfolds each take. */
const INSET = 3;

interface Props {
  node: GraphNode;
  list: ColumnList;
  data: CardData;
}

export function ColumnRows({ node, list, data }: Props) {
  const { browse, hold } = useStage();
  const { paging, browsing } = list;
  const textOf = (row: Row) => (node.restricted ? WITHHELD_COLUMN : rowText(row));
  const short = abridged(list.rows.map(textOf), MOST_LETTERS);
  function change(part: Partial<Browsing>) {
    hold(node.id);
    browse(node.id, { ...browsing, ...part });
  }
  return (
    <div className="card-columns nodrag">
      {paging && (
        <SearchBox
          label="Search columns"
          value={browsing.search}
          onChange={(search) => change({ search, page: 0 })}
        />
      )}
      <ul aria-label={`Columns of ${node.label}`} style={{ height: list.slots * ROW_HEIGHT }}>
        {list.rows.map((row) => (
          <li key={row.name} className={classes("column-row", row.under !== null && "nested")}>
            <RowButton node={node} row={row} data={data} text={short.get(textOf(row)) ?? ""} />
            {row.isUnfolded !== null && (
              <FoldButton
                label={`Unfold ${row.name}`}
                isOpen={row.isUnfolded}
                onClick={() => change({ unfolded: toggled(browsing.unfolded, row.name) })}
              />
            )}
          </li>
        ))}
        {list.unlisted > 0 && <li className="no-columns">and {figure(list.unlisted)} more</li>}
        {!list.rows.length && <li className="no-columns">{whyEmpty(list)}</li>}
      </ul>
      {paging && <Pager {...paging} onTurn={(page) => change({ page })} />}
    </div>
  );
}

function rowText({ name, under, window }: Row): string {
  if (!window) return name.slice(under?.length);
  return `by ${isPlaceholder(window.source.node_id) ? "a withheld column" : window.source.column}`;
}

function RowButton({ node, row, data, text }: Omit<Props, "list"> & { row: Row; text: string }) {
  const { window } = row;
  const name = window ? `${windowUse(window)} ${placeLabel(window.source)}` : row.name;
  const label = node.restricted ? WITHHELD_COLUMN : name;
  const tags = distinctTags(tagsAt(data.tags, row.name));
  const heading = [label, row.type].filter(Boolean).join(" ");
  const about = [row.description, ...tags.map(tagTitle)];
  const insets = [row.under !== null, tags.length > 0, row.isUnfolded !== null].filter(Boolean);
  const isLong = text.length + INSET * insets.length > MOST_ON_A_LINE;
  function trace() {
    if (window) traceColumn(window.source.column, window.source.node_id);
    else if (row.name === data.traced) releaseColumn();
    else traceColumn(row.name, data.isRoot ? null : node.id);
  }
  return (
    <button
      type="button"
      className={classes(
        "column",
        row.onChain && "on-chain",
        row.inLens && "in-lens",
        text.length > MOST_BESIDE_TAG && "crowded",
        row.hasLineage && !window && "linked",
      )}
      title={[heading, ...about].filter(Boolean).join("\n")}
      aria-label={label}
      aria-pressed={row.name === data.traced}
      disabled={node.restricted || isPlaceholder(window?.source.node_id ?? "")}
      onClick={trace}
    >
      <span className={classes("column-name", isLong && "long")}>{text}</span>
      <span className="column-type">{row.type}</span>
      <TagMarks tags={tags} most={1} />
    </button>
  );
}

function whyEmpty({ state, paging }: ColumnList): string {
  if (state === "loading") return "Loading columns…";
  if (state === "failed") return "The columns could not be loaded";
  return paging ? "No column matches" : "No columns are known";
}

interface PagerProps {
  page: number;
  matches: number;
  onTurn: (page: number) => void;
}

function Pager({ page, matches, onTurn }: PagerProps) {
  const last = Math.min(matches, (page + 1) * PAGE_SIZE);
  return (
    <div className="pager">
      <span>{matches > 0 && `${page * PAGE_SIZE + 1}–${last} of ${figure(matches)}`}</span>
      <IconButton label="Previous columns" disabled={page === 0} onClick={() => onTurn(page - 1)}>
        <ChevronLeft />
      </IconButton>
      <IconButton label="Next columns" disabled={last === matches} onClick={() => onTurn(page + 1)}>
        <ChevronRight />
      </IconButton>
    </div>
  );
}
