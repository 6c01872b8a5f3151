"""What breaks within the repository, and what could not be checked."""

import pytest

from tests.diff.repositories import RAW, models

FILES = {"raw": RAW, **models(m="select id, a, b from t")}
WITHOUT_B = models(m="select id, a from t")


@pytest.mark.parametrize(
    "statement",
    [
        "create table n as select\nb from m",
        "create table n as select a from m\nwhere b > 0",
        "create table n as select c from u join m\non m.b = u.id",
        "create table n as select c from u join (select b as k, a from m) using (k)".replace(
            "(select", "\n(select"
        ),
        "create table n as select count(*) as x from m\ngroup by b",
        "create table n as select a from m\norder by b",
        "create table n as select a, rank() over (\npartition by b order by a) as r from m",
        "create table n as with c as (select a,\nb from m) select a from c",
        "create table n as with unused as (select\nb from m) select a from m",
        "create table n as with c as (select * from m) select\nb from c",
        "create table n as select *\nexclude (b) from m",
        "create table n as select k,\nsum(b) as b from m join u using (id) group by k",
        "create temp table w as select\nb from m; create table n as select 1 as x from w",
        "insert into n (x) select\nb from m",
        "update n set x = 1 from m\nwhere m.b = n.x",
        "merge into n using m on n.x = m.a when matched then\nupdate set x = m.b",
    ],
)
def test_whatever_names_a_removed_column_breaks(diff, statement):
    answer = diff({**FILES, "sub/n.sql": f"-- first\nselect 1;\n{statement}"}, WITHOUT_B, status=4)

    assert [(b["name"], b["message"], b["file"], b["line"]) for b in answer["broken"]] == [
        ("D.S.N", "needs D.S.M.B, which the change removes", "sub/n.sql", 4)
    ]
    assert answer.changes == {"removed m b"}


@pytest.mark.parametrize(
    "first", ["select id, a, a + 1 as b from t", "select *, 1 as b from elsewhere"]
)
def test_a_column_is_missed_at_the_end_of_several_stars(diff, first):
    stars = {f"s{9 - n}": f"select * from {f's{10 - n}' if n else 'm'}" for n in range(9)}
    files = {"raw": RAW} | models(
        m=first, **stars, n="select b from s1", fine="select a from s1", after="select * from n"
    )

    answer = diff(files, models(m=first.replace(" as b", " as z")), status=4)

    assert answer.broken == {"n"}
    assert {"removed m b", "removed s1 b", "added s1 z"} <= answer.changes
    assert [each["name"] for each in answer["blocked"]] == ["D.S.AFTER"]


@pytest.mark.parametrize(
    ("statement", "edit", "message"),
    [
        (
            "insert into u select * from m",
            "select id, a from t",
            "2 values are given for 3 columns",
        ),
        ("insert into u select * from m", "select * from t", "4 values are given for 3 columns"),
        (
            "create table u2 as select * from m union all select * from u",
            "select * from t",
            "have 4 and 3 columns",
        ),
        (
            "create table u2 as select c from m join u on m.id = u.id",
            "select id, a, b, k as c from t",
            "column C, which more than one",
        ),
    ],
)
def test_counts_that_do_not_fit_and_ambiguous_names_break(diff, statement, edit, message):
    [broken] = diff({**FILES, "n": statement}, models(m=edit), status=4)["broken"]

    assert message in broken["message"]
    assert (broken["file"], broken["line"], broken["via"]) == ("n.sql", 1, ["D.S.M"])


def test_what_is_mended_in_the_same_change_does_not_break(diff):
    files = FILES | models(n="select b from m", gone="select b from m", star="select * from m")
    edits = models(m="select id, a, b as z from t", n="select z as b from m", gone=None)

    assert diff(files, edits).broken == set()


def test_a_new_file_that_needs_a_removed_column_breaks(diff):
    assert diff(FILES, WITHOUT_B | models(n="select b from m"), status=4).broken == {"n"}


def test_what_was_wrong_before_is_no_break(diff):
    assert diff(FILES | models(n="select a, unheard_of from m"), WITHOUT_B).broken == set()


def test_readers_of_a_removed_table_break(diff):
    files = FILES | models(n="select count(*) as x\nfrom m") | {"report": "select 1 from m"}

    answer = diff(files, models(m=None), status=4)

    assert {(b["name"], b["kind"], b["line"]) for b in answer["broken"]} == {
        ("D.S.N", "table", 3),
        ("report.sql", "query", 1),
    }


@pytest.mark.parametrize(
    "migration",
    [
        "alter table t drop column b",
        "alter table t rename column b to z",
        "drop table t",
        "alter table t rename to v",
    ],
)
def test_a_migration_breaks_the_readers(diff, migration):
    assert diff(FILES, {"zz": migration}, status=4).broken == {"m"}


def test_an_insert_that_lists_a_removed_column_breaks(diff):
    files = {"raw": RAW, "load": "insert into u (id, c) select id, a from t"}

    assert diff(files, {"raw": RAW.replace("c int, ", "")}, status=4).broken == {"u"}


def test_a_star_that_excludes_an_unlisted_column_breaks_its_readers(diff):
    files = models(m="select * from t", n="select b from m", fine="select a from m")

    answer = diff(files, models(m="select * exclude (b) from t"), status=4)

    assert (answer.changes, answer.broken) == ({"removed m b"}, {"n"})


def test_listing_what_was_a_star_over_unknown_columns_is_checked_against_its_readers(diff):
    files = models(m="select * from t", n="select b from m", fine="select a from m")

    answer = diff(files, models(m="select a from t"), status=4)

    assert answer.broken == {"n"}
    assert "--columns" in answer.blind


def test_the_code_outranks_an_older_catalog(diff, tmp_path):
    columns = tmp_path / "columns.csv"
    rows = [f"D,S,{t},{c},{at}" for t in ("M", "STAR") for at, c in enumerate(("A", "B"), 1)]
    columns.write_text(
        "\n".join(["TABLE_CATALOG,TABLE_SCHEMA,TABLE_NAME,COLUMN_NAME,ORDINAL_POSITION", *rows])
    )
    files = models(m="select a, b from t", star="select * from m", n="select b from star")

    assert diff(files, models(m="select a from t"), "--columns", columns, status=4).broken == {"n"}


def test_a_python_job_that_needs_a_removed_column_breaks(diff):
    job = 'def run(session):\n    session.sql("create table n as select b from m").collect()\n'
    files = FILES | {
        "job.py": f"from snowflake.snowpark import Session\n{job}run(Session.builder.create())\n"
    }

    [broken] = diff(files, WITHOUT_B, status=4)["broken"]

    assert (broken["name"], broken["file"], broken["line"]) == ("D.S.N", "job.py", 3)


@pytest.mark.parametrize(
    "edits",
    [
        {"m": "create table m as select id, (a from t"},
        {"m": "craete table m as select id from t"},
        {"m": None, "moved/m.sql": "craete table m as select id from t"},
        {"m": "create table m as select {% if %} from t"},
        {"m.scala": "spark.table('t')"},
    ],
)
def test_a_changed_file_that_is_not_understood_is_a_blind_spot(diff, edits):
    files = FILES | models(n="select b from m")

    answer, text = diff(files, edits), diff.text(files, edits)

    assert [spot["code"] for spot in answer["blind_spots"]] == ["unread_statements"]
    assert (answer.changes, answer.broken) == (set(), set())
    assert text.startswith("Blind spots:\n  - m")
    assert "not everything could be checked" in text


def test_an_unchanged_file_that_is_not_understood_matters_where_it_names_a_changed_table(diff):
    files = FILES | {"near": "craete table n as select b from m", "far": "craete table z"}

    blind = diff(files, WITHOUT_B).blind

    assert "near.sql" in blind
    assert "far.sql" not in blind


def test_bare_queries_need_a_rule_for_their_targets(diff):
    files = {
        "raw": RAW,
        "d/s/m/query.sql": "select a, b from t",
        "d/s/n/query.sql": "select b from m",
    }
    edits = {"d/s/m/query.sql": "select a from t"}
    rule = "--target-from-path", "{database}/{schema}/{table}/query.sql"

    assert "--target-from-path" in diff(files, edits).blind
    assert diff(files, edits, *rule, status=4).broken == {"n"}


def test_a_template_is_compared_as_it_renders_and_lines_are_its_own(diff):
    template = "{% set x = 1 %}\n{# a\nnote #}\n"
    template += "create table n as\nselect {{ x }} as x,\nb\nfrom {{ schema }}.m"

    [broken] = diff(FILES | {"n": template}, WITHOUT_B, "--var", "schema=s", status=4)["broken"]

    assert broken["line"] == 6


def test_a_variable_without_a_value_hides_no_break(diff):
    files = FILES | models(
        m="select a, b from t where k = {{ day }}", n="select b from m where a = {{ day }}"
    )

    assert diff(files, models(m="select a from t where k = {{ day }}"), status=4).broken == {"n"}


DAG = """
from airflow import DAG
from airflow.providers.snowflake.operators.snowflake import SnowflakeOperator

with DAG("shop"):
    SnowflakeOperator(task_id="load", sql="load.sql")
"""


def test_sql_that_an_airflow_task_runs_is_never_a_quiet_pass(diff):
    load = "create table n as select a from m where b > 1"
    files = FILES | {"dag.py": DAG, "load": load}

    assert diff(files, WITHOUT_B, status=4).broken == {"n"}
    assert "dag.py" in diff(files, {"load": load.replace("1", "2")}).blind
    assert diff(files, {"load": f"-- why\n{load.upper()}"}).blind == ""
