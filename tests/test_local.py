"""`collector.local` gives what the command and the HTTP client give."""

import asyncio
import inspect
import io
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from types import MappingProxyType

import pytest

from collector import local
from collector.api import app as api_app
from collector.cli.batch_work import answer
from collector.client import ApiError, Client
from collector.exchange import exports
from tests.api.calling import NOW, Api, copies, share_routes
from tests.api.fixtures import one_store  # noqa: F401
from tests.sql.reading import finished

SQL = "create table u as select a, b + 1 as c from t where b > 0; insert into v select * from w"
# For each parameter that a question requires: a value that has an answer, and one that has none.
ARGUMENTS = {
    "asset": ("b", "nowhere"),
    "source": ("a", "b"),
    "target": ("b", "a"),
    "column": ("id", ""),
    "node_id": ("1", "999"),
    "edge_id": (1, 999),
    "q": ("a", "a" * 3000),
    "text": ("a", "a" * 3000),
    "tag": ("pii", ""),
}


def only_asks(method):
    source = inspect.getsource(method)
    return "self._get(" in source or "self._items(" in source


QUESTIONS = [
    name
    for name, method in inspect.getmembers(Client, inspect.isfunction)
    if name[0] != "_" and only_asks(method)
]


@pytest.fixture
def served(one_store, warehouse, monkeypatch):  # noqa: F811
    """A client of the API, which has a token."""
    copies(warehouse, "a>b", "b>c")
    warehouse.sync(one_store)
    api = Api(one_store)
    api.sign_in("admin")
    create = api_app.create_app
    monkeypatch.setattr(
        api_app, "create_app", lambda *a, **k: share_routes(create(*a, **k, clock=lambda: NOW))
    )
    client = Client.__new__(Client)
    client._http, client._timeout = api.http, 0
    return client


@pytest.fixture
def opened(served):
    with local.open_store() as client:
        yield client


def outcome(client, question, choice):
    method = getattr(client, question)
    required = [
        ARGUMENTS[name][choice]
        for name, each in inspect.signature(method).parameters.items()
        if each.kind is each.POSITIONAL_OR_KEYWORD
        and (each.default is each.empty or name == "asset")
    ]
    try:
        reply = method(*required, **({"limit": 0} if choice and not required else {}))
        return 200, list(reply) if isinstance(reply, Iterator) else reply
    except ApiError as error:
        return error.status, error.problem


@pytest.mark.slow
def test_every_question_has_the_same_reply_and_error_as_over_http(served, opened):
    assert {"assets", "impact", "why"} < set(QUESTIONS)
    for question in QUESTIONS:
        assert outcome(opened, question, 0) == outcome(served, question, 0), question
        assert outcome(opened, question, 0)[0] == 200, question
        assert outcome(opened, question, 1) == outcome(served, question, 1), question
    assert outcome(opened, "impact", 1)[0] == 404


def test_it_exports_and_edits_and_says_who_did(served, opened):
    opened.add_edge("a", "c")
    here, there = io.BytesIO(), io.BytesIO()
    opened.export(here)
    served.export(there)

    assert here.getvalue() == there.getvalue()
    assert served.why("a", "c")["edges"][0]["evidence"][0]["user"].startswith("python")


def test_a_misspelt_keyword_gives_a_warning_at_the_callers_line(opened):
    with pytest.warns(UserWarning, match="/impact ignores unknown parameters: dept") as caught:
        assert opened.impact("a", dept=1)["total"] == 2

    assert caught[0].filename == __file__


def test_an_export_that_fails_halfway_is_an_error(opened, monkeypatch):
    def broken(_):
        yield "x" * 100_000
        raise OSError("the disk is gone")

    monkeypatch.setitem(exports.FORMATS, "csv", exports.FORMATS["csv"]._replace(write=broken))

    with pytest.raises(ApiError):
        opened.export(io.BytesIO(), "csv")


def test_it_works_inside_a_running_event_loop(served, one_store):  # noqa: F811
    async def cell():
        with local.open_store(one_store.file) as lineage:
            return lineage.impact("a")["total"], local.parse(SQL, "snowflake")["table_edges"]

    assert asyncio.run(cell()) == (2, [["T", "U"], ["W", "V"]])


def test_a_store_that_is_not_there_is_not_made(tmp_path):
    with pytest.raises(ApiError, match="there is no store at"):
        local.open_store(f"sqlite:///{tmp_path}/absent.db")

    assert list(tmp_path.iterdir()) == []


def test_parse_gives_what_a_batch_gives():
    request = {"sql": SQL, "dialect": "Snowflake", "database": "db", "schema": "s"}
    line = json.dumps(request | {"tables": {"db.s.t": ["a", "b"]}}).encode()

    result = local.parse(**request, tables=MappingProxyType({"db.s.t": iter("ab")}))

    assert result == json.loads(finished(answer((1, line))))
    assert result["column_edges"] == [["DB.S.T.A", "DB.S.U.A"], ["DB.S.T.B", "DB.S.U.C"]]
    assert result.keys() == local.ParseResult.__annotations__.keys()


def test_parse_takes_typed_columns_and_gives_fields():
    tables = {"p.d.events": {"id": "INT64", "device": "STRUCT<os STRING>"}}
    sql = "create table p.d.t as select device.os from p.d.events"

    result = local.parse(sql, dialect="bigquery", tables=tables)

    assert result["field_edges"] == [["p.d.events.device.os", "p.d.t.os"]]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"dialect": "oracle"}, "dialect must be one of snowflake"),
        ({"sql": b"select 1"}, "sql must be a string"),
        ({"schema": object()}, "schema must be a string"),
        ({"tables": {"t": "a, b"}}, "tables must map"),
    ],
)
def test_a_wrong_argument_is_a_problem_as_in_a_batch(given, cause):
    [problem] = local.parse(**{"sql": SQL, "dialect": "snowflake"} | given)["problems"]

    assert problem["code"] == "bad_input"
    assert problem["message"].startswith(cause)


@pytest.mark.slow
def test_parse_keeps_the_limits_of_the_settings(monkeypatch):
    monkeypatch.setenv("LINEAGE_PARSING__TIMEOUT", "0.01s")

    [problem] = local.parse(";".join([SQL] * 3000), "snowflake")["problems"]

    assert problem["code"] == "timeout"


@pytest.mark.slow
def test_a_script_needs_no_extra_prints_nothing_and_ends_without_closing(served):
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['mcp', 'psycopg', 'distributed']))\n"
        "from collector.local import open_store, parse\n"
        "lineage = open_store()\n"
        "print(lineage.impact('a')['total'], parse('select 1', dialect='duckdb')['problems'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)

    assert (done.stdout, done.stderr) == (b"2 []\n", b"")


def test_the_first_example_of_the_manual_runs():
    page = (Path(__file__).parents[1] / "docs/reference/python-library.md").read_text()
    names = {}

    exec(page.split("```python")[1].split("```")[0], names)

    assert len(names["result"]["column_edges"]) == 2
