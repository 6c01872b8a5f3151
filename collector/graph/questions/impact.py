"""What breaks if a table or column changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from collector.graph.names import Place
from collector.graph.permissions.redaction import column_labels
from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.assets import owners
from collector.graph.questions.blind_spots import blind_spots, cut_short_by
from collector.graph.questions.jobs import describe_jobs
from collector.graph.questions.readers import count_readers, readers_of, reads_not_collected
from collector.graph.questions.sources import coverage, start_of_last_week
from collector.graph.replies.questions import Affected, AffectedJob, Coverage, Impact
from collector.graph.walking.values import into_wholes
from collector.graph.walking.walks import MOST_NODES, WHOLE_WAY, Visit, Walk, paths, walk
from collector.graph.words import counted, listed
from collector.model.names import AssetKind
from collector.store.reads.fields import finest_links
from collector.store.reads.filters import EVERY_EDGE, EdgeFilter
from collector.store.reads.inventory import choosing_own_rows
from collector.store.reads.jobs import jobs_on_edges, jobs_without_edges
from collector.store.reads.links import (
    Direction,
    Point,
    by_column,
    indirect_links,
    links_with_unknown_columns,
    touches,
    unless_through_paths,
)

Usage: TypeAlias = Literal["table", "column", "indirect", "possible"]

USUAL_AFFECTED = 1000
_APART = (AssetKind.DASHBOARD, AssetKind.ML_MODEL, AssetKind.DEFINITION)


@dataclass
class _Hit:
    usage: Usage
    visit: Visit
    columns: list[Point] = field(default_factory=list)
    used_for: set[str] = field(default_factory=set)


class _Reach:
    """Everything that a change reaches, each asset by its most certain and then shortest way."""

    def __init__(
        self,
        tx: Transaction,
        place: Place,
        wanted: EdgeFilter,
        depth: int,
        limit: int,
        direct: bool,
    ) -> None:
        self._tx, self._wanted, self._depth, self._limit = tx, wanted, depth, limit
        self._direct = direct
        self.root = place.point
        self.hits: dict[int, _Hit] = {}
        # Whoever reads one of these is affected.
        self.points = {self.root}
        self.cut: set[int] = set()
        # The assets just beyond the depth.
        self.deeper: set[int] = set()
        # Where each edge on the way leads, and the jobs of the indirect uses.
        self.edges: dict[int, Visit] = {}
        self.indirect_jobs: dict[int, Visit] = {}
        # The jobs that choose rows of a table by one of its own columns, as a DELETE does.
        self.in_place_jobs: list[tuple[int, Visit]] = []
        if place.column:
            self._from_column()
        else:
            self._follow("table", [Visit(place.point)])
        # A column that the limit left out may lead on, although its table is listed.
        self.is_capped = bool(self.cut)
        self.cut -= self.hits.keys()
        self.deeper -= {*self.hits, self.root[0]}

    def _from_column(self) -> None:
        db = self._tx.db
        reached = self._follow("column", [Visit(self.root)]).reached
        inner = {point: visit for point, visit in reached.items() if visit.depth < self._depth}
        uses = indirect_links(db, inner, Direction.DOWNSTREAM, self._wanted)
        # A filter or join on the column changes a table's rows, and so everything downstream.
        if not self._direct:
            self._follow("indirect", [inner[use.link.near].along(use.link) for use in uses])
        for link, kind, job_id, _ in uses:
            if link.far[0] in self.hits:
                self.hits[link.far[0]].used_for.add(kind)
            if job_id and not self._direct:
                self.indirect_jobs.setdefault(job_id, inner[link.near].along(link))
        own_uses = [] if self._direct else choosing_own_rows(db, {point[0] for point in inner})
        within = by_column(inner)
        self.in_place_jobs = [
            (job_id, inner[point])
            for asset_id, column_id, job_id, fields in own_uses
            for point in within[asset_id, column_id]
            if job_id and touches(fields, point)
        ]
        vague = into_wholes(self._tx, list(inner), Direction.DOWNSTREAM, self._wanted, False)
        # Each edge is taken from the nearest column.
        unknown = sorted({link.edge_id: link for link in reversed(vague)}.values())
        if not self._tx.assets([self.root[0]])[self.root[0]].name.is_stage:
            unknown = unless_through_paths(db, unknown)
        starts = [inner[link.near].along(link) for link in unknown]
        self.edges.update((start.edge_id, start) for start in starts if start.edge_id)
        self._follow("possible", starts)
        if last := reached.keys() - inner.keys():
            tables = {point[0] for point in last}
            beyond = links_with_unknown_columns(db, tables, Direction.DOWNSTREAM, self._wanted)
            if not self._direct:
                uses = indirect_links(db, last, Direction.DOWNSTREAM, self._wanted)
                beyond += [use.link for use in uses]
            self.deeper.update(link.far[0] for link in beyond)

    def _follow(self, usage: Usage, starts: list[Visit]) -> Walk:
        found = walk(
            self._tx, starts, Direction.DOWNSTREAM, self._wanted, self._depth, self._limit + 1
        )
        for point, visit in found.reached.items():
            if point in (self.root, (self.root[0], 0)):
                continue
            if point[0] not in self.hits and len(self.hits) >= self._limit:
                self.cut.add(point[0])
                continue
            hit = self.hits.setdefault(point[0], _Hit(usage, visit))
            self.points.add(point)
            if point[1]:
                hit.columns.append(point)
        for link in found.links:
            self.edges.setdefault(link.edge_id, found.reached[link.near].along(link))
        self.cut.update(link.far[0] for link in found.cut)
        if last := found.points_at(self._depth):
            beyond = finest_links(self._tx.db, last, Direction.DOWNSTREAM, self._wanted)
            self.deeper.update(link.far[0] for link in beyond)
        return found


def impact(
    tx: Transaction,
    place: Place,
    depth: int = WHOLE_WAY,
    limit: int = USUAL_AFFECTED,
    *,
    direct: bool = False,
) -> Impact:
    """`direct` leaves out what a column reaches only by joining, filtering or grouping rows."""
    # Edges of a work table that each run drops and makes again still count as current.
    wanted = EdgeFilter(
        superseded=False, spared_since=start_of_last_week(tx), spares_only_routine=True
    )
    current = _Reach(tx, place, wanted, depth, limit, direct)
    superseded: dict[int, _Hit] = {}
    # A capped walk cannot tell what only superseded edges reach.
    if not current.cut:
        ever = _Reach(tx, place, EVERY_EDGE, depth, min(2 * limit, MOST_NODES), direct)
        superseded = {id_: hit for id_, hit in ever.hits.items() if id_ not in current.hits}
    affected = _affected(tx, current.hits)
    jobs = _jobs(tx, current, limit)
    total = len(affected) + len(current.cut) + sum(job["only_reads"] for job in jobs)
    cut = cut_short_by(limit if current.is_capped else None, depth if current.deeper else None)
    touched = [place.asset.id, *current.hits]
    readers = readers_of(tx, current.points)
    answer: Impact = {
        "asset": tx.node(place.asset.id),
        "column": place.column_name,
        "total": total,
        "message": "",
        "assets": [item for item in affected if item["kind"] not in _APART],
        "dashboards": [item for item in affected if item["kind"] == AssetKind.DASHBOARD],
        "ml_models": [item for item in affected if item["kind"] == AssetKind.ML_MODEL],
        "definitions": [item for item in affected if item["kind"] == AssetKind.DEFINITION],
        "jobs": jobs,
        "readers": readers,
        "superseded": _affected(tx, superseded),
        "truncated": bool(current.cut),
        "left_out": len(current.cut),
        "coverage": None if total or readers else coverage(tx),
        "blind_spots": [
            *reads_not_collected(tx, touched),
            *blind_spots(tx, touched, of_columns=bool(place.column), cut_short=cut),
        ],
    }
    answer["message"] = _message(place, answer, direct=direct and bool(place.column))
    return answer


def _affected(tx: Transaction, hits: dict[int, _Hit]) -> list[Affected]:
    if not hits:
        return []
    nodes, owned = tx.nodes(hits), owners(tx, hits)
    columns = column_labels(tx, [point for hit in hits.values() for point in hit.columns])
    ways = paths(tx, [hit.visit for hit in hits.values()], Direction.DOWNSTREAM)
    found: list[Affected] = [
        {
            **nodes[id_],
            "owner": owned[id_][0] if id_ in owned else None,
            "distance": hit.visit.depth,
            "usage": hit.usage,
            "columns": list(dict.fromkeys(columns[point] for point in hit.columns)),
            "used_for": sorted(hit.used_for),
            "path": path,
        }
        for (id_, hit), path in zip(hits.items(), ways, strict=True)
    ]
    return sorted(found, key=lambda item: (item["distance"], item["name"]))


def _jobs(tx: Transaction, reach: _Reach, limit: int) -> list[AffectedJob]:
    met = list(reach.indirect_jobs.items())
    for edge_id, job_ids in jobs_on_edges(tx.db, reach.edges, EVERY_EDGE).items():
        met += [(job_id, reach.edges[edge_id]) for job_id in job_ids]
    met.sort(key=lambda pair: (pair[1].depth, pair[0]))
    writers = {job_id for job_id, _ in met}
    read = {id_: hit.visit for id_, hit in reach.hits.items()}
    read[reach.root[0]] = Visit(reach.root)
    readers = jobs_without_edges(tx.db, read, Direction.DOWNSTREAM)
    needing = [(job, read[id_]) for id_, job in readers] + reach.in_place_jobs
    met += sorted(needing, key=lambda pair: pair[1].depth)
    nearest: dict[int, Visit] = {}
    for job_id, visit in met:
        if len(nearest) < 2 * limit:
            nearest.setdefault(job_id, visit)
    ways = paths(tx, list(nearest.values()), Direction.DOWNSTREAM)
    return [
        {
            **job,
            "distance": nearest[id_].depth + (id_ not in writers),
            "only_reads": id_ not in writers,
            "path": path,
        }
        for (id_, job), path in zip(describe_jobs(tx, nearest).items(), ways, strict=True)
    ]


def _message(place: Place, answer: Impact, *, direct: bool) -> str:
    if read := answer["coverage"]:
        if direct:
            return (
                f"Nothing depends directly on {place.label}, {_as_far_as(read)}. "
                "Joins, filters and grouping were left out."
            )
        return f"Nothing depends on {place.label}, {_as_far_as(read)}."
    groups: Sequence[tuple[Sequence[object], str]] = (
        (answer["assets"], "asset"),
        (answer["dashboards"], "dashboard"),
        (answer["ml_models"], "ML model"),
        (answer["definitions"], "business definition"),
        (answer["jobs"], "job"),
    )
    reached = listed(counted(len(items), noun) for items, noun in groups if items)
    read_by = count_readers(answer["readers"])
    if not reached:
        return f"A change to {place.label} reaches its readers: {read_by}."
    more = f", and at least {answer['left_out']:,} more assets" if answer["truncated"] else ""
    also = f" It or what it reaches is read by {read_by}." if read_by else ""
    return f"A change to {place.label} reaches {reached}{more}.{also}"


def _as_far_as(read: Coverage) -> str:
    unclear = read["definitions_not_understood"]
    definitions = f"; {counted(unclear, 'definition')} not fully understood" if unclear else ""
    numbers = {"statement": read["statements"], "read": read["reads"]}
    if not any(numbers.values()):
        return f"but no history has been read{definitions}"
    start, end = read["history_from"], read["history_to"]
    span = f" from {start[:10]} to {end[:10]}" if start and end else ""
    rows = listed(counted(number, noun) for noun, number in numbers.items() if number)
    return (
        f"in the history read{span}: {rows}, "
        f"{read['not_understood']:,} not fully understood{definitions}"
    )
