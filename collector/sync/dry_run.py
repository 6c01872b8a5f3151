"""Planning without storing anything, against a store or against none."""

from bisect import insort
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from itertools import chain
from operator import attrgetter

from collector.model.connector import Feed, History, InputError, Snapshot
from collector.model.errors import UsageError
from collector.model.names import AssetKind, AssetName, last_part
from collector.model.records import Asset, Record
from collector.model.times import Clock, to_micros, utc_now
from collector.settings.schema import Settings
from collector.store.changes import Changes
from collector.store.merge.catalog import DdlVersion, TableHistory, with_url_as_version
from collector.store.state.members import Member
from collector.store.state.reader import StateReader
from collector.store.state.sessions import StoredTemp
from collector.store.store import Store
from collector.sync.feeds.spool import Spool
from collector.sync.plan.builder import Plan
from collector.sync.plan.planner import Planner
from collector.sync.sources import Source
from collector.workers.workers import Workers

_BATCH_ROWS = 10_000
# By the key of their shape, as the store keeps them: their own key, their shape's, and their JSON.
Parses = dict[int, list[tuple[int, int, str]]]


def plan_folder(
    source: Source,
    settings: Settings,
    workers: Workers,
    store: Store | None = None,
    clock: Clock = utc_now,
    parses: Parses | None = None,
) -> Iterator[Plan]:
    """A plan for each batch that a sync of the source's files would store. The store is only read.

    Each batch sees the earlier ones' columns and temporary tables as if they had been stored.
    New parses are added to `parses`, so that a run over a like folder need not make them again.
    """
    dry_run = DryRun(source, settings, workers, store, to_micros(clock()), parses)
    try:
        with closing(source.connector):
            for feed in source.connector.feeds():
                if isinstance(feed, History):
                    raise UsageError(f"{source.name} reads a warehouse's history, not files")
                records = feed.read(None) if isinstance(feed, Snapshot) else feed.read()
                yield from dry_run.plans(feed, records)
    except InputError as error:
        raise UsageError(source.without_secrets(str(error))) from None


class DryRun:
    """Plans a source's feeds in turn, each on top of the ones before."""

    def __init__(
        self,
        source: Source,
        settings: Settings,
        workers: Workers,
        store: Store | None,
        now: int,
        parses: Parses | None = None,
    ) -> None:
        self._now = now
        self._stored = _AsIfStored(store, now, {} if parses is None else parses)
        self._planner = Planner(self._stored, source, settings, workers, now)

    def plans(self, feed: Feed, records: Iterable[Record]) -> Iterator[Plan]:
        with Spool(records, self._now, by_time=not isinstance(feed, Snapshot)) as spool:
            for batch in spool.batches(lambda: _BATCH_ROWS):
                plan = self._planner.plan(feed, batch)
                self._stored.add(plan.changes)
                self._planner.accept(plan)
                yield plan


class _AsIfStored(StateReader):
    """The store's state with planned changes on top. A planned list of columns wins."""

    def __init__(self, store: Store | None, now: int, parses: Parses) -> None:
        super().__init__(store)
        self._parses = parses
        self._now = now
        # By the last part of their names, and by scope.
        self._assets: dict[str, list[Asset]] = {}
        self._ddl: dict[str, list[tuple[AssetName, DdlVersion]]] = {}
        self._temps: dict[int, list[StoredTemp]] = {}
        self._texts: dict[int, str] = {}

    def add(self, changes: Changes) -> None:
        for asset in changes.assets + changes.defined_assets:
            self._assets.setdefault(last_part(asset.name.name), []).append(
                with_url_as_version(asset)
            )
        for name, version in changes.ddl:
            self._ddl.setdefault(last_part(name.name), []).append((name, version))
        for temp in changes.temps:
            self._temps.setdefault(temp.scope, []).append(temp)
        self._texts |= changes.texts
        for key, (shape, value) in changes.new_parses.items():
            self._parses.setdefault(shape, []).append((key, shape, value))

    def parses(self, shapes: Collection[int]) -> list[tuple[int, int, str]]:
        planned = [parse for shape in shapes for parse in self._parses.get(shape, ())]
        return planned + super().parses(shapes)

    def tables(self, last_parts: Collection[str]) -> dict[AssetName, TableHistory]:
        found = super().tables(last_parts)
        for part in last_parts:
            for asset in self._assets.get(part, ()):
                table = found.setdefault(asset.name, TableHistory())
                table.listed = True
                columns = tuple(column.name for column in asset.columns or ())
                if columns and columns != table.columns:
                    table.columns = columns
                    table.listed_at = to_micros(asset.changed_at) if asset.changed_at else self._now
            for name, version in self._ddl.get(part, ()):
                insort(found.setdefault(name, TableHistory()).ddl, version, key=attrgetter("at"))
        return found

    def tables_starting(self, prefix: str) -> dict[AssetName, Member]:
        found = super().tables_starting(prefix)
        for asset in chain.from_iterable(self._assets.values()):
            if asset.name.name.startswith(prefix):
                member = found.setdefault(asset.name, Member(asset.kind is not AssetKind.TABLE))
                member.listed = True
        return found

    def temps(self, scopes: Collection[int], since: int, until: int) -> list[StoredTemp]:
        planned = (temp for scope in scopes for temp in self._temps.get(scope, ()))
        return super().temps(scopes, since, until) + [t for t in planned if since <= t.at <= until]

    def texts(self, keys: Collection[int]) -> dict[int, str]:
        return super().texts(keys) | {key: self._texts[key] for key in keys if key in self._texts}
