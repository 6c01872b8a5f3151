"""Exports of INFORMATION_SCHEMA.COLUMNS and VIEWS, as assets and definitions."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial

from collector.model.plugin import (
    Asset,
    AssetKind,
    AssetName,
    Column,
    Definition,
    InputError,
    Notice,
    Problem,
    ProblemCode,
    Record,
    Unreadable,
)
from connectors.files.decoding import unix_lines
from connectors.files.headings import CATALOG
from connectors.files.rows import BadRow, Numbered, is_null, word
from connectors.files.spelling import Spelling
from connectors.files.tables import Table, place, read_rows
from connectors.warehouse import Row

_KINDS = {"VIEW": AssetKind.VIEW, "MATERIALIZED VIEW": AssetKind.MATERIALIZED_VIEW}
_NESTED = "a list or an object stands where a name or a number should"
_BARE_TYPES = ("STRUCT", "ARRAY", "")
_REMEMBERED_CELLS = 50_000
_Parts = tuple[str, str, str]


@dataclass(slots=True)
class _Listed:
    """One table's rows so far."""

    columns: dict[int, Column] = field(default_factory=dict)
    kind: AssetKind = AssetKind.TABLE
    owner: str | None = None
    # An INSERT maps by position, so a list that may be wrong is worse than none.
    bad_rows: int = 0

    def add(self, column: Column, position: int | None) -> None:
        if position is None:
            if any(known.name == column.name for known in self.columns.values()):
                return
            position = len(self.columns) + 1
        there = self.columns.setdefault(position, column)
        if there is not column and there.name != column.name:
            raise BadRow(f"{there.name} and {column.name} are both at position {position}")

    def has_gaps(self) -> bool:
        return max(self.columns, default=0) > len(self.columns)

    def has_twins(self) -> bool:
        return len({column.name for column in self.columns.values()}) < len(self.columns)


class _Listing:
    """The tables in files of columns. Cells repeat from row to row, so each is read once."""

    def __init__(self, spelling: Spelling) -> None:
        self._spelling = spelling
        self._entry = lru_cache(_REMEMBERED_CELLS)(self._read_table)
        self._column = lru_cache(_REMEMBERED_CELLS)(self._read_column)
        self.tables: dict[_Parts, _Listed] = {}
        self.bad_rows = 0

    def read(self, table: Table) -> Iterator[Record]:
        add = partial(self._add, "ordinal_position" in CATALOG.places(table.header))
        for record in read_rows(table, _current_rows(table, self._spelling), add):
            self.bad_rows += isinstance(record, Unreadable)
            yield record

    def _add(self, numbered: bool, line: int, row: Row) -> Sequence[Record]:
        entry, get = None, row.get
        try:
            entry, typed = self._entry(
                get("table_catalog"),
                get("table_schema"),
                get("table_name"),
                get("table_type"),
                get("table_owner"),
            )
            data_type, full_type = get("data_type"), get("full_data_type")
            if full_type and (word(data_type) or "").upper() in _BARE_TYPES:
                data_type = full_type
            column = self._column(get("column_name"), data_type, typed)
            position = _position(get("ordinal_position"))
            if position is not None or not numbered:
                entry.add(column, position)
            # BigQuery's pseudo columns have none, and `*` leaves them out.
            elif not column.name.startswith("_"):
                raise BadRow("ordinal_position is empty")
        except (BadRow, TypeError) as cause:
            if entry is not None:
                entry.bad_rows += 1
            raise (cause if isinstance(cause, BadRow) else BadRow(_NESTED)) from None
        return ()

    def _read_table(
        self, database: object, schema: object, name: object, kind: object, owner: object
    ) -> tuple[_Listed, bool]:
        parts, typed = _table_of(database, schema, name, self._spelling)
        entry = self.tables.setdefault(parts, _Listed())
        entry.kind = _KINDS.get((word(kind) or "").upper().replace("_", " "), entry.kind)
        entry.owner = word(owner) or entry.owner
        return entry, typed

    def _read_column(self, written: object, data_type: object, typed: bool) -> Column:
        # A column may well be called NULL or None.
        name = written.strip(" \t\r\n\0\xa0") if isinstance(written, str) else word(written)
        if not name:
            raise BadRow("column_name is empty")
        return Column(self._spelling.column(name, typed=typed), word(data_type))


def read_columns(tables: Sequence[Table], spelling: Spelling) -> Iterator[Record]:
    listing = _Listing(spelling)
    for table in tables:
        yield from listing.read(table)
    # A row whose table could not be told may belong to any table with a gap.
    rows_lost = listing.bad_rows > sum(entry.bad_rows for entry in listing.tables.values())
    for name, entry in _by_asset(listing.tables, spelling).items():
        doubtful = entry.bad_rows or entry.has_twins() or (rows_lost and entry.has_gaps())
        if doubtful:
            message = f"The columns listed for {name.name} do not add up, and are not used."
            yield Notice("doubtful_columns", message)
        columns = None if doubtful else tuple(map(entry.columns.__getitem__, sorted(entry.columns)))
        yield Asset(name, entry.kind, columns, owner=entry.owner)
    yield from spelling.notices()


def read_views(tables: Iterable[Table], spelling: Spelling) -> Iterator[Record]:
    for table in tables:
        yield from read_rows(table, _current_rows(table, spelling), partial(_view, table, spelling))
    yield from spelling.notices()


def _view(table: Table, spelling: Spelling, line: int, row: Row) -> list[Record]:
    written = row.get("table_catalog"), row.get("table_schema"), row.get("table_name")
    parts, _ = _table_of(*written, spelling)
    name, text = spelling.rules.table(*parts), row.get("view_definition")
    if isinstance(text, str) and word(text):
        return [Definition(name, unix_lines(text), database=parts[0], schema=parts[1])]
    hidden = f"the export has no text for {name.name}: export it as the view's owner"
    return [Unreadable(Problem(ProblemCode.HIDDEN_DEFINITION, hidden), place(table, line))]


def _current_rows(table: Table, spelling: Spelling) -> Iterator[Numbered]:
    """Rows, less dropped and temporary objects, pseudo columns and the information schema."""
    present = CATALOG.places(table.header)
    needed = {"table_catalog": "database", "table_schema": "schema"}
    for (heading, option), default in zip(needed.items(), spelling.defaults, strict=True):
        if table.header and heading not in present and not default:
            raise InputError(
                f"{place(table, table.header_line)}: there is no {heading} column. "
                f"Export it too, or give the {option}."
            )
    for numbered in table.rows(CATALOG):
        row = numbered[1]
        if isinstance(row, BadRow) or not (
            row.get("table_schema") in ("INFORMATION_SCHEMA", "information_schema")
            or row.get("table_type") == "TEMPORARY TABLE"
            or (row.get("deleted") and not is_null(row["deleted"]))
            or (row.get("is_hidden") and str(row["is_hidden"]).strip().upper() in ("YES", "TRUE"))
        ):
            yield numbered


def _table_of(
    database: object, schema: object, table: object, spelling: Spelling
) -> tuple[_Parts, bool]:
    written, name = (word(database), word(schema)), word(table)
    database, schema = spelling.context(*written)
    if not (database and schema and name):
        raise BadRow("table_catalog, table_schema or table_name is empty")
    typed = spelling.is_typed(*written, *([] if any(written) else [name]))
    return (database, schema, spelling.stored(name, typed=typed)), typed


@lru_cache(maxsize=4096)
def _position(cell: object) -> int | None:
    text = word(cell)
    if text is None:
        return None
    with suppress(ValueError):
        number = float(text.replace(",", "."))
        if number >= 0 and number.is_integer():
            return int(number)
    raise BadRow("ordinal_position is not a whole number")


def _by_asset(listed: dict[_Parts, _Listed], spelling: Spelling) -> dict[AssetName, _Listed]:
    """Date shards are one asset, with the columns of the newest."""
    fullest: dict[str, _Listed] = {}
    for parts, entry in sorted(listed.items(), key=lambda item: -len(item[1].columns)):
        twin = fullest.setdefault("\0".join(parts).casefold(), entry)
        # Two spellings whose positions dovetail are one table, with a row typed in another case.
        if twin is not entry and twin.columns.keys().isdisjoint(entry.columns):
            twin.columns |= entry.columns
            twin.bad_rows += entry.bad_rows
            del listed[parts]
    return {spelling.rules.table(*parts): listed[parts] for parts in sorted(listed)}
