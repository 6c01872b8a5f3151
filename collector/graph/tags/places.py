"""The points on which stored tags sit."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from collector.graph.fields import typed_path
from collector.graph.permissions.redaction import column_labels
from collector.graph.permissions.transaction import Transaction, placeholder_name
from collector.graph.replies.tags import SetTag
from collector.model.errors import UsageError
from collector.model.names import search_key
from collector.model.tags import LONGEST_TAG, tag_text
from collector.model.times import iso
from collector.store.reads.annotations import TagRow
from collector.store.reads.assets import ColumnRow
from collector.store.reads.fields import covers
from collector.store.reads.inventory import columns_of_all
from collector.store.reads.links import Point
from collector.store.tables.reads import UNKNOWN_COLUMNS


class Placed(NamedTuple):
    point: Point
    row: TagRow


def typed_tag(text: str) -> str:
    if len(text) > LONGEST_TAG:
        raise UsageError(f"a tag has at most {LONGEST_TAG} characters")
    if tag := tag_text(text):
        return tag
    if text.partition("=")[0].strip():
        raise UsageError(f"{text} says that a tag is absent, so it is no tag itself")
    raise UsageError("a tag needs a name, such as pii or sensitivity=high")


def holds(outer: Point, inner: Point) -> bool:
    """Whether `inner` is the table, column or field `outer`, or lies in it."""
    return covers(outer, inner) if outer[1] else outer[0] == inner[0]


class TagPoints:
    """A tag may name a column that no catalog or statement has. That one gets a negative id."""

    def __init__(self, rows: Sequence[TagRow], columns: Iterable[ColumnRow]) -> None:
        self._columns: dict[int, list[ColumnRow]] = {row.asset_id: [] for row in rows}
        for column in columns:
            self._columns.setdefault(column.asset_id, []).append(column)
        self._ids = {id_: {c.name: c.id for c in own} for id_, own in self._columns.items()}
        self._unlisted: dict[int, str] = {}
        placed = [Placed(self._point(row.asset_id, row.column), row) for row in rows]
        self.tags = [each for each in placed if not each.row.stops]
        self.stops = [each for each in placed if each.row.stops]

    def _point(self, asset_id: int, column: str) -> Point:
        if not column:
            return asset_id, 0
        ids, name = self._ids[asset_id], column
        if column in ids:
            return asset_id, ids[column]
        for each in self._columns[asset_id]:
            ids.setdefault(search_key(each.name), each.id)
        # A column's own name may hold dots, so the longest match is the column.
        while name:
            if id_ := ids.get(name) or ids.get(search_key(name)):
                return (asset_id, id_, *typed_path(column[len(name) :]))
            name = name.rpartition(".")[0]
        # Below the ids that reads reserve.
        id_ = ids[search_key(column)] = UNKNOWN_COLUMNS - 1 - len(self._unlisted)
        self._unlisted[id_] = column
        return asset_id, id_

    def origins(self, tags: Iterable[Placed], stops: Collection[Point]) -> dict[Point, Placed]:
        """A table's tag is also on each of its columns at which it is not stopped."""
        found: dict[Point, Placed] = {}
        for each in tags:
            found.setdefault(each.point, each)
        for (asset_id, column_id, *_), each in list(found.items()):
            for column in () if column_id else self._columns[asset_id]:
                if (asset_id, column.id) not in stops:
                    found.setdefault((asset_id, column.id), each)
        return found


class Places(TagPoints):
    """The same among the store's columns."""

    def __init__(self, tx: Transaction, rows: Sequence[TagRow]) -> None:
        super().__init__(rows, columns_of_all(tx.db, {row.asset_id for row in rows}))
        self._tx = tx

    def labels(self, points: Collection[Point]) -> dict[Point, str]:
        """Of the columns and fields among them, as the caller may see them."""
        found = column_labels(self._tx, [point for point in points if point[1] > 0])
        for point in (point for point in points if point[1] < 0):
            name = ".".join((self._unlisted[point[1]], *point[2:]))
            is_hidden = self._tx.node(point[0])["restricted"]
            found[point] = placeholder_name(point[1]) if is_hidden else name
        return found


def set_tags(tx: Transaction, rows: Sequence[TagRow]) -> list[SetTag]:
    """Those that the caller may see."""
    assets = tx.assets({row.asset_id for row in rows})
    return [
        {
            "namespace": name.namespace,
            "name": name.name,
            "column": row.column or None,
            "tag": row.tag,
            "stops": row.stops,
            "set_by": row.set_by,
            "set_at": iso(row.at),
        }
        for row in rows
        if tx.access.sees(name := assets[row.asset_id].name) and tx.allowed(row.tag)
    ]
