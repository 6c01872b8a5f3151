"""Replay changes nothing, and neither does the shape cache: seeded properties."""

import itertools
import random

import pytest

from collector.model.plugin import ColumnFlow, Write
from collector.store.store import Store
from collector.sync import commit as collecting
from collector.sync.feeds import spool as ordering
from collector.sync.plan import intake
from tests.harness import Warehouse, at, edges, facts
from tests.sync import sessions_model

TABLES = "abcde"
MINUTES = 80


def made_up(rng, *, altering):
    """`altering` adds what only reads right in time order: tables whose columns change."""
    shop = Warehouse()
    for name in TABLES:
        shop.table(name, "id amount")
    shop.view("v", "select id from a", changed_at=at())
    temps = {}
    for minute in range(1, MINUTES):
        session = str(rng.randrange(3))
        held = temps.setdefault(session, [])
        target, other = rng.sample(TABLES, 2)
        source, n = rng.choice([other, *held[-2:]]), rng.randrange(1000)
        temp = f"t{rng.randrange(2)}"
        texts = [
            f"insert into {target} select id, amount * {n} from {source} where id <> '{n}'",
            f"insert into {target} select amount, id from identifier('{source}') -- {n}",
            f"create or replace table {target} as select id, amount from {source}",
            f"create or replace temp table {temp} as select id, amount from {source}",
            f"create or replace temp table {temp} as select amount, id from {source}",
            f"select * from {source} where id = {n}",
            "insert into nonsense (((",
        ]
        if altering:
            texts += [
                f"create or replace table copy_of_{target} as select * from {source}",
                f"alter table copy_of_{target} add column extra_{minute} int",
                f"create or replace view all_of_{target} as select * from copy_of_{target}",
            ]
        statement = shop.ran(rng.choice(texts), at(minute), session=session)
        if " temp " in statement.text:
            held.append(temp)
        elif statement.text == texts[0] and rng.random() < 0.5:
            flow = ColumnFlow(shop.named(source), "ID", "ID")
            shop.recorded(statement, Write(shop.named(target), (shop.named(source),), (flow,)))
    rng.shuffle(shop.history)
    return shop


def overlapping_windows(rng, minutes=MINUTES, cuts=4):
    ends = [0, *sorted(rng.sample(range(1, minutes), cuts)), minutes]
    return [(max(0, a - rng.choice([0, 0, 9])), b) for a, b in itertools.pairwise(ends)]


def clean_run(shop, tmp_path):
    with Store(f"sqlite:///{tmp_path / 'clean.db'}") as clean:
        shop.sync(clean)
        assert len(edges(clean)) > 20
        return facts(clean)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_any_split_and_overlap_in_time_order_gives_the_same_store(seed, store, tmp_path):
    rng = random.Random(seed)
    shop = made_up(rng, altering=True)
    windows = overlapping_windows(rng)
    for since, until in [*windows, *rng.sample(windows, 2), (0, MINUTES)]:
        shop.sync(store, since=at(since), until=at(until), slice=f"{rng.choice([7, 30])}m")

    assert facts(store) == clean_run(shop, tmp_path)


@pytest.mark.parametrize("seed", range(3))
def test_backfills_in_any_order_give_the_same_store(seed, store, tmp_path):
    rng = random.Random(seed)
    shop = made_up(rng, altering=False)
    windows = overlapping_windows(rng)
    for since, until in rng.sample(windows, len(windows)):
        shop.sync(store, since=at(since), until=at(until))

    assert facts(store) == clean_run(shop, tmp_path)


@pytest.mark.parametrize("seed", range(4))
def test_backfills_bridge_what_a_simulation_of_the_sessions_does(seed, store):
    rng = random.Random(seed)
    model = sessions_model.Sessions(rng)
    windows = overlapping_windows(rng, sessions_model.MINUTES, cuts=3)
    rng.shuffle(windows)
    for since, until in windows:
        model.shop.sync(store, since=at(since), until=at(until))

    assert {ends: edge["count"] for ends, edge in edges(store).items()} == model.counts


@pytest.mark.parametrize("seed", range(3))
def test_rows_sorted_on_disk_give_the_same_store(seed, tmp_path, monkeypatch):
    shop = made_up(random.Random(seed), altering=True)
    expected = clean_run(shop, tmp_path)
    monkeypatch.setattr(ordering, "_CHUNK_ROWS", 11)
    monkeypatch.setattr(collecting, "_FEW_ROWS", 7)
    monkeypatch.setattr(collecting, "_MANY_ROWS", 13)
    with Store(f"sqlite:///{tmp_path / 'small.db'}") as store:
        shop.sync(store)
        assert facts(store) == expected


@pytest.mark.parametrize("seed", range(3))
def test_cached_and_uncached_runs_give_the_same_edges(seed, tmp_path, monkeypatch):
    def without_evidence(found):
        return {ends: {**edge, "evidence": None} for ends, edge in found.items()}

    shop = made_up(random.Random(seed), altering=True)
    expected = clean_run(shop, tmp_path)
    # Every statement becomes a shape of its own, so each is parsed from its own text.
    shop.history = [row._replace(text=f"{row.text}\n-- {row.id}") for row in shop.history]
    monkeypatch.setattr(intake, "shape_of", lambda text, dialect: text)
    with Store(f"sqlite:///{tmp_path / 'uncached.db'}") as store:
        assert shop.sync(store)["cache"]["parsed"] >= len(shop.history)
        assert without_evidence(facts(store)) == without_evidence(expected)
