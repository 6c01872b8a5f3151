"""What each facet gives."""

import pytest

from tests.api.calling import copies
from tests.harness import NAMESPACE, edges, pairs
from tests.openlineage.making import column, columns, dataset, event, named, schema, with_sql


def problems(api):
    return [(problem["code"], problem["message"]) for problem in api.get("problems")["items"]]


def test_direct_and_indirect_column_lineage(one_store, send):
    facet = columns(
        id=column("a.id", "DIRECT/IDENTITY", "INDIRECT/GROUP_BY"),
        total=[
            column("a.amount", "DIRECT/IDENTITY", "DIRECT/AGGREGATION/sum(amount * 2)"),
            column("a.paid", "INDIRECT/CONDITIONAL"),
            column("a.day", "INDIRECT/FILTER"),
        ],
        note="a.note",
    )
    facet["dataset"] = [column("x.key", "INDIRECT/JOIN")]
    send(one_store, event([], [dataset("b", columnLineage=facet)]))

    found = edges(one_store)
    assert {s: (e["transformation"], e["expression"]) for (s, _), e in found.items()} == {
        "DB.S.A": (None, None),
        "DB.S.X": (None, None),
        "DB.S.A.ID": ("identity", None),
        "DB.S.A.AMOUNT": ("aggregation", "sum(amount * ?)"),
        "DB.S.A.PAID": ("transformation", None),
        "DB.S.A.NOTE": ("unknown", None),
    }
    assert found["DB.S.A", "DB.S.B"]["indirect"] == [
        {"column": "DAY", "kind": "filter"},
        {"column": "ID", "kind": "group_by"},
    ]
    assert found["DB.S.X", "DB.S.B"]["indirect"] == [{"column": "KEY", "kind": "join"}]


def from_(*names):
    return [{**named(name), "type": "DATASET"} for name in names]


X_FROM_A = dataset("x", columnLineage=columns(id="a.id"))
Y_FROM_B = dataset("y", columnLineage=columns(id="b.id"))
ENTRIES = [{**named(t), "type": "DATASET", "inputs": from_(s)} for s, t in ("ax", "by")]
SCRIPT = "insert into x select 1 from a; insert into y select 1 from b"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (event("ab", "xy"), {"A>X", "A>Y", "B>X", "B>Y"}),
        (event("ab", [X_FROM_A]), {"A>X", "B>X"}),
        (event("ab", [X_FROM_A, Y_FROM_B]), {"A>X", "B>Y"}),
        (event("ab", [X_FROM_A, "y"]), {"A>X", "B>Y"}),
        (event("a", [X_FROM_A, "y"]), {"A>X", "A>Y"}),
        (event("ab", "xy", on_job={"lineage": {"entries": ENTRIES}}), {"A>X", "B>Y"}),
        (event("ab", [dataset("x", lineage={"inputs": from_("a")})]), {"A>X"}),
        (event("ab", [dataset("x", lineage={"inputs": []})]), set()),
        (event("a", [dataset("x", lineage={"inputs": [{"type": "JOB"}]})]), {"A>X"}),
        (event("ab", [dataset("x", columnLineage={"_deleted": True})]), {"A>X", "B>X"}),
        (with_sql(SCRIPT, "ab", "xy"), {"A>X", "B>Y"}),
        (event("ab", "ab"), set()),
        (event(["a", "x__dbt_tmp"], ["x__dbt_tmp"]), set()),
    ],
)
def test_inputs_feed_only_the_outputs_that_they_are_said_to(one_store, send, body, expected):
    send(one_store, body)

    assert {pair for pair in pairs(one_store) if "." not in pair} == expected


def test_an_output_with_no_input_left_is_a_problem_and_not_a_guess(api, send):
    send(api.store, event("ab", [X_FROM_A, Y_FROM_B, "z"]))

    assert not any(pair.endswith(">Z") for pair in pairs(api.store))
    assert problems(api) == [("unclear_inputs", "the event does not say which inputs feed DB.S.Z")]


def test_a_sessions_tables_are_bridged_and_never_stored(one_store, send):
    a, b, filled, unseen = (
        named(name, "bigquery") for name in ("a", "b", "p._SESSION.t", "_SESSION.u")
    )
    outputs = [
        dataset(b, lineage={"inputs": [filled, unseen]}),
        dataset(filled, lineage={"inputs": [a]}, schema=schema("id")),
    ]

    send(one_store, event([], outputs))

    assert pairs(one_store) == {"a>b"}


def test_a_scratch_table_is_bridged_within_a_run(one_store, send):
    scratch = dataset("x__dbt_tmp", columnLineage=columns(id="a.id"))
    send(one_store, event([], [dataset("x", columnLineage=columns(id="x__dbt_tmp.id")), scratch]))

    assert pairs(one_store) == {"A>X", "A.ID>X.ID"}


@pytest.mark.parametrize(
    ("sql", "inputs", "outputs"),
    [
        ("insert into db.s.b (n) select id from db.s.a where day = '2026'", "a", "b"),
        ("insert into b (n) select id from a", "a", "b"),
        ("select id as n from db.s.a", "a", "b"),
        ("create temp table t as select id from a; insert into b (n) select id from t", "at", "bt"),
        (
            "insert into b select * from a",
            [dataset("a", schema=schema("id"))],
            [dataset("b", schema=schema("n"))],
        ),
    ],
)
def test_sql_is_parsed_when_no_column_lineage_is_given(one_store, send, sql, inputs, outputs):
    send(one_store, with_sql(sql, inputs, outputs, state="START", minute=1), event())

    assert pairs(one_store) == {"A>B", "A.ID>B.N"}
    [evidence] = edges(one_store)["DB.S.A.ID", "DB.S.B.N"]["evidence"]
    assert (evidence["computed_by"], evidence["sql"]) == ("collector", sql.replace("'2026'", "?"))


def test_sql_is_read_against_the_catalog_before_the_events_schema(one_store, warehouse, send):
    warehouse.table("a", "id name")
    warehouse.table("b", "key label")
    warehouse.sync(one_store)
    partial = dataset("b", schema=schema("label"))

    send(one_store, with_sql("insert into db.s.b select * from db.s.a", ["a"], [partial]))

    assert pairs(one_store) == {"A>B", "A.ID>B.KEY", "A.NAME>B.LABEL"}


def test_sql_without_datasets_lands_in_the_warehouse_that_it_names(one_store, warehouse, send):
    warehouse.sync(one_store)
    sql = {"query": "create table db.s.b as select id from db.s.a", "dialect": "snowflake"}
    parent = {"job": {"namespace": "etl", "name": "model"}}

    send(one_store, event(on_job={"sql": sql}))
    send(one_store, event(on_job={"sql": sql}, run=2, job="model.sql.1", parent=parent))

    edge = edges(one_store)["DB.S.A.ID", "DB.S.B.ID"]
    assert (edge["source"]["namespace"], edge["count"]) == (NAMESPACE, 1)


def test_another_engines_sql_keeps_its_names(one_store, send):
    ends = ([dataset(name, "postgres://db:5432")] for name in ("app.public.a", "app.public.b"))
    send(one_store, with_sql('insert into public.b (n, "Big") select id, x from a', *ends))

    assert pairs(one_store) == {
        "app.public.a>app.public.b",
        "app.public.a.id>app.public.b.n",
        "app.public.a.x>app.public.b.Big",
    }


def test_sparks_own_tables_are_not_put_in_a_warehouse_that_it_reads(one_store, send):
    sql = {"query": "insert into b (n) select id from a union all select id from lake.s.x"}

    send(one_store, event("a", "b", on_job={"sql": sql, "jobType": {"integration": "SPARK"}}))

    assert pairs(one_store) == {"A>B", "A.ID>B.N"}


@pytest.mark.parametrize(("tool", "column_edge"), [("SPARK", "A.ID>X.ID"), ("DBT", "A.M>X.N")])
def test_only_sparks_column_lineage_outranks_the_sql(one_store, send, tool, column_edge):
    said = {"sql": {"query": "insert into x (n) select m from a"}, "jobType": {"integration": tool}}

    send(one_store, event(["a"], [X_FROM_A], on_job=said))

    assert pairs(one_store) == {"A>X", column_edge}


def test_sql_that_cannot_be_read_leaves_the_table_edges(api, send):
    send(api.store, with_sql("insert into b select from from (", ["a"], ["b"]))

    assert pairs(api.store) == {"A>B"}
    assert [code for code, _ in problems(api)] == ["parse_error"]


def test_schema_owners_and_parent_describe_assets_and_jobs(api, send):
    owners = {"owners": [{"name": "team:data"}]}
    output = dataset("b", schema=schema("id:NUMBER name:TEXT"), ownership=owners)
    parent = {"job": {"namespace": "etl", "name": "nightly"}}

    send(api.store, event(["a"], [output], on_job={"ownership": owners}, parent=parent))

    asset, job = api.asset("b"), api.get("jobs/load")
    assert [(c["name"], c["type"]) for c in asset["columns"]] == [
        ("ID", "NUMBER"),
        ("NAME", "TEXT"),
    ]
    assert (asset["owner"], job["owner"], job["parent"]) == ("team:data", "team:data", "nightly")


@pytest.mark.parametrize("event_first", [True, False])
def test_an_event_never_overwrites_a_catalog(api, warehouse, send, event_first):
    told = dataset("b", schema=schema("name"), ownership={"owners": [{"name": "other"}]})
    copies(warehouse, "a>b", columns="id name")
    warehouse.table("b", "id name", owner="ETL", changed_at=warehouse.history[0].at)
    steps = [lambda: send(api.store, event(["a"], [told])), lambda: warehouse.sync(api.store)]
    for step in steps if event_first else reversed(steps):
        step()

    asset = api.asset("b")
    assert ([c["name"] for c in asset["columns"]], asset["owner"]) == (["ID", "NAME"], "ETL")
    assert pairs(api.store) == {"A>B", "A.ID>B.ID", "A.NAME>B.NAME"}


def test_the_latest_dataset_event_describes_the_asset(api, send):
    for minute, described in ((5, "id name"), (1, "id")):
        body = event(run=None, minute=minute)
        send(api.store, {**body, "job": None, "dataset": dataset("b", schema=schema(described))})

    assert [c["name"] for c in api.asset("b")["columns"]] == ["ID", "NAME"]


def changed(name, state, **more):
    return dataset(name, lifecycleStateChange={"lifecycleStateChange": state, **more})


@pytest.mark.parametrize(
    ("state", "now", "superseded"),
    [
        ("CREATE", {"A>B", "X>B"}, True),
        ("OVERWRITE", {"A>B", "X>B"}, False),
        ("DROP", {"A>B"}, True),
    ],
)
def test_lifecycle_changes_end_earlier_edges(one_store, send, state, now, superseded):
    send(one_store, event(["x"], [changed("b", state)], run=2), event(["a"], ["b"], minute=1))

    assert pairs(one_store) == now
    assert edges(one_store)["DB.S.A", "DB.S.B"]["superseded"] is superseded


def test_a_rename_leads_from_the_old_name(one_store, warehouse, send):
    warehouse.table("a", "id")
    warehouse.sync(one_store)

    send(one_store, event([], [changed("b", "RENAME", previousIdentifier=named("a"))]))

    assert pairs(one_store) == {"A>B", "A.ID>B.ID"}


def test_assertions_are_the_assets_quality_even_when_the_run_fails(api, send):
    def tested(*results):
        assertions = [{"assertion": f"t{n}", "success": ok} for n, ok in enumerate(results)]
        return {**named("b"), "inputFacets": {"dataQualityAssertions": {"assertions": assertions}}}

    send(api.store, event(["a"], ["b"], minute=1))
    send(api.store, event([tested(True, False, False)], [], "FAIL", run=2, job="test"))
    assert api.asset("b")["quality"]["anomalies"] == 2

    send(api.store, event([tested(True)], [], run=3, job="test", minute=20))
    assert api.asset("b")["quality"]["status"] == "clean"


def test_a_broken_describing_facet_is_reported_and_loses_no_edge(api, send):
    send(api.store, event(["a"], [dataset("b", schema={"fields": [{"type": "INT"}]}, custom=7)]))

    assert pairs(api.store) == {"A>B"}
    [(code, message)] = problems(api)
    assert (code, message.split(":")[0]) == ("bad_input", "outputs[0].facets.schema.fields[0].name")
