"""Which points and edges lie around a table, a column or a job."""

from collections import Counter
from dataclasses import dataclass, field

from collector.graph.names import Named, Place, find
from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.jobs import find_job
from collector.graph.walking.walks import Visit, Walk, walk
from collector.model.errors import UsageError
from collector.store.reads.filters import EVERY_EDGE, EdgeFilter
from collector.store.reads.jobs import assets_without_edges, jobs_without_edges, links_of_job
from collector.store.reads.links import Direction, Link, Point, links_from, outgoing_counts, passing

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


@dataclass
class Neighbourhood:
    place: Place | None
    job_id: int | None
    # Negative upstream.
    depths: dict[Point, int] = field(default_factory=dict)
    siblings: set[Point] = field(default_factory=set)
    # Every edge among the points, from source to target.
    links: list[Link] = field(default_factory=list)
    # Each with a job that reads or writes it, though no edge among the points shows that.
    read_by: list[tuple[int, int]] = field(default_factory=list)
    written_by: list[tuple[int, int]] = field(default_factory=list)
    # How many edges each point has, among the points or not.
    incoming: Counter[Point] = field(default_factory=Counter)
    outgoing: Counter[Point] = field(default_factory=Counter)
    points_left_out: int = 0
    edges_left_out: int = 0


def neighbourhood(tx: Transaction, view: View) -> Neighbourhood:
    found, up_starts, down_starts, cut = _centre(tx, view)
    up, down = _both_ways(tx, view, up_starts, down_starts)
    for sign, walked in ((1, down), (-1, up)):
        for point, visit in walked.reached.items():
            if visit.depth < abs(found.depths.get(point, visit.depth + 1)):
                found.depths[point] = sign * visit.depth
    cut += up.cut + down.cut
    if view.siblings:
        cut += _add_siblings(tx, view, found, [p for p, a in up.reached.items() if a.depth == 1])
    _add_links(tx, view, found, {a.edge_id for w in (up, down) for a in w.reached.values()})
    if not view.wanted.asks_for_evidence:
        tables = [asset_id for asset_id, column_id in found.depths if not column_id]
        found.written_by += jobs_without_edges(tx.db, tables, Direction.UPSTREAM)
    cut = [link for link in cut if link.far not in found.depths]
    found.points_left_out = len({link.far for link in cut})
    found.edges_left_out += len({link.edge_id for link in cut})
    return found


def _centre(
    tx: Transaction, view: View
) -> tuple[Neighbourhood, list[Visit], list[Visit], list[Link]]:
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
    tx: Transaction, view: View, up_starts: list[Visit], down_starts: list[Visit]
) -> tuple[Walk, Walk]:
    """Each direction has half of the limit, and whatever the other leaves."""

    def upstream(limit: int) -> Walk:
        return walk(tx, up_starts, Direction.UPSTREAM, view.wanted, view.upstream, limit)

    # Both walks count the centre.
    room = view.limit + (view.job is None)
    up = upstream(min(room // 2, room - len(down_starts)))
    left = room - len(up.reached)
    down = walk(tx, down_starts, Direction.DOWNSTREAM, view.wanted, view.downstream, left)
    if up.cut and len(down.reached) < left:
        up = upstream(room - len(down.reached))
    return up, down


def _add_siblings(
    tx: Transaction, view: View, found: Neighbourhood, parents: list[Point]
) -> list[Link]:
    cut = []
    for link in links_from(tx.db, parents, Direction.DOWNSTREAM, view.wanted):
        if link.far in found.depths:
            continue
        if len(found.depths) < view.limit:
            found.depths[link.far] = 0
            found.siblings.add(link.far)
        else:
            cut.append(link)
    return cut


def _add_links(tx: Transaction, view: View, found: Neighbourhood, walked: set[int | None]) -> None:
    # Found from their targets, as few tables have many sources and some have thousands of readers.
    incoming = links_from(tx.db, found.depths, Direction.UPSTREAM, view.wanted)
    among = [Link(id_, far, near) for id_, near, far in incoming if far in found.depths]
    among.sort(key=lambda link: link.edge_id not in walked)
    found.links = among[: view.limit * _EDGES_A_NODE]
    found.edges_left_out = len(among) - len(found.links)
    found.incoming.update(link.near for link in incoming)
    found.outgoing.update(outgoing_counts(tx.db, found.depths, view.wanted))
