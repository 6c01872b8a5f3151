"""A change of one field concerns only what reads that field."""

import pytest

from tests.diff.repositories import RAW, models
from tests.diff.test_outside import sync_history

BIGQUERY = ("--dialect", "bigquery")
STRUCTS = {
    "raw": RAW,
    **models(
        m="select id, struct(a as x, b + 1 as y, struct(k as z, 1 as w) as n) as s from t",
        of_x="select s.x from m",
        of_y="select\ns.y from m",
        by_z="select id from m where s.n.z > 0",
        copy="select * from m",
        of_copy="select s.y from copy",
        hashed="select md5(to_json_string(s)) as h from m",
        last="select y from of_y",
    ),
}
OBJECTS = {
    "raw": RAW,
    **models(
        m="select id, object_construct('x', a, 'y', b + 1) as v from t",
        of_x="select v:x as x from m",
        of_y="select v['y']::int as y from m",
        last="select y from of_y",
    ),
}


def edited(files, old, new):
    assert old in files["m"]
    return {"m": files["m"].replace(old, new)}


def fields(answer):
    changes = answer["field_changes"]
    return {f"{c['change']} {c['name'].split('.')[-1]}.{c['field']}".lower() for c in changes}


def test_a_field_that_is_computed_otherwise_affects_its_readers_alone(diff):
    answer = diff(STRUCTS, edited(STRUCTS, "b + 1", "b + 2"), *BIGQUERY)

    assert (answer.changes, fields(answer)) == ({"changed m s"}, {"changed m.s.y"})
    assert answer.affected == {"of_y": "y", "last": "y", "copy": "s", "of_copy": "y", "hashed": "h"}
    assert [a["fields"] for a in answer["affected"] if a["fields"]] == [["s.y"]]


def test_a_field_in_a_filter_changes_rows(diff):
    answer = diff(STRUCTS, edited(STRUCTS, "k as z", "a as z"), *BIGQUERY)

    assert fields(answer) == {"changed m.s.n.z"}
    assert answer.affected == {"by_z": "rows", "copy": "s", "hashed": "h"}


def test_a_renamed_field_breaks_what_names_it_also_behind_a_copy(diff):
    answer = diff(STRUCTS, edited(STRUCTS, "as y", "as y2"), *BIGQUERY, status=4)

    assert fields(answer) == {"removed m.s.y", "added m.s.y2", "removed copy.s.y"}
    assert [(b["message"], b["line"], b["turns_null"]) for b in answer["broken"]] == [
        ("needs D.S.copy.s.y, which the change removes", 2, False),
        ("needs D.S.m.s.y, which the change removes", 3, False),
    ]
    assert [each["name"] for each in answer["blocked"]] == ["D.S.last"]
    assert set(answer.affected) == {"copy", "hashed"}


def test_a_removed_key_silently_turns_null_and_holds_nothing_up(diff):
    edits = edited(OBJECTS, ", 'y', b + 1", "")
    answer = diff(OBJECTS, edits, status=4)

    assert [(b["name"], b["turns_null"]) for b in answer["broken"]] == [("D.S.OF_Y", True)]
    assert (answer["blocked"], answer.affected) == ([], {"last": "y"})
    text = " ".join(diff.text(OBJECTS, edits, status=4).split())
    assert "D.S.M: removed: V.y" in text
    assert "needs D.S.M.V.y, which the change removes, and silently gets null" in text


@pytest.mark.parametrize(
    ("dialect", "query", "old", "new", "expected"),
    [
        ("snowflake", "select v:a as s from j", ":a", ":b", None),
        ("snowflake", "select v:a as s from j", ":a", ":A", None),
        ("snowflake", "select md5({'x': a}::text) as s from t", "'x'", "'y'", None),
        ("snowflake", "select {'x': a, 'y': 1} as s from t", "1", "2", {"changed y"}),
        ("snowflake", "select v as s from j", "v as", "object_delete(v, 'x') as", {"removed x"}),
        ("snowflake", "select object_insert(v, 'x', 1) as s from j", "1", "2", {"changed x"}),
        (
            "snowflake",
            "select array_agg(object_construct('x', a, 'y', b)) as s from t",
            ", 'y', b",
            "",
            {"removed y"},
        ),
        (
            "snowflake",
            "with c as (select {'x': a, 'y': 1} o from t) select o:x as p, o as s from c",
            "1",
            "2",
            {"changed y"},
        ),
        (
            "bigquery",
            "select struct(a as x, 1 as y) as s from t union all select struct(c, 3) from u",
            "3",
            "4",
            {"changed y"},
        ),
        (
            "bigquery",
            "select array(select as struct c as x, 1 as y from u) as s from t",
            "1",
            "2",
            {"changed y"},
        ),
        (
            "bigquery",
            "select struct(a as x, rank() over (order by k) as y) as s from t",
            "by k",
            "by b",
            {"changed y"},
        ),
        ("bigquery", "select array_agg(struct(a, b) limit 1) as s from t", "1", "2", None),
        ("bigquery", "select struct(a, b) as s from t", "a, b", "b, a", None),
        ("bigquery", "select struct(a, b) as s from t", "a, b", "a, k, b", {"added k"}),
        ("databricks", "select named_struct('x', a, 'y', 1) s from t", "1", "2", {"changed y"}),
        ("duckdb", "select {'x': a, 'y': 1} as s from t", ", 'y': 1", "", {"removed y"}),
        (
            "postgres",
            "select jsonb_build_object('x', a, 'y', b) as s from t",
            "'y'",
            "'z'",
            {"removed y", "added z"},
        ),
    ],
)
def test_which_fields_change(diff, dialect, query, old, new, expected):
    files = {"raw": RAW, **models(m=query)}
    answer = diff(files, models(m=query.replace(old, new)), "--dialect", dialect)

    assert answer.changes == {"changed m s"}
    assert {each.replace("m.s.", "") for each in fields(answer)} == (expected or set())


def test_the_case_of_a_structs_field_is_no_change(diff):
    assert diff(STRUCTS, edited(STRUCTS, "as y", "AS Y"), *BIGQUERY).changes == set()


def test_a_field_that_leaves_a_declared_type_breaks_its_readers(diff):
    files = {"e": "create table e (s array<struct<x int64, y string>>)"}
    files |= models(of_x="select i.x from e, unnest(s) i", of_y="select i.y from e, unnest(s) i")
    answer = diff(files, {"e": "create table e (s array<struct<x int64>>)"}, *BIGQUERY, status=4)

    assert (answer.broken, answer.affected) == ({"of_y"}, {})


def test_a_field_that_a_cte_stops_giving_breaks_its_own_statement(diff):
    files = {"raw": RAW, **models(m="with c as (select struct(a, b) s from t) select s.b from c")}

    assert diff(files, edited(files, "a, b", "a"), *BIGQUERY, status=4).broken == {"m"}


def test_outside_only_what_names_a_removed_key_breaks(diff, here, tmp_path):
    history = [
        ("ETL", OBJECTS["m"]),
        ("ETL", "create table out_x as select v:x as x from m"),
        ("ETL", "create table out_copy as select v from m"),
        ("ETL", "create table out_y as select v:y as y from out_copy"),
        ("ETL", "create table out_last as select y from out_y"),
        ("ETL", "create table by_y as select id from m where v:y > 0"),
        ("ETL", "create table by_all as select id from m where v is not null"),
        ("READS_Y", "select v:y from m"),
        ("READS_X", "select v:x from m"),
        ("READS_ALL", "select v from m"),
    ]
    sync_history(here, tmp_path, [(user, "", sql) for user, sql in history])
    answer = diff(OBJECTS, edited(OBJECTS, ", 'y', b + 1", ""), status=4)

    assert answer.broken == {"of_y", "out_y", "by_y", "reads_y"}
    assert all(each["turns_null"] for each in answer["broken"])
    assert answer.affected == {"last": "y", "out_copy": "v", "out_last": "y", "by_all": "rows"}


def test_a_python_job_that_names_a_removed_field_breaks(diff):
    files = {"raw": RAW, **models(m="select struct(a, b) as s from t")}
    for name in "ab":
        files[f"{name}.py"] = f"spark.table('m').select('s.{name}').write.saveAsTable('of_{name}')"
    answer = diff(files, edited(files, "a, b", "a"), "--dialect", "databricks", status=4)

    assert (answer.broken, answer.affected) == ({"of_b"}, {})


def test_a_field_of_a_python_job_changes_alone(diff):
    built = "F.struct('a', F.col('b').alias('y')).alias('s')"
    job = f"spark.table('t').select({built}).write.saveAsTable('m')"
    files = {"raw": RAW, "m.py": job, **models(of_a="select s.a from m", of_y="select s.y from m")}
    answer = diff(files, {"m.py": job.replace("'b'", "'k'")}, "--dialect", "databricks")

    assert (fields(answer), answer.affected) == ({"changed m.s.y"}, {"of_y": "y"})


def test_an_update_that_stops_setting_a_field_does_not_remove_it(diff):
    files = {"m": "update e set s.x = 1, s.y = 2 where true", **models(of_y="select s.y from e")}
    answer = diff(files, edited(files, ", s.y = 2", ""), *BIGQUERY)

    assert answer.affected == {"of_y": "y"}
