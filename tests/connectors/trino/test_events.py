"""Events, posted to the route and read from files."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from collector.model.errors import UsageError
from collector.settings.schema import Parsing, Settings, SourceSettings
from collector.sync.run import sync_source
from collector.sync.sources import source_of
from tests.api.calling import Api
from tests.connectors.trino.making import copying, event
from tests.harness import edges, pairs, sync_configured, workers

LAKE = {"type": "trino", "url": "http://127.0.0.1:1", "user": "lineage"}
COPIED = {"a>b", "a.x>b.y"}


def settings_with(**sources):
    sources = {name: SourceSettings(**keys) for name, keys in {"lake": LAKE, **sources}.items()}
    return Settings(sources=sources, parsing=Parsing(workers=1))


@pytest.fixture
def api(store):
    files = {"type": "files", "dialect": "trino", "path": "."}
    served = Api(store, settings=settings_with(other=files))
    with served.app.state.posted_events:
        yield served


def post(api, body, status=200, source="lake"):
    return api.call("POST", f"sources/{source}/events", body, status)


@pytest.fixture
def from_file(store, tmp_path):
    def sync(*events, settings=None, dialect="trino"):
        file = tmp_path / "events.jsonl"
        file.write_text("".join(f"{json.dumps(each)}\n" for each in events))
        keys = {"type": "files", "dialect": dialect, "path": str(file)}
        if settings is None:
            return sync_configured(store, "saved", keys)
        return sync_among(store, keys, settings)

    return sync


def sync_among(store, keys, settings):
    source = source_of("saved", SourceSettings(**keys), settings)
    return sync_source(store, source, settings, workers()).as_json()


def test_a_posted_event_is_stored_once_with_both_kinds_of_evidence(api, store):
    for _ in range(2):
        post(api, copying())

    assert pairs(store) == COPIED
    for edge in edges(store).values():
        assert {e["kind"] for e in edge["evidence"]} == {"query_history", "native_lineage"}
        assert (edge["count"], edge["source"]["namespace"]) == (1, "trino://127.0.0.1:1")
    shown = str(edges(store))
    assert "where k" in shown and "private-value" not in shown


def test_a_file_and_the_route_count_one_query_once(api, store, from_file):
    post(api, copying())
    from_file(copying(), copying(), copying("q2"), settings=settings_with())

    assert {edge["count"] for edge in edges(store).values()} == {2}


def test_events_posted_at_once_all_count_in_one_sync(api, store):
    post(api, event("bad", "insert into b selec", "db.s.b"))
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda n: post(api, copying(f"q{n % 9}")), range(18)))

    assert {edge["count"] for edge in edges(store).values()} == {9}
    [sync] = api.get("syncs")["items"]
    assert (sync["source"], sync["status"]) == ("lake (events)", "succeeded")


def test_only_a_manager_without_patterns_may_post(api, store):
    for role, patterns in (("member", ()), ("manager", ("db.s.*",))):
        api.sign_in(role, *patterns)
        post(api, copying(), 403)
    del api.http.headers["Authorization"]
    post(api, copying(), 401)
    assert not edges(store)

    api.sign_in("manager")
    post(api, copying() | {"statistics": {"plan": "x" * 2_000_000}})
    assert pairs(store) == COPIED


def test_a_wrong_post_is_refused_with_its_cause(api):
    assert "no source named pond" in post(api, copying(), 404, "pond")["detail"]
    assert "takes no events" in post(api, copying(), 409, "other")["detail"]
    assert "JSON object" in post(api, [copying()], 422)["detail"]
    assert "metadata.queryId" in post(api, {"metadata": {"query": "x"}}, 422)["detail"]
    assert "endTime" in post(api, copying(at="soon"), 422)["detail"]


def test_a_scratch_table_is_bridged_across_posts(api, store):
    made = "create table b__dbt_tmp as select x as y from a"
    post(api, event("q1", made, "db.s.b__dbt_tmp", {"y": ["db.s.a.x"]}, update="CREATE TABLE"))
    loaded = "insert into b (y) select y from b__dbt_tmp"
    post(api, event("q2", loaded, "db.s.b", {"y": ["db.s.b__dbt_tmp.y"]}, at=1767607260))

    assert pairs(store) == COPIED


def test_a_read_counts_once_for_its_user_and_columns(api):
    for _ in range(2):
        post(api, event("r1", "select * from a", used={"db.s.a": ["x", "k"]}, user="ann"))
    usage = api.get("usage", asset="db.s.a")

    assert [(reader["name"], reader["reads"]) for reader in usage["readers"]] == [("ann", 1)]
    assert {column["name"] for column in usage["columns"] if column["reads"]} == {"x", "k"}
    assert usage["blind_spots"] == []


@pytest.mark.parametrize(
    "idle",
    [
        copying(error="Division by zero"),
        copying(metadata={"queryState": "QUEUED"}),
        event(
            "q",
            "create table b as select x from a with no data",
            "db.s.b",
            {"x": ["db.s.a.x"]},
            update="CREATE TABLE",
        ),
        copying(source="lineage-collector"),
        event("q", "explain insert into b (y) select x from a", queryType="EXPLAIN"),
        event(
            "q", "create table if not exists b as select x from a", "db.s.b", update="CREATE TABLE"
        ),
    ],
)
def test_what_moved_no_data_gives_no_edge(store, from_file, idle):
    assert from_file(idle)["problems"] == []
    assert not edges(store)


def test_an_execute_is_read_as_what_was_prepared(store, from_file):
    prepared = {"query": "EXECUTE p USING 1", "preparedQuery": "INSERT INTO b (y) SELECT x FROM a"}
    assert from_file(copying(metadata=prepared))["problems"] == []
    assert pairs(store) == COPIED


def test_a_window_key_is_no_direct_source(store, from_file):
    text = "create table b as select x, rank() over (order by k) r from a"
    columns = {"x": ["db.s.a.x"], "r": ["db.s.a.k"]}
    from_file(event("q", text, "db.s.b", columns, update="CREATE TABLE"))

    assert pairs(store) == {"a>b", "a.x>b.x"}


def test_a_refresh_fills_the_view_and_not_its_storage(store, from_file):
    def refresh(id_, storage):
        text, update = "refresh materialized view b", "REFRESH MATERIALIZED VIEW"
        return event(id_, text, f"db.s.{storage}", {"y": ["db.s.a.x"]}, update=update)

    from_file(refresh("q1", "b$materialized_view_storage"), refresh("q2", "st_0a1b"))
    assert pairs(store) == COPIED


def test_a_bad_line_is_reported_and_the_rest_is_read(store, from_file):
    report = from_file({"metadata": {}, "context": {}}, copying())

    [problem] = report["problems"]
    assert problem["statement_id"].endswith("events.jsonl, line 1")
    assert pairs(store) == COPIED


def test_events_in_another_dialect_are_refused(from_file):
    with pytest.raises(UsageError, match="give --dialect trino"):
        from_file(copying(), dialect="snowflake")


def test_a_mapped_catalog_is_the_other_sources_own_tables(store, from_file, tmp_path):
    columns = tmp_path / "columns.csv"
    columns.write_text("table_catalog,table_schema,table_name,column_name\nSHOP,RAW,ORDERS,ID\n")
    other = {"type": "files", "dialect": "snowflake", "columns": str(columns)}
    sync_configured(store, "wh", other)
    lake = LAKE | {"catalog_sources": {"sf": {"source": "wh", "database": "shop"}}}
    text = "create table b as select * from sf.raw.orders"
    copy = event("q", text, "db.s.b", {"id": ["sf.raw.orders.id"]}, update="CREATE TABLE")
    report = from_file(copy, settings=settings_with(lake=lake, wh=other))

    assert pairs(store) == {"SHOP.RAW.ORDERS>b", "SHOP.RAW.ORDERS.ID>b.id"}
    assert {edge["source"]["namespace"] for edge in edges(store).values()} == {
        "snowflake://default"
    }
    assert (report["problems"], report["disagreements"]["executions"]) == ([], 0)


def test_a_catalog_mapped_to_no_source_is_refused(from_file):
    with pytest.raises(UsageError, match="pg is mapped to app"):
        from_file(copying(), settings=settings_with(lake=LAKE | {"catalog_sources": {"pg": "app"}}))
