"""Who reads a table or column."""

from collections import Counter
from collections.abc import Collection

from collector.graph.names import Place
from collector.graph.permissions.redaction import column_labels
from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.blind_spots import blind_spots, cut_short_by
from collector.graph.questions.readers import (
    count_readers,
    readers_of,
    reads_collected_to,
    reads_not_collected,
)
from collector.graph.questions.versions import schema_versions
from collector.graph.replies.usage import ColumnReads, DayReads, Usage, ViewReads
from collector.graph.walking.walks import MOST_NODES, Visit, Walk, walk_along
from collector.graph.words import counted
from collector.model.names import AssetKind, search_key
from collector.model.times import iso, iso_or_none
from collector.store.reads.assets import ColumnRow
from collector.store.reads.columns import named_fields
from collector.store.reads.fields import covers, finest_links
from collector.store.reads.filters import CURRENT_EDGES
from collector.store.reads.inventory import columns_of_all
from collector.store.reads.links import (
    Direction,
    Link,
    Point,
    indirect_links,
    links_with_unknown_columns,
)
from collector.store.reads.usage import (
    Reads,
    daily_reads,
    last_reads,
    reads_by_column,
    reads_by_field,
    reads_by_reader,
)
from collector.store.tables.reads import UNKNOWN_COLUMNS

_DOWN = Direction.DOWNSTREAM
_VIEWS = (AssetKind.VIEW, AssetKind.MATERIALIZED_VIEW)


def usage(tx: Transaction, place: Place, since: int | None = None) -> Usage:
    readers = readers_of(tx, [place.point], since)
    walked = _walk_views(tx, place.point)
    touched = {point[0] for point in walked.reached}
    cut = cut_short_by(MOST_NODES if walked.cut else None, None)
    fields = _fields(tx, place, since)
    answer: Usage = {
        "asset": tx.node(place.asset.id),
        "column": place.column_name,
        "since": iso_or_none(since),
        "message": "",
        "reads": sum(reader["reads"] for reader in readers),
        "last_read": max((reader["last_read"] for reader in readers), default=None),
        "days": _days(tx, place, since),
        "collected_to": iso_or_none(reads_collected_to(tx, place.asset)),
        "readers": readers,
        "columns": fields[:1] if place.path else _columns(tx, place, since),
        "fields": fields[1:] if place.path else fields,
        "views": _views(tx, [p for p in walked.reached if p[0] != place.asset.id], since),
        "blind_spots": [
            *reads_not_collected(tx, touched, since),
            *blind_spots(tx, touched, since=since, of_columns=bool(place.column), cut_short=cut),
        ],
    }
    answer["message"] = _message(place, answer, feeds=bool(_links_at(tx, [place.point])))
    return answer


def present_columns(tx: Transaction, asset_ids: Collection[int]) -> list[ColumnRow]:
    """Without those that a table's latest schema lacks."""
    schemas = {
        asset_id: {search_key(column["name"]) for column in versions[-1].reply["columns"]}
        for asset_id, versions in schema_versions(tx, asset_ids).items()
        if versions
    }
    return [
        column
        for column in columns_of_all(tx.db, asset_ids)
        if column.asset_id not in schemas or search_key(column.name) in schemas[column.asset_id]
    ]


def _days(tx: Transaction, place: Place, since: int | None) -> list[DayReads]:
    days: Counter[str] = Counter()
    for each in daily_reads(tx.db, [place.point], since):
        days[iso(each.last_read)[:10]] += each.reads
    return [{"day": day, "reads": reads} for day, reads in sorted(days.items())]


def _columns(tx: Transaction, place: Place, since: int | None) -> list[ColumnReads]:
    asset_id = place.asset.id
    totals = reads_by_column(tx.db, asset_id, since)
    possible = totals.get(UNKNOWN_COLUMNS)
    present = set(present_columns(tx, [asset_id]))
    known = (c for c in columns_of_all(tx.db, [asset_id]) if c in present or c.id in totals)
    found = [
        _reads(column.name, totals.get(column.id, possible), possible)
        for column in ([place.column] if place.column else known)
    ]
    return sorted(found, key=lambda column: -column["reads"])


def _fields(tx: Transaction, place: Place, since: int | None) -> list[ColumnReads]:
    """The place itself if it is a field, then the fields in it that statements have named."""
    asset_id = place.asset.id
    named = named_fields(tx.db, asset_id).items()
    inside: list[Point] = [(asset_id, id_, *path) for id_, paths in named for path in paths]
    points = [place.point] if place.path else []
    points += (p for p in sorted(inside) if not place.column or covers(place.point, p))
    if not points:
        return []
    unknown = asset_id, UNKNOWN_COLUMNS
    totals = reads_by_field(tx.db, asset_id, [*points, unknown], since)
    labels = column_labels(tx, points)
    return [_reads(label, totals.get(p), totals.get(unknown)) for p, label in labels.items()]


def _reads(name: str, total: Reads | None, possible: Reads | None) -> ColumnReads:
    return {
        "name": name,
        "reads": total.reads if total else 0,
        "last_read": iso(total.last_read) if total else None,
        "possible": possible.reads if possible else 0,
    }


def _links_at(tx: Transaction, points: Collection[Point]) -> list[Link]:
    """A column also leads to the whole of what it joins or filters, or may be read by."""
    db = tx.db
    links = finest_links(db, points, _DOWN, CURRENT_EDGES)
    if columns := [point for point in points if point[1]]:
        near = {point[0]: point for point in columns}
        links += [use.link for use in indirect_links(db, columns, _DOWN, CURRENT_EDGES)]
        unknown = links_with_unknown_columns(db, near, _DOWN, CURRENT_EDGES)
        links += [link._replace(near=near[link.near[0]]) for link in unknown]
    return links


def _walk_views(tx: Transaction, start: Point) -> Walk:
    def into_views(points: list[Point]) -> list[Link]:
        links = _links_at(tx, points)
        targets = tx.assets({link.far[0] for link in links})
        return [link for link in links if targets[link.far[0]].kind in _VIEWS]

    return walk_along(into_views, [Visit(start)], MOST_NODES)


def _views(tx: Transaction, points: Collection[Point], since: int | None) -> list[ViewReads]:
    read = {id_ for id_, _ in last_reads(tx.db, {point[0] for point in points}, since)}
    by_view: dict[int, list[Point]] = {}
    for point in points:
        if point[0] in read:
            by_view.setdefault(point[0], []).append(point)
    found: list[ViewReads] = []
    for id_, node in tx.nodes(by_view).items():
        if totals := reads_by_reader(tx.db, by_view[id_], since).values():
            last = iso(max(total.last_read for total in totals))
            found.append({**node, "reads": sum(t.reads for t in totals), "last_read": last})
    return sorted(found, key=lambda view: (-view["reads"], view["name"]))


def _message(place: Place, answer: Usage, *, feeds: bool) -> str:
    period = f" since {answer['since'][:10]}" if answer["since"] else ""
    if last := answer["last_read"]:
        message = (
            f"{place.label} was read {counted(answer['reads'], 'time')}{period} by "
            f"{count_readers(answer['readers'])}, last on {last[:10]}."
        )
    else:
        direct = "direct " if answer["views"] else ""
        message = f"No {direct}read of {place.label} is known{period}."
    if views := answer["views"]:
        message += f" It is read through {counted(len(views), 'view')}."
    elif feeds and not last:
        message += " Other assets are made from it; `lineage impact` lists them."
    return message
