"""Choosing edges to list or export."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from sqlalchemy import ColumnElement, CompoundSelect, exists, func, or_, select

from collector.model.edges import Level
from collector.model.records import ComputedBy
from collector.store.db import Db
from collector.store.reads.fields import finest_links
from collector.store.reads.filters import (
    EVERY_EDGE,
    EdgeFilter,
    Patterns,
    both_ends_match,
    edge_conditions,
    has_flow,
)
from collector.store.reads.links import HAS_FILE_END, Direction, Point
from collector.store.tables.catalog import assets
from collector.store.tables.lineage import edges, flow_edges, flows
from collector.store.tables.views import edge_states

_e = edge_states.c
_EDGES_A_BATCH = 1000
_TARGETS_A_BATCH = 100
# For an edge within one table: it tells of more than a renamed column or a moved field.
_IS_NO_MOVE = (
    exists()
    .where(flow_edges.c.edge_id == _e.id, flow_edges.c.by_name.is_(None))
    .correlate(edge_states)
)


@dataclass(frozen=True)
class EdgeChoice:
    """An edge must meet every part that is given."""

    wanted: EdgeFilter = EVERY_EDGE
    level: Level = Level.ALL
    ids: Collection[int] | None = None
    # These table edges, and the column edges in them.
    within: Collection[int] | None = None
    # A point with no column stands for the asset and all its columns.
    source: Point | None = None
    target: Point | None = None
    touching: Point | None = None
    # False leaves out the columns of stages and paths, however narrow the choice is.
    file_columns: bool = True

    @property
    def takes_file_columns(self) -> bool:
        """Lists of whole tables' edges keep to the column edges between tables."""
        of_column = any(point and point[1] for point in (self.source, self.target, self.touching))
        return self.file_columns and (of_column or self.ids is not None or self.within is not None)


def _at(db: Db, end: str, point: Point, wanted: EdgeFilter) -> ColumnElement[bool]:
    if point[2:]:
        away = Direction.DOWNSTREAM if end == "source" else Direction.UPSTREAM
        return db.among(_e.id, {link.edge_id for link in finest_links(db, [point], away, wanted)})
    asset = _e[f"{end}_asset"] == point[0]
    return asset & (_e[f"{end}_column"] == point[1]) if point[1] else asset


def _conditions(db: Db, choice: EdgeChoice, patterns: Patterns) -> list[ColumnElement[bool]]:
    conditions = edge_conditions(choice.wanted)
    if choice.level is not Level.ALL:
        is_table = _e.source_column == 0
        conditions.append(is_table if choice.level is Level.TABLE else ~is_table)
    if choice.level is not Level.TABLE and not choice.takes_file_columns:
        is_reported = has_flow(flows.c.computed_by != ComputedBy.COLLECTOR.value)
        conditions.append((_e.source_column == 0) | ~HAS_FILE_END | is_reported)
        conditions.append(_e.table_edge_id.is_not(None) | _IS_NO_MOVE)
    if choice.ids is not None:
        conditions.append(db.among(_e.id, choice.ids))
    if choice.within is not None:
        conditions.append(db.among(_e.table_edge_id, choice.within))
    if choice.source:
        conditions.append(_at(db, "source", choice.source, choice.wanted))
    if choice.target:
        conditions.append(_at(db, "target", choice.target, choice.wanted))
    if choice.touching:
        ends = (_at(db, end, choice.touching, choice.wanted) for end in ("source", "target"))
        conditions.append(or_(*ends))
    if patterns:
        conditions.append(both_ends_match(_e, patterns))
    return conditions


def edge_ids(
    db: Db, choice: EdgeChoice, patterns: Patterns = (), *, after: int = 0, limit: int | None = None
) -> list[int]:
    """In order of id."""
    is_narrow = choice.within is not None or choice.source or choice.target or choice.touching
    # Adding 0 keeps the planner from scanning all edges by id to find a few.
    id_ = _e.id + 0 if is_narrow else _e.id
    rows = select(_e.id).where(id_ > after, *_conditions(db, choice, patterns)).order_by(id_)
    return list(db.execute(rows.limit(limit)).scalars())


def batches_by_id(db: Db, choice: EdgeChoice, patterns: Patterns) -> Iterator[list[int]]:
    after = 0
    while ids := edge_ids(db, choice, patterns, after=after, limit=_EDGES_A_BATCH):
        yield ids
        after = ids[-1]


def batches_by_target(db: Db, choice: EdgeChoice, patterns: Patterns) -> Iterator[list[int]]:
    """Each batch holds all the chosen edges of its targets."""
    chosen = select(_e.id).where(*_conditions(db, choice, patterns))
    if choice.ids is not None:
        yield list(db.execute(chosen).scalars())
        return
    page, after = select(assets.c.id).order_by(assets.c.id).limit(_TARGETS_A_BATCH), 0
    while targets := db.execute(page.where(assets.c.id > after)).scalars().all():
        yield list(db.execute(chosen.where(db.among(_e.target_asset, targets))).scalars())
        after = targets[-1]


def count_hidden(db: Db, choice: EdgeChoice, patterns: Patterns) -> int:
    if not patterns:
        return 0
    rows = select(func.count()).select_from(edge_states).where(*_conditions(db, choice, ()))
    return int(db.execute(rows.where(~both_ends_match(_e, patterns))).scalar_one())


def flows_not_shown(db: Db, flow_ids: Collection[int], patterns: Patterns) -> set[int]:
    """Flows that touch a hidden asset, or a table that could not be named."""
    return set(db.execute(_not_shown(lambda id_: db.among(id_, flow_ids), patterns)).scalars())


def with_flows_not_shown(db: Db, ids: Collection[int], patterns: Patterns) -> set[int]:
    """The edges that any such flow holds."""
    held = flow_edges.alias("held").c
    own = select(held.flow_id).where(db.among(held.edge_id, ids)).correlate(None)
    unshown = _not_shown(lambda id_: id_.in_(own), patterns)
    rows = select(held.edge_id).where(db.among(held.edge_id, ids), (held.flow_id + 0).in_(unshown))
    return set(db.execute(rows.distinct()).scalars())


def _not_shown(
    is_asked: Callable[[ColumnElement[int]], ColumnElement[bool]], patterns: Patterns
) -> CompoundSelect[int]:
    hidden = select(flow_edges.c.flow_id).where(
        is_asked(flow_edges.c.flow_id),
        edges.c.id == flow_edges.c.edge_id,
        ~both_ends_match(edges.c, patterns),
    )
    unsure = select(flows.c.id).where(is_asked(flows.c.id), ~flows.c.all_sources | flows.c.fallback)
    return hidden.union(unsure)
