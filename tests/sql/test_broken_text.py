"""Text that is broken or cut off gives no edge of its own, and hides no temporary table."""

import pytest

from collector.analysis.sql.analyse import MAX_CHARACTERS
from collector.model.steps import TableSchema
from tests.sql.reading import codes, read

pytestmark = pytest.mark.parametrize("dialect", ["snowflake", "bigquery", "databricks"])

BROKEN = {
    "string": "SELECT x, 'ab FROM a",
    "quoted name": 'SELECT x, "ab FROM a',
    "comment": "SELECT x FROM a /* ab",
    "bracket": "SELECT (x FROM a",
    "stray bracket": "SELECT x) FROM a",
    "depth": "SELECT " + "(" * 300 + "x" + ")" * 300 + " FROM a",
}
broken = pytest.mark.parametrize("query", BROKEN.values(), ids=BROKEN)


def own_names(analysis):
    return [step.target.name.rpartition(".")[2].lower() for step in analysis.steps]


def assert_only_an_unread_temp(analysis):
    [write] = analysis.steps
    assert own_names(analysis) == ["w"]
    assert (write.temporary, write.replaces, write.all_sources) == (True, True, False)
    assert (write.sources, write.columns, write.schema) == ((), (), TableSchema((), False))
    assert len(analysis.problems) == 1


@broken
def test_a_temp_made_by_broken_text_is_still_temporary(dialect, query):
    assert_only_an_unread_temp(read(f"CREATE OR REPLACE TEMP TABLE w AS {query}", dialect))


def test_a_temp_made_by_too_large_a_text_is_still_temporary(dialect):
    text = "CREATE TABLE o AS SELECT x FROM a; CREATE TEMP TABLE w AS SELECT x FROM a"

    analysis = read(text + " " * MAX_CHARACTERS, dialect)

    assert_only_an_unread_temp(analysis)
    assert codes(analysis) == ["too_large"]


def test_a_block_without_its_end_keeps_only_which_tables_are_temporary(dialect):
    block = "BEGIN CREATE TABLE o AS SELECT x FROM a; IF (TRUE) THEN"

    assert_only_an_unread_temp(read(f"{block} CREATE TEMP TABLE w AS SELECT x FROM a", dialect))


def test_a_temp_is_found_wherever_its_statement_is_cut(dialect):
    head = "/* job */ CREATE TEMPORARY TABLE w "
    rest = "(f INT) AS WITH c AS (SELECT 'a;b' AS x, /* why */ [1] FROM a) SELECT x FROM c"

    for length in range(len(rest)):
        analysis = read(head + rest[:length], dialect)

        assert [(step.temporary, step.replaces) for step in analysis.steps] == [(True, True)]


@broken
def test_a_broken_insert_leaves_a_temp_with_rows_of_unknown_origin(dialect, query):
    analysis = read(f"CREATE TEMP TABLE w (x INT); INSERT INTO w {query}", dialect)

    assert own_names(analysis) == ["w", "w"]
    assert not analysis.steps[1].all_sources


@broken
def test_whole_statements_before_a_broken_one_are_kept(dialect, query):
    analysis = read(f"CREATE TABLE o AS SELECT x FROM a; CREATE TABLE u AS {query}", dialect)

    assert (own_names(analysis), len(analysis.problems)) == (["o"], 1)


def test_a_missing_quote_does_not_turn_later_strings_into_statements(dialect):
    text = "SELECT 'open; SELECT '; CREATE TABLE o AS SELECT x FROM a; '"

    analysis = read(text, dialect)

    assert (analysis.steps, codes(analysis)) == ((), ["parse_error"])
