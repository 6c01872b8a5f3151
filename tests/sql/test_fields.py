"""What the cases cannot show: the steps' own form, and what masking keeps."""

import pytest

from collector.analysis.sql.masking import mask, shape_of
from collector.model.steps import Transformation
from collector.sync.preview import preview
from tests.sql.reading import only_step, read

E = {"db.s.e": "id dob v items"}


def fields(write):
    return {
        (
            ".".join((f.source_column, *f.source_path)),
            ".".join((f.target_column, *f.target_path)),
        ): (
            f.transformation,
            f.carries_fields,
        )
        for f in write.fields
    }


def test_a_whole_column_stands_beside_its_fields():
    write = only_step("CREATE TABLE o AS SELECT f(v.email, v) AS h, v.geo, v FROM e", tables=E)

    assert fields(write) == {
        ("v.email", "h"): (Transformation.TRANSFORMATION, False),
        ("v", "h"): (Transformation.TRANSFORMATION, False),
        ("v.geo", "geo"): (Transformation.IDENTITY, True),
    }
    assert [(f.target_column, f.transformation, f.expression) for f in write.columns] == [
        ("h", Transformation.TRANSFORMATION, "F(v.email, v)"),
        ("geo", Transformation.TRANSFORMATION, "v.geo"),
        ("v", Transformation.IDENTITY, None),
    ]


def test_parsed_json_carries_its_fields_and_a_plain_choice_says_nothing():
    write = only_step(
        "CREATE TABLE o AS SELECT PARSE_JSON(v) AS j, COALESCE(id, dob) AS c FROM e", tables=E
    )

    assert fields(write) == {("v", "j"): (Transformation.TRANSFORMATION, True)}


def test_uses_and_reads_name_only_the_fields_that_they_need():
    query = "SELECT i.sku, id FROM e, UNNEST(items) i WHERE v.plan = 1"

    write = only_step(f"CREATE TABLE o AS {query}", tables=E)
    [table] = only_step(query, tables=E, reads=True).tables

    assert {(use.column, *use.path, use.kind) for use in write.field_uses} == {
        ("items", "sku", "join"),
        ("v", "plan", "filter"),
    }
    assert table.paths == {("id",), ("items", "sku"), ("v", "plan")}


def test_a_rank_and_a_constant_are_written_columns_without_edges():
    write = only_step(
        """CREATE TABLE o AS SELECT n + 1 AS n, 1 AS one
        FROM (SELECT dense_rank() OVER (PARTITION BY v.x ORDER BY id, dob) AS n FROM e)""",
        tables=E,
    )

    assert (write.columns, write.sourceless) == ((), ("n", "one"))
    assert {(w.column, *w.path, w.target_column) for w in write.windows} == {
        ("v", "x", "n"),
        ("id", "n"),
        ("dob", "n"),
    }


def test_a_load_by_name_of_unknown_columns_passes_them_through():
    write = only_step("COPY INTO t FROM @st MATCH_BY_COLUMN_NAME = CASE_SENSITIVE", "snowflake")

    assert [name.name for name in write.passthrough] == ["@DB.S.ST"]


def test_a_declared_type_holds_no_literal_and_ends_when_a_field_is_added():
    sql = """CREATE TABLE t (s STRUCT<a: DECIMAL(9, 2) COMMENT 'secret'> NOT NULL, n INT DEFAULT 7);
        ALTER TABLE t ADD COLUMN s.b INT"""

    create, alter = read(sql, "databricks").steps

    assert create.schema.types == (("s", "STRUCT<a: DECIMAL COMMENT>"), ("n", "INT"))
    assert alter.types == (("s", ""),)


@pytest.mark.parametrize("dialect", ["postgres", "trino"])
def test_json_table_names_fields_and_so_does_its_shape(dialect):
    sql = """CREATE TABLE o AS SELECT j.* FROM e, json_table(v, 'lax $.a[*]' COLUMNS (
        x int PATH 'lax $.b', y int, NESTED PATH 'lax $.c[*]' COLUMNS (z int PATH 'lax $.d'))) j"""

    for text in (sql, shape_of(sql, dialect)):
        write = only_step(text, dialect, E)
        assert set(fields(write)) == {("v.a.b", "x"), ("v.a.y", "y"), ("v.a.c.d", "z")}


@pytest.mark.slow
def test_objects_that_double_at_each_step_are_read_quickly():
    steps = (
        f"c{n + 1} AS (SELECT OBJECT_CONSTRUCT('a', v, 'b', v) AS v FROM c{n})" for n in range(30)
    )
    sql = f"CREATE TABLE o AS WITH c0 AS (SELECT v FROM e), {', '.join(steps)} SELECT v FROM c30"

    assert preview(sql, "snowflake", "db", "s")["column_edges"] == [["DB.S.E.V", "DB.S.O.V"]]


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("snowflake", "select v['key'], get(v, 'key'), object_construct('key', 'secret')"),
        ("snowflake", "select {'key': 'secret', 'key':['secret']}, ['secret'], f(v, 'secret')"),
        ("snowflake", "select object_insert(v, 'key', 'secret') from flatten(v, path => 'key')"),
        ("bigquery", "select['secret'], json_value(v, '$.key'), json_set(v, '$.key', 'secret')"),
        ("bigquery", "select json_value('secret', r'$.key'), array<string>['secret']"),
        ("postgres", "select v->>'key' = 'secret', v #> array['key'], v @> 'secret'"),
        ("postgres", "select jsonb_path_query(v, '$.key ? (@.a == \"secret\")'), array['secret']"),
        ("postgres", "select json_object('{secret,secret}'), jsonb_set(v, '{key}', 'secret')"),
        ("duckdb", "select v->'key', list_transform(a, x -> 'secret' || x), map {'secret': 1}"),
        ("duckdb", "select list_transform(a, x -> 'secret'), list_apply(a, (x, i) -> 'secret')"),
        ("duckdb", "select a.list_filter(x -> 'secret' = x), list_filter(v -> 'key', f)"),
        ("trino", "select json_object(key 'key' value 'secret'), transform(a, x -> 'secret')"),
        ("trino", "select map(array['key'], array[x]), map(array['secret'], array[1])"),
        ("duckdb", "select map(['key'], [x]), map {'key': x}, map(['secret'], ['secret'])"),
        ("databricks", "select map('key', x, 'secret', 1), map_from_arrays(array('secret'), a)"),
        ("postgres", "select v - 'key', v #- '{key}', v - 'secret@a.example', t - '1 secret'"),
    ],
)
def test_keys_stay_and_values_go(dialect, sql):
    for kept in (shape_of(sql, dialect), shape_of(sql, dialect), mask(sql, dialect)):
        assert kept.count("key") == sql.count("key")
        assert "secret" not in kept
