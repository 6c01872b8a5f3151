"""Everything that a limited token must not learn has `zq` in it, and nothing else has."""

import pytest

from collector.exchange.exports import FORMATS
from collector.model.names import AssetKind, AssetName
from collector.model.records import Job, RunStatus
from tests.api.calling import pair, short
from tests.harness import NAMESPACE, at

FAILED = {"status": RunStatus.FAILED}


@pytest.fixture
def limited(api, store, warehouse):
    hidden = "db.zqschema.zqpay"
    warehouse.table(hidden, "id zqsalary:ZQTYPE", owner="zqowner", changed_at=at(0))
    warehouse.table("db.zqschema.zqbetween", "zqid")
    for name in ("people", "costs", "plain", "far"):
        warehouse.table(name, "id amount")
    mixed, own = Job("load_zqpay", "dbt", owner="zqteam"), Job("load_plain", "dbt")
    join = f"select p.id, p.amount + h.zqsalary as amount from people p join {hidden} h using (id)"
    warehouse.ran(f"create temp table zqtemp as {join} where zqsalary > 0")
    warehouse.ran("insert into costs select * from zqtemp", job=mixed, run_id="zqrun")
    warehouse.ran("insert into costs select 1, 1", job=mixed, error="zqerror", **FAILED)
    warehouse.ran("insert into db.zqschema.zqbetween select id from costs", user="zquser")
    warehouse.ran("insert into far (id) select zqid from db.zqschema.zqbetween")
    warehouse.ran("insert into plain select id, amount * 2 from people", job=own, run_id="1")
    warehouse.ran(f"insert into plain select id, 0 from people; select * from {hidden}", job=own)
    warehouse.ran("select 1", job=own, run_id="2", error="no access to ZQSCHEMA.ZQPAY", **FAILED)
    warehouse.ran("select 1", job=own, run_id="3", error="invalid identifier ZQSALARY", **FAILED)
    warehouse.ran(f"insert into plain select zqbroken( from {hidden}", job=own, run_id="1")
    warehouse.ran("insert into plain (id) select id from people", job=Job("after.zqpay", "dbt"))
    warehouse.ran("copy into 's3://zqbucket/zqpath' from costs")
    warehouse.ran("insert into costs (id) select id from zqvendor.zqfeed.zqprices")
    board = {"target": AssetName("zqboard", "looker"), "target_kind": AssetKind.DASHBOARD}
    warehouse.ran("select id from costs", **board)
    warehouse.ran(f"alter table {hidden} add column zqbonus int", at(days=19))
    warehouse.view("db.zqschema.zqview", "select id from db.s.costs")
    warehouse.sync(store)
    api.link(hidden, "costs", note="zqnote")
    api.link("people", "plain", note="never join this to zqpay")
    api.post("quality", 200, asset=hidden, anomalies=1, checker="zqchecker", detail="zqdetail")
    api.post("quality", 200, asset="costs", anomalies=1, detail="differs from zqpay")
    api.post("definitions", name="zqterm", description="zqmeaning", links=[{"name": "costs"}])
    api.post("tags", name=f"{hidden}.zqsalary", tag="pii")
    api.post("tags", name="db.zqschema.zqview", tag="zqtag")
    api.post("tags/stops", name="db.zqschema.zqbetween", tag="pii")
    api.sign_in("manager", "db.s.*")
    return api


def questions():
    for path in (
        "me",
        "facets",
        "search",
        "assets",
        "columns",
        "jobs",
        "runs",
        "edges",
        "definitions",
    ):
        yield path, {}
    for path in ("changes", "sources", "syncs", "problems", "coverage"):
        yield path, {}
    for id_ in range(1, 16):
        yield from ((f"{kind}/{id_}", {}) for kind in ("assets", "jobs", "syncs"))
        yield from ((path, {"job": id_}) for path in ("graph", "runs"))
    for id_ in range(1, 36):
        yield from ((f"edges/{id_}", {}), ("edges", {"table_edge": id_}))
        yield f"edges/{id_}/evidence", {}
    for name in ("people", "costs", "plain", "far", "costs.amount", "people.id", "qpay", "pay"):
        around = {"asset": name, "upstream": 5, "downstream": 5, "siblings": True}
        for path in ("graph", "impact", "usage", "root-cause", "insights", "edges", "runs"):
            yield path, around
        yield "why", {"source": name, "target": "far"}
    yield from (("unused", {"level": level}) for level in ("table", "column"))
    for column in ("id", "amount", "*", "salary"):
        yield from (("trace", {"column": column}), ("columns", {"q": column}))
    yield from (
        ("tags", {}),
        ("tags/assets", {"node": list(range(1, 16))}),
        ("tagged", {"tag": "qtag"}),
        ("tagged/graph", {"tag": "qtag"}),
        ("tagged/graph", {"tag": "pii"}),
    )
    yield from (("tagged", {"tag": "pii", "format": format_}) for format_ in ("json", "csv"))
    for format_ in FORMATS:
        yield "export", {"format": format_, "level": "all"}
        yield "export", {"format": format_, "level": "all", "asset": "costs"}
        yield "export", {"format": format_, "edge": list(range(1, 36))}


@pytest.mark.slow
def test_no_route_error_or_export_tells_of_a_hidden_asset(limited):
    answered = set()
    for path, query in questions():
        reply = limited.http.get(path, params=query)
        assert reply.status_code < 500
        assert "zq" not in (reply.text + str(reply.headers)).lower(), (path, query)
        if reply.is_success:
            answered.add("/".join("{id}" if part.isdigit() else part for part in path.split("/")))
    readable = {
        path.removeprefix("/api/v1/")
        for path, methods in limited.app.openapi()["paths"].items()
        if "get" in methods and path.startswith("/api/v1")
    }
    assert readable - answered == {"tokens"}


def test_a_hidden_asset_cannot_be_told_from_a_missing_one(limited):
    def answers(name):
        end = {"name": f"db.zqschema.{name}", "namespace": NAMESPACE}
        replies = [
            limited.get("graph", 404, asset=name),
            limited.get(f"assets/ext:snowflake:ZQVENDOR.ZQFEED.{name.upper()}", 404),
            limited.get("assets", q=name),
            limited.get("jobs", q=name),
            limited.link(name, "costs", 404),
            limited.link(end, "costs", 403),
            limited.post("quality", 404, asset=name, anomalies=0),
        ]
        return str(replies).lower().replace(name, "")

    assert answers("zqpay") == answers("zqprices") == answers("zqnone")
    assert limited.get("assets", column="zqsalary")["items"] == []


def test_hidden_assets_are_placeholders_and_the_rest_is_whole(limited):
    graph = limited.get("graph", asset="costs", upstream=0, downstream=2)
    assert [short(node) for node in graph["nodes"] if not node["restricted"]] == ["COSTS", "FAR"]
    assert len(graph["nodes"]) == 7 and graph["external_nodes"] == []
    hidden_edge = next(e for e in graph["edges"] if e["target"]["namespace"] == "restricted")
    limited.call("DELETE", f"edges/{hidden_edge['id']}", status=403)

    own = limited.edge("people.amount", "plain.amount")
    assert own["expression"] and own["evidence"][0]["sql"].startswith("insert into plain")
    assert own["evidence"][0]["job"] == "load_plain"
    assert limited.edge("people.amount", "costs.amount")["expression"] is None

    visible = {pair(edge) for edge in limited.get("edges")["items"]}
    reply = limited.http.get("export")
    assert len(reply.text.splitlines()) == len(visible)
    limited.sign_in("member")
    everything = limited.http.get("export").text.splitlines()
    assert int(reply.headers["X-Lineage-Hidden-Edges"]) == len(everything) - len(visible) > 0
