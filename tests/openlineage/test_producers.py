"""What real producers get wrong or leave vague, in any order of their events."""

from itertools import permutations

import pytest
from sqlalchemy import select

from collector.exchange.openlineage.facts import SURE, Facts, Topic
from collector.exchange.openlineage.receiving import Receiver
from collector.settings.schema import Settings
from collector.store.tables.exchange import event_runs
from tests.api.calling import NOW
from tests.harness import edges, pairs
from tests.openlineage.making import columns, dataset, event, named, run_id, schema, with_sql
from tests.openlineage.test_facets import problems
from tests.openlineage.test_runs import runs

LAKE = "s3://lake"
MERGED = columns(n="a.n", m="b.m")


def airflow(sql, inputs, outputs):
    said = {"sql": {"query": sql}, "jobType": {"integration": "AIRFLOW"}}
    return event(inputs, outputs, on_job=said)


def child_of(run):
    return {"run": {"runId": run_id(run)}, "job": {"namespace": "etl", "name": "parent"}}


@pytest.fixture
def in_any_order(empty_store, send, parser):
    """The edges, which are the same one by one, in one batch, and when sent again."""

    def take(*events):
        found = []
        for order in permutations(events):
            send(store := empty_store("one"), *order)
            found.append(pairs(store))
        receiver = Receiver(
            store := empty_store("one"), Settings(), clock=lambda: NOW, parser=parser
        )
        receiver.receive(events)
        before = edges(store)
        assert receiver.receive(events).duplicates == len(events)
        assert edges(store) == before
        assert all(each == pairs(store) for each in found)
        return found[0]

    return take


@pytest.mark.parametrize(
    ("sql", "described", "expected"),
    [
        (
            "insert into x (p) select n from a; insert into y (q) select m from b",
            ("", ""),
            {"A>X", "A.N>X.P", "B>Y", "B.M>Y.Q"},
        ),
        ("insert into x select n from a; insert into y select m from b", ("", ""), {"A>X", "B>Y"}),
        ("call p()", ("n", "m"), {"A>X", "A.N>X.N", "B>Y", "B.M>Y.M"}),
        ("call p()", ("", ""), set()),
    ],
)
def test_airflows_merged_facet_is_not_believed(one_store, send, sql, described, expected):
    outputs = [
        dataset(name, columnLineage=MERGED, schema=schema(own))
        for name, own in zip("xy", described, strict=True)
    ]

    send(one_store, airflow(sql, "ab", outputs))

    assert pairs(one_store) == expected


@pytest.mark.parametrize("inputs", ["a", "av"])
@pytest.mark.parametrize("view", ["db.s.v", "s.v"])
def test_a_views_base_table_is_no_direct_source(one_store, send, inputs, view):
    output = dataset("x", columnLineage=columns(n="a.n"))

    send(one_store, with_sql(f"create table x as select n from {view}", inputs, [output]))

    assert pairs(one_store) == {"V>X", "V.N>X.N"}


def test_a_listed_table_that_the_sql_does_not_read_is_reported(api, send):
    send(api.store, with_sql("insert into x (n) select n from a", "ab", "x"))

    assert problems(api) == [
        ("unclear_inputs", "the event lists DB.S.B, which its SQL does not read")
    ]


@pytest.mark.slow
def test_a_parent_leaves_to_its_descendants_what_they_account_for(in_any_order):
    found = in_any_order(
        event("abc", "xyz", job="parent"),
        event("a", "x", run=2, job="first", parent=child_of(1)),
        event(run=3, job="group", parent=child_of(1)),
        event("b", "y", run=4, job="second", parent=child_of(3)),
    )

    assert found == {"A>X", "B>Y", "C>Z"}


def test_a_symlink_holds_for_runs_before_and_after_it(in_any_order):
    link = {"identifiers": [{"namespace": "hive://meta", "name": "raw.rides", "type": "TABLE"}]}

    found = in_any_order(
        event("a", [dataset("raw/rides", LAKE, symlinks=link)]),
        event([named("raw/rides/day=1", LAKE)], "x", run=2),
        event([named("raw/rides/north", LAKE)], "y", run=3),
    )

    assert found == {"A>raw.rides", "raw.rides>X", "raw.rides>Y"}


@pytest.mark.parametrize("change", ["CREATE", "DROP"])
def test_a_partitions_change_ends_nothing_of_its_folder(one_store, send, change):
    changed = {"lifecycleStateChange": change}
    send(one_store, event("a", [named("raw/rides/day=1", LAKE)], minute=1))

    send(
        one_store,
        event("b", [dataset("raw/rides/day=2", LAKE, lifecycleStateChange=changed)], run=2),
    )

    assert not edges(one_store)["DB.S.A", "s3://lake/raw/rides"]["superseded"]


def test_queries_of_one_shape_are_one_trino_job(one_store, send):
    ends = [[named(name, "trino://host:8080")] for name in ("c.s.a", "c.s.b")]
    for run, state in enumerate(["COMPLETE", "COMPLETE", "FAIL"], 1):
        sql = f"insert into c.s.b (n) select n from c.s.a where day = {run}"
        same = {"run": run, "job": f"2026030{run}_100000_0000{run}_ab3de"}
        send(one_store, event(state="START", minute=run, **same))
        send(one_store, with_sql(sql, *(ends if run < 3 else ()), state=state, **same))

    assert len(runs(one_store)) == 3
    assert len({job for job, *_ in runs(one_store)}) == 1
    assert len(edges(one_store)["c.s.a", "c.s.b"]["evidence"]) == 1


def stored_facts(store):
    with store.reading() as db:
        return [Facts.unpacked(row.facts) for row in db.execute(select(event_runs))]


@pytest.mark.parametrize("keep_literals", [False, True])
@pytest.mark.parametrize("namespace", ["db2://db:50000", "oracle://db", "mssql://db"])
@pytest.mark.parametrize("value", [r"'\' || 'PRIVATE'", "$x$PRIVATE$x$", "q'[a' PRIVATE 'b]'"])
def test_no_text_is_kept_of_a_dialect_that_is_not_lexed(
    one_store, send, keep_literals, namespace, value
):
    ends = ([named(name, namespace)] for name in ("d.s.a", "d.s.b"))
    body = with_sql(f"insert into b (n) select {value} from a", *ends)

    send(one_store, body, settings=Settings(keep_literals=keep_literals))

    assert edges(one_store)["d.s.a", "d.s.b"]["evidence"][0]["sql"] is None
    assert "PRIVATE" not in str([list(facts._rows()) for facts in stored_facts(one_store)])


def test_events_that_older_rules_read_are_read_again(one_store, send):
    body = with_sql("insert into x (n) select m from a", "a", "x")
    send(one_store, body)
    [facts] = stored_facts(one_store)
    at = facts.said(Topic.SQL, SURE).at
    del facts._topics[Topic.RULES]
    facts.say(Topic.SQL, (SURE,), at, ("snowflake", "", "select 'zz'", "select 'zz'"))
    with one_store.writing() as db:
        db.execute(event_runs.update().values(facts=facts.packed()))

    send(one_store, body)

    assert "zz" not in str(stored_facts(one_store)[0].value(Topic.SQL, SURE))
    assert edges(one_store)["DB.S.A.M", "DB.S.X.N"]["count"] == 1


def test_an_event_from_the_future_is_a_problem(api, send):
    send(api.store, event("a", "b"), {**event("a", "c"), "eventTime": "2062-03-01T00:00:00Z"})

    assert pairs(api.store) == {"A>B"}
    assert problems(api) == [
        ("bad_input", "an event of load: its time, 2062-03-01T00:00:00Z, is in the future")
    ]
