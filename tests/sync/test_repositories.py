import json
import random
from itertools import pairwise

import pytest

from tests.harness import edges, pairs, sync_configured

RULE = "{database}/{schema}/{table}/query.sql"


@pytest.fixture
def sync(store, tmp_path):
    def run(files, dialect="bigquery", **keys):
        for name, text in files.items():
            (path := tmp_path / "repo" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        own = {"dialect": dialect, "path": tmp_path / "repo", "database": "db", "schema": "s"}
        return sync_configured(store, "repo", {"type": "files", **own, **keys})

    return run


def tables(store):
    return {f"{a}>{b}" for a, b in edges(store) if a.count(".") == 2}


def codes(report):
    return {problem["code"]: problem["rows"] for problem in report["problems"]}


def test_rule_names_the_last_query_and_a_schema_file_its_sources_columns(store, sync):
    files = {
        "db/s/b/query.sql": "DECLARE n INT64 DEFAULT 1;\nSELECT * FROM s.a WHERE n = 1",
        "db/s/a/schema.yaml": "fields:\n- name: id\n  type: INTEGER\n",
        "db/s/c/query.sql": "CREATE VIEW s.v AS SELECT id FROM s.b",
    }
    report = sync(files, target_from_path=RULE)

    assert pairs(store) == {"a>b", "a.id>b.id", "b>v", "b.id>v.id"}
    assert not report["problems"]


def test_bare_queries_without_a_rule_are_counted_and_one_is_suggested(sync):
    report = sync({f"sql/db/s/{name}/query.sql": "SELECT id FROM s.a" for name in "bc"})

    assert (codes(report), report["rows"]["no_data"]) == ({"no_target": 2}, 0)
    assert report["next_steps"][0].startswith(f"Give --target-from-path '{RULE}'")


def test_star_is_followed_along_a_long_chain_in_any_order(store, sync):
    names = [f"t{n}" for n in random.Random(0).sample(range(100, 999), 60)]
    files = {f"{b}.sql": f"SELECT * FROM {a}" for a, b in pairwise(names)}
    report = sync({**files, f"{names[0]}.sql": "SELECT id FROM a"}, target_from_path="{table}.sql")

    assert f"{names[-2]}.id>{names[-1]}.id" in pairs(store)
    assert not report["problems"]
    assert report["cache"]["parsed"] <= 3 * len(names)


def test_migration_sees_a_table_as_the_earlier_ones_left_it(store, sync):
    files = {
        "V1__a.sql": "create table a (id int)",
        "V2__b.sql": "create table b as select * from a",
        "V10__more.sql": "alter table a add column x int; create table c as select * from a",
        "U2__b.sql": "drop table b",
    }
    sync(files, "snowflake")

    assert pairs(store) == {"A>B", "A.ID>B.ID", "A>C", "A.ID>C.ID", "A.X>C.X"}


@pytest.mark.parametrize(
    "written", ["{{ env }}", "{{ var('env') | lower }}", "${env}", "&{env}", "<% env %>", "{env}"]
)
def test_variable_gives_its_value_or_no_name_at_all(store, sync, written):
    files = {"load.sql": f"create table b as select a.id, k.x from {written}_db.s.a, k"}
    report = sync(files, "snowflake")

    assert pairs(store) == {"K>B", "K.X>B.X"}
    assert report["variables"] == [{"name": "env", "edges": 2}]
    assert report["next_steps"][0].startswith("Give --var env=VALUE")

    assert not sync(files, "snowflake", vars={"env": "prod"})["problems"]
    assert tables(store) == {"DB.S.K>DB.S.B", "PROD_DB.S.A>DB.S.B"}


def test_after_use_of_a_templated_name_the_variable_is_asked_for(store, sync):
    report = sync(
        {"v.sql": "USE SCHEMA {{ s }};\nINSERT INTO b (id) SELECT id FROM a"}, "snowflake"
    )

    assert not edges(store)
    assert codes(report) == {"unset_variable": 1}
    assert "--database" not in str(report)


def test_variable_that_is_only_compared_costs_nothing(store, sync):
    text = "CREATE TABLE b AS SELECT id FROM a WHERE d = {{ ds }} AND e > '{{ ds }}' LIMIT ${n}"

    assert not sync({"b.sql": text})["problems"]
    assert pairs(store) == {"a>b", "a.id>b.id"}


def test_macros_and_variables_come_from_the_repository(store, sync):
    files = {
        "schemachange-config.yml": "vars:\n  names: [x, y]\n  key: {{ env_var('KEY') }}\n",
        "lib/m.j2": "{% macro copy(t) %}create table {{ t }} as select id from a;{% endmacro %}",
        "V1__t.sql": "{% from 'm.j2' import copy %}{% for n in names %}{{ copy(n) }}{% endfor %}",
    }

    assert not sync(files, "snowflake")["problems"]
    assert tables(store) == {"DB.S.A>DB.S.X", "DB.S.A>DB.S.Y"}


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("{% if env > 1 %}a{% else %}c{% endif %}", "unset_variable"),
        ("{{ env | replace('z', '') }}", "unset_variable"),
        ("{{ env[:2] }}", "template_error"),
        ("{{ env.replace('z', '') }}", "template_error"),
        ("{% if %}a", "template_error"),
        ("{{ ref('a') }}", "template_error"),
        ("{{ ''.__class__.__name__ }}", "template_error"),
        ("{% include '../outside.txt' %}", "template_error"),
        ("{% include 'link.txt' %}", "template_error"),
    ],
)
def test_template_that_cannot_be_rendered_gives_no_edge(store, sync, tmp_path, source, code):
    (tmp_path / "outside.txt").write_text("a")
    (tmp_path / "repo").mkdir()
    (tmp_path / "repo/link.txt").symlink_to(tmp_path / "outside.txt")

    assert codes(sync({"b.sql": f"CREATE TABLE b AS SELECT id FROM {source}"})) == {code: 1}
    assert not edges(store)


def test_braces_in_a_string_are_no_template(sync):
    assert not sync({"b.sql": "CREATE TABLE b AS SELECT id FROM a WHERE x LIKE '{%'"})["problems"]


def test_sqlmesh_model(store, sync):
    model = """/* Crates. */ MODEL (name s.crates, kind INCREMENTAL_BY_TIME_RANGE (time_column d));
        @DEF(least, 3);
        SELECT p.tree::INT, CAST(d AS DATE), @SAFE_DIV(kilos, @least) AS share
        FROM @{layer}.picks p WHERE d BETWEEN @start_ds AND @end_ds;
        AUDIT (name full); SELECT * FROM @this_model"""
    files = {"config.yaml": "variables: {layer: s}", "models/crates.sql": model}

    assert not sync(files, "snowflake")["problems"]
    flows = {"PICKS.TREE>CRATES.TREE", "PICKS.D>CRATES.D", "PICKS.KILOS>CRATES.SHARE"}
    assert pairs(store) == {"PICKS>CRATES", *flows}


DATAFORM = {
    "workflow_settings.yaml": "defaultProject: p\ndefaultDataset: mart\nvars: {raw: landing}",
    "includes/names.js": "const of = (x) => `${x}_data`;\nmodule.exports = { of };",
    "definitions/sources.js": """["a", "k"].forEach((name) =>
        declare({ schema: dataform.projectConfig.vars.raw, name }));""",
    "definitions/b.sqlx": """config { type: "incremental", schema: names.of("core") }
        js { const columns = ["id", "day"]; }
        SELECT ${columns.join(", ")} FROM ${ref("a")} -- ${ref("gone")}
        ${when(incremental(), `WHERE day > (SELECT MAX(day) FROM ${self()})
            AND id IN (SELECT id FROM ${ref("k")})`)}""",
    "definitions/all.sqlx": 'config { type: "view", name: "v" }\nSELECT * FROM ${ref("b")}',
    "definitions/check.sqlx": 'config { type: "assertion" }\nSELECT * FROM ${ref("b")}',
}


def test_dataform_project(store, sync):
    assert not sync(DATAFORM)["problems"]
    assert tables(store) == {
        "p.landing.a>p.core_data.b",
        "p.landing.k>p.core_data.b",
        "p.core_data.b>p.mart.v",
    }
    assert ("p.core_data.b.day", "p.mart.v.day") in edges(store)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('config { type: "view" }\nSELECT id FROM ${ref("gone")}', set()),
        ('config { type: "view", schema: pkg.home() }\nSELECT id FROM ${ref("a")}', set()),
        ('config { type: "view" \nSELECT 1', set()),
        ('config { type: "view" }\njs { const f = () => f() + f() }\nSELECT 1 FROM ${f()}', set()),
        ('config { type: "view" }\n${pkg.dedupe(ref("a"))}', {"p.landing.a>p.mart.x"}),
    ],
)
def test_dataform_that_cannot_be_worked_out_is_reported(store, sync, text, expected):
    files = {name: DATAFORM[name] for name in ("workflow_settings.yaml", "definitions/sources.js")}

    assert codes(sync({**files, "definitions/x.sqlx": text})) == {"template_error": 1}
    assert tables(store) == expected


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        (
            "snowflake",
            """USE SCHEMA db.s; -- CALL load(1);
            CREATE PROCEDURE load(n INT) RETURNS INT AS
            $$ BEGIN INSERT INTO b (id) SELECT id FROM a WHERE id > :n; END; $$""",
        ),
        (
            "bigquery",
            "CREATE PROCEDURE `db.s.load`(n INT64, OUT m INT64)"
            " BEGIN INSERT INTO s.b (id) SELECT id FROM s.a WHERE id > n; END",
        ),
    ],
)
def test_procedure_that_nothing_calls_gives_edges_of_code(store, sync, dialect, text):
    report = sync({"load.sql": text}, dialect)

    assert {pair.lower() for pair in pairs(store)} == {"a>b", "a.id>b.id"}
    assert all(edge["origins"] == ["code"] for edge in edges(store).values())
    assert not report["problems"]


def test_schema_files_are_named_by_their_paths_below_columns(store, sync, tmp_path):
    (tmp_path / "schemas/s").mkdir(parents=True)
    fields = [{"name": "d", "type": "RECORD", "fields": [{"name": "os", "type": "STRING"}]}]
    (tmp_path / "schemas/s/a.json").write_text(json.dumps(fields))
    sync({"b.sql": "CREATE TABLE b AS SELECT * FROM a"}, columns=tmp_path / "schemas")

    assert pairs(store) == {"a>b", "a.d>b.d"}


def test_dbt_project_further_down_is_one_problem(sync):
    files = {"dbt/dbt_project.yml": "name: x", "dbt/models/m.sql": "select * from {{ ref('a') }}"}

    assert codes(sync(files)) == {"dbt_project": 1}


def test_included_file_is_skipped_only_if_it_writes_nothing(store, sync):
    files = {
        "b.sql": "CREATE TABLE b AS {% include 'part.sql' %}; {# {% include 'c.sql' %} #}",
        "part.sql": "SELECT id FROM a",
        "c.sql": "CREATE TABLE c AS SELECT id FROM a",
    }

    assert not sync(files)["problems"]
    assert tables(store) == {"db.s.a>db.s.b", "db.s.a>db.s.c"}


def test_sqlmesh_model_in_python_is_reported(sync):
    text = "from sqlmesh import model\n@model('s.b')\ndef execute(context): ..."

    assert codes(sync({"b.py": text})) == {"unsupported_statement": 1}


def test_schema_with_a_nameless_field_gives_no_columns(store, sync):
    schema = '[{"name": null, "type": "INT64"}]'
    sync({"b.sql": "CREATE TABLE b AS SELECT * FROM a", "db.s.a.json": schema})

    assert pairs(store) == {"a>b"}


@pytest.mark.parametrize(
    ("query", "sources", "problems"),
    [
        ("select id from a {% if is_incremental() %}where id > {{ last }}{% endif %}", "a", {}),
        ("select id from {% if is_init() %} a {% else %} c {% endif %}", "ac", {}),
        (
            "select id from {% if e == 1 %} a {% elif e|lower == 2 %} c {% else %} d {% endif %}",
            "acd",
            {},
        ),
        ("select id from a where true {% for n in ns %} and id != {{ n }} {% endfor %}", "a", {}),
        (
            "select id from a {% for t in ts %} union all select id from {{ t.name }} {% endfor %}",
            "a",
            {"unset_variable": 1},
        ),
    ],
)
def test_every_branch_on_a_missing_value_counts(store, sync, query, sources, problems):
    report = sync({"t.sql": query}, target_from_path="{table}.sql")

    assert pairs(store) == {edge for s in sources for edge in (f"{s}>t", f"{s}.id>t.id")}
    assert codes(report) == problems


def test_branches_on_one_variable_go_together(store, sync):
    text = (
        "insert into {% if env == 'prod' %} p {% else %} d {% endif %} (id) "
        "select id from {% if env != 'prod' %} a {% elif env == 'dev' %} x {% else %} b {% endif %}"
    )
    sync({"t.sql": text})

    assert tables(store) == {"db.s.a>db.s.d", "db.s.b>db.s.p"}


@pytest.mark.parametrize(
    "text",
    [
        "create table t as select id from {% if env == 'a' %}prod{% endif %}_raw",
        "create table t as select id from a {% if f %} limit 1 {% endif %}; use schema other",
        "create table t as select id from a where true"
        + "".join(f" {{% if f{n} %}} and id > {n} {{% endif %}}" for n in range(40)),
    ],
)
def test_branches_that_cannot_all_be_read_ask_for_the_variable(store, sync, text):
    assert codes(sync({"t.sql": text}, "snowflake")) == {"unset_variable": 1}
    assert not edges(store)


@pytest.mark.parametrize(("value", "expected"), [('["a", "b"]', "ab"), ("ab", "")])
def test_loop_takes_a_list_and_never_the_letters_of_a_text(store, sync, value, expected):
    text = "{% for n in names %}insert into t (id) select id from {{ n }};{% endfor %}"
    report = sync({"t.sql": text}, vars={"names": value})

    assert tables(store) == {f"db.s.{name}>db.s.t" for name in expected}
    assert codes(report) == ({} if expected else {"template_error": 1})


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("const rows = [" + "1," * 600_000 + "];", "too_large"),
        ("while (true) { " + "a." * 100_000 + "a }", "template_error"),
    ],
    ids=["huge", "endless"],
)
def test_dataform_script_past_the_limits_costs_only_itself(store, sync, script, code):
    files = {
        "workflow_settings.yaml": "defaultProject: db\ndefaultDataset: s",
        "definitions/a.js": script,
        "definitions/t.sqlx": "config { type: 'table' }\n"
        "select id, 'gs://lake/*' as uri from ${ref('u')} /* all */",
        "definitions/u.sqlx": "config { type: 'declaration' }",
    }

    assert codes(sync(files)) == {code: 1}
    assert tables(store) == {"db.s.u>db.s.t"}


@pytest.mark.parametrize("uri", ["gs://{bucket}/a.csv", "gs://lake/{env}/a.csv"])
def test_field_in_a_path_is_a_variable(store, sync, uri):
    report = sync({"a.sql": f"load data into t from files (format='CSV', uris=['{uri}'])"})

    assert codes(report) == {"unset_variable": 1}
    assert not edges(store)


def test_nothing_else_in_a_repository_stops_the_sync_or_gives_edges(store, sync):
    other = "create table wrong as select id from x"
    files = {
        "sql/t.sql": "create table t as select id from a",
        **dict.fromkeys((".git/a.sql", "node_modules/m/a.sql", "env/lib/a.sql"), other),
        "env/pyvenv.cfg": "",
        "analytics/dbt_project.yml": "name: shop",
        "data/searches.csv": "query,end_time\nred shoes,01/02/2026\n",
        "data/dictionary.csv": "table_name,column_name,meaning\na,key,The key\n",
        "data/cut.json": '[{"query": "red',
        "data/image.csv": "\0\1\2" * 50,
        "tsconfig.json": '{// for the editor\n"strict": true,}',
        "tests/fixtures/history.jsonl": json.dumps({"query": other}),
        "exports/jobs.jsonl": json.dumps({"query": "create table db.s.u as select id from db.s.t"}),
    }
    report = sync(files)

    assert pairs(store) == {"a>t", "a.id>t.id", "t>u", "t.id>u.id"}
    assert codes(report) == {"dbt_project": 1}
