"""Assets and their columns."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Select, Text, case, exists, func, or_, select, union

from collector.model.keys import storable
from collector.model.names import AssetName, last_part, search_key
from collector.store.db import Db
from collector.store.reads.filters import RAN_BY, WRITES_TARGET, Patterns, like, matches
from collector.store.tables.annotations import annotations
from collector.store.tables.catalog import (
    assets,
    columns,
    indexed,
    listings,
    namespaces,
    schema_versions,
)
from collector.store.tables.exchange import job_uses
from collector.store.tables.lineage import (
    edges,
    flow_edges,
    flows,
    indirect_uses,
    jobs,
    supersessions,
)
from collector.store.tables.people import descriptions
from collector.store.tables.progress import FROM_EVENTS, sources

_a, _c, _e = assets.c, columns.c, edges.c
_LIVE = _e.deleted_at.is_(None)


class AssetRow(NamedTuple):
    id: int
    key: int
    name: AssetName
    kind: str
    external: bool
    owner: str | None
    title: str | None
    url: str | None
    dialect: str | None


class ColumnRow(NamedTuple):
    id: int
    asset_id: int
    name: str


class VersionRow(NamedTuple):
    at: int
    from_ddl: bool
    source_id: int
    from_event: bool
    columns: list[list[Any]] | None
    earlier: list[str] | None


@dataclass(frozen=True)
class Search:
    text: str | None = None
    source: str | None = None
    namespace: str | None = None
    kind: str | None = None
    # A whole column name, with `*` for any text.
    column: str | None = None
    has_lineage: bool | None = None
    external: bool | None = None


_ROWS = select(
    *(_a.id, _a.key, _a.name, _a.namespace, _a.kind, _a.external, _a.owner, _a.label, _a.url),
    namespaces.c.dialect,
).outerjoin(namespaces, namespaces.c.name == _a.namespace)
_HAS_LINEAGE = or_(
    exists().where(_e.source_asset == _a.id, _LIVE), exists().where(_e.target_asset == _a.id, _LIVE)
)
# The rest were only named by DDL, or by edges that were deleted.
_OF_INTEREST = ~_a.external | _HAS_LINEAGE
_COLUMN_HAS_LINEAGE = or_(
    exists().where(_e.source_asset == _c.asset_id, _e.source_column == _c.id, _LIVE),
    exists().where(_e.target_asset == _c.asset_id, _e.target_column == _c.id, _LIVE),
    exists().where(indirect_uses.c.column_id == _c.id, indirect_uses.c.edge_id == _e.id, _LIVE),
)


def _rows(db: Db, query: Select[*tuple[Any, ...]]) -> list[AssetRow]:
    found = db.rows(query)
    return [AssetRow(r[0], r[1], AssetName(r[2], r[3]), r[4], bool(r[5]), *r[6:]) for r in found]


def assets_by_id(db: Db, ids: Collection[int]) -> list[AssetRow]:
    return _rows(db, _ROWS.where(db.among(_a.id, ids)))


def assets_ending_in(db: Db, last_parts: Collection[str]) -> list[AssetRow]:
    wanted = db.among(_a.last_part, [indexed(part) for part in last_parts])
    return sorted(_rows(db, _ROWS.where(wanted)))


def externals_named(db: Db, names: Collection[str]) -> list[AssetRow]:
    ending_alike = db.among(_a.last_part, [indexed(last_part(name)) for name in names])
    rows = _ROWS.where(ending_alike, db.among(_a.name, names), _a.external)
    return sorted(_rows(db, rows))


def assets_titled(db: Db, title: str) -> list[AssetRow]:
    return _rows(db, _ROWS.where(func.lower(_a.label) == func.lower(storable(title))))


def similar_last_parts(db: Db, part: str, patterns: Patterns) -> list[str]:
    """Candidates for a typo: last parts with the same first two or last two characters."""
    alike = like(_a.last_part, f"{part[:2]}*") | like(_a.last_part, f"*{part[-2:]}")
    found = select(_a.last_part).where(alike, matches(_a.search_name, patterns)).distinct()
    return list(db.execute(found.limit(5000)).scalars())


def with_lineage(db: Db, ids: Collection[int]) -> set[int]:
    return set(db.execute(select(_a.id).where(db.among(_a.id, ids), _HAS_LINEAGE)).scalars())


def _from_source(name: str) -> ColumnElement[bool]:
    source = select(sources.c.id).where(sources.c.name == storable(name)).scalar_subquery()
    reported = (flow_edges.c.edge_id == _e.id, flows.c.id == flow_edges.c.flow_id)
    reported_by_it = (*reported, flows.c.source_id == source, _LIVE)
    return or_(
        exists().where(listings.c.asset_id == _a.id, listings.c.source_id == source),
        exists().where(_e.target_asset == _a.id, _e.target_column == 0, *reported_by_it),
        exists().where(_e.source_asset == _a.id, _e.source_column == 0, *reported_by_it),
    )


def _narrowing(search: Search, patterns: Patterns) -> list[ColumnElement[bool]]:
    conditions = [matches(_a.search_name, patterns)]
    if search.source:
        conditions.append(_from_source(search.source))
    if search.namespace:
        conditions.append(_a.namespace == storable(search.namespace))
    if search.kind:
        conditions.append(_a.kind == storable(search.kind))
    if search.external is not None:
        conditions.append(_a.external == search.external)
    return conditions


def _column_named(name: str) -> ColumnElement[bool]:
    if "*" in name:
        return like(_c.search_name, name)
    return _c.search_name == indexed(storable(search_key(name)))


def search_assets(
    db: Db, search: Search, patterns: Patterns, offset: int, limit: int
) -> list[AssetRow]:
    """Every word of the text must be in the name or title. The closest names come first."""
    rows = _ROWS.where(*_narrowing(search, patterns))
    if words := (search.text or "").split():
        for word in words:
            anywhere = f"*{word}*"
            rows = rows.where(like(_a.search_name, anywhere) | like(func.lower(_a.label), anywhere))
        exact = like(_a.search_name, words[-1]) | like(_a.search_name, f"*.{words[-1]}")
        rows = rows.order_by(case((exact, 0), (like(_a.last_part, f"{words[-1]}*"), 1), else_=2))
    if search.column:
        rows = rows.where(_a.id.in_(select(_c.asset_id).where(_column_named(search.column))))
    rows = rows.where(_HAS_LINEAGE if search.has_lineage else _OF_INTEREST)
    if search.has_lineage is False:
        rows = rows.where(~_HAS_LINEAGE)
    return _rows(db, rows.order_by(_a.search_name, _a.id).offset(offset).limit(limit))


def _qualified(name: str) -> list[ColumnElement[bool]]:
    """The ways to read `raw.users.device.os` as the end of an asset's name, then a column."""
    return [
        like(_a.search_name, f"*{name[:at]}") & like(_c.search_name, name[at + 1 :])
        for at, character in enumerate(name)
        if character == "."
    ]


def search_columns(
    db: Db, search: Search, patterns: Patterns, offset: int, limit: int
) -> list[tuple[ColumnRow, bool]]:
    """Columns with whether each has lineage. The words before the last may name their asset."""
    rows = select(_c.id, _c.asset_id, _c.name, _COLUMN_HAS_LINEAGE)
    rows = rows.join(assets, _a.id == _c.asset_id).where(*_narrowing(search, patterns))
    if words := (search.text or "").split():
        for anywhere in (f"*{word}*" for word in words[:-1]):
            rows = rows.where(like(_c.search_name, anywhere) | like(_a.search_name, anywhere))
        last = words[-1]
        rows = rows.where(or_(like(_c.search_name, f"*{last}*"), *_qualified(f"{last}*")))
        exact = or_(like(_c.search_name, " ".join(words)), like(_c.search_name, last))
        rows = rows.order_by(case((or_(exact, *_qualified(last)), 0), else_=1))
    if search.column:
        rows = rows.where(_column_named(search.column))
    if search.has_lineage is not None:
        rows = rows.where(_COLUMN_HAS_LINEAGE if search.has_lineage else ~_COLUMN_HAS_LINEAGE)
    found = db.execute(rows.order_by(_c.search_name, _c.id).offset(offset).limit(limit))
    return [(ColumnRow(*row[:3]), bool(row[3])) for row in found]


def search_tags(
    db: Db, search: Search, patterns: Patterns, offset: int, limit: int
) -> list[tuple[str, int, str]]:
    """Tags that have every word of the text, each with an asset's id and a column or ""."""
    n = annotations.c
    rows = select(n.tag, _a.id, func.min(n.column_name)).join(assets, _a.key == n.asset_key)
    rows = rows.where(n.tag.is_not(None), ~n.stops, *_narrowing(search, patterns))
    rows = rows.where(*(like(n.tag, f"*{word}*") for word in (search.text or "").split()))
    if search.column:
        rows = rows.where(like(func.lower(n.column_name), search.column))
    if search.has_lineage is not None:
        rows = rows.where(_HAS_LINEAGE if search.has_lineage else ~_HAS_LINEAGE)
    # Several sources may put one tag on a column, each in its own spelling.
    place = n.tag, _a.search_name, _a.id, func.lower(n.column_name)
    return db.rows(rows.group_by(*place).order_by(*place).offset(offset).limit(limit))


def kinds_and_namespaces(db: Db, patterns: Patterns) -> list[tuple[str, str]]:
    found = select(_a.kind, _a.namespace).where(matches(_a.search_name, patterns)).distinct()
    return [(kind, namespace) for kind, namespace in db.execute(found)]


def columns_of(db: Db, asset_id: int) -> list[ColumnRow]:
    found = select(_c.id, _c.asset_id, _c.name).where(_c.asset_id == asset_id).order_by(_c.id)
    return [ColumnRow(*row) for row in db.execute(found)]


def column_names(db: Db, ids: Collection[int]) -> dict[int, str]:
    return dict(db.rows(select(_c.id, _c.name).where(db.among(_c.id, ids)))) if ids else {}


def column_uses(db: Db, asset_id: int) -> dict[str, tuple[int, int, int]]:
    """By column name: its edges in, its edges out, and its indirect uses."""
    counted = select(func.count()).select_from(edges).where(_LIVE)
    used = select(func.count(_e.id.distinct())).where(_LIVE, indirect_uses.c.edge_id == _e.id)
    found = select(
        _c.name,
        counted.where(_e.target_asset == _c.asset_id, _e.target_column == _c.id).scalar_subquery(),
        counted.where(_e.source_asset == _c.asset_id, _e.source_column == _c.id).scalar_subquery(),
        used.where(indirect_uses.c.column_id == _c.id).scalar_subquery(),
    )
    rows = db.execute(found.where(_c.asset_id == asset_id).order_by(_c.id))
    return {name: (into, out, indirect) for name, into, out, indirect in rows}


def versions_of(db: Db, asset_ids: Collection[int]) -> dict[int, list[VersionRow]]:
    v = schema_versions.c
    rows = select(v.asset_id, v.at, v.from_ddl, v.source_id, v.columns, v.earlier)
    of_events = set(db.execute(FROM_EVENTS).scalars())
    found: dict[int, list[VersionRow]] = {}
    for row in db.execute(rows.where(db.among(v.asset_id, asset_ids)).order_by(v.at, v.id)):
        listed, earlier = (text and orjson.loads(text) for text in row[4:])
        version = VersionRow(row[1], row[2], row[3], row[3] in of_events, listed, earlier)
        found.setdefault(row[0], []).append(version)
    return found


def dropped_once(db: Db, asset_keys: Collection[int], since: int) -> dict[int, int]:
    """When each asset was dropped after `since`, ignoring drops that a job repeats."""
    n, f = supersessions.c, flows.c
    rows = select(n.asset_key, func.max(f.last_seen)).where(db.among(n.asset_key, asset_keys))
    rows = rows.where(n.kind == "dropped", n.column_key == 0, f.id == n.flow_id, f.observed)
    rows = rows.where(f.last_seen >= since, f.first_seen == f.last_seen)
    return dict(db.execute(rows.group_by(n.asset_key)).all())


def _of_flows(*wanted: Any) -> Select[*tuple[Any, ...]]:
    joined = edges.join(flow_edges, flow_edges.c.edge_id == _e.id).join(
        flows, flows.c.id == flow_edges.c.flow_id
    )
    return select(*wanted).select_from(joined).where(_LIVE)


def last_observed(db: Db, ids: Collection[int]) -> dict[int, int]:
    """When a real run last read or wrote each asset."""
    found: dict[int, int] = {}
    for end, column in ((_e.source_asset, _e.source_column), (_e.target_asset, _e.target_column)):
        latest = _of_flows(end, func.max(flows.c.last_seen)).where(flows.c.observed, column == 0)
        for id_, at in db.execute(latest.where(db.among(end, ids)).group_by(end)):
            found[id_] = max(at, found.get(id_, at))
    return found


def writers_owners(db: Db, ids: Collection[int]) -> dict[int, str | None]:
    """The owner of the job that last wrote each asset, or else of one that is said to write it."""
    rows = _of_flows(_e.target_asset, func.coalesce(jobs.c.owner, RAN_BY))
    rows = rows.outerjoin(jobs, jobs.c.id == flows.c.job_id)
    rows = rows.where(db.among(_e.target_asset, ids), WRITES_TARGET, flows.c.observed)
    ordered = rows.order_by(flows.c.last_seen, flows.c.job_id.is_not(None), flows.c.key)
    u = job_uses.c
    loaders = select(_a.id, jobs.c.owner).where(
        db.among(_a.id, ids), u.asset_key == _a.key, u.writes
    )
    loaders = loaders.where(jobs.c.id == u.job_id, jobs.c.owner.is_not(None))
    found = db.rows(loaders.order_by(u.sync_id, u.job_id)) + db.rows(ordered)
    return dict(found)


def sources_of(db: Db, asset_id: int) -> list[str]:
    reporting = union(
        select(listings.c.source_id).where(listings.c.asset_id == asset_id),
        _of_flows(flows.c.source_id).where(_e.source_asset == asset_id, _e.source_column == 0),
        _of_flows(flows.c.source_id).where(_e.target_asset == asset_id, _e.target_column == 0),
    )
    return sorted(db.execute(select(sources.c.name).where(sources.c.id.in_(reporting))).scalars())


def descriptions_of(db: Db, asset_keys: Collection[int]) -> dict[int, str]:
    found = select(descriptions).where(db.among(descriptions.c.asset_key, asset_keys))
    return {row.asset_key: row.description for row in db.execute(found)}


def names_hidden_column(db: Db, words: Collection[str], patterns: Patterns) -> bool:
    """Whether some word is the name of a column that only assets outside the patterns have."""
    shown = func.max(case((matches(_a.search_name, patterns), 1), else_=0))
    rows = select(_c.search_name).where(db.among(_c.search_name, words), _a.id == _c.asset_id)
    return db.execute(rows.group_by(_c.search_name).having(shown == 0)).first() is not None


def names_among(db: Db, keys: Collection[str]) -> set[str]:
    """The search keys that are some asset's title, or the last part of its name."""
    known = (assets.c.last_part, func.lower(assets.c.label, type_=Text))
    found = union(*(select(name).where(db.among(name, keys)) for name in known))
    return set(db.execute(found).scalars())
