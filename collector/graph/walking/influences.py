"""Everything upstream that can make a table or a column wrong, and the jobs that write it.

A column depends on those that it is made from, and on those with which its statements join,
filter or group. Where the columns are not known, the whole table counts.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from collector.graph.permissions.transaction import Transaction
from collector.graph.walking.walks import Visit, Walk, walk_along
from collector.store.db import Db
from collector.store.reads.fields import finest_links
from collector.store.reads.filters import EVERY_EDGE, EdgeFilter
from collector.store.reads.jobs import jobs_on_edges, jobs_within, jobs_without_edges
from collector.store.reads.links import (
    Direction,
    Link,
    Point,
    columns_written,
    indirect_links,
    links_from,
    links_with_unknown_columns,
)

_UP = Direction.UPSTREAM


class Influences(NamedTuple):
    walked: Walk
    # Each job, with the nearest point that it writes.
    written: dict[int, Visit]
    # More lies beyond the depth.
    goes_deeper: bool


def influences(tx: Transaction, start: Point, depth: int, since: int) -> Influences:
    """The walk passes through tables dropped after `since`, as the drop may be the cause."""
    wanted = EdgeFilter(superseded=False, spared_since=since)
    steps = _Steps(tx.db, wanted)
    walked = walk_along(steps.links_at, [Visit(start)], depth)
    reached = walked.reached
    writers = sorted(steps.writers(reached), key=lambda pair: reached[pair[1]].depth)
    written = {job_id: reached[point] for job_id, point in reversed(writers)}
    beyond = _Steps(tx.db, wanted).links_at(walked.points_at(depth))
    return Influences(walked, written, walked.leads_on(beyond))


class _Steps:
    def __init__(self, db: Db, wanted: EdgeFilter) -> None:
        self._db, self._wanted = db, wanted
        # Links that carry values, and the jobs that only choose rows, as in a filter or join.
        self._carrying: list[Link] = []
        self._choosers: list[tuple[int, Point]] = []

    def links_at(self, points: list[Point]) -> list[Link]:
        db, wanted = self._db, self._wanted
        columns = [point for point in points if point[1]]
        direct = finest_links(db, columns, _UP, wanted)
        made = dict.fromkeys(link.near for link in direct)
        # A column with no source column, such as COUNT(*), depends on all its table's sources.
        whole = {point[0]: point for point in reversed(points) if point not in made}
        partly = [point for point in made if point[0] not in whole]
        near = {point[0]: point for point in reversed(partly)} | whole
        tables = links_from(db, [(id_, 0) for id_ in whole], _UP, wanted) if whole else []
        if partly:
            tables += links_with_unknown_columns(db, near.keys() - whole.keys(), _UP, wanted)
        links = direct + [link._replace(near=near[link.near[0]]) for link in tables]
        self._carrying += links
        return links + (self._choosing_rows(partly) if partly else [])

    def _choosing_rows(self, columns: Sequence[Point]) -> list[Link]:
        by_table: dict[Point, list[Point]] = {}
        for point in columns:
            by_table.setdefault((point[0], 0), []).append(point)
        uses = indirect_links(self._db, by_table, _UP, self._wanted)
        written = columns_written(self._db, {use.flow_id for use in uses}) if uses else {}
        links: dict[Link, None] = {}
        for link, _, job_id, flow_id in uses:
            # A DELETE writes no column and bears on all; an UPDATE bears only on those it sets.
            its_own = written.get((flow_id, link.near[0]))
            if affected := [p for p in by_table[link.near] if its_own is None or p[1] in its_own]:
                links[link._replace(near=affected[0])] = None
                self._choosers += [(job_id, affected[0])] if job_id else []
        return list(links)

    def writers(self, reached: Collection[Point]) -> Iterator[tuple[int, Point]]:
        db = self._db
        on_edges = jobs_on_edges(db, {link.edge_id for link in self._carrying}, EVERY_EDGE)
        for link in self._carrying:
            yield from ((job_id, link.near) for job_id in on_edges.get(link.edge_id, ()))
        yield from self._choosers
        for asset_id, job_id in jobs_within(db, [point[0] for point in reached if not point[1]]):
            yield job_id, (asset_id, 0)
        nearest = {point[0]: point for point in reversed(list(reached))}
        for asset_id, job_id in jobs_without_edges(db, nearest, _UP):
            yield job_id, nearest[asset_id]
