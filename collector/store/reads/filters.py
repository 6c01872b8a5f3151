"""SQL conditions for which edges a question covers, and which names a caller may see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeAlias

from sqlalchemy import (
    BigInteger,
    Boolean,
    ColumnElement,
    Select,
    TextualSelect,
    and_,
    bindparam,
    case,
    exists,
    func,
    literal_column,
    or_,
    select,
    text,
    true,
)

from collector.model.keys import storable
from collector.model.names import search_key
from collector.model.records import Origin
from collector.store.migrations.superseded import superseded_or_withdrawn
from collector.store.tables.catalog import assets
from collector.store.tables.history import sightings
from collector.store.tables.lineage import edges, flow_edges, flows, supersessions
from collector.store.tables.progress import syncs
from collector.store.tables.views import edge_states

# The names that a caller may see, with `*` for any text. None at all means every name.
Patterns: TypeAlias = Sequence[str]
_e, _f = edge_states.c, flows.c

# Edges that show a write: table edges, and column edges within one table, as from an UPDATE.
WRITES_TARGET = (edges.c.target_column == 0) | (edges.c.source_asset == edges.c.target_asset)
# An event's "user" is the token that sent it, which owns nothing.
RAN_BY = case((_f.origin != Origin.EVENT.value, _f.user_name))
_IS_CODE = _f.origin == Origin.CODE.value
# A flow of code that its file or model has since stopped claiming.
WITHDRAWN = _IS_CODE & ~_f.standing


def like(search_name: ColumnElement[Any], pattern: str) -> ColumnElement[bool]:
    escaped = storable(search_key(pattern))
    for special in "!%_":
        escaped = escaped.replace(special, f"!{special}")
    return search_name.like(escaped.replace("*", "%"), escape="!")


def matches(search_name: ColumnElement[Any], patterns: Patterns) -> ColumnElement[bool]:
    return or_(*(like(search_name, pattern) for pattern in patterns)) if patterns else true()


@dataclass(frozen=True)
class EdgeFilter:
    """None lets every edge through. Times are microseconds."""

    observed: bool | None = None
    origins: tuple[str, ...] = ()
    seen_since: int | None = None
    superseded: bool | None = None
    as_of: int | None = None
    # A run's id, or a statement's.
    run: str | None = None
    # For `superseded`: what was dropped since then counts as still there.
    spared_since: int | None = None
    # Limits `spared_since` to drops by a statement that has run more than once.
    spares_only_routine: bool = False

    @property
    def asks_for_evidence(self) -> bool:
        """If so, jobs and assets that have no matching edge are left out of the answer."""
        return replace(self, superseded=None) != EVERY_EDGE

    @property
    def is_past(self) -> bool:
        return self.as_of is not None or self.run is not None


EVERY_EDGE = EdgeFilter()
CURRENT_EDGES = EdgeFilter(superseded=False)


def has_flow(*conditions: ColumnElement[bool], edge_id: Any = _e.id) -> ColumnElement[bool]:
    holding = (flow_edges.c.edge_id == edge_id, _f.id == flow_edges.c.flow_id)
    return exists().where(*holding, *conditions).correlate_except(flow_edges, flows)


def flow_conditions(wanted: EdgeFilter) -> list[ColumnElement[bool]]:
    """The conditions that one flow must meet for its edge to pass the filter."""
    conditions: list[ColumnElement[bool]] = []
    if wanted.observed:
        conditions.append(_f.observed)
    if wanted.origins:
        conditions.append(_f.origin.in_(wanted.origins))
    if wanted.as_of is not None:
        conditions.append(_f.first_seen <= wanted.as_of)
    if wanted.run is not None:
        in_run = sighting_conditions(EdgeFilter(run=wanted.run))
        conditions.append(exists().where(sightings.c.flow_id == _f.id, *in_run).correlate(flows))
    return conditions


def sighting_conditions(wanted: EdgeFilter) -> list[ColumnElement[bool]]:
    """The conditions for a sighting to be by the filter's time, and of its run."""
    s = sightings.c
    conditions = [] if wanted.as_of is None else [s.at <= wanted.as_of]
    if wanted.run is not None:
        run = storable(wanted.run)
        conditions.append((s.run_id == run) | (s.statement_id == run))
    return conditions


def edge_conditions(wanted: EdgeFilter) -> list[ColumnElement[bool]]:
    conditions = []
    if of_flow := flow_conditions(wanted):
        conditions.append(has_flow(*of_flow))
    if wanted.observed is False:
        conditions.append(~has_flow(*flow_conditions(EdgeFilter(True, as_of=wanted.as_of))))
    if wanted.seen_since is not None:
        last_seen = _e.last_seen if wanted.as_of is None else _edge_last_seen_by(wanted.as_of)
        conditions.append(last_seen >= wanted.seen_since)
    if wanted.superseded is not None:
        is_superseded = _is_superseded(wanted)
        conditions.append(is_superseded if wanted.superseded else ~is_superseded)
    return conditions


def _edge_last_seen_by(moment: int) -> ColumnElement[int]:
    """As on an edge, real runs say when, where there are any."""
    seen = select(last_seen_by(moment)).where(flow_edges.c.edge_id == _e.id)
    seen = seen.where(_f.id == flow_edges.c.flow_id, _f.first_seen <= moment)
    latest = seen.order_by(_f.observed.desc(), last_seen_by(moment).desc()).limit(1)
    return latest.correlate(edge_states).scalar_subquery()


def last_seen_by(moment: int | ColumnElement[int]) -> ColumnElement[int]:
    """For a flow that had been seen by then."""
    s = sightings.c
    latest = select(func.max(s.at)).where(s.flow_id == _f.id, s.at <= moment).correlate(flows)
    earlier = func.coalesce(latest.scalar_subquery(), _f.first_seen)
    return case((_f.last_seen <= moment, _f.last_seen), else_=earlier)


def _is_superseded(wanted: EdgeFilter) -> ColumnElement[bool]:
    moments = {"as_of": wanted.as_of, "spared_since": wanted.spared_since}
    given = [bindparam(name, at, BigInteger) for name, at in moments.items() if at is not None]
    if not given:
        return _e.superseded
    rule = _rule(tuple(each.key for each in given), wanted.spares_only_routine)
    return rule.bindparams(*given).scalar_subquery()


@cache
def _rule(parameters: tuple[str, ...], only_routine: bool) -> TextualSelect:
    """The SQL of `edge_states.superseded`, over only the flows and drops that the filter takes."""
    tables: dict[str, Select[*tuple[Any, ...]]] = {}
    if "as_of" in parameters:
        as_of = literal_column(":as_of", BigInteger)
        # Code stood until the sync after the last one that read it.
        later = (syncs.c.source_id == _f.source_id) & (syncs.c.id > _f.last_sync)
        reread = exists().where(later, syncs.c.started_at <= as_of).correlate(flows)
        standing = (_f.standing | (_IS_CODE & ~reread)).label("standing")
        then = _f.id, _f.origin, _f.observed, _f.all_columns, standing
        last_seen = last_seen_by(as_of).label("last_seen")
        tables["flows"] = select(*then, last_seen).where(_f.first_seen <= as_of)
    if "spared_since" in parameters:
        counts = (supersessions.c.kind != "dropped") | (
            _f.last_seen < literal_column(":spared_since")
        )
        if only_routine:
            counts |= _f.first_seen == _f.last_seen
        tables["endings"] = select(supersessions).where(_f.id == supersessions.c.flow_id, counts)
    inline = {"literal_binds": True}
    texts = {name: f"({rows.compile(compile_kwargs=inline)})" for name, rows in tables.items()}
    rule = superseded_or_withdrawn(edge_states.name, **texts)
    return text(f"SELECT {rule}").columns(superseded=Boolean)


def was_replaced(target_asset: Any, kinds: tuple[str, ...]) -> ColumnElement[bool]:
    """Whether this flow was withdrawn, or a later one of its origin fully replaced its target."""
    later = flows.alias("ending")
    return WITHDRAWN | (
        exists()
        .where(
            assets.c.id == target_asset,
            supersessions.c.asset_key == assets.c.key,
            supersessions.c.kind.in_(kinds),
            supersessions.c.column_key == 0,
            later.c.id == supersessions.c.flow_id,
            later.c.origin == _f.origin,
            later.c.last_seen > _f.last_seen,
        )
        .correlate_except(assets, supersessions, later)
    )


def both_ends_match(edge: Any, patterns: Patterns) -> ColumnElement[bool]:
    """`edge` is the columns of `edges` or `edge_states`."""
    matching = exists().where(matches(assets.c.search_name, patterns)).correlate_except(assets)
    return and_(
        *(matching.where(assets.c.id == end) for end in (edge.source_asset, edge.target_asset))
    )
