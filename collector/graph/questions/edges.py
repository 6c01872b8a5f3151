"""Listing edges, explaining one, and choosing those to export."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import cast

from collector.graph.errors import NoLineage, NotFound
from collector.graph.names import Named, Place, find
from collector.graph.permissions.redaction import shown_edges
from collector.graph.permissions.transaction import Paging, Transaction
from collector.graph.questions.blind_spots import blind_spots
from collector.graph.questions.fields import add_field_flows
from collector.graph.questions.neighbourhood import View, neighbourhood
from collector.graph.replies import lineage as replies
from collector.graph.replies.questions import Why
from collector.graph.walking.walks import MOST_SEARCHED, shortest_path
from collector.model.edges import Edge, Evidence, Level
from collector.model.errors import UsageError
from collector.store.reads import edge_lists
from collector.store.reads.edge_lists import EdgeChoice
from collector.store.reads.evidence import USUAL_PAGE, EvidencePage
from collector.store.reads.fields import finest_links, overlaps
from collector.store.reads.filters import CURRENT_EDGES, EVERY_EDGE, EdgeFilter
from collector.store.reads.links import Direction
from collector.store.reads.past import last_sighting

# For an edge that is asked about by itself.
_LONG_PAGE = EvidencePage(limit=100)
# An export is a stream, so its edges need not share one reply's room.
_EXPORTED_PAGE = EvidencePage(characters=20_000_000)


def as_reply(edge: Edge) -> replies.Edge:
    return cast(replies.Edge, edge.as_json())


def with_fields(
    tx: Transaction, edges: Iterable[Edge], wanted: EdgeFilter = EVERY_EDGE
) -> list[replies.Edge]:
    found = list(map(as_reply, edges))
    add_field_flows(tx, found, wanted)
    return found


def _replies(tx: Transaction, ids: Collection[int], page: EvidencePage) -> list[replies.Edge]:
    edges = {edge.id: edge for edge in shown_edges(tx, ids, page=page)}
    return with_fields(tx, [edges[id_] for id_ in ids])


def list_edges(
    tx: Transaction, choice: EdgeChoice, after: int, limit: int
) -> replies.Page[replies.Edge]:
    """Edges of which the caller may see both ends."""
    ids = edge_lists.edge_ids(tx.db, choice, tx.access.patterns, after=after, limit=limit + 1)
    edges = shown_edges(tx, ids[:limit], choice.wanted.as_of)
    return {
        "items": with_fields(tx, edges, choice.wanted),
        "next": str(ids[limit - 1]) if len(ids) > limit else None,
    }


def find_edge(
    tx: Transaction, edge_id: int, past: EdgeFilter = EVERY_EDGE, page: EvidencePage = _LONG_PAGE
) -> Edge:
    """The caller must see at least one of its ends. With a run, it is as that run left it."""
    as_of = past.as_of if past.run is None else last_sighting(tx.db, edge_id, past) or 0
    for edge in shown_edges(tx, [edge_id], as_of, page):
        if not (edge.source.withheld and edge.target.withheld):
            return edge
    raise NotFound(f"there is no edge {edge_id}{' at that time or in that run' * past.is_past}")


def list_evidence(
    tx: Transaction, edge_id: int, paging: Paging, past: EdgeFilter = EVERY_EDGE
) -> replies.Page[replies.Evidence]:
    """Latest first. A page of long statements ends before its limit."""
    edge = find_edge(tx, edge_id, past, EvidencePage(paging.limit, paging.offset))
    end = paging.offset + len(edge.evidence)
    return {
        "items": as_reply(edge)["evidence"],
        "next": str(end) if end < edge.evidence_count else None,
    }


def why(tx: Transaction, source: Named, target: Named) -> Why:
    start, end = find(tx, source), find(tx, target)
    if bool(start.column) != bool(end.column):
        raise UsageError("name two tables or two columns, not one of each")
    ids, cut = _way(tx, start, end)
    ends = [start.asset.id, end.asset.id]
    spots = blind_spots(tx, ends, of_columns=bool(start.column), cut_short=cut)
    if not ids:
        verdict = "no path was found" if cut else "no lineage is known"
        other_way = "; data flows the other way" if _way(tx, end, start)[0] else ""
        raise NoLineage(f"{verdict} from {start.label} to {end.label}{other_way}", spots)
    inner = EdgeChoice(level=Level.COLUMN, within=ids if len(ids) == 1 else [])
    return {
        "direct": len(ids) == 1,
        "edges": _replies(tx, ids, _LONG_PAGE),
        "column_edges": _replies(tx, edge_lists.edge_ids(tx.db, inner), USUAL_PAGE),
        "blind_spots": spots,
    }


def _way(tx: Transaction, start: Place, end: Place) -> tuple[list[int], str | None]:
    """The edges of a shortest path, current ones if possible; or why the search was cut short."""
    sources = finest_links(tx.db, [end.point], Direction.UPSTREAM, EVERY_EDGE)
    if direct := [link.edge_id for link in sources if overlaps(link.far, start.point)]:
        return direct[:1], None
    ever = shortest_path(tx, start.point, end.point, EVERY_EDGE)
    if ever is None:
        return [], (
            f"The search stopped after {MOST_SEARCHED:,} tables or columns. "
            "Ask about a place that lies between the two."
        )
    return (ever and shortest_path(tx, start.point, end.point, CURRENT_EDGES)) or ever, None


@dataclass(frozen=True)
class Selection:
    """The edges of an export. Those with an end that the caller may not see are only counted."""

    tx: Transaction
    choice: EdgeChoice
    hidden: int
    # Edges beyond a view's limit.
    left_out: int = 0
    with_all_evidence: bool = False

    def edges(self, *, by_target: bool = False) -> Iterator[Edge]:
        """A batch in memory at a time: by id, or with each target's edges together."""
        batches = edge_lists.batches_by_target if by_target else edge_lists.batches_by_id
        for ids in batches(self.tx.db, self.choice, self.tx.access.patterns):
            edges = shown_edges(self.tx, ids, self.choice.wanted.as_of, _EXPORTED_PAGE)
            yield from sorted(edges, key=lambda e: e.target.asset_id) if by_target else edges

    def evidence(self, edge: Edge) -> Iterator[Evidence]:
        """All of an edge's evidence, a page in memory at a time."""
        yield from edge.evidence
        offset = len(edge.evidence)
        while offset < edge.evidence_count:
            page = replace(_EXPORTED_PAGE, limit=10_000, offset=offset)
            [later] = shown_edges(self.tx, [edge.id], self.choice.wanted.as_of, page)
            yield from later.evidence
            offset += len(later.evidence)


def select_edges(tx: Transaction, view: View, level: Level) -> Selection:
    """Everything, for a view without a centre. Around a column there are only column edges."""
    if not (view.centre or view.job):
        return _selection(tx, EdgeChoice(view.wanted, level))
    found = neighbourhood(tx, view)
    ids = [link.edge_id for link in found.links]
    return replace(select_listed(tx, ids, view.wanted, level), left_out=found.edges_left_out)


def select_listed(
    tx: Transaction, ids: Collection[int], wanted: EdgeFilter, level: Level
) -> Selection:
    """A table edge stands for itself and its column edges, as far as `level` takes them."""
    within = edge_lists.edge_ids(tx.db, EdgeChoice(wanted, level, within=ids, file_columns=False))
    of_columns = edge_lists.edge_ids(tx.db, EdgeChoice(wanted, Level.COLUMN, ids=ids))
    return _selection(tx, EdgeChoice(wanted, ids={*within, *of_columns}))


def _selection(tx: Transaction, choice: EdgeChoice) -> Selection:
    hidden = edge_lists.count_hidden(tx.db, choice, tx.access.patterns)
    return Selection(tx, choice, hidden)
