"""Promises that hold for every case, and for damaged copies of them."""

import logging
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from collector.analysis.sql import lexer
from collector.sync.preview import preview
from tests.sql.casefiles import edges_of, every_case
from tests.sql.reading import read

CASES = [(case, dialect) for _, case, dialect in every_case()]
SECRET = "hunter2"


def result_of(case, dialect, sql):
    return preview(sql, dialect, "db", "s", case.tables)


def rewritten(case, dialect, change):
    """The case's SQL with `change` applied to each token and the space before it."""
    pieces, done = [], 0
    for token in lexer.tokens(case.sql, dialect):
        pieces.append(change(case.sql[done : token.start], token))
        done = token.end
    return "".join(pieces)


def with_comments(space, token):
    return (space and f"{space}/* ; FROM z ( */\t-- it's\n ") + token.text


def with_windows_line_ends(space, token):
    return (space and "\r\n") + token.text


def in_lower_case(space, token):
    is_keyword = token.kind is lexer.Kind.WORD and token.text.isupper()
    return space + (token.text.lower() if is_keyword else token.text)


@pytest.mark.parametrize("change", [with_comments, in_lower_case, with_windows_line_ends])
def test_comments_spaces_and_case_change_no_edge(change, share):
    changed = [
        (case.name, dialect)
        for case, dialect in share(CASES)
        if edges_of(result_of(case, dialect, rewritten(case, dialect, change))) != case.edges
    ]

    assert changed == []


WRAPPINGS = [
    "CREATE TEMPORARY TABLE w_ AS {}; CREATE TABLE o AS SELECT * FROM w_",
    "CREATE TABLE o AS WITH w_ AS ({}) SELECT * FROM w_",
    "CREATE VIEW o AS (SELECT w_.* FROM ({}) w_)",
    "BEGIN IF (TRUE) THEN CREATE TABLE o AS {}; END IF; END",
]


@pytest.mark.parametrize("wrapping", WRAPPINGS, ids=["temp", "cte", "subquery", "script"])
def test_a_query_gives_the_same_edges_wherever_it_stands(wrapping, share):
    def edges_when_wrapped(case, dialect):
        query = case.sql.removeprefix("CREATE TABLE o AS")
        return edges_of(result_of(case, dialect, wrapping.format(query)))

    queries = [
        (case, dialect)
        for case, dialect in CASES
        if case.sql.startswith("CREATE TABLE o AS") and ";" not in case.sql and not case.problems
    ]

    assert len(queries) > 200
    assert [(c.name, d) for c, d in share(queries) if edges_when_wrapped(c, d) != c.edges] == []


def damaged_statements(count):
    chance = random.Random(7)
    words = [[token.text for token in lexer.tokens(case.sql, dialect)] for case, dialect in CASES]
    for _ in range(count):
        at = chance.randrange(len(CASES))
        damaged, where = list(words[at]), chance.randrange(len(words[at]))
        replacement = chance.sample(chance.choice(words), chance.randrange(2))
        damaged[where : where + chance.choice([0, 1, 2, 1000])] = replacement
        yield (*CASES[at], " ".join(damaged))


def test_damaged_statements_never_fail_the_reader(share):
    for case, dialect, sql in share(damaged_statements(3000)):
        problems = result_of(case, dialect, sql)["problems"]

        assert "internal_error" not in [problem["code"] for problem in problems], sql


@pytest.mark.parametrize("dialect", ["snowflake", "bigquery", "databricks"])
@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TABLE t AS SELECT x || '{0}', IF(x, '{0}', 1234) AS y, '{0}' FROM a",
        "CREATE TABLE t AS SELECT JSON_EXTRACT(x, '{0}[') AS y, x -> '$[{0}' AS z FROM a",
        "CREATE TABLE t AS SELECT x /* {0} */ + INTERVAL '1234 {0}' AS y FROM a",
        "CREATE TABLE t AS SELECT x '{0}' '{0}' '{0}' ( FROM a",
        "CREATE TABLE t AS SELECT x FROM a WHERE y = '{0}",
        "CREATE TABLE t AS SELECT x FROM IDENTIFIER('key = {0}')",
        "COPY INTO t FROM 's3://key:{0}@bucket/a?token={0}' CREDENTIALS = (KEY = '{0}')",
        "CREATE TABLE t USING jdbc OPTIONS (path 'jdbc:x://h/d;password={0}')",
        "UPDATE t SET y = CONCAT(x, '{0}') WHERE '{0}' '{0}",
        "'{0}'",
    ],
)
def test_no_literal_reaches_a_result_or_a_log(dialect, sql, caplog):
    with caplog.at_level(logging.DEBUG):
        told = repr(read(sql.format(SECRET), dialect)).lower()

    assert SECRET not in told
    assert "1234" not in told
    assert not caplog.records


@pytest.mark.slow
def test_results_do_not_depend_on_the_hash_seed():
    program = (
        "from tests.sql.casefiles import every_case; from tests.sql.reading import read\n"
        "for _, case, dialect in every_case(): print(read(case.sql, dialect))"
    )
    first, second = (
        subprocess.run(
            [sys.executable, "-c", program],
            cwd=Path(__file__).parents[2],
            env={**os.environ, "PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        ).stdout
        for seed in "12"
    )

    assert first == second
