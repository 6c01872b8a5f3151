"""The field flows within column edges, and the step of a walk that follows them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import orjson
from sqlalchemy import func, select

from collector.model.fields import followed, is_within, paths_overlap
from collector.model.records import ComputedBy
from collector.model.steps import FieldPath, Transformation
from collector.store.db import Db
from collector.store.reads.filters import EdgeFilter, flow_conditions, was_replaced
from collector.store.reads.links import Direction, Link, Point, links_from
from collector.store.tables.catalog import columns
from collector.store.tables.lineage import HAS_FIELDS, edges, flow_edges, flows

_held, _f = flow_edges.c, flows.c


class EdgeField(NamedTuple):
    """One way in which a column edge's data goes. Without paths it is from whole to whole."""

    source_path: FieldPath
    target_path: FieldPath
    how: Transformation
    carries_fields: bool
    # Its target was since replaced by a statement that takes other fields along the same edge.
    superseded: bool = False


class FlowLink(NamedTuple):
    link: Link
    # What happens on the way to the column or field at the near end.
    how: Transformation
    superseded: bool


def covers(outer: Point, inner: Point) -> bool:
    """Whether `inner` is the column or field `outer`, or a field in it."""
    return outer[:2] == inner[:2] and is_within(inner[2:], outer[2:])


def overlaps(first: Point, second: Point) -> bool:
    return first[:2] == second[:2] and paths_overlap(first[2:], second[2:])


def flow_links(
    db: Db, points: Collection[Point], direction: Direction, wanted: EdgeFilter
) -> list[FlowLink]:
    """Where the values of these columns and fields go, or come from, in one step."""
    starts = _starts(db, points)
    links = links_from(db, starts, direction, wanted) if starts else []
    fields = edge_fields(db, [link.edge_id for link in links], wanted)
    return [
        each
        for link in links
        for each in along_fields(link, starts, fields[link.edge_id], direction)
    ]


def finest_links(
    db: Db, points: Collection[Point], direction: Direction, wanted: EdgeFilter
) -> list[Link]:
    """The table edges of the assets, and the links of `flow_links`, which cost less alone."""
    tables = [point for point in points if not point[1]]
    found = links_from(db, tables, direction, wanted) if tables else []
    starts = _starts(db, [point for point in points if point[1]])
    links = links_from(db, starts, direction, wanted) if starts else []
    refined = with_field_flows(db, [link.edge_id for link in links])
    refined.update(link.edge_id for link in links if any(path for _, path in starts[link.near]))
    fields = edge_fields(db, refined, wanted)
    for link in links:
        if link.edge_id in refined:
            found += (
                each.link for each in along_fields(link, starts, fields[link.edge_id], direction)
            )
        else:
            found += (Link(link.edge_id, point, link.far) for point, _ in starts[link.near])
    return found


# By stored column: the points that it holds some of, each with its path in that column.
_Starts = dict[Point, list[tuple[Point, FieldPath]]]


def _starts(db: Db, points: Collection[Point]) -> _Starts:
    """An event may give the field `address.city` edges of its own, as a column of that name."""
    starts: _Starts = defaultdict(list)
    for point in points:
        starts[point[:2]].append((point, point[2:]))
    families = _dotted_columns(db, {point[0] for point in points}) if points else {}
    for point in points:
        if family := families.get(point[0]):
            whole = (*family[point[1]], *point[2:])
            for column_id, parts in family.items():
                if column_id != point[1] and paths_overlap(parts, whole):
                    starts[point[0], column_id].append((point, whole[len(parts) :]))
    return starts


def _dotted_columns(db: Db, asset_ids: Collection[int]) -> dict[int, dict[int, FieldPath]]:
    """The names of all columns, in parts, of the assets that have a dot in any."""
    c, other = columns.c, columns.alias().c
    dotted = select(other.asset_id).where(db.among(other.asset_id, asset_ids))
    rows = select(c.asset_id, c.id, c.name).where(
        c.asset_id.in_(dotted.where(other.name.contains(".")))
    )
    found: dict[int, dict[int, FieldPath]] = {}
    for asset_id, id_, name in db.rows(rows):
        found.setdefault(asset_id, {})[id_] = tuple(name.split("."))
    return found


def along_fields(
    link: Link, starts: _Starts, fields: list[EdgeField], direction: Direction
) -> Iterator[FlowLink]:
    """Where one column edge, made up of `fields`, takes the points at its near end."""
    for point, path in starts[link.near]:
        found: dict[FieldPath, FlowLink] = {}
        for source, target, how, carries, superseded in fields:
            near, far = (source, target) if direction is Direction.DOWNSTREAM else (target, source)
            reached = followed(path, near, far, carries)
            if reached is not None and reached not in found:
                # A copy of one field is no copy of all that holds it.
                is_part = len(near) > len(path)
                kind = how.combined(Transformation.TRANSFORMATION) if is_part else how
                step = Link(link.edge_id, point, (link.far[0], link.far[1], *reached))
                found[reached] = FlowLink(step, kind, superseded)
        yield from found.values()


def with_field_flows(db: Db, edge_ids: Collection[int]) -> set[int]:
    rows = select(_held.edge_id).where(db.among(_held.edge_id, edge_ids), HAS_FIELDS)
    return set(db.execute(rows).scalars()) if edge_ids else set()


def edge_fields(
    db: Db, edge_ids: Collection[int], wanted: EdgeFilter
) -> defaultdict[int, list[EdgeField]]:
    """By column edge, the most telling first: current, with a known transformation, and latest."""
    told = _told(db, edge_ids, wanted)
    disputed = [id_ for id_, own in told.items() if len({_fields(*t[:2]) for t in own}) > 1]
    current = told | _told(db, disputed if wanted.as_of is None else [], wanted, only_current=True)
    found: defaultdict[int, list[EdgeField]] = defaultdict(list)
    for id_, own in told.items():
        if len(own) == 1:
            found[id_] += _fields(*own[0][:2])
            continue
        # A warehouse's record of a statement names whole columns, where our parse names fields.
        is_refined = any(each.fields for each in own)
        standing = {each[:2] for each in current[id_]}
        ways: dict[tuple[FieldPath, FieldPath, bool], EdgeField] = {}
        for each in sorted(own, key=lambda t: (t[:2] not in standing, t.how == "unknown", -t.at)):
            is_superseded = each[:2] not in standing
            is_vague = each.how == "unknown" and each.computed_by != ComputedBy.COLLECTOR
            is_covered = is_vague and not each.fields and (is_refined or ways)
            if not (is_covered or (is_superseded and wanted.superseded is False)):
                for field in _fields(*each[:2]):
                    way = field.source_path, field.target_path, field.carries_fields
                    ways.setdefault(way, field._replace(superseded=is_superseded))
        found[id_] += ways.values()
    return found


class _Told(NamedTuple):
    """What some of an edge's flows say alike, and when the last of them was seen."""

    how: str | None
    fields: str | None
    computed_by: str
    at: int


def _told(
    db: Db, edge_ids: Collection[int], wanted: EdgeFilter, *, only_current: bool = False
) -> dict[int, list[_Told]]:
    if not edge_ids:
        return {}
    alike = _held.edge_id, _held.transformation, _held.fields, _f.computed_by
    conditions: list[Any] = [db.among(_held.edge_id, edge_ids), *flow_conditions(wanted)]
    if only_current:
        is_replaced = was_replaced(edges.c.target_asset, ("columns",))
        conditions += [edges.c.id == _held.edge_id, ~is_replaced]
    rows = select(*alike, func.max(_f.last_seen)).where(_f.id == _held.flow_id, *conditions)
    found: dict[int, list[_Told]] = {}
    for row in db.rows(rows.group_by(*alike)):
        found.setdefault(row[0], []).append(_Told._make(row[1:]))
    return found


@lru_cache(maxsize=4096)
def _fields(transformation: str | None, stored: str | None) -> tuple[EdgeField, ...]:
    if stored is None:
        how = Transformation(transformation or Transformation.UNKNOWN)
        return (EdgeField((), (), how, how is Transformation.IDENTITY),)
    return tuple(
        EdgeField(tuple(source), tuple(target), Transformation(how), carries)
        for source, target, how, carries in orjson.loads(stored)
    )
