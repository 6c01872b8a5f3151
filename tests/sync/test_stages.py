import random

import pytest
from sqlalchemy import text

from collector.model.plugin import Asset, AssetKind, AssetName, Definition, Write
from collector.store.reads.sources import count_statements
from collector.sync.preview import preview
from tests.harness import at, edges, facts, pairs
from tests.store.dump import row_counts

STAGE = "@DB.S.LANDING"
CREATE = "create stage landing url = 's3://lake/pg/'"
LOAD = "copy into users from @landing/users/"
LOADED = {f"{STAGE}>USERS", "s3://lake/pg/users>USERS"}


def list_stage(warehouse, url):
    warehouse.tables["stage"] = Asset(AssetName(STAGE), AssetKind.STAGE, location=url)


@pytest.mark.parametrize(
    "sql",
    [
        LOAD,
        "copy into users from '@landing/users/'",
        "copy into users from (select $1 from @db.s.landing/users/)",
        "insert into users select $1 from @landing/users (file_format => 'f') t",
        "create external table users with location = @landing/users/ file_format = (type = csv)",
        f"create pipe p as {LOAD}",
    ],
)
def test_every_way_to_read_a_stage_reads_its_path(sql):
    result = preview(f"{CREATE}; {sql}", "snowflake", "db", "s")

    assert result["table_edges"] == [[STAGE, "DB.S.USERS"], ["s3://lake/pg/users", "DB.S.USERS"]]
    assert result["problems"] == []


def test_each_sub_path_reaches_only_its_own_table(warehouse, store):
    list_stage(warehouse, "s3://lake/pg")
    name = warehouse.named("p")
    warehouse.views["p"] = Definition(
        name, "copy into tickets from @landing/tickets/", None, "DB", "S"
    )
    warehouse.ran(LOAD)
    warehouse.ran("copy into @landing/out/ from users")
    warehouse.ran("copy into raw from 's3://lake/pg/other'")
    warehouse.sync(store)

    assert pairs(store) == LOADED | {
        *(f"{STAGE}>TICKETS", "s3://lake/pg/tickets>TICKETS", "s3://lake/pg/other>RAW"),
        *(f"USERS>{STAGE}", "USERS>s3://lake/pg/out"),
    }


def test_url_outlives_its_sync_and_its_credentials_do_not(warehouse, store):
    url = "'s3://me:hunter2@lake/pg/?sig=hunter2' credentials = (aws_secret_key = 'hunter2')"
    warehouse.ran(f"create stage landing url = {url}", at(days=1))
    warehouse.sync(store, now=at(days=2))
    load = warehouse.ran(LOAD, at(days=15), session="2")
    warehouse.recorded(load, Write(warehouse.named("users"), (AssetName(STAGE),)))
    report = warehouse.sync(store)
    before = facts(store)
    warehouse.sync(store, since=at())

    assert pairs(store) == LOADED
    assert facts(store) == before
    assert report["disagreements"]["executions"] == 0
    with store.reading() as db:
        for table in row_counts(store):
            assert "hunter2" not in str(db.execute(text(f"SELECT * FROM {table}")).all())


def test_a_load_before_the_url_changed_is_not_joined_to_the_new_one(warehouse, store):
    list_stage(warehouse, "s3://lake/pg/")
    warehouse.ran("copy into old from @landing/users/")
    warehouse.ran("alter stage landing set url = 's3://lake/pg/'")
    warehouse.ran(LOAD)
    warehouse.ran("create or replace stage landing")
    warehouse.ran("copy into inside from @landing/users/")
    warehouse.sync(store)

    assert pairs(store) == LOADED | {f"{STAGE}>OLD", f"{STAGE}>INSIDE"}


def test_creating_a_stage_if_it_is_absent_is_fully_understood(warehouse, store):
    warehouse.ran(CREATE.replace("stage", "stage if not exists"))
    warehouse.sync(store)

    with store.reading() as db:
        assert count_statements(db) == (1, 0)


def test_temporary_stage_belongs_to_its_session(warehouse, store):
    warehouse.ran(CREATE.replace("stage", "temporary stage"))
    warehouse.ran("copy into other from @landing/users/", session="2")
    warehouse.ran(LOAD)
    warehouse.sync(store)

    assert pairs(store) == LOADED | {f"{STAGE}>OTHER"}


def test_reading_again_joins_a_url_that_was_learnt_later(warehouse, store):
    warehouse.ran(LOAD)
    warehouse.sync(store)
    list_stage(warehouse, "s3://lake/pg/")
    warehouse.sync(store, since=at())

    assert pairs(store) == LOADED
    assert {edge["count"] for edge in facts(store).values()} == {1}


NESTED = {
    "copy into @landing/users/ from a": set(),
    "copy into @landing/old/ from b": set(),
    "copy into @landing/old/users/ from c": set(),
    "copy into one_file from @landing/users/2026/part-1.csv": {"users>ONE_FILE"},
    "copy into whole from @landing": {"users>WHOLE", "old>WHOLE", "old/users>WHOLE"},
    "copy into sibling from @landing/users_eu/": set(),
    "copy into tickets from @landing/old/tickets/": {"old>TICKETS"},
    "copy into picked from @landing/old pattern = '.*tickets.*'": set(),
}


@pytest.mark.parametrize("seed", range(4))
def test_a_load_is_joined_to_the_written_paths_that_it_overlaps(warehouse, store, seed):
    list_stage(warehouse, "s3://lake/pg/")
    for day, sql in enumerate(random.Random(seed).sample(list(NESTED), len(NESTED)), 1):
        warehouse.ran(sql, at(days=day))
        warehouse.sync(store, now=at(days=day, hours=9))

    loads = {p.removeprefix("s3://lake/pg/") for p in pairs(store) if p.startswith("s3://lake/pg/")}
    own = {"users/2026/part-1.csv>ONE_FILE", "users_eu>SIBLING", "old/tickets>TICKETS"}
    assert loads == own.union({"old>PICKED"}, *NESTED.values())
    joined = edges(store)["s3://lake/pg/users", "DB.S.WHOLE"]
    assert (joined["count"], joined["expression"]) == (1, "s3://lake/pg")
