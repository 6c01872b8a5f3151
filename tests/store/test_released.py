"""Stores that releases wrote. `python -m tests.store.test_released` adds today's format."""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import NullPool, create_engine

from collector.model.plugin import Job, Write
from collector.store.db import Db
from collector.store.migrations import NEW_SQLITE_STORE, migrate, revisions
from collector.store.store import Store
from tests.harness import Warehouse, at, edges, pairs

FOLDER = Path(__file__).parent / "released"
DUMPS = sorted(FOLDER.glob("*.sql"))


def history():
    """The dumps hold this, so it must not change."""
    shop = Warehouse()
    for name in "abc":
        shop.table(name, "id amount")
    shop.view("v", "select id from a", changed_at=at())
    load = shop.ran("insert into b select id, amount * 2 from a", job=Job("load", "airflow"))
    shop.recorded(load, Write(shop.named("b"), (shop.named("a"),)))
    shop.ran("create table gone as select id from b where amount > 0")
    shop.ran("drop table gone")
    shop.ran("create temp table t as select id from a")
    shop.ran("insert into t select id from b")
    return shop


def migrated_from_nothing(folder):
    """The SQL that makes what the migrations make."""
    with create_engine(f"sqlite:///{folder}/empty.db", poolclass=NullPool).begin() as connection:
        migrate(Db(connection))
        _begin, *statements, _commit = connection.connection.driver_connection.iterdump()
    # Alembic makes a table's indexes in any order.
    statements.sort(key=lambda sql: sql if " INDEX " in sql.partition("(")[0] else "")
    header = "-- Written from the migrations by `python -m tests.store.test_released`."
    return "".join(f"{line.rstrip()}\n" for line in "\n".join([header, *statements]).splitlines())


def test_a_new_sqlite_store_is_what_the_migrations_make(tmp_path):
    assert NEW_SQLITE_STORE.read_text() == migrated_from_nothing(tmp_path)


def test_todays_format_has_a_dump():
    assert DUMPS[-1].stem == revisions()[-1]


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_released_store_opens_whole_and_carries_on(dump, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(dump.read_text())
    written = json.loads(dump.with_suffix(".json").read_text())
    shop = history()

    with Store(f"sqlite:///{tmp_path / 'old.db'}") as store:
        opened = {edge["id"]: edge for edge in edges(store).values()}
        assert [opened[edge["id"]] | edge for edge in written] == list(opened.values())

        shop.ran("insert into c (id) select id from t")
        report = shop.sync(store, since=at())
        assert report["skipped"] == {"already_seen": len(shop.history) - 1 + len(shop.native)}
        assert {"A.ID>C.ID", "B.ID>C.ID"} <= pairs(store)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        NEW_SQLITE_STORE.write_text(migrated_from_nothing(scratch))
        with Store(f"sqlite:///{scratch}/new.db") as store:
            history().sync(store)
            listed = ",\n".join(map(json.dumps, edges(store).values()))
        with closing(sqlite3.connect(f"{scratch}/new.db")) as connection:
            connection.execute("DELETE FROM analyses")
            (FOLDER / f"{revisions()[-1]}.sql").write_text("\n".join(connection.iterdump()) + "\n")
    (FOLDER / f"{revisions()[-1]}.json").write_text(f"[{listed}]\n")
