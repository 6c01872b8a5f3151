import { ChevronLeft, ChevronRight } from "lucide-react";

import type { GraphNode } from "../api/types";
import { abridged } from "../graph/abridging";
import { type ColumnList, PAGE_SIZE, type Row } from "../graph/columns";
import { ROW_HEIGHT } from "../graph/geometry";
import { IconButton } from "../ui/buttons";
import { classes } from "../ui/classes";
import { SearchBox } from "../ui/fields";
import { figure, WITHHELD_COLUMN } from "../ui/words";
import { go, releaseColumn } from "../view/navigation";
import { type CardData, useStage } from "./elements";

/** What a row holds on two lines, and on one when it is seen from afar. */
const MOST_LETTERS = 40;
const MOST_ON_A_LINE = 17;

interface Props {
  node: GraphNode;
  list: ColumnList;
  data: CardData;
}

export function ColumnRows({ node, list, data }: Props) {
  const { browse, hold } = useStage();
  const { paging } = list;
  const nameOf = (row: Row) => (node.restricted ? WITHHELD_COLUMN : row.name);
  const short = abridged(list.rows.map(nameOf), MOST_LETTERS);
  function turn(search: string, page: number) {
    hold(node.id);
    browse(node.id, { search, page });
  }
  function trace({ name }: Row) {
    if (name === data.traced) releaseColumn();
    else go({ column: name, column_of: data.isRoot ? null : node.id });
  }
  return (
    <div className="card-columns nodrag">
      {paging && (
        <SearchBox
          label="Search columns"
          value={paging.search}
          onChange={(text) => turn(text, 0)}
        />
      )}
      <ul aria-label={`Columns of ${node.label}`} style={{ height: list.slots * ROW_HEIGHT }}>
        {list.rows.map((row) => (
          <li key={row.name}>
            <button
              type="button"
              className={classes("column", row.onChain && "on-chain", row.hasLineage && "linked")}
              title={[nameOf(row), row.type].filter(Boolean).join(" ")}
              aria-label={nameOf(row)}
              aria-pressed={row.name === data.traced}
              disabled={node.restricted}
              onClick={() => trace(row)}
            >
              <span
                className={classes("column-name", nameOf(row).length > MOST_ON_A_LINE && "long")}
              >
                {short.get(nameOf(row))}
              </span>
              <span className="column-type">{row.type}</span>
            </button>
          </li>
        ))}
        {!list.rows.length && <li className="no-columns">{whyEmpty(list)}</li>}
      </ul>
      {paging && <Pager {...paging} onTurn={(page) => turn(paging.search, page)} />}
    </div>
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
