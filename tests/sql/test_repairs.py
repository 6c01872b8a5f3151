"""Each token repair has a sample that needs it.

After an upgrade of sqlglot, a failure here names a repair that may have become needless. Delete
the repair if all of its samples fail, and keep their SQL in `cases/`.
"""

from collections.abc import Callable
from typing import NamedTuple

import pytest
import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from collector.analysis.sql.syntax.repairs import repairs_of
from collector.dialects import DIALECTS
from tests.sql.casefiles import short
from tests.sql.reading import flows, read

SF, BQ, DBX, PG = "snowflake", "bigquery", "databricks", "postgres"
TABLES = {"db.s.t": "a b c top fetch", "db.s.u": "d"}
PIVOT = "PIVOT (SUM(a) FOR b IN (1 AS x))"
MATCH = "MATCH_RECOGNIZE (ORDER BY b MEASURES MAX(a) AS m PATTERN (p+) DEFINE p AS b > 0{})"


class Sample(NamedTuple):
    repair: str
    dialect: str
    query: str
    # Where the query's column x comes from.
    sources: str = "t.a"
    # What is wrong with bare sqlglot's tree, if it gives one.
    is_wrong: Callable[[exp.Expr], object] | None = None


REFUSED = [
    Sample("select", SF, "WITH w AS (SELECT a FROM t), SELECT a AS x FROM w"),
    Sample("soft_keyword", SF, "SELECT top AS x FROM t", "t.top"),
    Sample("soft_keyword", DBX, "SELECT fetch AS x FROM t", "t.fetch"),
    Sample("window", DBX, "SELECT window.start AS x FROM t GROUP BY window(a, '1 hour')"),
    Sample("bracket", BQ, "SELECT x FROM (FROM t |> RENAME a AS x)"),
    Sample("bracket", DBX, "SELECT day(a, b) AS x FROM t", "t.a t.b"),
    Sample("matched_table", SF, f"SELECT m AS x FROM u JOIN t {MATCH.format('')} ON m = d"),
    Sample("sample", SF, f"SELECT x FROM t SAMPLE (10) {PIVOT}"),
    Sample("sample", BQ, f"SELECT x FROM t TABLESAMPLE SYSTEM (10 PERCENT) {PIVOT}"),
    Sample("as_of", BQ, f"SELECT x FROM t FOR SYSTEM_TIME AS OF CURRENT_TIMESTAMP() {PIVOT}"),
    Sample("as_of", DBX, f"SELECT x FROM t VERSION AS OF 3 {PIVOT}"),
    Sample("pivot", BQ, "SELECT x FROM t PIVOT (SUM(a) / 2 FOR b IN (1 AS x))"),
    Sample("pivot", BQ, "SELECT x FROM t PIVOT (SUM(a) FOR b + c IN (1 AS x))"),
    Sample("pivot", DBX, "SELECT x FROM t PIVOT (SUM(a) FOR b, c IN ((1, 2) AS x))"),
    Sample(
        "changes", SF, "SELECT a AS x FROM t v CHANGES (INFORMATION => DEFAULT) AT (OFFSET => -9)"
    ),
    Sample("prior", SF, "SELECT PRIOR a AS x FROM t START WITH b = 1 CONNECT BY b = PRIOR a"),
    Sample("empty_schema", SF, "SELECT db..t.a AS x FROM db..t", "public.t.a"),
    Sample("into", SF, "SELECT a AS x, b INTO :p, :q FROM t"),
    Sample("resample", SF, "SELECT a AS x FROM t RESAMPLE (USING b INCREMENT BY INTERVAL '1 day')"),
    Sample("table", BQ, "SELECT a AS x FROM APPENDS(TABLE t, NULL, NULL)"),
    Sample("safe", BQ, "SELECT SAFE.NET.IP_FROM_STRING(a) AS x FROM t"),
    Sample("aggregate_clause", BQ, "SELECT SUM(a WHERE b > 0) AS x FROM t"),
    Sample("aggregate_clause", BQ, "SELECT AVG(SUM(a) GROUP BY b HAVING MAX(c) > 0) AS x FROM t"),
    Sample("cast_format", BQ, "SELECT CAST(a AS STRING FORMAT b || c) AS x FROM t", "t.a t.b t.c"),
    Sample("model", BQ, "SELECT a AS x FROM ML.EXPLAIN_PREDICT(MODEL s.m, (SELECT a FROM t))"),
    Sample("with_", BQ, "SELECT WITH(n AS a + 1, n * b) AS x FROM t", "t.a t.b"),
    Sample("with_", BQ, "SELECT n AS x FROM t, t.a AS item WITH OFFSET AS n"),
    Sample("with_", BQ, "SELECT item AS x FROM t, UNNEST(a) AS item WITH OFFSET LIMIT 1"),
    Sample("with_", BQ, "SELECT WITH AGGREGATION_THRESHOLD OPTIONS(threshold = 5) SUM(a) x FROM t"),
    Sample(
        "match_options",
        BQ,
        f"SELECT m AS x FROM t {MATCH.format(' OPTIONS (use_longest_match = TRUE)')}",
    ),
    Sample("join_method", BQ, "SELECT d AS x FROM t INNER HASH JOIN u ON a = d", "u.d"),
    Sample("quantifier", BQ, "SELECT a LIKE ALL UNNEST(b) AS x FROM t", "t.a t.b"),
    Sample("options", DBX, "SELECT a AS x FROM t WITH ('split-size' = 5)"),
    Sample("watermark", DBX, "SELECT a AS x FROM t WATERMARK b DELAY OF INTERVAL 5 MINUTES"),
    Sample("version", DBX, "SELECT v.a AS x FROM t@v7 v"),
    Sample("system_version", DBX, "SELECT a AS x FROM t FOR SYSTEM_VERSION AS OF 3"),
    Sample("stream", DBX, "SELECT a AS x FROM STREAM(t) TABLESAMPLE (1 PERCENT) v"),
    Sample("tolerant_cast", DBX, "SELECT a:b?::INT AS x FROM t"),
    Sample("unsigned_shift", DBX, "SELECT a >>> b AS x FROM t", "t.a t.b"),
    Sample("clustered_window", DBX, "SELECT SUM(a) OVER (CLUSTER BY b) AS x FROM t"),
    Sample(
        "recursion_limit",
        DBX,
        "WITH RECURSIVE w(x) MAX RECURSION LEVEL 5 AS (SELECT a FROM t) SELECT x FROM w",
    ),
    Sample("alias", DBX, "SELECT b AS select, a AS x FROM t"),
    Sample("lateral_view", DBX, "SELECT x FROM t LATERAL VIEW explode(a) v x"),
    Sample("any_reference_system", DBX, "SELECT CAST(a AS GEOGRAPHY(ANY)) AS x FROM t"),
]
MISREAD = [
    Sample(
        "interval",
        SF,
        "SELECT a + INTERVAL '?' x FROM t",
        is_wrong=lambda tree: not tree.find(exp.Alias),
    ),
    Sample(
        "spread",
        SF,
        "SELECT COALESCE(** [a]) AS x FROM t",
        is_wrong=lambda tree: tree.find(exp.Star),
    ),
    Sample(
        "table",
        DBX,
        "SELECT a AS x FROM (TABLE t)",
        is_wrong=lambda tree: tree.find(exp.Table).name == "TABLE",
    ),
    Sample(
        "refresh_boundary",
        SF,
        "SELECT a AS x FROM DYNAMIC_TABLE_REFRESH_BOUNDARY(t)",
        is_wrong=lambda tree: tree.find(exp.Anonymous),
    ),
    Sample(
        "chained_call",
        BQ,
        "SELECT (a).UPPER() AS x FROM t",
        is_wrong=lambda tree: not tree.find(exp.Column),
    ),
    Sample(
        "struct_type",
        BQ,
        "SELECT STRUCT<>() AS y, a AS x FROM t",
        is_wrong=lambda tree: tree.find(exp.NEQ),
    ),
]
# Bare sqlglot reads these, but not after the repairs `bracket`, `table` or `select`.
BROKEN_BY_OTHER_REPAIRS = [
    Sample("counting_from", SF, "SELECT NTH_VALUE(a, 2) FROM LAST OVER (ORDER BY b) AS x FROM t"),
    Sample("struct_type", BQ, "SELECT STRUCT<n INT64, table INT64>(b, a).table AS x FROM t"),
    Sample("stage", SF, "SELECT a AS x FROM t, @landing/select/a.csv f"),
]
# These are mended in the text or the tokeniser, before any rule applies.
BADLY_TOKENISED = [
    Sample("comment in a keyword", SF, "SELECT a AS x FROM t GROUP /* one */ BY a"),
    Sample("control character", SF, "SELECT\u200ba AS x FROM t"),
    Sample("comment in a path", SF, "SELECT a AS x FROM t, @landing/*.csv f"),
    Sample("raw bytes", BQ, "SELECT a || rb'\\d' AS x FROM t"),
    Sample("dollar string", DBX, "SELECT a || $$it's$$ AS x FROM t"),
    Sample("keyword of a statement", BQ, "SELECT drop AS x FROM (SELECT a AS drop FROM t)"),
    Sample("keyword of another dialect", BQ, "SELECT asof.a AS x FROM t asof"),
    Sample("keyword as a field", BQ, "SELECT t.a.from.select AS x FROM t"),
]
POSTGRES_FAMILY = [
    Sample("operator", PG, "SELECT f(a -> 'k') <@> b AS x FROM t", "t.a t.b"),
    Sample("parameter", PG, "SELECT a AS x FROM t WHERE b > date $1 - interval $2"),
    Sample("quoted_variable", PG, "SELECT a AS x FROM t WHERE b = :'day'"),
    Sample("empty_select", PG, "SELECT a AS x FROM t WHERE EXISTS (SELECT FROM u)"),
    Sample("into_clause", PG, "SELECT a AS x INTO STRICT m, n FROM t"),
    Sample("array_type", PG, "SELECT a::oid[] AS x FROM t"),
    Sample("plain_unnest", PG, "SELECT x FROM t, (unnest(a) k(x) JOIN u ON d = x)"),
    Sample("null_test", PG, "SELECT a NOTNULL AS x FROM t"),
    Sample("kind_test", PG, "SELECT a IS NORMALIZED AS x FROM t"),
    Sample("using_clause", PG, "SELECT a AS x FROM t ORDER BY b USING >"),
    Sample("json_arrow", "duckdb", "SELECT lower(a -> 'k') AS x FROM t"),
    Sample("unpacked", "duckdb", "SELECT coalesce(*COLUMNS('^a')) AS x FROM t"),
    Sample("approximate", "redshift", "SELECT APPROXIMATE count(DISTINCT a) AS x FROM t"),
    Sample(
        "excluded_list", "redshift", "SELECT x FROM (SELECT * EXCLUDE a, b FROM t) v(p, x)", "t.top"
    ),
    Sample("with_offset", "redshift", "SELECT x FROM t, UNNEST(t.a) WITH OFFSET AS n(x, i)"),
    Sample("subscript_in_from", "redshift", "SELECT x FROM t JOIN t.a[0].k AS x ON TRUE"),
    Sample(
        "pivot_value", "duckdb", "SELECT x FROM (PIVOT t ON b IN (1 AS x) USING sum(a) GROUP BY c)"
    ),
]
TRINO = [
    Sample("whole_number", "trino", "SELECT a + 0b11 AS x FROM t"),
    Sample("json_function", "trino", "SELECT json_exists(a, 'lax $.k' TRUE ON ERROR) AS x FROM t"),
    Sample(
        "table_function",
        "trino",
        "SELECT a AS x FROM TABLE(exclude_columns(input => TABLE(t), columns => DESCRIPTOR(b)))",
    ),
]
REPAIRED = REFUSED + MISREAD + BROKEN_BY_OTHER_REPAIRS + POSTGRES_FAMILY + TRINO


def each(samples):
    return pytest.mark.parametrize("sample", samples, ids=lambda sample: sample.repair)


def bare_tree(dialect, query, **options):
    return sqlglot.parse_one(query, read=DIALECTS[dialect].grammar.sqlglot, **options)


def is_read_rightly(sample):
    analysis = read(f"CREATE TABLE o AS {sample.query}", sample.dialect, TABLES)
    edges = {edge for write in analysis.steps for edge in flows(write)}
    sources = {short(source) for source, target in edges if target.lower() == "x"}
    return sources == set(sample.sources.split()) and not analysis.problems


def test_every_repair_has_a_sample():
    repairs = {rule.__name__ for name in DIALECTS for rule in repairs_of(name).rules.values()}

    # `join` changes only the time taken, and has its own test.
    assert repairs == {sample.repair for sample in REPAIRED} | {"join"}


@each(REPAIRED + BADLY_TOKENISED)
def test_sample_is_read_rightly(sample):
    assert is_read_rightly(sample)


@each(REPAIRED)
def test_sample_is_misread_without_its_repair(sample, monkeypatch):
    repairs = repairs_of(sample.dialect)
    others = {word: rule for word, rule in repairs.rules.items() if rule.__name__ != sample.repair}
    monkeypatch.setattr(repairs, "rules", others)
    # One repair may also call another.
    monkeypatch.setattr(repairs, sample.repair, lambda self, at: None)

    assert not is_read_rightly(sample)


@each(REFUSED + BADLY_TOKENISED)
def test_bare_sqlglot_still_refuses(sample):
    with pytest.raises(SqlglotError):
        bare_tree(sample.dialect, sample.query)


@each(MISREAD)
def test_bare_sqlglot_still_gives_the_wrong_tree(sample):
    assert sample.is_wrong(bare_tree(sample.dialect, sample.query))


def test_bare_sqlglot_still_backtracks_over_joins_without_a_condition():
    def query(join):
        return "SELECT a AS x FROM t " + " ".join(f"{join} u AS u{n}" for n in range(40))

    # The limit counts the nodes that are built and thrown away.
    bare_tree(SF, query("CROSS JOIN"), max_nodes=2000)
    with pytest.raises(ParseError, match="Maximum number of AST nodes"):
        bare_tree(SF, query("JOIN"), max_nodes=2000)
    assert is_read_rightly(Sample("join", SF, query("JOIN")))
