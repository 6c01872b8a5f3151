import random
import uuid
from itertools import permutations

import pytest
from sqlalchemy import select

from collector.model.plugin import RunStatus, Write
from collector.store.tables.catalog import assets
from collector.store.tables.history import analyses, ledger, runs
from collector.store.tables.lineage import jobs
from collector.sync.cache.shapes import ParseKey
from tests.harness import Warehouse, at, edges, facts, pairs

BRIDGED = {"RAW>FACT", "RAW.ID>FACT.ID"}
NAMES = {
    "date": lambda n: f"stg_2026030{n}",
    "spelt date": lambda n: f"stg_2026_03_0{n}",
    "hex": lambda n: f"stg_{random.Random(n).getrandbits(32):08x}",
    "uuid": lambda n: f'"tmp_{uuid.UUID(int=random.Random(n).getrandbits(128))}"',
    "counter": lambda n: f"work{n}",
    "letters": lambda n: "".join(random.Random(n).choices("ghjkmnpqrs", k=7)),
}


@pytest.fixture
def shop(warehouse):
    for name in ("raw", "fact", "other"):
        warehouse.table(name, "id")
    return warehouse


def run(shop, name, day, *, drop=True, temp=""):
    texts = [
        f"create {temp} table {name} as select id from raw",
        f"insert into fact select {name}.id + 1 from {name}",
        f"drop table {name}",
    ]
    return [
        shop.ran(text, at(days=day, hours=hour), session=f"{day} {temp or hour}")
        for hour, text in enumerate(texts[: 2 + drop], 1)
    ]


def column(store, of):
    with store.reading() as db:
        return db.execute(select(of)).scalars().all()


def assert_one_job(store, count):
    assert pairs(store) == BRIDGED
    for edge in edges(store).values():
        assert (edge["count"], len(edge["evidence"]), bool(edge["superseded"])) == (count, 1, False)
    assert len(column(store, jobs.c.id)) == 1
    assert sorted(column(store, assets.c.last_part)) == ["fact", "other", "raw"]


@pytest.mark.parametrize("temp", ["", "temp"])
@pytest.mark.parametrize("kind", NAMES)
def test_a_table_named_anew_on_each_run_is_bridged_by_one_job(shop, store, kind, temp):
    for day in range(1, 5):
        run(shop, NAMES[kind](day), day, temp=temp)
    shop.sync(store)
    assert_one_job(store, 4)

    before = facts(store)
    shop.sync(store, since=at())
    assert facts(store) == before


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["hex", "letters"])
@pytest.mark.parametrize("hours", [*permutations([1, 2, 3])])
def test_work_tables_are_bridged_in_any_order_of_syncs(shop, store, kind, hours):
    for day in (1, 2, 3):
        run(shop, NAMES[kind](day), day)
    for day in hours:
        for hour in hours:
            shop.sync(store, since=at(days=day, hours=hour), until=at(1, days=day, hours=hour))
    assert_one_job(store, 3)


@pytest.mark.parametrize("dialect", ["bigquery", "databricks"])
def test_work_tables_in_other_dialects(store, dialect):
    shop = Warehouse(dialect, namespace=f"{dialect}://acme")
    for day in (1, 2):
        shop.ran(f"create table s.w_{day} as select id from s.raw", at(days=day))
        shop.ran(f"insert into s.fact (id) select id from s.w_{day}")
        shop.ran(f"drop table s.w_{day}")
    shop.sync(store)
    assert pairs(store) == {"raw>fact", "raw.id>fact.id"}


def test_a_script_with_a_chain_of_work_tables(shop, store):
    for day, (a, b) in enumerate([("xkq", "mwz"), ("pfr", "jjd")], 1):
        shop.ran(
            f"drop table if exists {a}; create table {a} as select id from raw;"
            f"create table {b} as select * from {a}; insert into fact select * from {b};"
            f"drop table {a}; drop table {b}",
            at(days=day),
        )
        shop.sync(store, now=at(days=day, hours=9))
    assert_one_job(store, 2)


def test_native_lineage_crosses_a_work_table(shop, store):
    create, insert, _ = run(shop, "stg_20260301", 1)
    raw, work, fact = map(shop.named, ("raw", "stg_20260301", "fact"))
    shop.recorded(create, Write(work, (raw,)))
    shop.recorded(insert, Write(fact, (work,)))
    shop.sync(store)
    assert pairs(store) == BRIDGED
    assert len(edges(store)["DB.S.RAW", "DB.S.FACT"]["evidence"]) == 2


def test_tables_that_are_no_work_tables_stay(shop, store):
    run(shop, "stg_20260301", 1)
    run(shop, "stg_20260302", 2, drop=False)
    run(shop, "old_20260303", 3, drop=False)
    shop.ran("drop table old_20260303", at(days=9))
    for day in (10, 11):
        run(shop, "fixed", day)
    for name, target in (("stg_eu", "fact"), ("stg_us", "other")):
        shop.ran(f"create table {name} as select id from raw")
        shop.ran(f"insert into {target} select id from {name}")
        shop.ran(f"drop table {name}")
    shop.sync(store)

    stayed = {pair[4:] for pair in pairs(store) if pair.startswith("RAW>")}
    assert stayed == {"FACT", "STG_20260302", "OLD_20260303", "FIXED", "STG_EU", "STG_US"}


@pytest.mark.parametrize("kind", NAMES)
def test_generated_aliases_make_one_job(shop, store, kind):
    for day in (1, 2, 3):
        alias = NAMES[kind](day)
        shop.ran(f"insert into fact select {alias}.id + 1 from raw {alias}", at(days=day))
        shop.sync(store, now=at(days=day, hours=9))
    assert_one_job(store, 3)


def test_real_tables_with_ids_keep_their_own_jobs(shop, store):
    texts = [f"insert into t_{id_} select r_1.id from raw r_1" for id_ in ("0a1b2c3d", "9f8e7d6c")]
    for text in texts:
        shop.ran(text)
    shop.sync(store)
    expected = {f"statement.{ParseKey(text, 'DB', 'S').job_id}" for text in texts}
    assert set(column(store, jobs.c.name)) == expected


@pytest.mark.parametrize(
    "source",
    [
        "@landing/t/2026-12-2{}/",
        "@landing/t/2026/12/2{0}/part-{0}.csv",
        "'s3://lake/t/day=2026-12-2{0}/hour={0}/'",
    ],
)
def test_a_load_from_dated_folders_is_one_job_whose_last_run_failed(shop, store, source):
    for day in (1, 2, 3):
        status = RunStatus.FAILED if day == 3 else RunStatus.SUCCEEDED
        shop.ran(f"copy into fact from {source.format(day)}", at(days=day), status=status)
    shop.sync(store)
    [edge] = edges(store).values()
    assert (edge["count"], len(edge["evidence"])) == (2, 1)
    assert column(store, runs.c.job_id) == column(store, jobs.c.id)
    assert column(store, runs.c.status) == ["failed"]


def test_a_source_adds_and_exempts_scratch_names(shop, store):
    run(shop, "load_a", 1, drop=False)
    run(shop, "ge_temp_kept", 2, drop=False)
    run(shop, "stg_20260303", 3)
    shop.sync(store, scratch_tables="LOAD_*", not_scratch_tables=["db.s.GE_*", "stg_*"])
    stayed = {pair[4:] for pair in pairs(store) if pair.startswith("RAW>")}
    assert stayed == {"FACT", "GE_TEMP_KEPT", "STG_20260303"}


def test_a_row_of_the_first_release_is_analysed_once_more(shop, store):
    run(shop, "stg_20260301", 1)
    shop.sync(store, not_scratch_tables="stg_*")
    with store.writing() as db:
        db.execute(ledger.update().values(gaps=0))
    shop.sync(store, since=at())
    assert_one_job(store, 1)
    assert set(column(store, ledger.c.gaps)) == {~0}


@pytest.mark.parametrize("temp", ["", "temp"])
@pytest.mark.parametrize("kind", ["hex", "uuid"])
def test_more_runs_store_no_more_parses(shop, store, kind, temp):
    stored = []
    for days in ((1, 2), range(3, 12)):
        for day in days:
            run(shop, NAMES[kind](day), day, temp=temp)
        shop.sync(store, now=at(days=day, hours=9))
        stored.append(len(column(store, analyses.c.key)))
    assert_one_job(store, 11)
    assert stored[0] == stored[1] <= 6


def test_real_tables_with_ids_share_no_parse_unless_their_columns_agree(shop, store):
    expected = set()
    for n in range(24):
        name, own = NAMES["hex"](n).upper(), f"C{n // 2}"
        shop.table(name, own)
        shop.ran(f"insert into fact select * from {name.lower() if n % 3 else name}")
        expected |= {f"{name}>FACT", f"{name}.{own}>FACT.ID"}
    shop.sync(store)
    assert pairs(store) == expected


@pytest.mark.parametrize(
    ("path", "asset"),
    [("2026/12/21/{}/", ""), ("run_{}/a.csv", "/run_*/a.csv"), ("{}.csv", "/*.csv")],
)
def test_a_path_with_a_runs_uuid_is_one_asset(shop, store, path, asset):
    for n in (1, 2):
        id_ = uuid.UUID(int=random.Random(n).getrandbits(128))
        shop.ran(f"copy into fact from 's3://lake/t/{path.format(id_)}'")
    shop.sync(store)
    assert pairs(store) == {f"s3://lake/t{asset}>FACT"}
    assert len(column(store, jobs.c.id)) == 1


def test_the_tables_of_a_schema_that_is_cloned_and_renamed_are_no_work_tables(shop, store):
    shop.ran("create schema next clone s")
    shop.ran("alter schema next rename to live")
    shop.sync(store)
    assert {"RAW>DB.NEXT.RAW", "DB.NEXT.RAW>DB.LIVE.RAW"} <= pairs(store)


def test_a_schema_made_and_dropped_on_each_run_is_no_problem(shop, store):
    for day in (1, 2):
        run(shop, f"run_2026030{day}.t", day)
        shop.ran(f"drop schema run_2026030{day}")
    assert shop.sync(store)["rows"]["problem"] == 0
    assert_one_job(store, 2)


def test_a_date_shard_has_the_columns_that_it_was_made_with(store):
    shop = Warehouse("bigquery", namespace="bigquery")
    for day, name in enumerate("ab", 1):
        shop.ran(f"create table s.stg_2026030{day} as select {name} from s.raw")
        shop.ran(f"insert into s.fact ({name}) select {name} from s.stg_2026030{day}")
        shop.ran(f"drop table s.stg_2026030{day}")
    shop.sync(store)
    assert {"raw.a>stg_*.a", "stg_*.a>fact.a", "raw.b>stg_*.b", "stg_*.b>fact.b"} <= pairs(store)
    assert not any(edge["superseded"] for edge in edges(store).values())


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("kind", ["counter", "letters", "hex"])
def test_a_failed_statement_is_a_run_of_its_job(shop, store, kind, apart):
    for day in (1, 2):
        run(shop, NAMES[kind](day), day)
    if apart:
        shop.sync(store, now=at(days=3))
    for name in (NAMES[kind](3), "other"):
        text = f"insert into fact select {name}.id + 1 from {name}"
        shop.ran(text, at(days=4), id=name, status=RunStatus.FAILED)
    shop.sync(store)
    assert column(store, runs.c.job_id) == column(store, jobs.c.id)
    assert column(store, runs.c.run_id) == [NAMES[kind](3)]
