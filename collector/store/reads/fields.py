"""The field flows within column edges, and the step of a walk that follows them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import func, select

from collector.dialects import DIALECTS
from collector.model.fields import (
    WHOLE_RECORD,
    are_twins,
    case_twins,
    followed,
    is_omitted,
    is_within,
    paths_overlap,
)
from collector.model.records import ComputedBy
from collector.model.stage_folders import folders_overlap, split_folder, with_folder
from collector.model.steps import FieldPath, Transformation
from collector.store.db import Db
from collector.store.reads.filters import EVERY_EDGE, EdgeFilter, flow_conditions, was_replaced
from collector.store.reads.links import Direction, Link, Point, links_from
from collector.store.tables.catalog import assets, columns, namespaces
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
    # At an end that is a stage without a URL.
    source_folder: str = ""
    target_folder: str = ""
    omitted: tuple[FieldPath, ...] = ()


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
    return list(_along_all(db, links, starts, fields, direction))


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
    finer = [link for link in links if link.edge_id in refined]
    steps = [each.link for each in _along_all(db, finer, starts, fields, direction)]
    for link in (link for link in links if link.edge_id not in refined):
        steps += (Link(link.edge_id, point, link.far) for point, _ in starts[link.near])
    return found + sorted(steps, key=attrgetter("edge_id"))


# By stored column: the points that it holds some of, each with its path in that column.
_Starts = dict[Point, list[tuple[Point, FieldPath]]]


def _starts(db: Db, points: Collection[Point]) -> _Starts:
    """An event may give the field `address.city` edges of its own, as a column of that name.
    In the same way, the columns of a file are the fields of its whole record."""
    starts: _Starts = defaultdict(list)
    for point in points:
        starts[point[:2]].append((point, split_folder(point[2:])[0]))
    families = _dotted_columns(db, {point[0] for point in points}) if points else {}
    for point in points:
        if family := families.get(point[0]):
            whole = (*family[point[1]], *split_folder(point[2:])[0])
            for column_id, parts in family.items():
                if column_id != point[1] and paths_overlap(parts, whole):
                    starts[point[0], column_id].append((point, whole[len(parts) :]))
    return starts


def _dotted_columns(db: Db, asset_ids: Collection[int]) -> dict[int, dict[int, FieldPath]]:
    """The names of all columns, in parts, of the assets in which one may lie in another."""
    c, other = columns.c, columns.alias().c
    dotted = select(other.asset_id).where(db.among(other.asset_id, asset_ids))
    rows = select(c.asset_id, c.id, c.name).where(
        c.asset_id.in_(dotted.where(other.name.contains(".") | (other.name == WHOLE_RECORD)))
    )
    found: dict[int, dict[int, FieldPath]] = {}
    for asset_id, id_, name in db.rows(rows):
        found.setdefault(asset_id, {})[id_] = () if name == WHOLE_RECORD else tuple(name.split("."))
    return found


def _along_all(
    db: Db,
    links: list[Link],
    starts: _Starts,
    fields: Mapping[int, list[EdgeField]],
    direction: Direction,
) -> Iterator[FlowLink]:
    end = attrgetter("source_path" if direction is Direction.DOWNSTREAM else "target_path")
    named: defaultdict[Point, set[FieldPath]] = defaultdict(set)
    for link in links:
        named[link.near].update(filter(None, map(end, fields[link.edge_id])))
    twins = {column: t for column, paths in named.items() if paths and (t := case_twins(paths))}
    exact = _with_exact_keys(db, {column[0] for column in twins}) if twins else ()
    for link in links:
        own = fields[link.edge_id]
        if link.near[0] not in exact or link.near not in twins:
            yield from along_fields(link, starts, own, direction)
            continue
        for point, path in starts[link.near]:
            kept = [f for f in own if not are_twins(path, end(f), twins[link.near])]
            yield from along_fields(link, {link.near: [(point, path)]}, kept, direction)


def _with_exact_keys(db: Db, asset_ids: Collection[int]) -> set[int]:
    """The assets in whose engine the letter case of a field's name can matter."""
    exact = [name for name, dialect in DIALECTS.items() if dialect.quotes_keep_case]
    rows = select(assets.c.id).where(db.among(assets.c.id, asset_ids))
    rows = rows.where(namespaces.c.name == assets.c.namespace, namespaces.c.dialect.in_(exact))
    return set(db.execute(rows).scalars())


def along_fields(
    link: Link, starts: _Starts, fields: list[EdgeField], direction: Direction
) -> Iterator[FlowLink]:
    """Where one column edge, made up of `fields`, takes the points at its near end."""
    for point, path in starts[link.near]:
        found: dict[FieldPath, FlowLink] = {}
        folder = split_folder(point[2:])[1]
        for source, target, how, carries, superseded, *folders, omitted in fields:
            near, far = (source, target) if direction is Direction.DOWNSTREAM else (target, source)
            near_folder, far_folder = folders[:: direction.value]
            reached = followed(path, near, far, carries)
            if reached is None or (folder and not folders_overlap(folder, near_folder)):
                continue
            if omitted and is_omitted(path, near, omitted):
                continue
            if (reached := with_folder(reached, far_folder)) not in found:
                # A copy of one field is no copy of all that holds it.
                is_part = len(near) > len(path)
                kind = how.combined(Transformation.TRANSFORMATION) if is_part else how
                step = Link(link.edge_id, point, (link.far[0], link.far[1], *reached))
                found[reached] = FlowLink(step, kind, superseded)
        yield from found.values()


def in_their_folders(db: Db, links: list[Link], direction: Direction) -> list[Link]:
    """Less the table edges that are for another folder of a stage than the one that was reached."""
    reached = {link: folder for link in links if (folder := split_folder(link.near[2:])[1])}
    fields = edge_fields(db, {link.edge_id for link in reached}, EVERY_EDGE)
    end = attrgetter("source_folder" if direction is Direction.DOWNSTREAM else "target_folder")
    return [
        link
        for link in links
        if link not in reached
        or any(folders_overlap(reached[link], end(field)) for field in fields[link.edge_id])
    ]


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
        ways: dict[tuple[object, ...], EdgeField] = {}
        for each in sorted(own, key=lambda t: (t[:2] not in standing, t.how == "unknown", -t.at)):
            is_superseded = each[:2] not in standing
            is_vague = each.how == "unknown" and each.computed_by != ComputedBy.COLLECTOR
            is_covered = is_vague and not each.fields and (is_refined or ways)
            if not (is_covered or (is_superseded and wanted.superseded is False)):
                for field in _fields(*each[:2]):
                    way = field._replace(how=Transformation.UNKNOWN)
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
        EdgeField(
            tuple(source), tuple(target), Transformation(how), carries, False, *rest[:2]
        )._replace(omitted=tuple(map(tuple, rest[2])) if rest[2:] else ())
        for source, target, how, carries, *rest in orjson.loads(stored)
    )
