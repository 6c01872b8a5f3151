"""Edges as bare links, for walks."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from enum import Enum
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import orjson
from sqlalchemy import ColumnElement, Select, Text, case, cast, exists, false, func, select

from collector.model.fields import paths_overlap
from collector.model.names import AssetKind
from collector.model.steps import FieldPath
from collector.store.db import Db
from collector.store.reads.filters import EdgeFilter, edge_conditions, has_flow, was_replaced
from collector.store.tables.catalog import assets, columns
from collector.store.tables.lineage import edges, flow_edges, flows, indirect_uses
from collector.store.tables.views import edge_states

_e = edge_states.c
_COLUMN_EDGES = (
    exists()
    .where(edges.c.table_edge_id == _e.id, edges.c.source_column != 0)
    .correlate(edge_states)
)
_HAS_COLUMNS = _COLUMN_EDGES.where(edges.c.deleted_at.is_(None))
_LOST_COLUMNS = _COLUMN_EDGES.where(edges.c.deleted_at.is_not(None))
_deleted = edges.alias().c
_DELETED = select(_deleted.id).where(_deleted.deleted_at.is_not(None))
HAS_FILE_END = (
    exists()
    .where(assets.c.id.in_([_e.source_asset, _e.target_asset]))
    .where(assets.c.kind.in_([AssetKind.STAGE.value, AssetKind.PATH.value]))
    .correlate(edge_states)
)

# An asset's id and a column's, which is 0 for the asset as a whole; then a field's path, if any.
Point: TypeAlias = tuple[int, int, *tuple[str, ...]]


class Direction(Enum):
    UPSTREAM = -1
    DOWNSTREAM = 1


class Link(NamedTuple):
    """An edge as a walk takes it, from `near` to `far`."""

    edge_id: int
    near: Point
    far: Point


class IndirectLink(NamedTuple):
    link: Link
    kind: str
    job_id: int | None
    flow_id: int


def _ends(direction: Direction, e: Any = _e) -> tuple[Any, ...]:
    source, target = (e.source_asset, e.source_column), (e.target_asset, e.target_column)
    return source + target if direction is Direction.DOWNSTREAM else target + source


def _from_points(
    db: Db, query: Select[*tuple[Any, ...]], points: Collection[Point], direction: Direction
) -> Select[*tuple[Any, ...]]:
    """The points are all assets, or all columns."""
    asset, column = _ends(direction)[:2]
    if column_ids := [point[1] for point in points if point[1]]:
        c = columns.c
        return query.where(db.among(c.id, column_ids), asset == c.asset_id, column == c.id)
    return query.where(db.among(asset, [point[0] for point in points]), column == 0)


def _links(db: Db, query: Select[*tuple[Any, ...]]) -> list[Link]:
    # Sorting in SQL would tempt the planner to scan by id.
    rows = sorted(db.rows(query), key=itemgetter(0))
    return [Link(id_, (a, b), (c, d)) for id_, a, b, c, d in rows]


def links_from(
    db: Db, points: Collection[Point], direction: Direction, wanted: EdgeFilter
) -> list[Link]:
    rows = select(_e.id, *_ends(direction)).where(*edge_conditions(wanted))
    return _links(db, _from_points(db, rows, points, direction))


def table_neighbours(
    db: Db, points: Collection[Point], direction: Direction, wanted: EdgeFilter
) -> dict[Point, dict[int, int]]:
    """For each asset, by edge, the asset at the far end.

    A table may have thousands of readers, whose ids cost far less as one text than as rows.
    """
    conditions, e = edge_conditions(wanted), _e
    if not (conditions or db.is_postgres):
        # The view reads each row to see whether it was deleted. This needs only indexes.
        e, conditions = edges.c, [edges.c.id.not_in(_DELETED)]
    near, near_column, far, _ = _ends(direction, e)
    # SQLite is quicker to join numbers as they are.
    ids = (cast(column, Text) if db.is_postgres else column for column in (e.id, far))
    lists = (func.aggregate_strings(column, ",") for column in ids)
    rows = select(near, *lists).where(*conditions, near_column == 0).group_by(near)
    found: dict[Point, dict[int, int]] = {point: {} for point in points}
    for asset_id, *listed in db.rows(rows.where(db.among(near, [point[0] for point in points]))):
        found[asset_id, 0] = dict(zip(*(orjson.loads(f"[{ids}]") for ids in listed), strict=True))
    return found


def outgoing_counts(db: Db, points: Collection[Point], wanted: EdgeFilter) -> dict[int, int]:
    """By asset."""
    rows = select(_e.source_asset, func.count()).where(*edge_conditions(wanted))
    rows = _from_points(db, rows.group_by(_e.source_asset), points, Direction.DOWNSTREAM)
    return dict(db.rows(rows))


def links_with_unknown_columns(
    db: Db,
    asset_ids: Collection[int],
    direction: Direction,
    wanted: EdgeFilter,
    *,
    of_files: bool = False,
) -> list[Link]:
    """The assets' table edges for which no evidence lists every column that is read.

    `of_files` keeps only those with a stage or a path at an end.
    """
    rows = select(_e.id, *_ends(direction)).where(*edge_conditions(wanted))
    is_unknown = _has_unknown_columns(direction)
    rows = rows.where(case((HAS_FILE_END, is_unknown), else_=false()) if of_files else is_unknown)
    return _links(db, _from_points(db, rows, [(id_, 0) for id_ in asset_ids], direction))


@cache
def _has_unknown_columns(direction: Direction) -> ColumnElement[bool]:
    f = flows.c
    current = ~was_replaced(_e.target_asset, ("sources", "columns"))
    complete = f.all_columns & ~f.fallback
    # Only our own parse can tell that no column is read at all.
    told = complete & ((f.computed_by == "collector") | _HAS_COLUMNS)
    told &= ~was_replaced(_e.target_asset, ("sources",))
    # Columns stay unknown while any current statement on the edge was not fully understood.
    unclear_run = has_flow(f.observed, f.computed_by == "collector", ~complete, current)
    unclear_run &= ~has_flow(told, f.computed_by == "warehouse")
    declared_whole = has_flow(f.kind == "declaration", ~complete) & ~has_flow(told, f.observed)
    unknown = ~has_flow(told) | unclear_run | declared_whole
    # A table edge that was deleted and declared again lacks the column edges that went with it.
    unknown |= _LOST_COLUMNS & (~_HAS_COLUMNS | has_flow(f.kind == "declaration"))
    # A file or a model is made from columns, even where no statement names them.
    trains = exists().where(assets.c.id == _e.target_asset)
    trains = trains.where(assets.c.kind == AssetKind.ML_MODEL.value)
    unknown |= (HAS_FILE_END | trains.correlate(edge_states)) & ~_HAS_COLUMNS
    if direction is Direction.UPSTREAM:
        # A source of which no column is read, as in EXISTS, still decides which rows there are.
        unknown |= ~_HAS_COLUMNS & ~exists().where(indirect_uses.c.edge_id == _e.id)
    return unknown


def unless_through_paths(db: Db, links: list[Link]) -> list[Link]:
    """Leaves out the table edges from a stage where the paths behind it tell the same, by folder.

    That is so if each of the edge's loads, and each unload to the stage, also names a path.
    """
    if not links:
        return links
    into = edges.alias().c
    unload = has_flow(~_names_path("target_asset"), edge_id=into.id)
    unloads = exists().where(into.target_asset == _e.source_asset, into.target_column == 0, unload)
    rows = select(_e.id).where(db.among(_e.id, {link.edge_id for link in links}))
    rows = rows.where(assets.c.id == _e.source_asset, assets.c.kind == AssetKind.STAGE.value)
    rows = rows.where(~has_flow(~_names_path("source_asset")), ~unloads.correlate(edge_states))
    repeated = set(db.execute(rows).scalars())
    return [link for link in links if link.edge_id not in repeated]


def _names_path(end: str) -> ColumnElement[bool]:
    """Whether the flow has an edge with a path at this end."""
    held, edge, path = flow_edges.alias().c, edges.alias().c, assets.alias().c
    its_edges = exists().where(held.flow_id == flows.c.id, edge.id == held.edge_id)
    return its_edges.where(path.id == edge[end], path.kind == AssetKind.PATH.value).correlate(flows)


def indirect_links(
    db: Db, points: Collection[Point], direction: Direction, wanted: EdgeFilter
) -> list[IndirectLink]:
    """Links between a column that is used in a join, filter or the like, and the table written.

    Downstream, a field's links are those of the uses that take some or all of it.
    """
    u = indirect_uses.c
    column, table = (_e.source_asset, u.column_id), (_e.target_asset, _e.target_column)
    is_down = direction is Direction.DOWNSTREAM
    ends = column + table if is_down else table + column
    rows = select(_e.id, *ends, u.fields, u.kind, flows.c.job_id, u.flow_id)
    rows = rows.where(_e.id == u.edge_id, flows.c.id == u.flow_id, *edge_conditions(wanted))
    if is_down:
        rows = rows.where(db.among(u.column_id, [point[1] for point in points]))
    else:
        rows = _from_points(db, rows, points, direction)
    if wanted.superseded is False:
        rows = rows.where(~was_replaced(_e.target_asset, ("columns",)))
    within = by_column(points)
    found: list[IndirectLink] = []
    for id_, a, b, c, d, fields, *rest in db.execute(rows).all():
        if is_down:
            links = [Link(id_, p, (c, d)) for p in within[a, b] if touches(fields, p)]
        else:
            links = [Link(id_, (a, b), (c, d, *path)) for path in paths_in(fields)]
        found += (IndirectLink(link, *rest) for link in links)
    return sorted(found, key=lambda use: use[:2])


def by_column(points: Iterable[Point]) -> defaultdict[Point, list[Point]]:
    """The points under their columns: a column under itself, and a field under the one it is in."""
    found: defaultdict[Point, list[Point]] = defaultdict(list)
    for point in points:
        found[point[:2]].append(point)
    return found


def paths_in(fields: str | None) -> list[FieldPath]:
    """From the `fields` of a use or a read."""
    return [()] if fields is None else list(map(tuple, orjson.loads(fields)))


def touches(fields: str | None, point: Point) -> bool:
    """Whether a use or read of these `fields` of the point's column takes any of the point."""
    return len(point) == 2 or any(paths_overlap(path, point[2:]) for path in paths_in(fields))


def columns_written(db: Db, flow_ids: Collection[int]) -> dict[tuple[int, int], set[int]]:
    """By flow and target asset."""
    held, e = flow_edges.c, edges.c
    rows = select(held.flow_id, e.target_asset, e.target_column).where(e.target_column != 0)
    found: dict[tuple[int, int], set[int]] = {}
    for flow_id, asset_id, column_id in db.execute(
        rows.where(db.among(held.flow_id, flow_ids), e.id == held.edge_id)
    ):
        found.setdefault((flow_id, asset_id), set()).add(column_id)
    return found


def passing(db: Db, edge_ids: Collection[int], wanted: EdgeFilter) -> set[int]:
    """The edges that pass the filter."""
    rows = select(_e.id).where(db.among(_e.id, edge_ids), *edge_conditions(wanted))
    return set(db.execute(rows).scalars())


def column_edge_counts(db: Db, edge_ids: Collection[int], wanted: EdgeFilter) -> dict[int, int]:
    rows = select(_e.table_edge_id, func.count()).group_by(_e.table_edge_id)
    rows = rows.where(db.among(_e.table_edge_id, edge_ids), _e.source_column != 0)
    return dict(db.rows(rows.where(*edge_conditions(wanted))))
