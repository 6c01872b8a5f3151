"""Which points and edges lie around a table, a column or a job."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from collector.graph.names import Named, Place, find
from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.jobs import find_job
from collector.graph.walking.walks import Visit, Walk, walk, walk_along
from collector.model.errors import UsageError
from collector.model.stage_folders import split_folder
from collector.store.reads.fields import finest_links
from collector.store.reads.filters import EVERY_EDGE, EdgeFilter
from collector.store.reads.jobs import assets_without_edges, jobs_without_edges, links_of_job
from collector.store.reads.links import (
    Direction,
    Link,
    Point,
    links_from,
    outgoing_counts,
    passing,
    table_neighbours,
)

USUAL_NODES = 250
_EDGES_A_NODE = 8


@dataclass(frozen=True)
class View:
    """Around an asset or column, or else a job, whose inputs and outputs are its first step."""

    centre: Named | None = None
    job: str | None = None
    upstream: int = 1
    downstream: int = 1
    siblings: bool = False
    limit: int = USUAL_NODES
    wanted: EdgeFilter = EVERY_EDGE
    # Around a column, its points and links are fields where they can be, as around a field.
    fields: bool = False
    # In place of a centre, the ids of assets to start from. The limit cuts the last.
    assets: Sequence[int] | None = None


@dataclass
class Neighbourhood:
    place: Place | None
    job_id: int | None
    # Negative upstream.
    depths: dict[Point, int] = field(default_factory=dict)
    siblings: set[Point] = field(default_factory=set)
    # The fields that the walks reached, also where `depths` has only their columns.
    fields: list[Point] = field(default_factory=list)
    # Every edge among the points, from source to target.
    links: list[Link] = field(default_factory=list)
    # Each with a job that reads or writes it, though no edge among the points shows that.
    read_by: list[tuple[int, int]] = field(default_factory=list)
    written_by: list[tuple[int, int]] = field(default_factory=list)
    # By asset: how many edges its points have, among the points or not.
    incoming: Counter[int] = field(default_factory=Counter)
    outgoing: Counter[int] = field(default_factory=Counter)
    # The table edges that a walk had no room to take, each with the asset at its far end.
    unwalked: dict[int, int] = field(default_factory=dict)
    points_left_out: int = 0
    edges_left_out: int = 0


def neighbourhood(tx: Transaction, view: View) -> Neighbourhood:
    found, up_starts, down_starts, cut = _centre(tx, view)
    up, down = _both_ways(tx, view, found, up_starts, down_starts)
    for sign, walked in ((1, down), (-1, up)):
        for point, visit in walked.reached.items():
            if visit.depth < abs(found.depths.get(point, visit.depth + 1)):
                found.depths[point] = sign * visit.depth
    cut += up.cut + down.cut
    if view.siblings:
        cut += _add_siblings(tx, view, found, [p for p, a in up.reached.items() if a.depth == 1])
    _count_left_out(found, cut)
    is_of_column = found.place and found.place.column
    among = _column_links(tx, view, found) if is_of_column else _table_links(tx, view, found)
    walked_edges = {visit.edge_id for each in (up, down) for visit in each.reached.values()}
    among.sort(key=lambda link: link.edge_id not in walked_edges)
    found.links = among[: view.limit * _EDGES_A_NODE]
    found.edges_left_out += len(among) - len(found.links)
    if not view.wanted.asks_for_evidence:
        tables = [point[0] for point in found.depths if not point[1]]
        found.written_by += jobs_without_edges(tx.db, tables, Direction.UPSTREAM)
    return found


def _count_left_out(found: Neighbourhood, cut: list[Link]) -> None:
    cut = [link for link in cut if link.far not in found.depths]
    beyond, tables = found.unwalked, set(found.unwalked.values())
    if shown := tables.intersection(point[0] for point in found.depths):
        beyond = {id_: far for id_, far in beyond.items() if far not in shown}
    points = {link.far for link in cut}
    tables.difference_update(shown, (point[0] for point in points))
    found.points_left_out += len(points) + len(tables)
    found.edges_left_out = len(beyond) + len({id_ for id_, _, _ in cut if id_ not in beyond})


def _centre(
    tx: Transaction, view: View
) -> tuple[Neighbourhood, list[Visit], list[Visit], list[Link]]:
    if view.assets is not None:
        found = Neighbourhood(None, None, points_left_out=len(view.assets[view.limit :]))
        return found, [], [Visit((id_, 0)) for id_ in view.assets[: view.limit]], []
    if view.centre and not view.job:
        place = find(tx, view.centre)
        return Neighbourhood(place, None), [Visit(place.point)], [Visit(place.point)], []
    if view.centre or not view.job:
        raise UsageError("give either an asset or a job")
    job_id = find_job(tx, view.job).id
    links = links_of_job(tx.db, job_id)
    kept = passing(tx.db, [link.edge_id for link in links], view.wanted)
    inputs: dict[Point, Visit] = {}
    outputs: dict[Point, Visit] = {}
    cut = []
    for id_, source, target in (link for link in links if link.edge_id in kept):
        new = (source not in inputs) + (target not in outputs)
        if inputs and len(inputs) + len(outputs) + new > view.limit:
            cut += [Link(id_, source, target), Link(id_, target, source)]
        else:
            inputs.setdefault(source, Visit(source, 1, id_))
            outputs.setdefault(target, Visit(target, 1, id_))
    found = Neighbourhood(None, job_id)
    sides = (
        (Direction.DOWNSTREAM, inputs, found.read_by),
        (Direction.UPSTREAM, outputs, found.written_by),
    )
    for direction, starts, uses in () if view.wanted.asks_for_evidence else sides:
        for id_ in assets_without_edges(tx.db, job_id, direction):
            if len(inputs) + len(outputs) < view.limit:
                starts.setdefault((id_, 0), Visit((id_, 0), 1))
                uses.append((id_, job_id))
    return found, list(inputs.values()), list(outputs.values()), cut


def _both_ways(
    tx: Transaction,
    view: View,
    found: Neighbourhood,
    up_starts: list[Visit],
    down_starts: list[Visit],
) -> tuple[Walk, Walk]:
    """Each direction has half of the limit, and whatever the other leaves."""

    def go(starts: list[Visit], direction: Direction, depth: int, limit: int) -> Walk:
        if found.place and found.place.column:
            return walk(tx, starts, direction, view.wanted, depth, limit)

        def links_at(points: list[Point]) -> list[Link]:
            links = []
            for point, ends in table_neighbours(tx.db, points, direction, view.wanted).items():
                if direction is Direction.DOWNSTREAM:
                    found.outgoing[point[0]] = len(ends)
                if ends:
                    first = sorted(ends)[: room + 1]
                    links += [Link(id_, point, (ends.pop(id_), 0)) for id_ in first]
                    found.unwalked |= ends
            return sorted(links)

        return walk_along(links_at, starts, depth, limit)

    def upstream(limit: int) -> Walk:
        return go(up_starts, Direction.UPSTREAM, view.upstream, limit)

    # Both walks count the centre.
    room = view.limit + (view.job is None)
    up = upstream(min(room // 2, room - len(down_starts)))
    left = room - len(up.reached)
    down = go(down_starts, Direction.DOWNSTREAM, view.downstream, left)
    if up.cut and len(down.reached) < left:
        up = upstream(room - len(down.reached))
    return up, down


def _add_siblings(
    tx: Transaction, view: View, found: Neighbourhood, parents: list[Point]
) -> list[Link]:
    cut = []
    for link in finest_links(tx.db, parents, Direction.DOWNSTREAM, view.wanted):
        if link.far in found.depths:
            continue
        if len(found.depths) < view.limit:
            found.depths[link.far] = 0
            found.siblings.add(link.far)
        else:
            cut.append(link)
    return cut


def _table_links(tx: Transaction, view: View, found: Neighbourhood) -> list[Link]:
    """The links among the points, which also get their counts."""
    # Found from their targets, as few tables have many sources and some have thousands of readers.
    incoming = links_from(tx.db, found.depths, Direction.UPSTREAM, view.wanted)
    found.incoming.update([link.near[0] for link in incoming])
    if uncounted := [point for point in found.depths if point[0] not in found.outgoing]:
        found.outgoing.update(outgoing_counts(tx.db, uncounted, view.wanted))
    return [Link(id_, far, near) for id_, near, far in incoming if far in found.depths]


def _column_links(tx: Transaction, view: View, found: Neighbourhood) -> list[Link]:
    """The same around a column. A field that leads to a whole column is not found from there."""
    incoming = finest_links(tx.db, found.depths, Direction.UPSTREAM, view.wanted)
    outgoing = finest_links(tx.db, found.depths, Direction.DOWNSTREAM, view.wanted)
    among = [Link(id_, far, near) for id_, near, far in incoming if far in found.depths]
    among += (link for link in outgoing if link.far in found.depths)
    found.fields = [point for point in found.depths if split_folder(point[2:])[0]]
    keeps_fields = view.fields or (found.place and found.place.path)

    def shown(point: Point) -> Point:
        return point if keeps_fields else point[:2]

    for counts, links in ((found.incoming, incoming), (found.outgoing, outgoing)):
        counts.update(point[0] for _, point in {(id_, shown(near)) for id_, near, _ in links})
    farthest_first = sorted(found.depths, key=lambda point: -abs(found.depths[point]))
    depths = {shown(point): found.depths[point] for point in farthest_first}
    found.depths = {shown(point): depths[shown(point)] for point in found.depths}
    found.siblings = set(map(shown, found.siblings))
    return list(dict.fromkeys(Link(id_, shown(near), shown(far)) for id_, near, far in among))
