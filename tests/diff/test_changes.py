"""What counts as a change, and what gets other values because of it."""

import pytest

from tests.diff.repositories import RAW, models

LONG_LIST = "select * from (values " + ", ".join(f"({n}, 'v{n}')" for n in range(900)) + ") v(n, s)"

# A query, a piece of it, what replaces that piece, and the changes.
EDITS = [
    ("select a + 1 as x, b from t", "1", "2", "changed m x"),
    ("select 'a' as x, b from t", "'a'", "'A'", "changed m x"),
    ("select a - b as x, b from t", "a - b", "b - a", "changed m x"),
    ("select a as x, b from t", "a as", "k as", "changed m x"),
    ("select a::int as x from t", "int", "varchar", "changed m x"),
    ("select a:p.q as x, a:r as y from t", "p.q", "p.z", "changed m x"),
    ("select dateadd(day, 1, a) as x from t", "day", "month", "changed m x"),
    ("select sum(a) as x, count(*) as n, k from t group by k", "sum", "max", "changed m x"),
    (
        "with c as (select a * 5 as p, b * 7 as q from t), d as (select * from c) "
        "select p + 1 as x, q as y from d",
        "5",
        "6",
        "changed m x",
    ),
    ("with c as (select a * 5 as p, b from t) select b from c", "5", "6", ""),
    ("with c as (select a * 5 as p, b from t) select b from c where p > 0", "5", "6", "rows m"),
    ("select a, rank() over (order by b) as r from t", "by b", "by b desc", "changed m r"),
    ("select a, (select max(c) from u where k = 3) as x from t", "3", "4", "changed m x"),
    ("select x.a from t x join t y on x.id = y.k", "x.a", "y.a", "changed m a"),
    ("select f.key as x from t, lateral flatten(a) f", "f.key", "f.value", "changed m x"),
    ("select 'p' as s, a from t union all select 'q', c from u", "'q'", "'p'", "changed m s"),
    ("select a from t union all select c from u", " all", "", "rows m"),
    ("select a from t where b > 1", "1", "2", "rows m"),
    ("select a from t where b > 1", " where b > 1", "", "rows m"),
    ("select a from t where b in (1, 2, 3)", ", 3", "", "rows m"),
    ("select a from t where b in (select c from u where k = 1)", "1", "2", "rows m"),
    ("with c as (select * from t where k = 1) select a from c", "1", "2", "rows m"),
    ("select a from t join u on t.id = u.id", "join", "left join", "rows m"),
    ("select a from t join u on t.id = u.id", "u.id", "u.k", "rows m"),
    ("select a from t join u using (id)", "(id)", "(k)", "rows m"),
    ("select a from t", "select", "select distinct", "rows m"),
    ("select sum(a) as x from t group by k", "by k", "by k, b", "rows m"),
    ("select k from t group by k having sum(a) > 1", "1", "2", "rows m"),
    ("select a from t qualify row_number() over (order by b) = 1", "by b", "by k", "rows m"),
    ("select a from t order by b limit 5", "5", "6", "rows m"),
    ("select a from t order by b limit 5", "by b", "by b desc", "rows m"),
    ("select a from t order by b", "by b", "by k", ""),
    (LONG_LIST, "'v777'", "'w'", "rows m"),
    (
        "with recursive r(n) as (select 1 union all select n + 2 from r where n < 9) "
        "select n from r",
        "9",
        "8",
        "rows m",
    ),
    ("select a, b from t", "b", "b as z", "removed m b, added m z"),
    ("select k from t group by all", "k from", "k, count(*) as n from", "added m n"),
    ("select * from t", "*", "* exclude (b)", "removed m b"),
]
ALIKE = [
    (
        "select a+1 as x from t where b=2",
        "-- why\nSELECT\n  (A + 1) X /* ! */\nFROM D.S.T\nWHERE B = 2;",
    ),
    (
        "select p.a from t p join u q on p.id = q.id",
        "select r.a from t r inner join u on u.id = r.id",
    ),
    (
        "with c as (select a + 1 as p from t) select p as x from c",
        "with z as (select a + 1 as q from t) select z.q as x from z",
    ),
    (
        "select a + 1 as x from t where k = 1",
        "with c as (select * from t) select a + 1 as x from c where k = 1",
    ),
    ("select k, sum(a) as x from t group by 1", "select k, SUM(t.a) as x from t group by k"),
    ("select a from t where b = 1 and k = 2", "select a from t where k = 2 and b = 1"),
    ("select * from u", "select id, c, k from u"),
    (
        "select f.value as v from t, lateral flatten(t.a) f",
        "select g.value as v from t x, lateral flatten(x.a) g",
    ),
    (
        "select a from t where exists (select 1 from u x where x.id = t.id)",
        "select a from t where exists (select 1 from u y where y.id = t.id)",
    ),
]


@pytest.mark.parametrize(("query", "old", "new", "expected"), EDITS, ids=range(len(EDITS)))
def test_an_edit_changes_what_it_feeds_and_no_more(diff, query, old, new, expected):
    answer = diff({"raw": RAW, **models(m=query)}, models(m=query.replace(old, new, 1)))

    assert answer.changes == set(filter(None, expected.split(", ")))
    assert answer.blind == ""


@pytest.mark.parametrize("raw", [RAW, "-- no columns are known"])
@pytest.mark.parametrize(("old", "new"), ALIKE, ids=range(len(ALIKE)))
def test_layout_and_aliases_are_no_change(diff, old, new, raw):
    answer = diff({"raw": raw, **models(m=old)}, models(m=new))

    assert answer.changes == set()


def test_moving_a_file_is_no_change(diff):
    files = {"raw": RAW, **models(m="select a from t", n="select a from m")}

    answer = diff(files, {"m": None, "marts/z.sql": files["m"] + "\n-- moved"})

    assert answer["message"] == "Nothing breaks. No table changes."


@pytest.mark.parametrize(
    ("script", "old", "new", "expected"),
    [
        (
            "create temp table w as select a * 5 as p, b from t; create table m as select * from w",
            "5",
            "6",
            {"changed m p"},
        ),
        (
            "create temp table w as select a from t where k = 5; create table m as select * from w",
            "5",
            "6",
            {"rows m"},
        ),
        (
            "create temp table w as select a from t; create table m as select * from w",
            " w",
            " v",
            set(),
        ),
        (
            "set cutoff = 5; create table m as select a from t where b > $cutoff",
            "5",
            "6",
            {"rows m"},
        ),
        ("update u set c = 5 where k = 1", "5", "6", {"changed u c"}),
        ("delete from u where k = 5", "5", "6", {"rows u"}),
        ("insert into u select id, a, b from t", "a, b", "b, a", {"changed u c", "changed u k"}),
        (
            "merge into u using t on u.id = t.id when matched then update set c = a + 5",
            "5",
            "6",
            {"changed u c"},
        ),
        ("create table m (x int comment 'old', y int)", "y int", "y varchar", {"changed m y"}),
        ("create table m (x int comment 'old', y int)", "old", "new", set()),
        (
            "create function f(x int) returns int as 'x * 5'; "
            "create table m as select f(a) as p, b from t",
            "5",
            "6",
            {"changed m p"},
        ),
    ],
    ids=range(11),
)
def test_changes_in_scripts(diff, script, old, new, expected):
    assert diff({"raw": RAW, "job": script}, {"job": script.replace(old, new)}).changes == expected


def test_other_values_reach_only_the_columns_that_they_feed(diff):
    files = {"raw": RAW} | models(
        m="select id, a * 5 as x, b from t",
        copy="select * from m",
        total="select b, sum(x) as total from copy group by b",
        ranked="select id, rank() over (order by x) as place from m",
        filtered="select id from copy where x > 0",
        after="select id from filtered",
        apart="select id, b from copy",
    )

    answer = diff(files, models(m="select id, a * 6 as x, b from t"))

    assert answer.changes == {"changed m x"}
    assert answer.affected == {
        "copy": "x",
        "total": "total",
        "ranked": "place",
        "filtered": "rows",
        "after": "rows",
    }


def test_other_values_pass_through_stars_over_unknown_columns(diff):
    files = models(
        m="select *, a * 5 as x from t", copy="select * from m", last="select x, b from copy"
    )

    answer = diff(files, models(m="select *, a * 6 as x from t"))

    assert answer.affected == {"copy": "x", "last": "x"}


def test_a_changed_function_changes_its_callers_in_other_files(diff):
    function = "create function f(x int) returns int as 'x * 5'"
    files = {"raw": RAW, "f": function, **models(m="select f(a) as p, b from t")}

    assert diff(files, {"f": function.replace("5", "6")}).changes == {"changed m p"}
    assert diff(files, {"f": function.replace("create", "-- why\nCREATE")}).changes == set()


def test_tables_come_and_go(diff):
    files = {"raw": RAW, **models(old="select a from t")}

    assert diff(files, models(old=None, new="select a from t")).changes == {
        "removed old",
        "added new",
    }


@pytest.mark.parametrize("format_", ["text", "json", "markdown"])
def test_literals_never_reach_the_output(diff, format_):
    files = {"raw": RAW} | models(
        m="select 'secret1' as x, a from t", n="select a from m where x = 'secret2'"
    )
    edits = models(m="select 'secret3' as x from t") | {
        "bad": "select 'secret4' 'secret5' from from"
    }

    assert "secret" not in diff.text(files, edits, "--format", format_, status=4)


@pytest.mark.parametrize(
    ("dialect", "query"),
    [
        (
            "bigquery",
            "select s.p as x, e.q from (select struct(a + 5 as p) s, b from t), unnest(b) e",
        ),
        ("bigquery", "from t |> where k = 1 |> select a + 5 as x, b"),
        ("databricks", "select a + 5 as x, e from t lateral view explode(b) v as e"),
        ("postgres", "select distinct on (k) a + 5 as x, b ->> 'p' as y from t"),
        ("trino", "select a + 5 as x, e from t cross join unnest(b) as v (e)"),
    ],
)
def test_other_dialects(diff, dialect, query):
    files = {"m": f"create table s.m as {query}".replace("from t", "from s.t")}

    answer = diff(files, {"m": files["m"].replace("5", "6")}, "--dialect", dialect)

    assert (answer.changes, answer.blind) == ({"changed m x"}, "")


def test_a_recursive_cte_with_pipes_is_compared(diff):
    step = "(from r |> join u using (id) |> select k, a + 1)"
    query = f"with recursive r as (select id, a from t union all {step}) from r"
    edits = models(m=query.replace("+ 1", "+ 2"))

    answer = diff({"raw": RAW, **models(m=query)}, edits, "--dialect", "bigquery")

    assert "changed m a" in answer.changes
