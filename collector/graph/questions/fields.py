"""The parts of replies that tell of field flows, windows and join keys."""

from collections.abc import Collection, Iterable, Sequence

from collector.graph.permissions.redaction import column_labels
from collector.graph.permissions.transaction import RESTRICTED, Transaction
from collector.graph.replies.fields import ColumnOf, FieldFlow, Join, Window
from collector.graph.replies.lineage import Edge
from collector.model.steps import IndirectKind
from collector.store.reads import columns as stored
from collector.store.reads.fields import EdgeField, edge_fields, overlaps, with_field_flows
from collector.store.reads.filters import EVERY_EDGE, EdgeFilter
from collector.store.reads.links import Direction, Point, by_column, indirect_links


def add_field_flows(
    tx: Transaction, edges: Sequence[Edge], wanted: EdgeFilter = EVERY_EDGE
) -> None:
    """Sets `fields` on the column edges that have any, and whose ends the caller may see."""
    shown = [
        edge
        for edge in edges
        if "column" in edge["source"]
        and RESTRICTED not in (edge["source"]["namespace"], edge["target"]["namespace"])
    ]
    fields = edge_fields(tx.db, with_field_flows(tx.db, [edge["id"] for edge in shown]), wanted)
    for edge in shown:
        if any(field.source_path or field.target_path for field in fields[edge["id"]]):
            edge["fields"] = [_field_flow(edge, field) for field in fields[edge["id"]]]


def _field_flow(edge: Edge, field: EdgeField) -> FieldFlow:
    return {
        "source": ".".join((edge["source"]["column"], *field.source_path)),
        "target": ".".join((edge["target"]["column"], *field.target_path)),
        "transformation": field.how.value,
        "carries_fields": field.carries_fields,
        "superseded": field.superseded,
    }


def windows_into(tx: Transaction, points: Iterable[Point], wanted: EdgeFilter) -> list[Window]:
    """What orders or partitions these columns."""
    column_ids = {point[1] for point in points if point[1]}
    return _windows(tx, stored.windows_of(tx.db, column_ids, wanted) if column_ids else [])


def revealing_uses(tx: Transaction, points: Collection[Point]) -> tuple[list[Join], list[Window]]:
    """Where the points are join keys, and which columns they order or partition."""
    uses = indirect_links(tx.db, points, Direction.DOWNSTREAM, EVERY_EDGE)
    joins = [use for use in uses if use.kind == IndirectKind.JOIN]
    keys = stored.join_keys(tx.db, {use.flow_id for use in joins})
    others: dict[tuple[Point, int, int], set[Point]] = {}
    for (edge_id, key, target), _, _, flow_id in joins:
        found = others.setdefault((key, target[0], edge_id), set())
        found.update(other for other in keys[flow_id, target[0]] if other[0] != key[0])
    shown = _columns(tx, {*(key for key, _, _ in others), *(p for o in others.values() for p in o)})
    targets = tx.nodes(target for _, target, _ in others)
    described: list[Join] = [
        {
            "key": shown[key],
            "target_node_id": targets[target]["id"],
            "target": targets[target]["label"],
            "edge_id": edge_id,
            "joined_with": [shown[other] for other in sorted(found)],
        }
        for (key, target, edge_id), found in others.items()
    ]
    ordered = stored.windowed_columns(tx.db, {use.flow_id for use in uses})
    traced = by_column(points)
    windows = [
        window
        for window in stored.windows_of(tx.db, ordered, EVERY_EDGE)
        if any(overlaps(point, window.source) for point in traced[window.source[:2]])
    ]
    return described, _windows(tx, windows)


def _windows(tx: Transaction, windows: Sequence[stored.Window]) -> list[Window]:
    shown = _columns(tx, {end for window in windows for end in window[:2]})
    return [{"source": shown[a], "target": shown[b], "kind": kind} for a, b, kind in windows]


def _columns(tx: Transaction, points: Collection[Point]) -> dict[Point, ColumnOf]:
    nodes = tx.nodes(point[0] for point in points)
    return {
        point: {"node_id": nodes[point[0]]["id"], "label": nodes[point[0]]["label"], "column": name}
        for point, name in column_labels(tx, points).items()
    }
