import pytest

from collector.analysis.sql.ahead import read_ahead
from collector.sync.preview import preview
from tests.sql.casefiles import every_case
from tests.sql.reading import finished


@pytest.mark.parametrize(
    "sql",
    [
        "select a from t;",
        "insert into table u (a) with recursive x as (select a from t) select * from x",
        "create or replace table u (a) as (select a from t)",
        "create view v as select a from t copy grants",
    ],
)
def test_the_query_that_was_parsed_ahead_is_not_parsed_again(sql):
    tokens = finished(read_ahead(sql, "snowflake"))
    assert len(tokens.parsed) == 1

    assert preview(sql, "snowflake", tokens=tokens) == preview(sql, "snowflake")
    assert tokens.parsed == {}


@pytest.mark.parametrize("sql", ["", ";", "create", "insert into u select from", "select (", "'"])
def test_broken_text_is_reported_as_it_is_without_reading_ahead(sql):
    tokens = finished(read_ahead(sql, "snowflake"))

    assert preview(sql, "snowflake", tokens=tokens) == preview(sql, "snowflake")


@pytest.mark.parametrize("every", [40, pytest.param(1, marks=pytest.mark.slow)])
def test_reading_ahead_changes_no_result(every):
    for name, case, dialect in list(every_case())[::every]:
        given = case.sql, dialect, "db", "s", case.tables
        tokens = finished(read_ahead(case.sql, dialect))

        assert preview(*given, tokens=tokens) == preview(*given), name
