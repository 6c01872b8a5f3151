"""What is in use: whatever is read or leaves the warehouse, and everything that feeds it.

One walk downstream finds all that could keep the given tables in use, and one walk back from
what is in use marks the rest. Neither has a cap, as a walk cut short would call things unused.
"""

from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from collector.dialects import dialect_of
from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.readers import READABLE
from collector.graph.questions.sources import collecting_sources
from collector.model.names import AssetKind
from collector.store.reads.assets import dropped_once
from collector.store.reads.filters import EdgeFilter
from collector.store.reads.inventory import choosing_own_rows, columns_of_all, dropped
from collector.store.reads.jobs import jobs_without_edges
from collector.store.reads.links import (
    Direction,
    Link,
    Point,
    indirect_links,
    links_from,
    links_with_unknown_columns,
)
from collector.store.reads.usage import last_reads
from collector.store.tables.reads import UNKNOWN_COLUMNS

T = TypeVar("T")

_UP, _DOWN = Direction.UPSTREAM, Direction.DOWNSTREAM


def _closure(starts: Iterable[T], following: Callable[[set[T]], Iterable[T]]) -> set[T]:
    reached = set(starts)
    frontier = set(reached)
    while frontier:
        frontier = set(following(frontier)) - reached
        reached |= frontier
    return reached


class Needs:
    """Right for the given tables, whatever the caller may see of those downstream."""

    def __init__(self, tx: Transaction, table_ids: Collection[int], since: int | None) -> None:
        self._db = tx.db
        # A work table has passed its rows on by the time that it is dropped.
        self._wanted = EdgeFilter(superseded=False, spared_since=since or 0)
        self._out: dict[int, list[Link]] = {}
        scope = _closure(table_ids, self._load_links)
        rows = tx.assets(scope)
        collected = {source.namespace for source in collecting_sources(tx)}
        warehouses = {
            namespace
            for namespace, dialect in {(r.name.namespace, r.dialect) for r in rows.values()}
            if dialect or namespace in collected or _is_hosted(namespace)
        }
        # Nothing tells who reads these, so all of each counts as in use.
        self._whole = {
            id_
            for id_, row in rows.items()
            if row.kind not in (*READABLE, AssetKind.STREAM) or row.name.namespace not in warehouses
        }
        self._whole.update(id_ for id_, _ in jobs_without_edges(tx.db, scope, _DOWN))
        # A table that each run drops and makes again is not gone.
        absent = {rows[id_].key: id_ for id_ in dropped(tx.db, scope)}
        gone = {absent[key] for key in dropped_once(tx.db, absent, 0)}
        self.last_reads = last_reads(tx.db, scope - gone, since)
        self._whole.update(id_ for id_, column in self.last_reads if column == UNKNOWN_COLUMNS)
        self._leaving: list[Link] = []
        sources: dict[int, list[int]] = {}
        for links in self._out.values():
            for link in links:
                source, target = link.near[0], link.far[0]
                sources.setdefault(target, []).append(source)
                if rows[source].name.namespace != rows[target].name.namespace:
                    self._leaving.append(link)
        used = {id_ for id_, _ in self.last_reads} | {link.near[0] for link in self._leaving}
        self.tables = _closure(
            used | self._whole, lambda ids: (s for id_ in ids for s in sources.get(id_, ()))
        )

    def _load_links(self, asset_ids: set[int]) -> list[int]:
        links = links_from(self._db, [(id_, 0) for id_ in asset_ids], _DOWN, self._wanted)
        for link in links:
            self._out.setdefault(link.near[0], []).append(link)
        return [link.far[0] for link in links]

    def with_downstream(self, asset_ids: Collection[int]) -> set[int]:
        return _closure(
            asset_ids, lambda ids: (link.far[0] for id_ in ids for link in self._out.get(id_, ()))
        )

    def columns(self) -> set[int]:
        """The ids of the columns in use."""
        db, wanted = self._db, self._wanted
        leaving = {link.edge_id for link in self._leaving}
        # Every row that these edges carry matters to someone.
        needed = {
            link.edge_id: link
            for links in self._out.values()
            for link in links
            if link.far[0] in self.tables or link.edge_id in leaving
        }
        unknown = links_with_unknown_columns(db, self.tables, _DOWN, wanted)
        whole = self._whole | {link.near[0] for link in unknown if link.edge_id in needed}
        used: set[Point] = {point for point in self.last_reads if point[1] > 0}
        used.update((column.asset_id, column.id) for column in columns_of_all(db, whole))
        uses = indirect_links(db, {link.far for link in needed.values()}, _UP, wanted)
        used.update(use.link.far[:2] for use in uses if use.link.edge_id in needed)
        used.update(use[:2] for use in choosing_own_rows(db, self.tables))
        used.update(self._columns_leaving())

        def sources(points: set[Point]) -> Iterable[Point]:
            links = links_from(db, points, _UP, wanted)
            return (link.far for link in links if link.far[0] in self.tables)

        return {point[1] for point in _closure(used, sources)}

    def _columns_leaving(self) -> Iterable[Point]:
        ends = {(link.near[0], link.far[0]) for link in self._leaving}
        columns = columns_of_all(self._db, {source for source, _ in ends})
        points = [(column.asset_id, column.id) for column in columns]
        links = links_from(self._db, points, _DOWN, self._wanted) if points else []
        return (link.near for link in links if (link.near[0], link.far[0]) in ends)


def _is_hosted(namespace: str) -> bool:
    """A server that no source collects from is any other system, though its SQL can be read."""
    dialect = dialect_of(namespace)
    return dialect is not None and not dialect.interop.many_servers
