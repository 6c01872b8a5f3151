"""Reading edges with their evidence."""

from collections.abc import Collection

from sqlalchemy import select

from collector.model.edges import Edge, End, Indirect
from collector.model.names import AssetName
from collector.store.db import Db
from collector.store.reads.evidence import USUAL_PAGE, EvidencePage, evidence_pages, evidence_totals
from collector.store.reads.past import edges_as_of
from collector.store.tables.catalog import assets, columns
from collector.store.tables.lineage import edges, indirect_uses
from collector.store.tables.views import edge_states


def load_edges(
    db: Db, ids: Collection[int], page: EvidencePage = USUAL_PAGE, as_of: int | None = None
) -> list[Edge]:
    """The edges among `ids` that are not deleted, and had been seen by `as_of`, by id."""
    if not ids:
        return []
    e = edge_states.c
    states = select(e.id, e.transformation, e.expression, e.superseded, e.executions, e.note)
    rows = db.execute(states.where(db.among(e.id, ids)).order_by(e.id)).all()
    ends, totals = ends_of(db, ids), evidence_totals(db, ids, as_of)
    evidence = evidence_pages(db, totals, page, as_of)
    indirect = _indirect(db, [id_ for id_, (source, _) in ends.items() if not source.column_id])
    found = []
    for id_, transformation, expression, superseded, count, note in rows:
        if not (own := totals.get(id_)):
            continue
        # Static lineage may be dated by our own clock, so real runs decide where there are any.
        dated = [total for total in own if total.observed] or own
        found.append(
            Edge(
                id_,
                *ends[id_],
                transformation,
                expression,
                superseded,
                count,
                note,
                tuple(indirect.get(id_, ())),
                origins=sorted({total.origin for total in own}),
                observed=dated[0].observed,
                first_seen=min([total.first_seen for total in dated]),
                last_seen=max([total.last_seen for total in dated]),
                evidence=evidence[id_],
                evidence_count=sum([total.pieces for total in own]),
            )
        )
    return found if as_of is None else edges_as_of(db, found, as_of)


def ends_of(db: Db, ids: Collection[int]) -> dict[int, tuple[End, End]]:
    e = edges.c
    ends = select(e.id, e.source_asset, e.source_column, e.target_asset, e.target_column)
    rows = db.execute(ends.where(db.among(e.id, ids))).all()
    asset_ids = {row[i] for row in rows for i in (1, 3)}
    column_ids = {row[i] for row in rows for i in (2, 4)}
    named = select(assets.c.id, assets.c.name, assets.c.namespace)
    asset = {
        id_: AssetName(name, namespace)
        for id_, name, namespace in db.execute(named.where(db.among(assets.c.id, asset_ids)))
    }
    spelled = select(columns.c.id, columns.c.name).where(db.among(columns.c.id, column_ids))
    column = dict(db.execute(spelled).all())
    return {
        id_: (End(sa, asset[sa], sc, column.get(sc)), End(ta, asset[ta], tc, column.get(tc)))
        for id_, sa, sc, ta, tc in rows
    }


def _indirect(db: Db, ids: Collection[int]) -> dict[int, list[Indirect]]:
    rows = db.execute(
        select(indirect_uses.c.edge_id, columns.c.name, indirect_uses.c.kind)
        .join(columns, columns.c.id == indirect_uses.c.column_id)
        .where(db.among(indirect_uses.c.edge_id, ids))
        .distinct()
    )
    found: dict[int, list[Indirect]] = {}
    for edge_id, column, kind in sorted(rows):
        found.setdefault(edge_id, []).append(Indirect(column, kind))
    return found
