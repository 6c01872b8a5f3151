"""Following tags downstream, along every direct column and field flow.

Superseded edges are followed too, since the copies that they made may still be there. Where an
edge's columns are unknown the tag goes to its whole target, and from there along table edges.
"""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from collector.graph.permissions.transaction import Transaction
from collector.graph.tags.places import holds
from collector.graph.walking.values import value_links
from collector.graph.walking.walks import WHOLE_WAY, Visit, walk_along
from collector.model.fields import MOST_PATH_PARTS, followed, is_within
from collector.model.stage_folders import split_folder
from collector.model.steps import FieldPath, Transformation
from collector.store.reads.fields import EdgeField, FlowLink, edge_fields
from collector.store.reads.filters import CURRENT_EDGES, EVERY_EDGE
from collector.store.reads.links import (
    Direction,
    Link,
    Point,
    links_with_unknown_columns,
    passing,
)

How = Literal["origin", "copied", "unknown", "transformed", "aggregated"]

_DOWN = Direction.DOWNSTREAM
# From the least change to the most. A path does the most that any of its steps does.
_HOW: tuple[How, ...] = ("origin", "copied", "unknown", "transformed", "aggregated", "unknown")
_CHANGE = {
    Transformation.IDENTITY: 1,
    Transformation.UNKNOWN: 2,
    Transformation.TRANSFORMATION: 3,
    Transformation.AGGREGATION: 4,
}
# A path through unknown columns is only possible, so any other is shown first.
_UNKNOWN_COLUMNS = 5

_Stopped = frozenset[FieldPath]
_NONE: _Stopped = frozenset()


class Arrival(NamedTuple):
    """One way to a point. The least is shown: current, then least changed, then shortest."""

    superseded: bool
    change: int
    distance: int
    point: Point
    origin: Point
    # Orders arrivals that are otherwise alike.
    number: int = 0
    edge_id: int | None = None
    previous: "Arrival | None" = None
    # The fields of its column that are copies of stopped ones.
    stopped: _Stopped = _NONE

    @property
    def how(self) -> How:
        return _HOW[self.change]


class Stops:
    def __init__(self, points: Iterable[Point]) -> None:
        self._by_asset: dict[int, list[Point]] = {}
        for point in points:
            self._by_asset.setdefault(point[0], []).append(point)

    def hold(self, point: Point) -> bool:
        own = self._by_asset.get(point[0])
        return own is not None and any(holds(stop, point) for stop in own)

    def within(self, point: Point) -> _Stopped:
        own = self._by_asset.get(point[0]) if point[1] else None
        return frozenset(stop[2:] for stop in own if holds(point, stop)) if own else _NONE


class Edges(Protocol):
    """What tags pass along: a store's edges, or those that a version of the code would give."""

    def leaving(self, points: Collection[Point]) -> list[FlowLink]: ...

    def with_unknown_columns(self, asset_ids: Collection[int]) -> list[Link]: ...

    def fields(self, edge_ids: Collection[int]) -> Mapping[int, Sequence[EdgeField]]: ...

    def current(self, edge_ids: Collection[int]) -> Collection[int]: ...


class StoredEdges:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx

    def leaving(self, points: Collection[Point]) -> list[FlowLink]:
        return value_links(self._tx, points, _DOWN, EVERY_EDGE, only_files=False)

    def with_unknown_columns(self, asset_ids: Collection[int]) -> list[Link]:
        return links_with_unknown_columns(self._tx.db, asset_ids, _DOWN, EVERY_EDGE)

    def fields(self, edge_ids: Collection[int]) -> Mapping[int, Sequence[EdgeField]]:
        return edge_fields(self._tx.db, edge_ids, EVERY_EDGE)

    def current(self, edge_ids: Collection[int]) -> Collection[int]:
        return passing(self._tx.db, edge_ids, CURRENT_EDGES)


class Spread:
    """Loads once all that lies downstream of some origins. Each tag is then followed in memory."""

    def __init__(
        self,
        edges: Edges,
        origins: Collection[Point],
        stops: Stops,
        limit: int,
        within: Collection[int] | None = None,
    ) -> None:
        """`stops` are those that all the tags share. `within` keeps the walk to some assets."""
        self._edges, self._stops, self._within = edges, stops, within
        self._leaving: dict[Point, list[FlowLink]] = {}
        # For the origins that are no stored column, and so have no edges but these.
        self._unknown: dict[int, list[Link]] = {}
        if others := {point[0] for point in origins if point[1] <= 0}:
            for link in edges.with_unknown_columns(others):
                self._unknown.setdefault(link.near[0], []).append(link)
        # A tagged table passes its tag on column by column. Among several tags, another may
        # reach that table as a whole.
        self._tagged_whole = {point for point in origins if not point[1]} if within is None else ()
        starts = list(origins)
        walked = walk_along(self._step, map(Visit, starts[:limit]), WHOLE_WAY, limit)
        self._loaded = walked.reached
        self.left_out = len({*starts[limit:], *(link.far for link in walked.cut)} - {*self._loaded})
        self.goes_deeper = walked.leads_on(self._step(walked.points_at(WHOLE_WAY)))
        edge_ids = {link.edge_id for link in walked.links}
        self._current = edges.current(edge_ids) if edge_ids else set()

    def _step(self, frontier: list[Point]) -> list[Link]:
        points = [point for point in frontier if not self._stops.hold(point)]
        stored = [p for p in points if p[1] >= 0 and p not in self._tagged_whole]
        found = self._edges.leaving(stored)
        for point in set(points).difference(stored):
            found += self._with_unknown_columns(point)
        links = []
        for each in found:
            far = each.link.far
            if (self._within is None or far[0] in self._within) and not self._stops.hold(far):
                self._leaving.setdefault(each.link.near, []).append(each)
                links.append(each.link)
        return links

    def _with_unknown_columns(self, point: Point) -> list[FlowLink]:
        links = (link._replace(near=point) for link in self._unknown.get(point[0], ()))
        return [FlowLink(link, Transformation.UNKNOWN, False) for link in links]

    def of(self, origins: Iterable[Point], stops: Stops) -> dict[Point, Arrival]:
        """Every point that one tag reaches, over all the paths that avoid its stops."""
        waiting = sorted(Arrival(False, 0, 0, at, at) for at in origins if at in self._loaded)
        reached: dict[Point, Arrival] = {}
        # A point is left again if another way brings the tag to fields that were stopped before.
        left_with: dict[Point, list[_Stopped]] = {}
        number = 0
        while waiting:
            here = heapq.heappop(waiting)
            reached.setdefault(here.point, here)
            before = left_with.setdefault(here.point, [])
            if before and any(stopped <= here.stopped for stopped in before):
                continue
            before.append(here.stopped)
            for (link, how, is_superseded), stopped in self._ways_on(here, stops):
                far, edge_id = link.far, link.edge_id
                is_done = _NONE in left_with.get(far, ())
                if far in self._loaded and not is_done and not stops.hold(far):
                    is_old = here.superseded or is_superseded or edge_id not in self._current
                    change = max(here.change, _CHANGE[how]) if far[1] else _UNKNOWN_COLUMNS
                    number += 1
                    way = is_old, change, here.distance + 1, far, here.origin, number
                    heapq.heappush(waiting, Arrival(*way, edge_id, here, stopped))
        return reached

    def _ways_on(self, here: Arrival, stops: Stops) -> Iterable[tuple[FlowLink, _Stopped]]:
        point = here.point
        found = self._leaving.get(point, [])
        if not found or stops.hold(point):
            return ()
        if not point[1] and not here.distance:
            found = self._with_unknown_columns(point)
        elif stopped := here.stopped | stops.within(point):
            return self._around(found, stopped)
        return [(each, _NONE) for each in found]

    def _around(
        self, found: list[FlowLink], stopped: _Stopped
    ) -> Iterator[tuple[FlowLink, _Stopped]]:
        """A stop at `v.email` keeps the tag of all `v` from what reads that field alone, in this
        column or in a copy of it."""
        fields = self._edges.fields([each.link.edge_id for each in found])
        for each in found:
            near, far = (split_folder(end[2:])[0] for end in (each.link.near, each.link.far))
            ways = [
                (f.source_path, f.target_path, f.carries_fields) for f in fields[each.link.edge_id]
            ]
            ways = [way for way in ways if followed(near, *way) == far]
            for read, written, carries in ways or [((), (), False)]:
                if not any(is_within(read, path) for path in stopped):
                    inside = (path for path in stopped if carries and is_within(path, read))
                    moved = (written + path[len(read) :] for path in inside)
                    yield each, frozenset(path for path in moved if len(path) <= MOST_PATH_PARTS)
