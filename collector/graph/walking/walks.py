"""Breadth-first walks, one query a step. Each has a direction, a depth and a cap."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from collector.graph.permissions.redaction import column_labels
from collector.graph.permissions.transaction import Transaction
from collector.graph.replies.questions import Step
from collector.store.reads.fields import finest_links, overlaps
from collector.store.reads.filters import EdgeFilter
from collector.store.reads.links import Direction, Link, Point, by_column

MOST_DEPTH = 20
MOST_NODES = 10_000
# For questions that follow lineage to its end.
WHOLE_WAY = 200
# A search for one path keeps little about each point, so it may go much further than a walk.
MOST_SEARCHED = 500_000
# On all the paths of one list in an answer.
MOST_STEPS = 50_000


class Visit(NamedTuple):
    """A point that a walk reached, with the shortest path to it."""

    point: Point
    depth: int = 0
    edge_id: int | None = None
    previous: "Visit | None" = None

    def along(self, link: Link) -> "Visit":
        return Visit(link.far, self.depth + 1, link.edge_id, self)

    def back_to_start(self) -> Iterator["Visit"]:
        visit: Visit | None = self
        while visit:
            yield visit
            visit = visit.previous


@dataclass
class Walk:
    reached: dict[Point, Visit] = field(default_factory=dict)
    # Every link that was met and ends at a reached point, nearest first.
    links: list[Link] = field(default_factory=list)
    # Links to the points that the cap left out.
    cut: list[Link] = field(default_factory=list)

    def points_at(self, depth: int) -> list[Point]:
        return [point for point, visit in self.reached.items() if visit.depth == depth]

    def leads_on(self, links: Iterable[Link]) -> bool:
        """Whether any of the links ends where the walk has not been."""
        return any(link.far not in self.reached for link in links)


def walk(
    tx: Transaction,
    starts: Iterable[Visit],
    direction: Direction,
    wanted: EdgeFilter,
    depth: int = WHOLE_WAY,
    limit: int = MOST_NODES,
) -> Walk:
    return walk_along(lambda at: finest_links(tx.db, at, direction, wanted), starts, depth, limit)


def walk_along(
    links_at: Callable[[list[Point]], list[Link]],
    starts: Iterable[Visit],
    depth: int = WHOLE_WAY,
    limit: int = MOST_NODES,
) -> Walk:
    """A start joins the walk at its own depth. Starts count towards `limit`, but always fit."""
    found = Walk()
    waiting = sorted(starts, key=lambda start: start.depth)[::-1]
    frontier: list[Point] = []
    level = 0
    while frontier or waiting:
        while waiting and waiting[-1].depth <= level:
            start = waiting.pop()
            if found.reached.setdefault(start.point, start) is start:
                frontier.append(start.point)
        links = links_at(frontier) if frontier and level < depth else []
        frontier = _advance(found, links, limit)
        level += 1
    return found


def _advance(found: Walk, links: list[Link], limit: int) -> list[Point]:
    reached, frontier = found.reached, []
    if len(reached) < limit < len(reached) + len(links):
        links = _round_robin(links)
    for link in links:
        if link.far not in reached:
            if len(reached) >= limit:
                found.cut.append(link)
                continue
            reached[link.far] = reached[link.near].along(link)
            frontier.append(link.far)
        found.links.append(link)
    return frontier


def _round_robin(links: list[Link]) -> list[Link]:
    """Interleaves links by their start, so that one table's readers cannot fill the cap."""
    taken: Counter[Point] = Counter()

    def rank(link: Link) -> int:
        taken[link.near] += 1
        return taken[link.near]

    return sorted(links, key=rank)


def shortest_path(
    tx: Transaction, start: Point, end: Point, wanted: EdgeFilter
) -> list[int] | None:
    """Its edges from `start` on, or none. None itself means that the search was cut short.

    It grows from both ends, always at the one with fewer points to follow.
    """
    down, up = Direction.DOWNSTREAM, Direction.UPSTREAM
    walks = {down: Walk({start: Visit(start)}), up: Walk({end: Visit(end)})}
    frontiers = {down: [start], up: [end]}
    while all(frontiers.values()) and start != end:
        if sum(len(each.reached) for each in walks.values()) >= MOST_SEARCHED:
            return None
        side, other = sorted(frontiers, key=lambda direction: len(frontiers[direction]))
        links = finest_links(tx.db, frontiers[side], side, wanted)
        frontiers[side] = _advance(walks[side], links, MOST_SEARCHED)
        there = by_column(walks[other].reached)
        meetings = ((a, b) for a in frontiers[side] for b in there.get(a[:2], ()) if overlaps(a, b))
        if met := next(meetings, None):
            at = dict(zip((side, other), met, strict=True))
            before, after = (list(walks[w].reached[at[w]].back_to_start()) for w in (down, up))
            return [visit.edge_id for visit in (*before[::-1], *after) if visit.edge_id]
    return []


def paths(tx: Transaction, visits: Sequence[Visit], direction: Direction) -> list[list[Step]]:
    """The path to each visited point, in the direction that data flows.

    The nearest get whole paths, up to `MOST_STEPS` in all. The others keep their start and their
    last two steps, and the step after the gap says how many were left out.
    """
    ways: list[list[Visit]] = [[] for _ in visits]
    room = MOST_STEPS
    for index in sorted(range(len(visits)), key=lambda index: visits[index].depth):
        way = list(visits[index].back_to_start())
        room -= len(way)
        ways[index] = way if room >= 0 or len(way) <= 3 else [*way[:2], way[-1]]
    points = {visit.point for way in ways for visit in way}
    nodes = tx.nodes(sorted(point[0] for point in points))
    columns = column_labels(tx, points)

    def step(visit: Visit, before: Visit | None) -> Step:
        node, column = nodes[visit.point[0]], columns.get(visit.point)
        found: Step = {
            "node_id": node["id"],
            "label": node["label"],
            "column": column,
            "edge_id": None,
        }
        if before:
            nearer, farther = (before, visit) if is_down else (visit, before)
            found["edge_id"] = farther.edge_id
            if farther.previous is not nearer:
                found["steps_left_out"] = farther.depth - nearer.depth - 1
        return found

    is_down = direction is Direction.DOWNSTREAM
    ordered = (way[::-1] if is_down else way for way in ways)
    return [list(map(step, way, [None, *way])) for way in ordered]
