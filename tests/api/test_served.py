"""The commands, and the client against a real `lineage serve`."""

import io
import json
import subprocess
import sys
from contextlib import contextmanager

import pytest

from collector.client import ApiError, Client
from tests.api.calling import Api, copies, pair
from tests.harness import NAMESPACE


@pytest.fixture
def shop(one_store, warehouse):
    copies(warehouse, "raw>stage", "stage>mart", "mart>stage", "raw>mart")
    warehouse.table('"[red]x\x1b[2J"')
    warehouse.ran("create table total as select sum(id) as n from mart")
    warehouse.sync(one_store)
    Api(one_store).link("mart", "[red]x\x1b[2J", origin="managed")


@contextmanager
def serving(folder):
    serve = [sys.executable, "-m", "collector", "serve", "--port", "0"]
    with subprocess.Popen(serve, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield json.loads(server.stderr.readline())["url"]
        finally:
            server.terminate()


def test_trees_are_safe_from_cycles_and_from_names(shop, command):
    assert command("downstream", "Stage").stdout.splitlines() == [
        "DB.S.STAGE",
        "└── DB.S.MART",
        "    ├── DB.S.STAGE  (cycle)",
        "    ├── DB.S.TOTAL  (external)",
        "    └── DB.S.[red]x\\x1b[2J  (managed, derived)",
    ]
    assert command("upstream", "total.n", "--depth", 1).stdout.splitlines() == [
        "DB.S.TOTAL.N  (external)",
        "└── DB.S.MART.ID  (aggregation: SUM(ID), ...)",
    ]
    assert "Did you mean DB.S.STAGE?" in command("upstream", "stag", status=2).stderr


def test_a_tree_tells_namesakes_apart(shop, one_store, command):
    Api(one_store).link("total", {"name": "DB.S.TOTAL", "namespace": "snowflake://dev"})
    assert command("downstream", "total", "--namespace", NAMESPACE).stdout.splitlines() == [
        f"DB.S.TOTAL  (in {NAMESPACE}, external)",
        "└── DB.S.TOTAL  (in snowflake://dev, external, manual, derived)",
    ]


def test_why_shows_the_evidence_on_the_whole_path(shop, command):
    said = command("why", "raw.id", "total.n").stdout
    assert "The shortest path has 2 steps" in said and "QUERY_HISTORY of source prod" in said
    assert "insert into mart select * from raw" in said and "select sum(id) as n" in said
    assert "flows the other way" in command("why", "mart", "raw", status=2).stderr


def test_impact_is_a_gate(shop, command):
    assert "DB.S.TOTAL" in command("impact", "raw", "--fail-on-impact", status=1).stdout
    assert "5 statements" in command("impact", "total", "--fail-on-impact").stdout


def test_edges_are_edited_from_the_command_line(shop, command):
    made = json.loads(command("edge", "add", "total.n", "raw.id", "--format", "json").stdout)
    command("edge", "note", made["id"], "fed back")
    manual = command("export", "--origin", "manual", "--level", "column").stdout
    assert json.loads(manual) == made | {"note": "fed back"}
    command("edge", "delete", made["id"])
    assert command("edge", "log").stdout.count("DB.S.TOTAL.N -> DB.S.RAW.ID") == 3


@pytest.mark.slow
def test_the_client_and_the_commands_give_the_same_answers(shop, command, tmp_path):
    [token] = command("token", "create", "--role", "manager").stdout.splitlines()

    def asked(*arguments):
        return json.loads(command(*arguments, "--format", "json").stdout)

    with serving(tmp_path) as url, Client(url, token) as client:
        assert client.impact("raw", column="id") == asked("impact", "raw.id")
        assert client.root_cause("total") == asked("root-cause", "total")
        assert client.usage("raw", column="id") == asked("usage", "raw.id")
        assert client.unused("raw", level="column") == asked("unused", "raw", "--level", "column")
        assert client.trace("id") == asked("trace", "id")
        assert client.graph("mart", upstream=20, downstream=0) == asked("upstream", "mart")
        assert client.insights("mart") == asked("insights", "mart")
        assert len(list(client.assets(limit=2))) == 5
        assert client.search("mart")["assets"]["items"] == list(client.assets("mart"))
        assert client.asset("ext:snowflake:DB.S.TOTAL")["written_by"][0] in list(client.jobs())
        assert len(list(client.runs())) == 5

        edge = client.annotate_edge(client.add_edge("total", "raw")["id"], "fed back")
        assert client.why("total", "raw")["edges"] == [edge]
        assert [pair(edge) for edge in client.edges(origin=["manual"])] == ["TOTAL>RAW"]
        client.delete_edge(edge["id"])
        assert client.undo(next(client.changes())["id"])["action"] == "edge_restored"
        assert client.report_quality("raw", 0)["quality"]["status"] == "clean"
        assert client.export(file := io.BytesIO(), "dot") == 0
        assert file.getvalue().decode() == command("export", "--format", "dot").stdout

        assert "cannot listen" in command("serve", "--port", url.split(":")[2], status=1).stderr
        command("token", "revoke", asked("token", "list")["tokens"][0]["id"])
        with pytest.raises(ApiError, match="revoked") as refused:
            client.graph("raw")
        assert refused.value.status == 401
