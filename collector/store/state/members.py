"""The stored tables whose names start alike, and when each is known to have existed."""

from dataclasses import dataclass, field

from sqlalchemy import Column, ColumnElement, func, select

from collector.model.names import AssetKind, AssetName
from collector.store.db import Db
from collector.store.tables.catalog import assets, schema_versions
from collector.store.tables.lineage import edges, flow_edges, flows, supersessions

_KINDS = (AssetKind.TABLE, AssetKind.VIEW, AssetKind.MATERIALIZED_VIEW, AssetKind.STREAM)
# A rename is stored as a copy, so only its text tells that the old name is gone. The sources of a
# script, or of a temporary table that is renamed, are still there.
_IS_RENAME = (
    flows.c.sql.ilike("alter% rename to %") & ~flows.c.sql.like("%;_%") & flows.c.via.is_(None)
)


@dataclass(slots=True)
class Member:
    """The times are the first and last of each kind of sighting, not all of them."""

    is_view: bool = False
    listed: bool = False
    # It was written or defined, and not only read.
    written: bool = False
    seen: list[int] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)

    def existed_at(self, at: int) -> bool:
        dropped = max((time for time in self.dropped if time < at), default=None)
        if dropped is None:
            return self.listed or any(time <= at for time in self.seen)
        # The last sighting hides those before it, so any later one counts.
        return any(time >= dropped for time in self.seen)


def tables_starting(db: Db, prefix: str) -> dict[AssetName, Member]:
    a, f, v = assets.c, flows.c, schema_versions.c
    starts = func.substr(a.name, 1, len(prefix)) == prefix
    rows = db.execute(select(assets).where(starts, a.kind.in_(list(map(str, _KINDS))))).all()
    by_id = {row.id: Member(row.kind != AssetKind.TABLE, not row.external) for row in rows}
    if not by_id:
        return {}
    span, e = (func.min(f.first_seen), func.max(f.last_seen)), edges.c

    def spans(end: Column[int], *conditions: ColumnElement[bool]) -> list[tuple[Member, list[int]]]:
        # Code may never have run, so it shows no table to exist.
        used = (
            select(end, *span)
            .join(flow_edges, flow_edges.c.edge_id == e.id)
            .join(flows, f.id == flow_edges.c.flow_id)
            .where(db.among(end, by_id), e.source_column == 0, f.observed, *conditions)
        )
        return [(by_id[id_], times) for id_, *times in db.execute(used.group_by(end))]

    for member, times in spans(e.source_asset):
        # It was there before it was read, and the statement may be the one that renamed it.
        member.seen += [time - 1 for time in times]
    for member, times in spans(e.source_asset, _IS_RENAME):
        member.dropped += times
    for member, times in spans(e.target_asset):
        member.seen += times
        member.written = True
    defined = select(v.asset_id, func.min(v.at), func.max(v.at)).where(
        db.among(v.asset_id, by_id), v.columns.is_not(None)
    )
    for id_, *times in db.execute(defined.group_by(v.asset_id)):
        by_id[id_].seen += times
        by_id[id_].written = True
    s, by_key = supersessions.c, {row.key: by_id[row.id] for row in rows}
    drops = (
        select(s.asset_key, *span)
        .join(flows, f.id == s.flow_id)
        .where(db.among(s.asset_key, by_key), s.kind == "dropped", s.column_key == 0, f.observed)
    )
    for key, *times in db.execute(drops.group_by(s.asset_key)):
        by_key[key].dropped += times
    return {AssetName(row.name, row.namespace): by_id[row.id] for row in rows}
