"""Columns that cross stages and paths reach the loads that take them, and no others."""

import pytest

from collector.model.stage_folders import folder_of, folders_overlap
from collector.store.maintenance.forgetting import find_source, forget
from tests.api.test_fields import places, reached
from tests.harness import Warehouse, at, facts

PARQUET = "file_format = (type = parquet) header = true"
BY_NAME = "match_by_column_name = case_insensitive"


def tables(api, column):
    return {name for name in places(api, column) if not name.startswith("@")} - {column.upper()}


@pytest.mark.parametrize(
    ("written", "read", "meet"),
    [
        ("users/", "", True),
        ("users/", "users/eu/a.parquet", True),
        ("users/", "users", True),
        ("users", "users_0_0_0.parquet", True),
        ("users/2026-03-01/", "users/2026-03-02/", True),
        ("run_1234567/users/", "run_7654321/users/", True),
        ("users/", "users_eu/", False),
        ("users/2026-03-01/", "users_eu/", False),
        ("2026-03-01/users/", "2026-03-01/orders/", False),
        ("a/users/", "b/users/", False),
    ],
)
def test_which_folders_may_hold_the_same_file(written, read, meet):
    first, second = folder_of(written), folder_of(read)
    assert folders_overlap(first, second) is folders_overlap(second, first) is meet


@pytest.mark.parametrize("loads_first", [False, True])
def test_a_stage_without_a_url_keeps_its_folders_apart(api, loads_first):
    shop = Warehouse()
    for table in ("users", "staff", "named", "whole", "by_position", "bridged"):
        shop.table(table, "email phone")
    unloads = [
        f"copy into @st/users/ from users {PARQUET}",
        f"copy into @st/staff/ from (select email from staff) {PARQUET}",
    ]
    loads = [
        f"copy into named from @st/staff/ {BY_NAME}",
        f"copy into unlisted from @st/staff/ {BY_NAME}",
        "copy into by_position from @st/staff/",
        "create temp table t as select $1:email as email from @st/staff/",
        "insert into bridged (email) select email from t",
        f"copy into whole from @st {BY_NAME}",
    ]
    for day, statements in enumerate([loads, unloads] if loads_first else [unloads, loads], 1):
        for minute, sql in enumerate(statements):
            shop.ran(sql, at(minute, days=day))
        shop.sync(api.store, now=at(days=day, hours=9))

    assert tables(api, "users.email") == {"WHOLE.EMAIL"}
    assert set(reached(api, "users.email")) == {"@DB.S.ST", "WHOLE"}
    assert tables(api, "staff.email") == {
        *("NAMED.EMAIL", "UNLISTED.EMAIL", "BRIDGED.EMAIL", "WHOLE.EMAIL", "BY_POSITION.*")
    }
    assert places(api, "staff.email")["NAMED.EMAIL"] == "copied"
    assert api.drawn(asset="named.email", upstream=5) == {
        "STAFF.EMAIL>@DB.S.ST.EMAIL",
        "@DB.S.ST.EMAIL>NAMED.EMAIL",
    }
    api.get("why", 404, source="users.email", target="named.email")
    assert [column["name"] for column in api.asset("unlisted")["columns"]] == ["EMAIL"]


@pytest.mark.parametrize("form", ["(type = json)", "(type = 'JSON')", "(format_name = out)"])
@pytest.mark.parametrize("url", ["", "url = 's3://lake/out/'"])
def test_the_fields_of_a_lone_json_value_are_the_columns_of_its_file(api, form, url):
    shop = Warehouse()
    shop.table("raw", "id:NUMBER v:VARIANT")
    shop.ran(f"create stage st {url}")
    shop.ran(f"copy into @st/a/ from (select v from raw) file_format = {form}")
    shop.ran("create table b as select $1:user.email as e, $1:plan as p from @st/a/")
    shop.sync(api.store)

    def loaded(column):
        return {name: how for name, how in places(api, column).items() if name.startswith("B.")}

    assert loaded("raw.v.user.email") == {"B.E": "copied"}
    assert loaded("raw.v").keys() == {"B.E", "B.P"}
    assert loaded("raw.id") == {}


def test_a_format_in_a_string_tells_that_a_load_goes_by_name(api):
    shop = Warehouse("bigquery", namespace="bigquery")
    for table in ("p", "named", "by_position"):
        shop.table(table, "email phone")
    shop.ran("export data options (uri = 'gs://l/x/*', format = 'PARQUET') as select * from s.p")
    for table, form in (("named", "PARQUET"), ("by_position", "CSV")):
        shop.ran(f"load data into s.{table} from files (format = '{form}', uris = ['gs://l/x/*'])")
    shop.sync(api.store)

    found = {name for name in places(api, "p.email") if name.startswith("db.s.")}
    assert found == {"db.s.p.email", "db.s.named.email", "db.s.by_position.*"}


def test_forgetting_an_unload_takes_the_edges_that_joined_loads_to_it(api):
    shop, lake = Warehouse(), Warehouse("databricks", "lake", "databricks://lake")
    shop.table("users", "id email")
    shop.ran(f"copy into 's3://lake/users/' from users {PARQUET}")
    lake.ran("create table every as select * from parquet.`s3://lake/users/`")
    lake.ran("create table one as select email from parquet.`s3://lake/users/a.parquet`")
    lake.sync(api.store)
    before = facts(api.store)
    shop.sync(api.store)
    assert {"db.s.every.email", "db.s.one.email"} <= set(map(str.lower, places(api, "users.email")))

    with api.store.writing() as db:
        forget(db, find_source(db, "prod"), keep_source=False)

    assert facts(api.store) == before
    assert api.drawn(asset="one.email") == {"users/a.parquet.email>db.s.one.email"}
    assert api.asset("every")["columns"] == []
