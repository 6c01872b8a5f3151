"""Reading edges with their evidence."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import select

from collector.model.edges import Edge, End, Indirect
from collector.model.names import AssetName
from collector.store.db import Db
from collector.store.reads.assets import column_names
from collector.store.reads.evidence import USUAL_PAGE, EvidencePage, evidence_pages, evidence_totals
from collector.store.reads.past import edges_as_of
from collector.store.tables.catalog import assets, columns
from collector.store.tables.lineage import edges, indirect_uses
from collector.store.tables.views import edge_states

_ENDS = "id", "source_asset", "source_column", "target_asset", "target_column"


def load_edges(
    db: Db, ids: Collection[int], page: EvidencePage = USUAL_PAGE, as_of: int | None = None
) -> list[Edge]:
    """The edges among `ids` that are not deleted, and had been seen by `as_of`, by id."""
    if not ids:
        return []
    totals = evidence_totals(db, ids, as_of)
    evidence = evidence_pages(db, totals, page, as_of)
    e = edge_states.c
    # Each derived column costs a subquery for each edge.
    states = select(*(e[name] for name in _ENDS), e.superseded, e.executions, e.note)
    rows = sorted(db.rows(states.where(db.among(e.id, totals))))
    ranked = select(e.id, e.transformation, e.expression)
    several = [id_ for id_, own in totals.items() if own.pieces > 1]
    told = {r[0]: r[1:] for r in db.rows(ranked.where(db.among(e.id, several)))} if several else {}
    ends = _named(db, rows)
    indirect = _indirect(db, [id_ for id_, (source, _) in ends.items() if not source.column_id])
    found = []
    for id_, _, _, _, _, superseded, count, note in rows:
        own = totals[id_]
        transformation, expression = told.get(id_) or (own.transformation, own.expression)
        found.append(
            Edge(
                id_,
                *ends[id_],
                transformation,
                expression,
                bool(superseded),
                count,
                note,
                tuple(indirect.get(id_, ())),
                own.origins,
                own.observed,
                own.first_seen,
                own.last_seen,
                evidence[id_],
                own.pieces,
            )
        )
    return found if as_of is None else edges_as_of(db, found, as_of)


def ends_of(db: Db, ids: Collection[int]) -> dict[int, tuple[End, End]]:
    ends = select(*(edges.c[name] for name in _ENDS))
    return _named(db, db.rows(ends.where(db.among(edges.c.id, ids))))


def _named(db: Db, rows: list[tuple[Any, ...]]) -> dict[int, tuple[End, End]]:
    """The rows start with `_ENDS`."""
    points = {row[1:3] for row in rows} | {row[3:5] for row in rows}
    named = select(assets.c.id, assets.c.name, assets.c.namespace)
    named = named.where(db.among(assets.c.id, {id_ for id_, _ in points}))
    asset = {id_: AssetName(name, namespace) for id_, name, namespace in db.rows(named)}
    column = column_names(db, {id_ for _, id_ in points if id_})
    end = {(a, c): End(a, asset[a], c, column.get(c)) for a, c in points}
    return {row[0]: (end[row[1:3]], end[row[3:5]]) for row in rows}


def _indirect(db: Db, ids: Collection[int]) -> dict[int, list[Indirect]]:
    if not ids:
        return {}
    rows = db.rows(
        select(indirect_uses.c.edge_id, columns.c.name, indirect_uses.c.kind)
        .join(columns, columns.c.id == indirect_uses.c.column_id)
        .where(db.among(indirect_uses.c.edge_id, ids))
        .distinct()
    )
    found: dict[int, list[Indirect]] = {}
    for edge_id, column, kind in sorted(rows):
        found.setdefault(edge_id, []).append(Indirect(column, kind))
    return found
