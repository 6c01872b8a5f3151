"""The reader against DuckDB, and against a generator that knows the right edges.

LINEAGE_TEST_SEEDS=5000 runs more statements.
"""

import os
import random
import re

import pytest

from collector.analysis.sql.masking import mentioned_names, shape_of
from collector.sync.preview import preview
from tests.sql.differential.grammar import TABLES, Spelling
from tests.sql.differential.oracle import Oracle
from tests.sql.differential.statements import GOAL, generate

SEEDS = range(int(os.environ.get("LINEAGE_TEST_SEEDS", "150")))
DIALECTS = ("snowflake", "bigquery", "databricks")
EDGES = ("table_edges", "column_edges", "indirect_edges")
GAPS = ["  ", "\n", "\t", "\r\n", " /* it's; from t9 */ ", " -- select 'x\n"]


def lineage(generated, dialect, sql=None, *, catalog=True):
    tables = {f"d.s.{name}": columns for name, columns in TABLES.items() if catalog}
    if not generated.creates:
        tables["d.s.goal"] = GOAL
    result = preview(sql or generated.sql, dialect, "d", "s", tables)
    found = {
        key: {tuple(name.lower().removeprefix("d.s.") for name in edge) for edge in result[key]}
        for key in EDGES
    }
    return found | {"problems": [problem["code"] for problem in result["problems"]]}


def direct_edges(generated):
    return {
        (f"{table}.{column}", f"goal.{target}")
        for target, sources in generated.columns.items()
        for table, column in sources
    }


@pytest.mark.slow
def test_every_column_that_changes_on_duckdb_is_reached_by_an_edge():
    oracle, checked = Oracle(), 0
    for seed in SEEDS[::5]:
        dependencies = oracle.dependencies(generate(seed, Spelling("duckdb")))
        checked += len(dependencies)
        for dialect in DIALECTS:
            generated = generate(seed, Spelling(dialect))
            found = lineage(generated, dialect)
            indirect = {source for source, _, _ in found["indirect_edges"]}
            unreached = {
                (table, column, target)
                for table, column, target in dependencies
                if f"{table}.{column}" not in indirect
                and (f"{table}.{column}", f"goal.{target}") not in found["column_edges"]
            }
            assert not unreached, (seed, dialect, generated.sql)
    assert checked > len(SEEDS) / 2


@pytest.mark.parametrize("dialect", DIALECTS)
def test_direct_edges_are_exactly_those_that_the_generator_built(dialect, share):
    for seed in share(SEEDS):
        generated = generate(seed, Spelling(dialect))
        found = lineage(generated, dialect)
        assert found["problems"] == [], (seed, generated.sql)
        assert found["column_edges"] == direct_edges(generated), (seed, generated.sql)
        assert found["table_edges"] == {(t, "goal") for t in generated.tables}, (
            seed,
            generated.sql,
        )


@pytest.mark.parametrize("dialect", DIALECTS)
def test_without_a_catalog_no_edge_is_wrong_and_none_is_lost_quietly(dialect, share):
    for seed in share(SEEDS[::2]):
        generated = generate(seed, Spelling(dialect))
        found, right = lineage(generated, dialect, catalog=False), direct_edges(generated)
        assert found["table_edges"] == {(t, "goal") for t in generated.tables}, (
            seed,
            generated.sql,
        )
        assert found["column_edges"] <= right, (seed, generated.sql)
        assert found["column_edges"] == right or found["problems"], (seed, generated.sql)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_aliases_case_whitespace_comments_and_literals_change_nothing(dialect, share):
    for seed in share(SEEDS[::5]):
        rng, generated = random.Random(seed), generate(seed, Spelling(dialect))
        sql, expected = generated.sql, lineage(generated, dialect)
        # BigQuery tells tables apart by case.
        fixed = r"(?!t\d|goal|held)" if dialect == "bigquery" else ""
        variants = [
            generate(seed, Spelling(dialect, alias="Other_")).sql,
            re.sub(rf"\b{fixed}\w+", lambda m, r=rng: r.choice([m[0].upper(), m[0].title()]), sql),
            re.sub(" ", lambda _, r=rng: r.choice(GAPS), sql),
        ]
        for variant in (*variants, shape := shape_of(variants[-1], dialect)):
            assert lineage(generated, dialect, variant) == expected, (seed, variant)
        assert generated.tables <= mentioned_names(shape)
