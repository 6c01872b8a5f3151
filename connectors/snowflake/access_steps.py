"""What one row of ACCESS_HISTORY says that its statement did."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from collector.model.plugin import (
    SNOWFLAKE,
    AssetKind,
    AssetName,
    ColumnFlow,
    Drop,
    Problem,
    ProblemCode,
    Rename,
    Step,
    Swap,
    TableRead,
    Write,
)
from connectors.snowflake.function_reads import SEEN_THROUGH, FunctionReads, is_function
from connectors.snowflake.objects import domain_of, kind_of, object_name, parts_of, target_kind
from connectors.snowflake.sql import creates_temporary
from connectors.warehouse import Row

_Object = dict[str, Any]

_PLACEHOLDER = "TRUNCATED"
_CUT = Problem(ProblemCode.TRUNCATED, "Snowflake cut parts out of an oversized access record")
_UNNAMED = Problem(
    ProblemCode.UNRESOLVED_NAME, "an access record gives no usable name of an object"
)
_UNPAIRED = Problem(
    ProblemCode.UNRESOLVED_NAME,
    "an access record lists several sources and targets, and not which feeds which",
)
_MIXED_BASE = Problem(
    ProblemCode.UNRESOLVED_NAME,
    "an access record does not tell what its functions read from what lies beneath its views",
)
_MULTI_TABLE_INSERT = re.compile(r"\binsert\s+(?:overwrite\s+)?(?:all|first)\s", re.IGNORECASE)
_CLONE = re.compile(r"\sclone\s", re.IGNORECASE)


class AccessRow:
    """Reads what the statement and its functions named. Definitions supply the hops beneath."""

    def __init__(self, row: Row, function_reads: FunctionReads) -> None:
        self._row = row
        self._text: str = row.get("query_text") or ""
        self._function_reads = function_reads
        self._refusals: list[Problem] = []

    @property
    def problems(self) -> tuple[Problem, ...]:
        """What `steps` had to leave out."""
        return tuple(dict.fromkeys(self._refusals))

    def steps(self) -> tuple[Step, ...]:
        """Raises ValueError when a column does not hold JSON."""
        changes = self._listed("object_modified_by_ddl")
        moves = tuple(step for change in changes if (step := self._move(change)))
        # A rename is listed as a write too, from the old name to the new.
        return moves or tuple(self._writes(changes))

    def reads(self) -> tuple[TableRead, ...]:
        """What it read, with the columns. Nothing, unless the record is whole."""
        try:
            accessed = self._listed("direct_objects_accessed")
            if any(is_function(found.get("objectDomain")) for found in accessed):
                # Only the base objects have what a function read.
                accessed += self._listed("base_objects")
        except ValueError:
            return ()
        reads = []
        for found in accessed:
            if name := self._name(found):
                columns = filter(None, map(_column, self._objects(found.get("columns"))))
                reads.append(TableRead(name, tuple(columns), "columns" not in found))
        return () if self._refusals else tuple(reads)

    def _move(self, change: _Object) -> Step | None:
        properties = change.get("properties")
        properties = properties if isinstance(properties, dict) else {}
        operation = domain_of(change.get("operationType"))
        swapped = _unwrapped(properties.get("swapTargetName"))
        other = swapped or (operation == "ALTER" and _unwrapped(properties.get("objectName")))
        name = self._name(change) if other or operation == "DROP" else None
        if name is None:
            return None
        if other == _PLACEHOLDER:
            self._refusals.append(_CUT)
            return None
        if not other:
            return Drop(name)
        second = self._name(change | {"objectName": other})
        if second is None or second == name:
            return None
        # Sorted, so that the two mirrored rows of a swap come out equal.
        return Swap(*sorted((name, second))) if swapped else Rename(name, second)

    def _writes(self, changes: list[_Object]) -> Iterator[Write]:
        created = {
            self._name(change)
            for change in changes
            if domain_of(change.get("operationType")) in ("CREATE", "REPLACE")
        }
        modified = self._listed("objects_modified")
        moves_rows = modified and not self._copies_no_rows()
        by_functions = self._read_by_functions() if moves_rows else []
        read = [*self._tables_read(), *by_functions] if moves_rows else []
        is_shared = len(modified) == 1 or self._feeds_every_target(read)
        all_sources = is_shared and not self._refusals
        temporary = creates_temporary(self._row["query_text"])
        for written in modified:
            target = self._name(written)
            if target is None:
                continue
            flows = tuple(dict.fromkeys(self._flows(written, by_functions)))
            own = read if is_shared else [] if flows else self._origin(target, read)
            sources = tuple(dict.fromkeys([*own, *(flow.source for flow in flows)]))
            if temporary or flows or set(sources) - {target}:
                yield Write(
                    target,
                    sources,
                    flows,
                    kind=target_kind(kind_of(written.get("objectDomain"))),
                    replaces=temporary or target in created,
                    temporary=temporary,
                    all_sources=all_sources,
                    all_columns=bool(flows) and not self._refusals,
                )

    def _feeds_every_target(self, read: list[AssetName]) -> bool:
        """INSERT ALL has one query for all its targets. A schema's clone has one for each."""
        if self._row["query_type"] == "MULTI_TABLE_INSERT" or _MULTI_TABLE_INSERT.search(
            self._text
        ):
            return True
        return len(set(read)) <= 1 and not _CLONE.search(self._text)

    def _origin(self, target: AssetName, read: list[AssetName]) -> list[AssetName]:
        """A clone keeps its name: A.S.T comes from B.S.T, or else from the only table T."""
        if _CLONE.search(self._text):
            for kept in (-2, -1):
                ending = SNOWFLAKE.parts(target)[kept:]
                found = {name for name in read if SNOWFLAKE.parts(name)[kept:] == ending}
                if len(found) == 1:
                    return list(found)
        self._refusals.append(_UNPAIRED)
        return []

    def _read_by_functions(self) -> list[AssetName]:
        """Only the base objects list these, mixed with the tables beneath the views."""
        direct = self._listed("direct_objects_accessed")
        functions = [
            SNOWFLAKE.table(*self._complete(str(found.get("objectName")), found))
            for found in direct
            if is_function(found.get("objectDomain"))
        ]
        if not functions:
            return []
        views = self._names(o for o in direct if kind_of(o.get("objectDomain")) in SEEN_THROUGH)
        base = set(self._names(self._listed("base_objects")))
        named = set(self._names(direct))
        # A view that was cut out, or has no usable name, may account for any base table.
        if base <= named or self._refusals:
            return []
        found = self._function_reads.among(base, functions, views)
        if found is None:
            self._refusals.append(_MIXED_BASE)
        return sorted((found or set()) - named, key=lambda name: name.name)

    def _copies_no_rows(self) -> bool:
        """CREATE TABLE covers both CLONE and LIKE, and either may list its origin as read."""
        return self._row["query_type"] == "CREATE_TABLE" and not _CLONE.search(self._text)

    def _tables_read(self) -> list[AssetName]:
        return self._names(self._listed("direct_objects_accessed"))

    def _names(self, objects: Iterable[_Object]) -> list[AssetName]:
        return [name for found in objects if (name := self._name(found))]

    def _flows(self, written: _Object, by_functions: list[AssetName]) -> Iterator[ColumnFlow]:
        if not _has_columns(written):
            return
        for column in self._objects(written.get("columns")):
            target_column = _column(column)
            origins = self._sources(column, "direct")
            if by_functions and not any(
                kind_of(o.get("objectDomain")) in SEEN_THROUGH for o in origins
            ):
                origins += [
                    o for o in self._sources(column, "base") if self._name(o) in by_functions
                ]
            for origin in origins:
                source = self._name(origin) if _has_columns(origin) else None
                source_column = _column(origin)
                if source and source_column and target_column:
                    yield ColumnFlow(source, source_column, target_column)

    def _sources(self, column: _Object, level: str) -> list[_Object]:
        listed = column.get(f"{level}Sources") or column.get(f"{level}SourceColumns")
        return list(self._objects(listed))

    def _listed(self, column: str) -> list[_Object]:
        text = self._row.get(column)
        return list(self._objects(orjson.loads(text) if text else None))

    def _objects(self, value: object) -> Iterator[_Object]:
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and not _is_placeholder(item):
                yield item
            elif item is not None:
                self._refusals.append(_CUT)

    def _name(self, found: _Object) -> AssetName | None:
        if isinstance(location := found.get("location"), str):
            # PUT and GET name a file on someone's computer.
            is_shared = AssetName(location).is_location and not location.startswith("file:")
            return AssetName(location) if is_shared else None
        kind, text = kind_of(found.get("objectDomain")), found.get("objectName")
        if kind is None:
            return None
        if domain_of(found.get("stageKind")) == "USER":
            return AssetName("@~")
        # Reads of a stream leak the name of an internal view.
        usable = isinstance(text, str) and "$SYS_VIEW_" not in text
        name = object_name(kind, self._complete(str(text), found)) if usable else None
        if name is None:
            self._refusals.append(_UNNAMED)
        return name

    def _complete(self, text: str, found: _Object) -> tuple[str | None, ...]:
        *outer, last = parts_of(text)
        if domain_of(found.get("stageKind")) == "TABLE":
            last = "%" + last.removeprefix("%")
        context = (self._row["database_name"], self._row["schema_name"])
        return (*context[: max(2 - len(outer), 0)], *outer, last)


def _unwrapped(value: object) -> object:
    """Before the 2026_01 change bundle, each property was wrapped as {"value": ...}."""
    return value.get("value") if isinstance(value, dict) else value


def _column(found: _Object) -> str | None:
    name = found.get("columnName")
    return name if isinstance(name, str) else None


def _has_columns(found: _Object) -> bool:
    return kind_of(found.get("objectDomain")) not in (None, AssetKind.STAGE)


def _is_placeholder(found: _Object) -> bool:
    # A column may really be called TRUNCATED, but then it has an id of its own.
    if found.get("columnName") == _PLACEHOLDER and str(found.get("columnId", -1)) == "-1":
        return True
    return any(found.get(key) == _PLACEHOLDER for key in ("objectName", "objectDomain", "location"))
