"""One open transaction, with the bulk operations that both databases need done differently."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

from sqlalchemy import (
    ARRAY,
    BindParameter,
    Column,
    ColumnElement,
    Connection,
    CursorResult,
    Executable,
    Integer,
    Table,
    Text,
    any_,
    bindparam,
    func,
    literal_column,
    select,
    text,
)
from sqlalchemy.types import UserDefinedType

from collector.model.keys import storable, storable_json

Values = Sequence[Any]
_ROWS_A_STATEMENT = 500
# A reused plan expects a short list, and may compare every row with each of its values.
_LONGEST_LIST_FOR_ANY_PLAN = 1000
_BEGIN_REUSING_PLANS = (
    "BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL plan_cache_mode = force_generic_plan"
)
_RAISE_COUNTER = text(
    "INSERT INTO counters (name, value) VALUES (:name, :by) "
    "ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value RETURNING value"
)


class _Inferred(UserDefinedType[str]):
    """A parameter that is sent as text with no cast, so that PostgreSQL infers its type."""

    cache_ok = True


class _JsonList(UserDefinedType[str]):
    """For SQLite: a JSON array as rows. Its subquery is built only when a query is compiled."""

    cache_ok = True

    def bind_expression(self, bindvalue: BindParameter[str]) -> ColumnElement[str]:
        each = func.json_each(bindvalue)
        return select(literal_column("value")).select_from(each).scalar_subquery()


_INFERRED, _JSON_LIST = _Inferred(), _JsonList()


class Db:
    """A transaction from `Store.reading` or `Store.writing`. Other packages only pass it on."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.is_postgres = connection.dialect.name == "postgresql"
        self._reuses_plans = False

    def begin_asking(self) -> None:
        """Begins a snapshot, in which PostgreSQL plans a prepared query once for all values.

        Planning a question's queries takes it longer than running them.
        """
        self.connection.exec_driver_sql(_BEGIN_REUSING_PLANS if self.is_postgres else "BEGIN")
        self._reuses_plans = self.is_postgres

    def execute(
        self, statement: Executable, parameters: Any = None
    ) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, parameters)

    def rows(self, statement: Executable) -> list[tuple[Any, ...]]:
        """The driver's own tuples, for long results that hold only numbers and text."""
        with self.execute(statement) as result:
            return list(result.cursor.fetchall())

    def among(self, column: ColumnElement[Any], values: Collection[Any]) -> ColumnElement[bool]:
        """`column IN values` as one parameter, so that the list may be of any length."""
        listed = [storable(v) for v in values] if isinstance(column.type, Text) else list(values)
        if self._reuses_plans and len(listed) > _LONGEST_LIST_FOR_ANY_PLAN:
            self.connection.exec_driver_sql("SET LOCAL plan_cache_mode = force_custom_plan")
            self._reuses_plans = False
        if self.is_postgres and isinstance(column.type, Integer):
            # The driver adapts a list one value at a time, and prepares anew for each width of int.
            return column == any_(bindparam(None, f"{{{storable_json(listed)[1:-1]}}}", _INFERRED))
        if self.is_postgres:
            return column == any_(bindparam(None, listed, ARRAY(column.type)))
        return column.bool_op("IN")(bindparam(None, storable_json(listed), _JSON_LIST))

    def new_ids(self, counter: str, number: int) -> range:
        """Only one writer runs at a time, so ids also rise in commit order."""
        if not number:
            return range(0)
        last: int = self.execute(_RAISE_COUNTER, {"name": counter, "by": number}).scalar_one()
        return range(last - number + 1, last + 1)

    def insert(self, table: Table, rows: Collection[Values]) -> None:
        """Rows are tuples in the order of the table's columns."""
        if not rows:
            return
        if not self.is_postgres:
            self._insert_values(table, rows)
            return
        driver: Any = self.connection.connection.driver_connection
        with driver.cursor().copy(f'COPY "{table.name}" ({_names(table.c)}) FROM STDIN') as copy:
            for row in _storable_rows(table, rows):
                copy.write_row(row)

    def _insert_values(self, table: Table, rows: Collection[Values], ending: str = "") -> None:
        """For SQLite: straight to the driver, with many rows in each statement."""
        driver: Any = self.connection.connection.driver_connection
        # The driver is slow to bind None, so a column that holds nothing else is written out.
        given = {n: own for n, own in enumerate(_storable_columns(table, rows)) if _has_value(own)}
        marks = f"({', '.join('?' if n in given else 'NULL' for n in range(len(table.c)))})"
        values = list(chain.from_iterable(zip(*given.values(), strict=True)))
        # An error ends the whole transaction. Without OR FAIL, each statement would copy every
        # page that it changes, so that it could be undone alone.
        start_of_sql = f'INSERT OR FAIL INTO "{table.name}" ({_names(table.c)}) VALUES '
        step = _ROWS_A_STATEMENT * len(given)
        for start in range(0, len(values), step):
            part = values[start : start + step]
            all_marks = ", ".join([marks] * (len(part) // len(given)))
            driver.execute(f"{start_of_sql}{all_marks} {ending}", part)

    def insert_named(self, table: Table, rows: Iterable[Mapping[str, Any]]) -> None:
        """Columns that a row leaves out are NULL."""
        names = table.columns.keys()
        self.insert(table, [tuple(map(row.get, names)) for row in rows])

    def upsert(self, table: Table, rows: Collection[Values], *, update: Sequence[str] = ()) -> None:
        """Insert, or on an existing primary key set the `update` columns."""
        if not rows:
            return
        changes = ", ".join(f'"{name}" = excluded."{name}"' for name in update)
        action = f"({_names(table.primary_key)}) DO UPDATE SET {changes}"
        ending = f"ON CONFLICT {action if update else 'DO NOTHING'}"
        if not self.is_postgres:
            self._insert_values(table, rows, ending)
            return
        marks = ", ".join(["%s"] * len(table.c))
        self.connection.exec_driver_sql(
            f'INSERT INTO "{table.name}" ({_names(table.c)}) VALUES ({marks}) {ending}',
            list(_storable_rows(table, rows)),
        )

    def update(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Each row has the primary key and the same columns to set."""
        if not rows:
            return
        keys = table.primary_key.columns.keys()
        names = [name for name in rows[0] if name not in keys]
        # Straight to the driver: binding each row by name costs more than updating it.
        mark = "%s" if self.is_postgres else "?"
        changes = ", ".join(f'"{name}" = {mark}' for name in names)
        which = " AND ".join(f'"{key}" = {mark}' for key in keys)
        values = [
            tuple([storable(v) if isinstance(v, str) else v for v in picked])
            for picked in map(itemgetter(*names, *keys), rows)
        ]
        self.connection.exec_driver_sql(
            f'UPDATE "{table.name}" SET {changes} WHERE {which}', values
        )

    def delete(self, table: Table, names: Sequence[str], rows: Collection[Values]) -> None:
        """Delete where the named columns equal one of the rows."""
        if rows:
            statement = table.delete().where(*(table.c[n] == bindparam(f"_{n}") for n in names))
            keys = [f"_{name}" for name in names]
            self.execute(statement, [dict(zip(keys, row, strict=True)) for row in rows])


def _names(columns: Iterable[Column[Any]]) -> str:
    return ", ".join(f'"{column.name}"' for column in columns)


def _storable_rows(table: Table, rows: Collection[Values]) -> Iterable[tuple[Any, ...]]:
    return zip(*_storable_columns(table, rows), strict=True)


def _storable_columns(table: Table, rows: Collection[Values]) -> Iterator[Values]:
    for column, values in zip(table.columns, zip(*rows, strict=True), strict=True):
        # One look at the whole column is far cheaper than one call for each value.
        whole = "".join(filter(None, values)) if isinstance(column.type, Text) else ""
        yield values if storable(whole) == whole else [v and storable(v) for v in values]


def _has_value(values: Values) -> bool:
    return values[0] is not None or values.count(None) < len(values)
