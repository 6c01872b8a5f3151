"""Sources, and how much of their history has been read."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import case, func, select

from collector.store.db import Db
from collector.store.tables.catalog import assets
from collector.store.tables.history import ledger
from collector.store.tables.lineage import edges, flow_edges, flows
from collector.store.tables.progress import cursors, problems, sources

_c = cursors.c
_IS_HISTORY = _c.mode != "snapshot"


class SourceRow(NamedTuple):
    id: int
    name: str
    type: str
    namespace: str | None
    enabled: bool
    next_run_at: int | None


def all_sources(db: Db) -> list[SourceRow]:
    rows = select(*(sources.c[name] for name in SourceRow._fields)).order_by(sources.c.name)
    return [SourceRow(*row) for row in db.execute(rows)]


def sources_telling_of(db: Db, asset_ids: Collection[int]) -> dict[int, set[str]]:
    """The sources that gave the assets' table edges, each with the namespaces of those assets."""
    e, found = edges.c, dict[int, set[str]]()
    for asset, column in ((e.source_asset, e.source_column), (e.target_asset, e.target_column)):
        rows = select(flows.c.source_id, assets.c.namespace).distinct()
        rows = rows.where(db.among(assets.c.id, asset_ids), asset == assets.c.id, column == 0)
        rows = rows.where(flow_edges.c.edge_id == e.id, flows.c.id == flow_edges.c.flow_id)
        for source_id, namespace in db.execute(rows):
            found.setdefault(source_id, set()).add(namespace)
    return found


def history_spans(db: Db) -> dict[int, tuple[int, int]]:
    """From when to when each source's history has been read."""
    rows = select(_c.source_id, func.min(_c.start), func.max(_c.position)).where(_IS_HISTORY)
    return {id_: (start, end) for id_, start, end in db.execute(rows.group_by(_c.source_id))}


def count_statements(db: Db) -> tuple[int, int]:
    """Executions ever read, and those not fully understood. Scans the ledger."""
    # 0 and its inverse both mean no gaps: see merge/ledger.py.
    has_gaps = case((ledger.c.gaps.in_((0, ~0)), 0), else_=1)
    each = select(func.max(has_gaps).label("gaps")).group_by(ledger.c.execution).subquery()
    read, unclear = db.execute(select(func.count(), func.count().filter(each.c.gaps > 0))).one()
    return read, unclear


def count_unclear_definitions(db: Db) -> int:
    """Rows of snapshots whose problems are open."""
    p = problems.c
    rows = select(func.sum(p.rows)).where(p.mended_by.is_(None))
    rows = rows.where(_c.source_id == p.source_id, _c.relation == p.relation, ~_IS_HISTORY)
    return int(db.execute(rows).scalar() or 0)
