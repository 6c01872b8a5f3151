"""Edges' evidence, a page at a time. The database adds up the rest, however much there is."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, case, func, select

from collector.model.edges import Evidence
from collector.model.flows import Passed
from collector.store.db import Db
from collector.store.reads.filters import last_seen_by
from collector.store.tables.history import sightings
from collector.store.tables.lineage import flow_edges, flows, jobs
from collector.store.tables.progress import sources

_f, _held = flows.c, flow_edges.c
# A column for each field of `Evidence`. Most have the same name in `flows`.
_COLUMNS = {
    **dict(_f.items()),
    "flow_id": _f.id,
    "source": sources.c.name,
    "user": _f.user_name,
    "job": jobs.c.name,
}
_FIELDS = [field.name for field in fields(Evidence)]
_VIA = _FIELDS.index("via")
_OF_ONE = [func.min(column) for column in (_f.id, _held.transformation, _held.expression)]
# What a piece of evidence takes in a reply, besides its SQL.
_PIECE_CHARACTERS = 400


@dataclass(frozen=True)
class EvidencePage:
    """Which of each edge's evidence to read, latest first.

    Every edge gets one piece. Further ones are dealt out in turns, until each edge has `limit`
    or they come to `characters` in all.
    """

    limit: int = 20
    offset: int = 0
    characters: int | None = 2_000_000


USUAL_PAGE = EvidencePage()


class Totals(NamedTuple):
    """Over an edge's evidence. Static lineage may be dated by our own clock, so the times are
    those of real runs where there are any."""

    origins: list[str]
    observed: bool
    pieces: int
    first_seen: int
    last_seen: int
    # These three are of use only with one piece, as most edges have, which needs no ranking.
    flow_id: int
    transformation: str | None
    expression: str | None

    def combined(self, other: "Totals") -> "Totals":
        dated = [each for each in (self, other) if each.observed] or [self, other]
        return self._replace(
            origins=sorted({*self.origins, *other.origins}),
            observed=dated[0].observed,
            pieces=self.pieces + other.pieces,
            first_seen=min(each.first_seen for each in dated),
            last_seen=max(each.last_seen for each in dated),
        )


def _seen_by(as_of: int | None) -> tuple[list[ColumnElement[bool]], ColumnElement[int]]:
    """The conditions for an edge's flows at that time, and when each had last been seen."""
    holds = _f.id == _held.flow_id
    if as_of is None:
        return [holds], _f.last_seen
    return [holds, _f.first_seen <= as_of], last_seen_by(as_of)


def evidence_totals(db: Db, ids: Collection[int], as_of: int | None) -> dict[int, Totals]:
    held, last_seen = _seen_by(as_of)
    groups = _held.edge_id, _f.origin, _f.observed
    rows = select(*groups, func.count(), func.min(_f.first_seen), func.max(last_seen), *_OF_ONE)
    rows = rows.where(db.among(_held.edge_id, ids), *held).group_by(*groups)
    found: dict[int, Totals] = {}
    for id_, origin, observed, *rest in db.rows(rows):
        totals = Totals([origin], bool(observed), *rest)
        found[id_] = found[id_].combined(totals) if id_ in found else totals
    return found


def evidence_pages(
    db: Db, totals: Mapping[int, Totals], page: EvidencePage, as_of: int | None
) -> dict[int, tuple[Evidence, ...]]:
    only = {id_: own.flow_id for id_, own in totals.items() if own.pieces == 1}
    several = totals.keys() - only.keys()
    latest = _latest_flows(db, several, page, as_of) if several else {}
    pieces = _pieces(db, set(only.values()).union(*latest.values()), as_of)
    found = {id_: (pieces[flow_id],)[page.offset :] for id_, flow_id in only.items()}
    return found | {id_: tuple(map(pieces.__getitem__, own)) for id_, own in latest.items()}


def _latest_flows(
    db: Db, ids: Collection[int], page: EvidencePage, as_of: int | None
) -> dict[int, list[int]]:
    held, last_seen = _seen_by(as_of)
    rank = func.row_number().over(partition_by=_held.edge_id, order_by=(last_seen.desc(), _f.key))
    pairs = select(_held.edge_id, _held.flow_id, rank.label("rank"))
    ranked = pairs.where(db.among(_held.edge_id, ids), *held).subquery().c
    size = func.coalesce(func.length(_f.sql), 0) + func.coalesce(func.length(_f.via), 0)
    sized = select(size).where(_f.id == ranked.flow_id).correlate_except(flows).scalar_subquery()
    rows = select(ranked.edge_id, ranked.flow_id, sized).order_by(ranked.rank, ranked.edge_id)
    rows = rows.where(ranked.rank.between(page.offset + 1, page.offset + page.limit))
    if page.characters is not None:
        rows = rows.limit(len(ids) + page.characters // _PIECE_CHARACTERS)
    found: dict[int, list[int]] = {id_: [] for id_ in ids}
    taken = 0
    for edge_id, flow_id, characters in db.rows(rows):
        if found[edge_id]:
            taken += _PIECE_CHARACTERS + characters
            if page.characters is not None and taken > page.characters:
                break
        found[edge_id].append(flow_id)
    return found


def _pieces(db: Db, flow_ids: Collection[int], as_of: int | None) -> dict[int, Evidence]:
    columns: Mapping[str, Any] = _COLUMNS
    if as_of is not None:
        s = sightings.c
        then = select(s.statement_id).where(s.flow_id == _f.id, s.at <= as_of).correlate(flows)
        statement_id = case(
            (_f.last_seen <= as_of, _f.statement_id),
            else_=then.order_by(s.at.desc()).limit(1).scalar_subquery(),
        )
        columns = {**_COLUMNS, "last_seen": last_seen_by(as_of), "statement_id": statement_id}
    rows = (
        select(*(columns[name] for name in _FIELDS))
        .select_from(flows)
        .join(sources, sources.c.id == _f.source_id)
        .outerjoin(jobs, jobs.c.id == _f.job_id)
        .where(db.among(_f.id, flow_ids))
    )
    found = {}
    for row in db.rows(rows):
        piece = found[row[0]] = Evidence(*row)
        piece.observed, piece.fallback = bool(piece.observed), bool(piece.fallback)
        piece.via = tuple(map(Passed._make, orjson.loads(row[_VIA]))) if row[_VIA] else ()
    return found
