"""Large statements stay exact, and those past a limit become a named problem."""

import pytest

from collector.analysis.sql.analyse import MAX_CHARACTERS
from collector.analysis.sql.syntax.expression_text import MAX_LENGTH
from tests.sql.reading import codes, flows, only_step, read

X = {("db.s.a.x", "x")}


def chain(length, step, first="SELECT x FROM a"):
    ctes = "".join(f", w{n + 1} AS ({step.format(f'w{n}')})" for n in range(length))
    return f"CREATE TABLE t AS WITH w0 AS ({first}){ctes} SELECT * FROM w{length}"


def test_2000_columns_pass_through_10_ctes():
    columns = [f"c{n}" for n in range(2000)]
    select = "SELECT " + ", ".join(columns)

    write = only_step(chain(9, select + " FROM {0}", select + " FROM a"))

    assert flows(write) == {(f"db.s.a.{column}", column) for column in columns}


def test_a_long_chain_of_ctes_is_exact():
    assert flows(only_step(chain(1200, "SELECT x + 1 AS x FROM {0}"))) == X


def test_a_cte_joined_to_itself_40_times_is_resolved_once():
    assert flows(only_step(chain(40, "SELECT l.x + r.x AS x FROM {0} l JOIN {0} r USING (x)"))) == X


def test_a_long_union_has_every_source():
    query = " UNION DISTINCT ".join(f"SELECT x FROM a{n}" for n in range(1200))

    write = only_step(f"CREATE TABLE t AS {query}")

    assert flows(write) == {(f"db.s.a{n}.x", "x") for n in range(1200)}


def test_a_long_expression_is_exact_and_its_text_is_cut():
    write = only_step(f"CREATE TABLE t AS SELECT {' || '.join(['x'] * 5000)} AS x FROM a")

    assert flows(write) == X
    assert len(write.columns[0].expression) <= MAX_LENGTH


@pytest.mark.parametrize(("last", "sources"), [("0", 1), ("(SELECT MAX(p) FROM b)", 2)])
def test_a_long_in_list_hides_no_subquery(last, sources):
    items = ", ".join(map(str, range(10_000)))

    write = only_step(f"CREATE TABLE t AS SELECT x FROM a WHERE y IN ({items}, {last})")

    assert (flows(write), len(write.sources)) == (X, sources)


@pytest.mark.parametrize("dialect", ["snowflake", "bigquery", "databricks"])
@pytest.mark.slow
def test_five_megabytes_of_values_hide_no_subquery(dialect):
    rows = "(1, 'it\\'s), (SELECT'), (-2.5e3, CAST(NULL AS STRING)),\n" * 90_000

    analysis = read(f"INSERT INTO t (k, x) VALUES {rows} (3, (SELECT x FROM a)); nonsense", dialect)

    assert {(source.lower(), column.lower()) for source, column in flows(analysis.steps[0])} == X
    assert analysis.problems[0].message.endswith("at line 90001")


def test_values_in_a_comment_do_not_swallow_the_code_after_it():
    sql = f"-- VALUES (1), ('\nCREATE TABLE t AS SELECT x FROM a -- '){', (1)' * 1000}"

    assert flows(only_step(sql)) == X


@pytest.mark.parametrize(
    "query",
    [
        "SELECT a.x FROM a " + " ".join(f"LEFT JOIN a.items{n}" for n in range(40)),
        "SELECT " + "STRUCT(" * 40 + "x" + ")" * 40 + " AS x FROM a",
        "SELECT " + "(" * 240 + "x" + ")" * 240 + " FROM a",
        "SELECT x FROM (" * 100 + "SELECT x FROM a" + ")" * 100,
    ],
    ids=["joins without conditions", "structs", "brackets", "subqueries"],
)
def test_deep_nesting_within_the_limits_is_exact(query):
    assert flows(only_step(f"CREATE TABLE t AS {query}")) == X


@pytest.mark.parametrize(
    "deep",
    ["(" * 50_000 + "x" + ")" * 50_000, "NOT " * 5000 + "x", "CASE WHEN x THEN " * 5000 + "x"],
    ids=["brackets", "negations", "cases"],
)
def test_the_statement_after_one_that_is_too_deep_is_read(deep):
    analysis = read(f"CREATE TABLE u AS SELECT {deep} FROM a; CREATE TABLE t AS SELECT x FROM a")

    assert codes(analysis) == ["too_deep"]
    assert [flows(write) for write in analysis.steps] == [X]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("BEGIN " * 100 + "SELECT 1; " + "END; " * 100, "too_deep"),
        ("DECLARE q STRING DEFAULT 'EXECUTE IMMEDIATE q'; EXECUTE IMMEDIATE q", "too_deep"),
        (
            "DECLARE q DEFAULT 'EXECUTE IMMEDIATE q; EXECUTE IMMEDIATE q'; EXECUTE IMMEDIATE q",
            "too_large",
        ),
        (" " * (MAX_CHARACTERS + 1), "too_large"),
    ],
    ids=["blocks", "text that runs itself", "text that runs itself twice", "characters"],
)
def test_a_text_past_a_limit_is_a_named_problem(text, code):
    assert code in codes(read(text))
