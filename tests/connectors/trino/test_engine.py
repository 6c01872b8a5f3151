"""All that needs a real Trino, in one file so that it starts once."""

import json

import pytest

from benchmarks import trino_sources
from tests.conftest import missing
from tests.connectors.contract.syncing import Collector
from tests.connectors.postgres.server import LoggingServer
from tests.connectors.serving import Reply, listening
from tests.connectors.trino import engine
from tests.faults.site import Site, until
from tests.postgres import find_binaries
from tests.sql.casefiles import every_case

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

CASES = [pytest.param(case, id=name) for name, case, own in every_case() if own == "trino"]
# Every other column is an integer.
TYPES = {
    **dict.fromkeys(("k", "doc"), "varchar"),
    "tags": "array(varchar)",
    "scores": "array(integer)",
    "attrs": "map(varchar, integer)",
    "items": "array(row(sku varchar, qty integer))",
    "addr": "row(city varchar, zip varchar)",
    "day": "date",
}
DEFAULTS = {"catalog": "db", "schema": "s"}
OBJECTS = """
    SELECT table_schema || '.' || table_name, table_type FROM db.information_schema.tables
    WHERE table_schema <> 'information_schema'
"""
# In TPC-DS 77, Trino misses the later branches of a UNION.
ONLY_OURS = {("tpc-ds", 77): {"cs_call_center_sk", "wp_web_page_sk"}}


@pytest.fixture(scope="module")
def events():
    """What the listener has posted, by query id."""
    return {}


@pytest.fixture(scope="module")
def trino(events, tmp_path_factory):
    if not engine.is_installed():
        missing("Trino")

    def record(request):
        event = json.loads(request.body)
        del event["statistics"]
        events[event["metadata"]["queryId"]] = event
        return Reply(200)

    folder = tmp_path_factory.mktemp("trino")
    catalogs = {
        "mem": "memory",
        "tpcds": "tpcds",
        "tpch": """tpch WITH ("tpch.column-naming" = 'STANDARD')""",
        "db": f"""iceberg WITH ("iceberg.catalog.type" = 'TESTING_FILE_METASTORE',
            "hive.metastore.catalog.dir" = '{(folder / "iceberg").as_uri()}')""",
    }
    with (
        listening(record) as url,
        engine.running(folder, [{"log-completed": "true", "connect-ingest-uri": url}]) as server,
    ):
        for name, connector in catalogs.items():
            server.run(f"CREATE CATALOG IF NOT EXISTS {name} USING {connector}")
        for schema in ("db.s", "db.other", "mem.tpc", "mem.mart"):
            server.run(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        yield server


@pytest.mark.parametrize("case", CASES)
def test_a_case_runs_on_trino(case, trino):
    present = dict(trino.run(OBJECTS)[1])
    for table, columns in case.tables.items():
        if (table if "." in table else f"s.{table}") not in present:
            types = columns if isinstance(columns, dict) else TYPES
            listed = ", ".join(f"{name} {types.get(name, 'integer')}" for name in columns)
            trino.run(f"CREATE TABLE {table} ({listed})", **DEFAULTS)

    with trino.connect(**DEFAULTS) as connection:
        for statement in case.sql.split(";\n"):
            connection.cursor().execute(statement).fetchall()

    for name, kind in trino.run(OBJECTS)[1]:
        if name.endswith(".o"):
            columns = {row[0] for row in trino.run(f"DESCRIBE db.{name}")[1]}
            kind = "MATERIALIZED VIEW" if "MATERIALIZED" in case.sql else kind.split()[-1]
            trino.run(f"DROP {kind} db.{name}")
            ends = (end.rpartition(".") for _, end in case.edges)
            assert {c for table, _, c in ends if table == name.removeprefix("s.")} <= columns


def test_check_the_catalog_views_and_polling_work_on_trino(trino, empty_store):
    trino.run("CREATE TABLE mem.mart.base AS SELECT 1 AS id")
    trino.run("CREATE VIEW mem.tpc.v AS SELECT id FROM base", catalog="mem", schema="mart")
    trino.run("CREATE TABLE mem.mart.polled AS SELECT id FROM mem.mart.base")
    keys = {"type": "trino", "url": trino.url, "user": "lineage", "catalogs": ["mem"]}
    collector = Collector(empty_store("collected"), keys)

    assert [check.ok for check in collector.check()] == [True] * 5
    collector.sync()
    copies = {"mem.mart.base.id > mem.tpc.v.id", "mem.mart.base.id > mem.mart.polled.id"}
    assert copies <= collector.edges().keys()


@pytest.mark.parametrize("suite", trino_sources.SUITES)
def test_tpc_edges_are_trinos_but_for_window_keys_and_a_union(suite, trino, events):
    counts, differences = trino_sources.compare(
        trino, lambda id_: until(lambda: events.get(id_)), suite, "mem.tpc"
    )
    print(suite, dict(counts))

    assert (counts["queries"], counts["problems"]) == ({"tpc-ds": 99, "tpc-h": 22}[suite], 0)
    for number, (only_ours, only_trinos, indirect) in differences.items():
        assert {(source, "window") for source, _ in only_trinos} <= indirect, number
        columns = {source.rpartition(".")[2] for source, _ in only_ours}
        assert columns == ONLY_OURS.get((suite, number), set()), number


@pytest.fixture
def app():
    server = LoggingServer(find_binaries() or missing("PostgreSQL"))
    yield server
    server.remove()


def test_one_daemon_follows_a_column_from_postgres_into_trino(trino, events, app, tmp_path):
    database = app.new_database().rpartition("/")[2]
    app.run(database, "CREATE TABLE carts (price int); CREATE TABLE orders (amount int)")
    app.run(database, "INSERT INTO orders SELECT price FROM carts", logging="duration")
    app.flush()
    trino.run(
        f"""CREATE CATALOG pg USING postgresql WITH ("connection-user" = 'lineage',
        "connection-url" = 'jdbc:postgresql://127.0.0.1:{app.port}/{database}')"""
    )
    copy = "CREATE TABLE mem.mart.sales AS SELECT sum(amount) AS total FROM pg.public.orders"
    id_, _ = trino.run(copy)
    trino.run("DROP CATALOG pg")

    site = Site(tmp_path, f"sqlite:///{tmp_path / 'lineage.db'}", None)
    lake = {"type": "trino", "url": trino.url, "user": "lineage", "catalogs": []}
    site.settings["sources"] = {
        "app": {"type": "postgres", "url": app.url(database), "logs": str(app.logs)},
        "lake": lake | {"catalog_sources": {"pg": "app"}, "poll": False},
    }
    try:
        daemon = site.daemon()
        event = until(lambda: events.get(id_))
        assert daemon.call("/api/v1/sources/lake/events", "POST", json=event).status_code == 200
        asked = {"asset": f"{database}.public.carts", "column": "price"}
        until(lambda: "mem.mart.sales" in daemon.call("/api/v1/trace", params=asked).text)
    finally:
        site.close()
