import type { Params } from "../api/client";
import { useReply } from "../api/queries";
import type { ColumnReads, Usage } from "../api/types";
import { AssetRow, List } from "../details/parts";
import { Verdict } from "../details/Verdict";
import { classes } from "../ui/classes";
import { Loaded } from "../ui/states";
import { figure } from "../ui/words";
import { traceColumn } from "../view/navigation";
import { Period } from "./Period";
import { Readers, Reads } from "./Readers";
import { ReadsChart } from "./ReadsChart";

const QUERIED = ["table", "view", "materialized_view"];

interface Props {
  place: Params;
  kind: string;
  since: string | null;
  /** The asset's id, unless it is the centre. */
  owner: string | null;
}

/** Who reads a table, column or field, and when. */
export function UsageTab({ place, kind, since, owner }: Props) {
  const query = useReply<Usage>("/usage", { ...place, since });
  const row = (column: ColumnReads) => <ColumnRow column={column} owner={owner} />;
  return (
    <>
      <Period since={since} />
      {!QUERIED.includes(kind) && (
        <p className="hint">Only queries in a warehouse count. Who else opens it is not known.</p>
      )}
      <Loaded query={query} what="reads">
        {(usage) => (
          <>
            <Verdict message={usage.message} blindSpots={usage.blind_spots} />
            {usage.column !== null && <Possible column={usage.columns[0]} />}
            <ReadsChart usage={usage} />
            <Readers readers={usage.readers} />
            <List title="Read through views" items={usage.views}>
              {(view) => (
                <AssetRow node={view}>
                  <Reads reads={view.reads} last={view.last_read} />
                </AssetRow>
              )}
            </List>
            <List title="Columns" items={usage.column === null ? usage.columns : []} atFirst={15}>
              {row}
            </List>
            <List title="Fields" items={usage.fields} atFirst={15}>
              {row}
            </List>
          </>
        )}
      </Loaded>
    </>
  );
}

function ColumnRow({ column, owner }: { column: ColumnReads; owner: string | null }) {
  const { name, reads, last_read: last, possible } = column;
  return (
    <button
      type="button"
      className={classes("column", reads > 0 && "linked")}
      title={`Show the readers of ${name}`}
      onClick={() => traceColumn(name, owner)}
    >
      <span className="column-name">{name}</span>
      {last ? <Reads reads={reads} last={last} /> : <span className="aside">no known read</span>}
      {possible > 0 && <span className="aside">({figure(possible)} uncertain)</span>}
    </button>
  );
}

function Possible({ column }: { column: ColumnReads | undefined }) {
  if (!column?.possible) return null;
  return (
    <p className="hint">
      {figure(column.possible)} of these may not have read it: their columns are not known.
    </p>
  );
}
