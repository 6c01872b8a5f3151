"""Observations about an asset, from recorded evidence alone. Each cites its edges."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, TypeAlias

from collector.graph.names import Place
from collector.graph.permissions.redaction import shown_edges
from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.impact import impact
from collector.graph.questions.versions import describe_change, schema_versions
from collector.graph.replies.questions import Insight, Insights
from collector.graph.words import counted, listed
from collector.model.edges import Edge, End, Level
from collector.model.names import search_key
from collector.model.steps import Transformation
from collector.model.times import iso
from collector.store.reads.edge_lists import EdgeChoice, edge_ids
from collector.store.reads.filters import CURRENT_EDGES
from collector.store.reads.jobs import incomplete_flows
from collector.store.reads.links import column_edge_counts

Kind: TypeAlias = Literal["summary", "impact", "transformation", "schema_drift", "evidence_gap"]

_MOST_EDGES = 1000
_MOST_CITED = 100
_MOST_OF_A_KIND = 20


def insights(tx: Transaction, place: Place) -> Insights:
    def load(choice: EdgeChoice) -> list[Edge]:
        return shown_edges(tx, edge_ids(tx.db, choice, limit=_MOST_EDGES))

    level = Level.COLUMN if place.column else Level.TABLE
    inputs = load(EdgeChoice(CURRENT_EDGES, level, target=place.point))
    outputs = load(EdgeChoice(CURRENT_EDGES, level, source=place.point))
    made_from = load(EdgeChoice(CURRENT_EDGES, Level.COLUMN, target=place.point))
    items = [
        _summary(place, inputs, outputs),
        _impact(tx, place),
        *_transformations(made_from),
        *_drift(tx, place, load),
        *_gaps(tx, place, inputs, outputs),
    ]
    return {"asset": tx.node(place.asset.id), "column": place.column_name, "items": items}


def _insight(kind: Kind, message: str, cited: Iterable[int], *, warning: bool = False) -> Insight:
    return {
        "kind": kind,
        "severity": "warning" if warning else "info",
        "message": message,
        "edge_ids": list(dict.fromkeys(cited))[:_MOST_CITED],
    }


def _ids(edges: Iterable[Edge]) -> list[int]:
    return [edge.id for edge in edges]


def _named(ends: Iterable[End]) -> str:
    """Such as "2 withheld columns and A.ID"."""
    distinct = dict.fromkeys(ends)
    names = [end.label for end in distinct if not end.withheld]
    if withheld := len(distinct) - len(names):
        noun = "column" if any(end.column for end in distinct) else "asset"
        return listed([counted(withheld, f"withheld {noun}"), *names])
    return listed(names)


def _summary(place: Place, inputs: Sequence[Edge], outputs: Sequence[Edge]) -> Insight:
    made = "has no known source"
    if inputs:
        made = f"is made from {_named(edge.source for edge in inputs)}"
    readers = _named(edge.target for edge in outputs)
    if len(outputs) == _MOST_EDGES:
        readers = f"at least {_MOST_EDGES:,} others"
    message = f"{place.label} {made}. " + (
        f"It feeds {readers}." if outputs else "It feeds nothing."
    )
    if written := [edge.last_seen for edge in inputs if edge.observed]:
        message += f" A run last wrote it at {iso(max(written))}."
    return _insight("summary", message, _ids([*inputs, *outputs]))


def _impact(tx: Transaction, place: Place) -> Insight:
    found = impact(tx, place)
    affected = [*found["dashboards"], *found["ml_models"], *found["definitions"], *found["assets"]]
    message = found["message"]
    if told := listed(item["owner"] for item in affected if item["owner"]):
        message += f" Owners to tell: {told}."
    cited = (step["edge_id"] for item in affected for step in item["path"] if step["edge_id"])
    return _insight("impact", message, cited, warning=bool(found["total"] or found["readers"]))


def _transformations(made_from: Sequence[Edge]) -> Iterator[Insight]:
    # Two statements may fill one column in different ways.
    ways: dict[tuple[str | None, ...], list[Edge]] = {}
    for edge in made_from:
        ways.setdefault((edge.target.column, edge.transformation, edge.expression), []).append(edge)
    copied: list[Edge] = []
    changed = []
    for (column, kind, expression), edges in ways.items():
        sources = _named(edge.source for edge in edges)
        if kind in (Transformation.AGGREGATION, Transformation.TRANSFORMATION):
            verb = "aggregated" if kind == Transformation.AGGREGATION else "computed"
            how = f", as {expression}" if expression else ""
            changed.append((f"{column} is {verb} from {sources}{how}.", edges))
        elif kind != Transformation.IDENTITY:
            changed.append((f"{column} comes from {sources}; how is not known.", edges))
        elif any(edge.renamed for edge in edges):
            changed.append((f"{column} is a renamed copy of {sources}.", edges))
        else:
            copied += edges
    for message, edges in changed[:_MOST_OF_A_KIND]:
        yield _insight("transformation", message, _ids(edges))
    if rest := changed[_MOST_OF_A_KIND:]:
        message = f"Computed or renamed too: {counted(len(rest), 'more column')}."
        yield _insight("transformation", message, _ids(e for _, edges in rest for e in edges))
    if copied:
        names = listed(edge.target.column or "" for edge in copied)
        yield _insight("transformation", f"Copied unchanged: {names}.", _ids(copied))


def _drift(
    tx: Transaction, place: Place, load: Callable[[EdgeChoice], list[Edge]]
) -> Iterator[Insight]:
    """Changes to the asset and to its sources, citing the edges that read a changed column."""
    point = (place.asset.id, 0)
    read = load(EdgeChoice(CURRENT_EDGES, touching=point, level=Level.TABLE))
    asset_ids = {place.asset.id, *(edge.source.asset_id for edge in read)}
    changes = [
        (version, id_)
        for id_, versions in schema_versions(tx, asset_ids).items()
        for version in versions[1:]
    ]
    changes.sort(key=lambda change: -change[0].at)
    for (at, change), id_ in changes[:_MOST_OF_A_KIND]:
        target = None if id_ == place.asset.id else point
        leaving = load(EdgeChoice(CURRENT_EDGES, source=(id_, 0), target=target))
        broken = set(map(search_key, [*change["removed"], *(c["name"] for c in change["changed"])]))
        affected = [edge for edge in leaving if broken & _columns_read(edge)]
        message = f"{tx.node(id_)['label']} changed on {iso(at)[:10]}: {describe_change(change)}."
        if affected:
            message += f" That feeds {_named(edge.target for edge in affected)}."
        beside = (e for e in read if id_ in (e.source.asset_id, e.target.asset_id))
        yield _insight("schema_drift", message, _ids(affected or beside), warning=bool(affected))


def _columns_read(edge: Edge) -> set[str]:
    return {search_key(c) for c in (edge.source.column, *(u.column for u in edge.indirect)) if c}


def _gaps(
    tx: Transaction, place: Place, inputs: Sequence[Edge], outputs: Sequence[Edge]
) -> Iterator[Insight]:
    edges = [*inputs, *outputs]
    incomplete = incomplete_flows(tx.db, [edge.evidence[0].flow_id for edge in edges])
    with_columns = column_edge_counts(tx.db, _ids(edges), CURRENT_EDGES)
    nodes = tx.nodes(end.asset_id for edge in edges for end in (edge.source, edge.target))

    def other(edge: Edge) -> int:
        ends = edge.source.asset_id, edge.target.asset_id
        return ends[1] if ends[0] == place.asset.id else ends[0]

    tests: tuple[tuple[str, Callable[[Edge], bool]], ...] = (
        ("No run has confirmed", lambda edge: not edge.observed),
        ("Only part of the statement was understood for",
         lambda edge: edge.evidence[0].flow_id in incomplete),
        ("No columns are known for",
         lambda edge: not (edge.source.column or edge.indirect or edge.id in with_columns)),
        ("No catalog lists the other end of", lambda edge: nodes[other(edge)]["external"]),
    )  # fmt: skip
    for gap, test in tests:
        if found := list(filter(test, edges)):
            others = listed(nodes[other(edge)]["label"] for edge in found)
            message = f"{gap} {counted(len(found), 'edge')}: {others}."
            yield _insight("evidence_gap", message, _ids(found), warning=True)
