"""Fields in a store from before they were kept, and their removal."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import func, select

from collector.store.maintenance.forgetting import find_source, forget
from collector.store.store import Store
from collector.store.tables.catalog import columns
from collector.store.tables.lineage import flow_edges, written_columns
from tests.api.calling import Api, short
from tests.harness import Warehouse, at, facts


def history():
    """The first release wrote `before_fields.sql` from this, so it must not change."""
    shop = Warehouse()
    shop.table("raw", "id v:VARIANT")
    shop.view("plans", "select v:plan as plan from raw", changed_at=at())
    for _ in range(2):
        shop.ran("insert into mails (email, one) select v:email, 1 from raw")
        shop.ran("insert into tiers (tier) select v['tier'] from raw")
        shop.ran("copy into 's3://lake/ids/' from (select id from raw) header = true")
    return shop


def evidence(store):
    return {
        ends: (edge["count"], edge["first_seen"], edge["last_seen"], len(edge["evidence"]))
        for ends, edge in facts(store).items()
    }


def test_reading_history_again_adds_fields_to_the_same_evidence(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(Path(__file__).with_name("before_fields.sql").read_text())

    with Store(f"sqlite:///{tmp_path / 'old.db'}") as store:
        api, before = Api(store), evidence(store)

        def reached(name):
            return {short(item) for item in api.get("impact", asset=name)["assets"]}

        assert reached("raw.v.email") >= {"MAILS", "PLANS", "TIERS"}
        history().sync(store, since=at(4))
        # One run is enough, except where the earlier runs' key was masked and may be another.
        assert reached("raw.v.email") == {"MAILS", "TIERS"}
        history().sync(store, since=at())
        assert [reached(f"raw.v.{name}") for name in ("email", "plan", "tier")] == [
            {"MAILS"},
            {"PLANS"},
            {"TIERS"},
        ]
        assert evidence(store) == before
        assert api.get("trace", column="raw.id")["places"][1]["column"] == "ID"
        assert api.get("trace", column="mails.one")["places"][0]["how"] == "origin"


def test_forgetting_a_source_takes_its_fields_and_written_columns(store):
    history().sync(store)
    with store.writing() as db:
        forget(db, find_source(db, "prod"), keep_source=False)
        for table in (flow_edges, written_columns, columns):
            assert db.execute(select(func.count()).select_from(table)).scalar() == 0
