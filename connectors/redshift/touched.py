"""The tables and files that Redshift says a statement read and wrote. It names no columns."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from collector.model.plugin import (
    AssetName,
    Ignored,
    NativeLineage,
    Problem,
    ProblemCode,
    Record,
    Step,
    Unreadable,
    Window,
    Write,
)
from connectors.redshift.catalog import Catalog
from connectors.redshift.client import Query, numbers, within
from connectors.redshift.rows import SYSTEM_USER_ID
from connectors.redshift.settings import REDSHIFT
from connectors.warehouse import Row

QUERY_DETAIL = "SYS_QUERY_DETAIL"
LOAD_HISTORY = "SYS_LOAD_HISTORY"
UNLOAD_HISTORY = "SYS_UNLOAD_HISTORY"

_NO_FALLBACK = "{} whose text is not understood gives no edge"
_LOADS = """SELECT l.query_id, l.database_name AS loaded_in, l.table_name, l.data_source,
    l.status AS ending, l.start_time FROM sys_load_history l"""
_LOAD_OPTIONAL = ("l.database_name", "l.status")


@dataclass
class Touched:
    read: set[AssetName] = field(default_factory=set)
    written: set[AssetName] = field(default_factory=set)
    # It also wrote a table that has no lasting name, such as a temporary one.
    wrote_unnamed: bool = False
    # The table that a load seems to have filled. It is matched by name, so it is no hint.
    loaded: AssetName | None = None
    # The last part of each table's name, temporary ones included.
    bare_names: set[str] = field(default_factory=set)

    def hints(self, view_names: Collection[str]) -> tuple[AssetName, ...]:
        """A scan names the table beneath a view, which must not pass for a view of its name."""
        tables = (name for name in self.read | self.written if not name.is_location)
        return tuple(sorted(name for name in tables if REDSHIFT.parts(name)[-1] not in view_names))

    def steps(self) -> tuple[Step, ...]:
        sources = tuple(sorted(self.read - self.written))
        targets = list(self.written or filter(None, [self.loaded]))
        if len(targets) != 1 or self.wrote_unnamed or not sources:
            return ()
        return (Write(targets[0], sources, all_sources=False, all_columns=False),)


def read_touched(catalog: Catalog, page: list[Row]) -> dict[int, Touched]:
    """By query id, for the rows of history that are no plain SELECT."""
    rows = {row["query_id"]: row for row in page if not row["is_select"]}
    found: dict[int, Touched] = defaultdict(Touched)
    if not rows:
        return {}
    ids = numbers(rows)

    sql = f"""SELECT DISTINCT query_id, step_name, table_name FROM sys_query_detail
        WHERE query_id IN {ids} AND TRIM(step_name) IN ('scan', 'insert') AND table_name <> ''"""
    loss = _NO_FALLBACK.format("a statement")
    for step in catalog.optional(Query(QUERY_DETAIL, sql, sliced=True), loss):
        touched, name = found[step["query_id"]], _lasting_table(step["table_name"])
        bare_name = step["table_name"].rpartition(".")[2].lower()
        touched.bare_names.add(bare_name)
        if name:
            (touched.read if step["step_name"] == "scan" else touched.written).add(name)
        elif step["step_name"] == "insert" and not bare_name.startswith("volt_tt_"):
            touched.wrote_unnamed = True

    query = Query(LOAD_HISTORY, f"{_LOADS} WHERE l.query_id IN {ids}", _LOAD_OPTIONAL, sliced=True)
    for load in catalog.optional(query, _NO_FALLBACK.format("a COPY")):
        if source := _files(load["data_source"]):
            touched = found[load["query_id"]]
            touched.read.add(source)
            touched.loaded = _loaded_table(catalog, load, rows[load["query_id"]]["database_name"])

    sql = f"SELECT query_id, unloaded_location FROM sys_unload_history WHERE query_id IN {ids}"
    loss = _NO_FALLBACK.format("an UNLOAD")
    for unload in catalog.optional(Query(UNLOAD_HISTORY, sql, sliced=True), loss):
        if target := _files(unload["unloaded_location"]):
            found[unload["query_id"]].written.add(target)
    return dict(found)


def read_loads(catalog: Catalog, database: str, window: Window) -> Iterator[Record]:
    """Loads that no user's statement stands for, such as those of an auto-copy job."""
    sql = f"""{_LOADS} LEFT JOIN sys_query_history h ON h.query_id = l.query_id
            AND h.user_id <> {SYSTEM_USER_ID}
        WHERE h.query_id IS NULL AND {within("l.start_time", window)}"""
    query = Query(LOAD_HISTORY, sql, _LOAD_OPTIONAL, sliced=True)
    for load in catalog.optional(query, "the loads of auto-copy jobs are missed"):
        source, table = _files(load["data_source"]), _loaded_table(catalog, load, database)
        ending, id_ = (load["ending"] or "completed").lower(), str(load["query_id"])
        if ending not in ("completed", "success"):
            yield Ignored("unfinished" if ending == "running" else "failed")
        elif source is None:
            yield Ignored()
        elif table is None:
            message = f"no one schema is known to have the loaded table {load['table_name']}"
            yield Unreadable(Problem(ProblemCode.UNRESOLVED_NAME, message), id_)
        else:
            write = Write(table, (source,), all_columns=False)
            yield NativeLineage(id_, (write,), load["start_time"])
    yield from catalog.notices()


def _loaded_table(catalog: Catalog, load: Row, database: str) -> AssetName | None:
    """The load history may give a table without its schema."""
    database, name = load["loaded_in"] or database, load["table_name"] or ""
    if "." not in name:
        return catalog.only_table(database, name)
    return _lasting_table(name if name.count(".") > 1 else f"{database}.{name}")


def _lasting_table(text: str) -> AssetName | None:
    """None for a temporary or work table, a materialized view's storage, or a part of a name."""
    parts = text.split(".")
    if len(parts) != 3 or not all(parts) or parts[1].startswith(("pg_", "$")):
        return None
    return None if parts[2].startswith(("volt_tt_", "mv_tbl__")) else REDSHIFT.table(*parts)


def _files(text: str | None) -> AssetName | None:
    return AssetName(text) if text and "://" in text else None
