"""Routines, variables and query results that a statement uses of earlier ones."""

import sqlite3
from contextlib import closing

import pytest

from collector.model.plugin import Code, Job, Origin, Routine, Snapshot
from collector.store.store import Store
from collector.sync.preview import preview
from tests.harness import Warehouse, at, edges, pairs

LOAD = "insert into c (id) select id from a"
PYTHON = """create procedure p() returns string language python handler = 'run' as $$
def run(session):
    token = "hunter2"
    session.sql("insert into c (id) select id from a where amount = 'hunter2'").collect()
    session.table("b").write.mode("append").save_as_table("d")
$$"""


class Shop(Warehouse):
    def __init__(self, dialect="snowflake"):
        super().__init__(dialect)
        self.routines, self.code = [], []
        for name in ("a", "b", "c", "d", "db.ops.a", "db.ops.c"):
            self.table(name, "id amount")

    def feeds(self):
        tables, *others = super().feeds()
        yield tables
        yield Snapshot("ROUTINES", lambda _: self.routines)
        yield Snapshot("files", lambda _: self.code, origin=Origin.CODE)
        yield from others


def tables(store):
    return {
        pair.upper()
        for pair in pairs(store)
        if ".ID" not in pair.upper() and "AMOUNT" not in pair.upper()
    }


def play(store, statements, *, apart, dialect="snowflake"):
    """With `apart`, each statement is read by a sync of its own."""
    shop, problems = Shop(dialect), 0
    for day, text in enumerate(statements, 1):
        shop.ran(text, at(day))
        if apart or day == len(statements):
            report = shop.sync(store, since=at(), until=at(day + 0.5))
            problems = report["rows"]["problem"]
    return tables(store), problems


def function(name, table, parameters=""):
    body = f"$$ select max(id) from {table} $$"
    return f"create or replace function {name}({parameters}) returns number as {body}"


def procedure(name, body, parameters="", rights=""):
    head = f"create or replace procedure {name}({parameters}) returns varchar {rights}"
    return f"{head} as $$ begin {body}; end; $$"


USE_F = "insert into c (id) select f()"
SCAN = "insert into c select * from table(result_scan({}))"
CASES = {
    "function": ([function("f", "a"), USE_F], {"A>C"}),
    "redefined": ([function("f", "a"), function("f", "b"), USE_F], {"B>C"}),
    "redefined between": ([function("f", "a"), USE_F, function("f", "b"), USE_F], {"A>C", "B>C"}),
    "dropped": ([function("f", "a"), "drop function f()", USE_F], set()),
    "another schema's": ([function("ops.f", "a"), USE_F], set()),
    "nested": ([function("g", "a"), "create function f() returns int as 'g()'", USE_F], {"A>C"}),
    "by count": ([function("f", "a"), function("f", "b", "x int"), USE_F], {"A>C"}),
    "by type": (
        [function("f", "a", "x int"), function("f", "b", "x text"), USE_F.replace("()", "('k')")],
        {"B>C"},
    ),
    "temporary": ([function("f", "a").replace("function", "temp function"), USE_F], {"A>C"}),
    "procedure": ([procedure("p", LOAD), "call p()"], {"A>C"}),
    "caller's rights": (
        [procedure("ops.p", LOAD, rights="execute as caller"), "call ops.p()"],
        {"A>C"},
    ),
    "arguments": (
        [
            procedure("p", "execute immediate 'insert into c select * from ' || :t", "t text"),
            "call p('a')",
            "call p('b')",
        ],
        {"A>C", "B>C"},
    ),
    "python": ([PYTHON, "call p()"], {"A>C", "B>D"}),
    "variable": (
        [t for v in "ab" for t in (f"set t = '{v}'", "insert into c select * from identifier($t)")],
        {"A>C", "B>C"},
    ),
    "built name": (
        ["set h = 'db.s'", "insert into c select * from identifier($h || '.b')"],
        {"B>C"},
    ),
    "last result": (
        ["select * from b", "select * from a", SCAN.format("last_query_id()")],
        {"A>C"},
    ),
    "earlier result": (
        ["select * from b", "show tables", SCAN.format("last_query_id(-2)")],
        {"B>C"},
    ),
    "result by id": (["select * from b", "select * from a", SCAN.format("'q1'")], {"B>C"}),
    "id in a variable": (
        ["select * from b", "set q = last_query_id()", SCAN.format("$q")],
        {"B>C"},
    ),
}


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_a_row_uses_what_earlier_rows_left(store, case, apart):
    statements, expected = CASES[case]
    assert play(store, statements, apart=apart) == (expected, 0)


UNCERTAIN = {
    "table function": ["insert into d select f.* from table(unknown(1)) f"],
    "javascript": ["create procedure p() returns int language javascript as 'x'", "call p()"],
    "overload": [
        function("f", "a", "x int"),
        function("f", "b", "x text"),
        USE_F.replace("()", "(null)"),
    ],
    "reassigned": [
        "set t = 'a'",
        "set t = (select 'b')",
        "insert into c select * from identifier($t)",
    ],
    "no query": ["select * from a", "show tables", SCAN.format("last_query_id()")],
}


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("case", UNCERTAIN)
def test_what_is_uncertain_is_a_problem_and_no_edge(store, case, apart):
    assert play(store, UNCERTAIN[case], apart=apart) == (set(), 1)


@pytest.mark.parametrize("apart", [False, True])
def test_a_call_does_not_count_beside_its_own_statements(store, apart):
    body = f"if (false) then insert into d select * from b; end if; {LOAD}"
    assert play(store, [procedure("p", body), LOAD, "call p()"], apart=apart) == ({"A>C"}, 0)
    assert {edge["count"] for edge in edges(store).values()} == {1}


def test_a_body_reads_its_own_schema():
    sql = f"{function('ops.f', 'a')}; {procedure('ops.p', LOAD)}; call ops.p();"
    sql += "create table o as select ops.f() x"
    found = preview(sql, "snowflake", "db", "s")["table_edges"]
    assert found == [["DB.OPS.A", "DB.OPS.C"], ["DB.OPS.A", "DB.S.O"]]


def test_a_catalogs_function_serves_views_and_counts_from_its_time(store):
    shop = Shop()
    shop.routines.append(Routine(function("f", "a"), "DB", "S", at(5)))
    shop.view("v", "select f() as id")
    shop.ran("insert into d (id) select f()", at(1))
    shop.ran(USE_F, at(9))
    assert shop.sync(store, since=at())["rows"]["problem"] == 1
    assert tables(store) == {"A>V", "A>C"}


def test_a_files_function_serves_other_files_and_history(store):
    shop = Shop()
    for name, text in (("1.sql", "insert into d (id) select f()"), ("2.sql", function("f", "a"))):
        shop.code.append(Code(name, text, Job(name, "file"), "sql", "DB", "S"))
    shop.ran(USE_F)
    shop.sync(store, since=at())
    assert tables(store) == {"A>D", "A>C"}


def test_a_child_job_knows_its_scripts_declarations(store):
    shop = Shop("bigquery")
    child = "insert into c (id) select rate * f() from db.ext.unlisted"
    script = f"declare rate int64; create temp function f() as ((select max(id) from s.a)); {child}"
    shop.ran(child, script_text=script)
    shop.sync(store, since=at())
    assert {pair.upper() for pair in pairs(store) if "." in pair.partition(">")[2]} == {"A.ID>C.ID"}


def test_no_literal_of_a_body_or_variable_is_stored(tmp_path):
    statements = [
        PYTHON,
        procedure("q", f"{LOAD} where amount = 'hunter2'"),
        function("f", "a where amount = 'hunter2'"),
        "create function j() returns int language javascript as 'return \"hunter2\"'",
        "set secret = 'hunter2'",
        "select 'hunter2' from a",
        "call p()",
        "call q()",
    ]
    with Store(f"sqlite:///{tmp_path}/s.db") as store:
        assert play(store, statements, apart=False) == ({"A>C", "B>D"}, 0)
    with closing(sqlite3.connect(tmp_path / "s.db")) as connection:
        assert "hunter2" not in "".join(connection.iterdump())


def test_a_view_sees_a_function_that_the_same_syncs_history_defines(store):
    shop = Shop()
    shop.view("v", "create view v as select f() as top from b")
    shop.ran("create function f() returns int as $$ select max(amount) from a $$")
    shop.sync(store)
    assert pairs(store) == {"A>V", "A.AMOUNT>V.TOP", "B>V"}
    assert not any(edge["superseded"] for edge in edges(store).values())


def test_a_procedures_variables_are_no_columns_in_its_child_jobs(store):
    shop = Shop("bigquery")
    child = "insert into s.c (id) select fare * rate + tip + 2 from db.ext.unlisted"
    head = "create procedure s.p(in tip int64, more struct<a int64, fare int64>)"
    shop.ran(f"{head} begin declare rate int64 default 3; {child}; end")
    shop.ran("create procedure s.outer_p() begin call s.p(1, null); end")
    other = "insert into s.d (id) select rate from db.ext.unlisted"
    for text in (child, other):
        shop.ran(text, script_text=f"call s.outer_p(); {other}")
    shop.sync(store)
    columns = {pair.removeprefix("db.ext.unlisted") for pair in pairs(store)}
    assert columns == {">c", ".fare>c.id", ">d", ".rate>d.id"}
