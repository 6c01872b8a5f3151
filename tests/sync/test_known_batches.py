"""Unchanged definitions are not planned again, and leave the store as if they had been."""

from dataclasses import replace

import pytest
from sqlalchemy import select

from collector.model.plugin import Notice, Routine, Snapshot, Tag
from collector.store.store import Store
from collector.store.tables.annotations import annotations
from collector.store.tables.lineage import edges, flow_edges, flows
from collector.store.tables.progress import problems
from collector.sync.feeds import known_batches
from tests.harness import Warehouse, at, pairs


class Shop(Warehouse):
    def __init__(self):
        super().__init__()
        self.parents, self.routine = {}, "select id from a"
        self.table("a", "id amount")
        self.table("b", "id")
        self.view("v", "select * from a")
        self.view("w", "select id from table(f())")
        self.view("broken", "select from where")
        self.view("unclear", "select * from unlisted")

    def parent_of(self, table):
        return self.parents.get(table)

    def feeds(self):
        text = f"create function f() returns table (id int) as $$ {self.routine} $$"
        others = Notice("slow", "It is slow."), Tag(self.named("v"), None, "pii")
        yield Snapshot("TABLES", lambda _: self.tables.values())
        yield Snapshot("ROUTINES", lambda _: [Routine(text, "DB", "S")])
        yield Snapshot("VIEWS", lambda _: [*self.views.values(), *others])


@pytest.fixture
def planned(monkeypatch):
    """The relations that were planned in full."""
    relations, plan = [], known_batches.plan_snapshot

    def noting(builder, *rest):
        relations.append(builder.relation)
        return plan(builder, *rest)

    monkeypatch.setattr(known_batches, "plan_snapshot", noting)
    return relations


def delete_edges(_shop, store):
    with store.writing() as db:
        db.execute(edges.update().values(deleted_at=1))


CHANGES = {
    "nothing": lambda shop, _: None,
    "a view": lambda shop, _: shop.view("v", "select id from b"),
    "a view is gone": lambda shop, _: shop.views.pop("v", None),
    "a view is mended": lambda shop, _: shop.view("broken", "select id from b"),
    "a column": lambda shop, _: shop.table("a", "id amount tax"),
    "tables swap columns": lambda shop, _: (shop.table("a", "id"), shop.table("b", "id amount")),
    "a routine": lambda shop, _: setattr(shop, "routine", "select id from b"),
    "a partition": lambda shop, _: shop.parents.update({shop.named("a"): shop.named("b")}),
    "deleted edges": delete_edges,
}


def course(store, change, **options):
    """Each sync's report and rows: before the change, after it, and once it is taken back."""
    seen = []
    for day in range(6):
        shop = Shop()
        if day in (2, 3):
            change(shop, store)
        report = shop.sync(store, now=at(days=day), **options)
        with store.reading() as db:
            tables = flows, edges, flow_edges, problems, annotations
            rows = [db.execute(select(t).order_by(*t.primary_key)).all() for t in tables]
        seen.append((report | {"seconds": 0, "cache": report["cache"]["statements"]}, rows))
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_store_and_report_are_as_if_all_was_planned_again(change, tmp_path):
    with Store(f"sqlite:///{tmp_path}/a.db") as one, Store(f"sqlite:///{tmp_path}/b.db") as other:
        assert course(one, change) == course(other, change, reread=True)


def test_unchanged_definitions_are_planned_only_when_asked_or_read_otherwise(store, planned):
    shop = Shop()
    shop.sync(store)
    shop.sync(store)
    for options, again in (({}, False), ({"reread": True}, True), ({"exclude": ["*.B"]}, True)):
        planned.clear()
        report = shop.sync(store, **options)
        assert planned == (["TABLES", "ROUTINES", "VIEWS"] if again else ["TABLES"])
        assert report["rows"]["problem"] == 1


def test_views_return_after_a_read_without_any(store):
    shop = Shop()
    views = shop.views
    for shop.views in (views, views, {}, views):
        shop.sync(store)
    with store.reading() as db:
        assert set(db.execute(select(flows.c.standing)).scalars()) == {True}


def test_wildcard_finds_a_new_table_that_has_no_columns(store):
    shop = Warehouse("bigquery", namespace="bigquery")
    shop.table("log_a", "id")
    shop.view("v", "select id from `db.s.log_*`")
    shop.sync(store)
    shop.tables["b"] = replace(shop.tables["log_a"], name=shop.named("log_b"), columns=None)
    shop.sync(store)

    assert "log_b>v" in pairs(store)
