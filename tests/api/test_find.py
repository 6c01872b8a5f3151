from collector.model.records import Job, RunStatus
from tests.api.calling import Api, copies, short
from tests.harness import NAMESPACE, at


def test_assets_are_found_by_name_source_kind_column_and_lineage(api, store, warehouse):
    copies(warehouse, "orders>orders_daily")
    warehouse.table("big_orders", "id email")
    warehouse.table("percent_100", "id")
    warehouse.view("v", "select id from orders")
    warehouse.ran("create table only_ddl (id int)")
    warehouse.sync(store)

    def found(**query):
        return [short(asset) for asset in api.get("assets", **query)["items"]]

    assert found(q="orders") == ["ORDERS", "ORDERS_DAILY", "BIG_ORDERS"]
    assert found(q="%") == found(q="o_ders") == found(q="only_ddl") == found(source="x") == []
    assert found(column="EMAIL") == found(column="*mail") == ["BIG_ORDERS"]
    assert found(type="view", source="prod") == ["V"]
    assert found(has_lineage=False) == ["BIG_ORDERS", "PERCENT_100"]
    assert found(has_lineage=True) == ["ORDERS", "ORDERS_DAILY", "V"]
    assert api.get("assets", q="daily")["items"][0]["last_observed"] == "2026-03-01T00:01:00Z"
    [match] = api.get("columns", q="mai")["items"]
    assert (short(match["asset"]), match["has_lineage"]) == ("BIG_ORDERS", False)
    assert api.get("facets")["kinds"] == ["table", "view"]


def test_pages_add_up_to_the_whole_list(api, store, warehouse):
    copies(warehouse, *(f"a>t{n}" for n in range(5)))
    for _ in range(3):
        warehouse.sync(store)

    for path in ("assets", "columns", "edges", "jobs", "runs", "syncs"):
        page = api.get(path, limit=2)
        items = page["items"]
        while page["next"]:
            page = api.get(path, limit=2, cursor=page["next"])
            items += page["items"]
        assert len(items) > 2 and items == api.get(path)["items"]
    api.get("assets", 422, limit=1001)
    api.get("assets", 422, cursor="abc")


def test_detail_has_columns_with_lineage_first_and_every_schema_version(api, store, warehouse):
    warehouse.table("a", "id:NUMBER")
    warehouse.table("t", "note:TEXT id:NUMBER old:TEXT", changed_at=at(0))
    warehouse.ran("insert into t (id) select id from a")
    warehouse.sync(store, now=at(days=1))
    warehouse.ran("alter table t add column extra int", at(days=2))
    warehouse.table("t", "note:TEXT id:NUMBER old:TEXT extra:NUMBER", changed_at=at(days=2))
    warehouse.sync(store, now=at(days=3))
    warehouse.table("t", "note:TEXT id:TEXT extra:NUMBER", changed_at=at(days=4))
    warehouse.sync(store)

    detail = api.asset("t")
    assert [(c["name"], c["type"], c["has_lineage"]) for c in detail["columns"]] == [
        ("ID", "TEXT", True),
        ("NOTE", "TEXT", False),
        ("EXTRA", "NUMBER", False),
    ]
    assert [(v["added"], v["removed"], v["changed"]) for v in detail["schema_versions"]] == [
        ([], ["OLD"], [{"name": "ID", "before": "NUMBER", "after": "TEXT"}]),
        (["EXTRA"], [], []),
        ([], [], []),
    ]
    assert [job["id"] for job in detail["written_by"]] == [
        j["id"] for j in api.asset("a")["read_by"]
    ]


def test_the_owner_is_the_last_writers_else_the_catalogs_else_nobody(api, store, warehouse):
    warehouse.table("a", "id", owner="platform")
    warehouse.table("b", "id", owner="platform")
    warehouse.table("c", "id")
    warehouse.ran("insert into b select id from a", job=Job("first", "dbt", owner="growth"))
    warehouse.ran("insert into b select id + 1 from a", job=Job("last", "dbt", owner="finance"))
    warehouse.sync(store)
    api.link("a", "c")

    owners = {short(a): (a["owner"], a["owner_from"]) for a in api.get("assets")["items"]}
    assert owners == {"A": ("platform", "catalog"), "B": ("finance", "job"), "C": (None, None)}


def test_a_job_has_runs_an_analysis_status_and_warnings(api, store, warehouse):
    copies(warehouse, "a>b")
    vague, broken = Job("vague", "airflow"), Job("broken", "airflow")
    warehouse.ran("insert into b select id from x.y.p, x.y.q", job=vague, run_id="r1")
    warehouse.ran("insert into b select (", job=broken, run_id="r1")
    warehouse.ran("insert into b select * from a", status=RunStatus.FAILED, error="disk full")
    warehouse.sync(store)

    jobs = {
        job["name"].split(".")[0]: api.get(f"jobs/{job['id']}") for job in api.get("jobs")["items"]
    }
    analyses = {name: job["analysis"]["status"] for name, job in jobs.items()}
    assert analyses == {"statement": "complete", "vague": "partial", "broken": "failed"}
    assert [w["code"] for w in jobs["vague"]["analysis"]["warnings"]] == ["ambiguous_column"]
    plain = jobs["statement"]
    assert (plain["status"], plain["owner"], short(plain["outputs"][0])) == ("failed", "ETL", "B")
    runs = api.get("runs", job=plain["id"])["items"]
    assert [(r["status"], r["error"]) for r in runs] == [
        ("failed", "disk full"),
        ("succeeded", None),
    ]
    assert len(api.get("runs", asset="b")["items"]) == 3
    api.get("jobs/999", 404)


def test_sources_show_their_lag_and_syncs_their_problems(api, store, warehouse):
    warehouse.ran("insert into b select (")
    report = warehouse.sync(store, now=at(days=18))

    [source] = api.get("sources")["items"]
    assert (source["behind"], source["lag_seconds"]) == (True, 2 * 86400)
    assert source["last_sync"]["report"] == api.get(f"syncs/{report['id']}")["report"] == report
    assert [p["code"] for p in api.get("problems", sync=report["id"])["items"]] == ["parse_error"]


def test_an_event_that_lists_some_columns_is_no_schema_change(one_store, warehouse):
    warehouse.table("t", "id amount")
    warehouse.sync(one_store)
    api = Api(one_store)
    for day, column in enumerate(("ID", "AMOUNT", "ID"), 1):
        schema = {"fields": [{"name": column, "type": "long"}]}
        dataset = {"namespace": NAMESPACE, "name": "DB.S.T", "facets": {"schema": schema}}
        sent = {"eventTime": at(days=day).isoformat(), "producer": "test", "schemaURL": "test"}
        api.post("lineage", 200, dataset=dataset, **sent)

    [version] = api.asset("t")["schema_versions"]
    assert [column["name"] for column in version["columns"]] == ["ID", "AMOUNT"]
    api.call("PATCH", "sources/(events)", {"enabled": False}, 409)


def test_suggested_columns_come_with_their_asset(api, warehouse):
    warehouse.table("people", "email")
    warehouse.sync(api.store)
    missing = api.get("graph", 404, asset="people.emial")
    assert (missing["suggestions"], missing["asset"]["name"]) == (["EMAIL"], "DB.S.PEOPLE")
    assert "asset" not in api.get("graph", 404, asset="peeple")


def test_a_key_with_a_dot_is_found_as_replies_spell_it(api, warehouse):
    warehouse.table("events", "v:VARIANT")
    warehouse.ran("""create table hosts as select v:"http.host" as host from events""")
    warehouse.sync(api.store)
    assert api.get("impact", asset="events.v.http.host")["total"] == 1
