"""What sync relies on beside the edges: the flags of a write, and the other steps."""

import pytest

from collector.analysis.sql.analyse import analyse
from collector.model.names import AssetKind, AssetName
from collector.model.steps import (
    AlterColumns,
    Branches,
    Context,
    Drop,
    Rename,
    Swap,
    TableSchema,
    Use,
)
from tests.sql.reading import Tables, codes, flows, only_step, read

A, VIEW = AssetName("db.s.a"), AssetName("other.z.v")
KNOWN = {"db.s.a": "x y", "db.s.t": "f g"}


@pytest.mark.parametrize(
    ("dialect", "sql", "replaces", "empties"),
    [
        ("bigquery", "CREATE OR REPLACE TABLE t AS SELECT x FROM a", True, False),
        ("bigquery", "CREATE TABLE IF NOT EXISTS t AS SELECT x FROM a", False, False),
        ("bigquery", "INSERT t SELECT * FROM a", False, False),
        ("bigquery", "DELETE t WHERE TRUE", False, True),
        ("bigquery", "DELETE t WHERE TRUE AND f > 0", False, False),
        ("bigquery", "LOAD DATA OVERWRITE t FROM FILES (uris = ['gs://b/k'])", False, True),
        ("snowflake", "INSERT OVERWRITE INTO t SELECT * FROM a", False, True),
        ("snowflake", "TRUNCATE TABLE IF EXISTS t", False, True),
        ("snowflake", "CREATE OR ALTER TABLE t (f INT, g INT)", False, False),
        ("databricks", "INSERT OVERWRITE t PARTITION (f = 1) SELECT x FROM a", False, False),
        ("databricks", "INSERT INTO t REPLACE WHERE f = 1 SELECT * FROM a", False, False),
        ("databricks", "CREATE OR REFRESH STREAMING TABLE t", False, False),
        ("databricks", "ALTER VIEW t AS SELECT x FROM a", True, False),
    ],
)
def test_only_a_whole_replacement_is_called_one(dialect, sql, replaces, empties):
    write = only_step(sql, dialect, KNOWN)

    assert (write.replaces, write.empties) == (replaces, empties)


@pytest.mark.parametrize(
    ("dialect", "sql", "kind"),
    [
        ("snowflake", "CREATE DYNAMIC TABLE t AS SELECT x FROM a", AssetKind.TABLE),
        ("snowflake", "CREATE SECURE VIEW t AS SELECT x FROM a", AssetKind.VIEW),
        ("snowflake", "CREATE STREAM t ON TABLE a", AssetKind.STREAM),
        ("bigquery", "CREATE MATERIALIZED VIEW t AS SELECT x FROM a", AssetKind.MATERIALIZED_VIEW),
        ("bigquery", "CREATE MODEL t OPTIONS (n = 1) AS SELECT x FROM a", AssetKind.ML_MODEL),
        ("bigquery", "INSERT t SELECT * FROM a", None),
    ],
)
def test_a_write_says_what_it_creates(dialect, sql, kind):
    assert only_step(sql, dialect, KNOWN).kind is kind


@pytest.mark.parametrize(
    ("dialect", "name"),
    [("snowflake", "DB.S.W"), ("bigquery", "_SESSION.w"), ("databricks", "system.session.w")],
)
def test_an_unreadable_temp_is_still_a_temp(dialect, name):
    analysis = read("CREATE TEMPORARY TABLE w AS SELECT x FROM a JOIN", dialect)

    [write] = analysis.steps
    assert (write.target.name, write.temporary, write.all_sources) == (name, True, False)
    assert not write.schema.complete
    assert codes(analysis) == ["parse_error"]


def test_a_temp_of_an_earlier_statement_is_found_in_the_catalog():
    write = only_step("CREATE TABLE t AS SELECT * FROM w", tables={"_SESSION.w": "x"})

    assert flows(write) == {("_SESSION.w.x", "x")}


def test_a_star_over_unknown_columns_passes_through():
    write = only_step("CREATE TEMP TABLE w AS SELECT *, 1 AS n FROM a")

    assert (write.passthrough, write.schema) == ((A,), TableSchema(("n",), complete=False))


@pytest.mark.parametrize(
    ("query", "all_sources", "all_columns"),
    [
        ("SELECT x FROM a", True, True),
        ("SELECT a.x FROM a, b WHERE z > 0", True, True),
        ("SELECT z FROM a, b", True, False),
        ("SELECT a.x FROM a, d.function(1)", False, True),
    ],
)
def test_a_write_admits_what_it_left_out(query, all_sources, all_columns):
    write = only_step(f"CREATE TABLE t AS {query}")

    assert (write.all_sources, write.all_columns) == (all_sources, all_columns)


def test_changes_to_tables_are_steps_in_order():
    t, u = AssetName("DB.S.T"), AssetName("DB.S.U")
    sql = """ALTER TABLE t SWAP WITH u; ALTER TABLE t ADD COLUMN c INT; ALTER TABLE t RENAME TO u;
        DROP TABLE IF EXISTS u CASCADE; USE SCHEMA "z" """

    assert read(sql, "snowflake").steps == (
        Swap(t, u),
        AlterColumns(t, added=("C",), types=(("C", "INT"),)),
        Rename(t, u),
        Drop(u),
        Use("DB", "z"),
    )


def test_a_part_that_may_not_run_has_an_empty_arm():
    assert only_step("IF x THEN DROP TABLE a; END IF") == Branches(((Drop(A),), ()))


def test_the_last_bare_query_goes_to_the_target():
    analysis = read("SELECT y FROM b; SELECT x, x + 1 FROM a; DROP TABLE c", target=VIEW)

    assert analysis.steps[0].sources == (A,)
    assert flows(analysis.steps[0]) == {("db.s.a.x", "x"), ("db.s.a.x", "f0_")}


def test_a_dashboard_gets_the_columns_that_it_shows():
    analysis = read("SELECT x AS y, x + 1 FROM a", target=VIEW, target_kind=AssetKind.DASHBOARD)

    assert [flows(write) for write in analysis.steps] == [{("db.s.a.x", "y"), ("db.s.a.x", "x")}]
    assert not analysis.problems


@pytest.mark.parametrize("text", ["CREATE VIEW old_name AS SELECT x FROM a", "SELECT x FROM a"])
def test_a_definition_has_its_own_name_and_schema(text):
    view = AssetName("OTHER.Z.V")

    write = only_step(text, "snowflake", target=view, is_definition=True)

    assert (write.target, write.replaces) == (view, True)
    assert flows(write) == {("OTHER.Z.A.X", "X")}


@pytest.mark.parametrize(("query", "source"), [("SELECT *", "key"), ("SELECT id", "id")])
def test_a_stored_view_has_the_columns_that_the_catalog_lists(query, source):
    tables = {"other.z.v": "key"}

    write = only_step(f"{query} FROM d.a", tables=tables, target=VIEW, is_definition=True)

    assert flows(write) == {(f"other.d.a.{source}", "key")}


@pytest.mark.parametrize(
    ("hints", "context", "found"),
    [
        (["c.z.a"], {"database": None, "schema": None}, "c.z.a"),
        (["c.z.a", "c.y.a"], {"database": None, "schema": None}, "a"),
        (["c.z.a"], {}, "db.s.a"),
        (["c.z.a"], {"defaults_assumed": True}, "c.z.a"),
        (["db.S.A"], {}, "db.S.A"),
    ],
)
def test_a_hint_completes_a_name_only_when_it_alone_fits(hints, context, found):
    write = only_step("INSERT p.d.t SELECT x FROM a", hints=tuple(map(AssetName, hints)), **context)

    assert write.sources == (AssetName(found),)


def test_quoted_names_fold_when_the_account_says_so():
    write = only_step('CREATE TABLE "t" AS SELECT "x" FROM "a"', "snowflake", fold_quoted=True)

    assert (write.target.name, flows(write)) == ("DB.S.T", {("DB.S.A.X", "X")})


def test_columns_take_the_spelling_of_the_catalog():
    tables = {"db.s.a": "UserId", "db.s.t": "Key"}

    write = only_step("INSERT t (KEY) SELECT userid FROM a", tables=tables)

    assert flows(write) == {("db.s.a.UserId", "Key")}


def test_the_catalog_is_asked_only_for_names_in_the_text():
    tables = Tables("snowflake", {})

    analyse("INSERT INTO t SELECT x FROM a", Context("snowflake", "DB", "S"), tables)

    assert set(tables.asked) == {"DB.S.T", "DB.S.A", "DB.PUBLIC.A"}


def test_padding_is_no_part_of_a_name():
    assert only_step("\ufeffCREATE TABLE t AS SELECT x FROM a\0\0").sources == (A,)


def test_an_unreadable_write_to_a_temp_leaves_its_sources_incomplete():
    write = only_step("INSERT w SELECT x FROM a JOIN", tables={"_SESSION.w": "x"})

    assert (write.target.name, write.all_sources) == ("_SESSION.w", False)


def test_a_quoted_name_keeps_its_control_characters():
    assert only_step("CREATE TABLE `x\x1by`\0 AS SELECT x FROM a").target.name == "db.s.x\x1by"


def test_one_shard_neither_replaces_nor_drops_the_others():
    write = only_step("DROP TABLE t_20260101; CREATE TABLE t_20260102 AS SELECT x FROM a")

    assert (write.target.name, write.replaces) == ("db.s.t_*", False)


def test_a_notebook_cell_ends_its_statement():
    cells = "CREATE TABLE o AS SELECT x FROM a\n-- COMMAND ----------\nDROP TABLE a"

    analysis = read(cells, "databricks")

    assert (len(analysis.steps), analysis.problems) == (2, ())
