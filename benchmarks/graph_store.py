"""Fills a store with a large, regular graph, straight into its tables.

Tables come in blocks of 10 layers of 100, and each reads two of the layer before through 20
column edges. Block 1 also has edges back to earlier layers. Rows are written layer by layer
across all blocks, so that a neighbourhood lies scattered through a large store.
"""

from collector.model.keys import asset_key, key_of
from collector.model.names import AssetName
from collector.store.db import Db
from collector.store.state.progress import register_source
from collector.store.store import Store
from collector.store.tables import catalog, history, lineage

NAMESPACE = "snowflake://bench"
HUB = "DB.HUB.CALENDAR"
HUB_READERS = 5000
LAYERS, WIDTH, COLUMNS, RUNS = 10, 100, 20, 5
DAY = 86_400_000_000
START = 1_772_323_200_000_000


def table_name(block: int, layer: int, place: int) -> str:
    return f"DB.B{block}.T{block}_{layer}_{place}"


def fill(store: Store, tables: int) -> None:
    blocks = range(tables // (LAYERS * WIDTH))
    with store.writing() as db:
        source_id = register_source(db, "bench", "snowflake", NAMESPACE)
    ids: dict[str, tuple[int, range]] = {}
    for layer in range(LAYERS):
        reads = {
            table_name(block, layer, place): _sources(block, layer, place)
            for place in range(WIDTH)
            for block in blocks
        }
        with store.writing() as db:
            ids |= add_tables(db, [*reads, *([] if layer else ["DB.RAW.EVENTS"])], COLUMNS)
            add_flows(db, source_id, reads, ids)
    with store.writing() as db:
        readers = [f"DB.READERS.R{number}" for number in range(HUB_READERS)]
        ids |= add_tables(db, [HUB, *readers], 1)
        add_flows(db, source_id, {reader: [HUB] for reader in readers}, ids)
        back = {
            table_name(1, layer - 2, place): [table_name(1, layer, place)]
            for layer in range(3, LAYERS)
            for place in range(WIDTH)
        }
        add_flows(db, source_id, back, ids, replacing=False)
        if db.is_postgres:
            # As autovacuum would, within a minute.
            db.connection.exec_driver_sql("ANALYZE")


def _sources(block: int, layer: int, place: int) -> list[str]:
    if not layer:
        return ["DB.RAW.EVENTS"]
    return [table_name(block, layer - 1, (place + step) % WIDTH) for step in (0, 3**layer % 97)]


def add_tables(db: Db, names: list[str], width: int) -> dict[str, tuple[int, range]]:
    asset_ids, column_ids = (
        db.new_ids("assets", len(names)),
        db.new_ids("columns", len(names) * width),
    )
    ids = {
        name: (id_, column_ids[n * width : (n + 1) * width])
        for n, (name, id_) in enumerate(zip(names, asset_ids, strict=True))
    }
    db.insert_named(
        catalog.assets,
        (
            {"id": id_, "key": asset_key(AssetName(name, NAMESPACE)), "namespace": NAMESPACE}
            | {"name": name, "search_name": name.lower(), "last_part": name.lower().split(".")[-1]}
            | {"kind": "table", "external": False}
            for name, (id_, _) in ids.items()
        ),
    )
    db.insert(
        catalog.columns,
        [
            (column_id, key_of(f"C{n}"), id_, f"C{n}", f"c{n}")
            for id_, own in ids.values()
            for n, column_id in enumerate(own)
        ],
    )
    return ids


def add_flows(
    db: Db,
    source_id: int,
    reads: dict[str, list[str]],
    ids: dict[str, tuple[int, range]],
    replacing: bool = True,
) -> None:
    """One dbt job, flow and five runs for each target."""
    flow_ids, job_ids = db.new_ids("flows", len(reads)), db.new_ids("jobs", len(reads))
    count = sum(len(sources) + len(ids[target][1]) for target, sources in reads.items())
    edge_ids, run_ids = (
        iter(db.new_ids("edges", count)),
        iter(db.new_ids("runs", len(reads) * RUNS)),
    )
    times = [START + day * DAY for day in range(RUNS)]
    flows, jobs, edges, held, supersessions, runs, sightings = [], [], [], [], [], [], []
    for (target, sources), flow_id, job_id in zip(reads.items(), flow_ids, job_ids, strict=True):
        target_id, target_columns = ids[target]
        job = f"model.bench.{target.lower()}.{job_id}"
        named = {"id": job_id, "key": key_of(job), "name": job, "search_name": job}
        jobs.append(named | {"namespace": NAMESPACE, "kind": "dbt", "owner": "analytics"})
        flows.append(_flow(flow_id, source_id, job_id, target, sources, times))
        if replacing:
            supersessions.append((asset_key(AssetName(target, NAMESPACE)), flow_id, "columns", 0))
        for number, source in enumerate(sources):
            table_edge = next(edge_ids)
            edges.append((table_edge, ids[source][0], 0, target_id, 0, table_edge, None, None))
            held.append((table_edge, flow_id, None, None, None, None))
            for n in range(number, len(target_columns), len(sources)):
                ends = ids[source][0], ids[source][1][n], target_id, target_columns[n]
                edges.append((id_ := next(edge_ids), *ends, table_edge, None, None))
                held.append((id_, flow_id, "identity", None, None, None))
        for at in times:
            id_ = next(run_ids)
            runs.append(
                (id_, id_, job_id, f"run{at}", "succeeded", 0, at, at, at, None, source_id, 1)
            )
            sightings.append((flow_id, at, id_, id_, 1, f"q{id_}", f"run{at}"))
    db.insert_named(lineage.flows, flows)
    db.insert_named(lineage.jobs, jobs)
    for table, rows in (
        *((lineage.edges, edges), (lineage.flow_edges, held)),
        *(
            (lineage.supersessions, supersessions),
            (history.runs, runs),
            (history.sightings, sightings),
        ),
        (lineage.execution_counts, [(flow_id, RUNS) for flow_id in flow_ids]),
        (lineage.counted_flows, [(flow_id, flow_id) for flow_id in flow_ids]),
    ):
        db.insert(table, rows)


def _flow(
    id_: int, source_id: int, job_id: int, target: str, sources: list[str], times: list[int]
) -> dict[str, object]:
    columns = ", ".join(f"c{n}" for n in range(COLUMNS))
    return {
        **dict.fromkeys(("observed", "all_sources", "all_columns"), True),
        **dict.fromkeys(("fallback", "standing"), False),
        **dict.fromkeys(("first_sync", "last_sync", "revision"), 1),
        **{"id": id_, "key": id_, "source_id": source_id, "job_id": job_id},
        **{"provider": "snowflake", "relation": "QUERY_HISTORY", "kind": "query_history"},
        **{"computed_by": "collector", "origin": "collected", "statement_id": f"q{id_}"},
        **{"user_name": "DBT", "first_seen": times[0], "last_seen": times[-1]},
        "sql": f"create or replace table {target} as select {columns} from {', '.join(sources)}",
    }
