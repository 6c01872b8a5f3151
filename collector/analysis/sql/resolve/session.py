"""What earlier statements of a text have changed: defaults, tables and variables."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeVar

from collector.analysis.sql.resolve.functions import Function
from collector.analysis.sql.resolve.locations import location
from collector.analysis.sql.resolve.overloads import Argument, Signature, fitting, in_reach
from collector.analysis.sql.syntax.cursor import Cursor, Part
from collector.analysis.sql.syntax.errors import Unreadable
from collector.dialects import DIALECTS
from collector.model.lookups import search, session_stage, url_in
from collector.model.names import AssetName, is_scratch, search_key
from collector.model.problems import ProblemCode
from collector.model.routines import Earlier
from collector.model.stage_folders import folder_of
from collector.model.steps import Analysis, Catalog, Context, TableSchema

UNKNOWN_COLUMNS = TableSchema((), complete=False)
# A template's placeholder in a name: {{ x }}, ${x} or {x}.
TEMPLATE_FIELD = re.compile(r"\{\{|\$\{|\{\w+\}")


@dataclass(frozen=True, slots=True)
class Procedure:
    # With the text of each one's default, where that is certain.
    parameters: dict[str, str | None]
    # Empty if it is not known.
    body: str | Cursor
    name: AssetName
    signature: Signature
    language: str = "SQL"
    # It runs under its caller's database and schema, not its own.
    as_caller: bool = False
    # The search path that it sets for itself.
    path: str | None = None


_Routine = TypeVar("_Routine", Function, Procedure)
PythonReader = Callable[[str, Context, Catalog], Analysis]


@dataclass(slots=True)
class State:
    """The part of a session that a branch of a script can change."""

    database: str | None
    schema: str | None
    # None marks a table that this text dropped, or made without known columns.
    tables: dict[AssetName, TableSchema | None] = field(default_factory=dict)
    temps: dict[AssetName, TableSchema] = field(default_factory=dict)
    # By lower-case name, with the text that each holds where that is certain.
    variables: dict[str, str | None] = field(default_factory=dict)

    def copy(self) -> "State":
        return replace(
            self, tables=dict(self.tables), temps=dict(self.temps), variables=dict(self.variables)
        )


class Session:
    def __init__(self, context: Context, catalog: Catalog) -> None:
        self.context = context
        self.dialect = DIALECTS[context.dialect]
        earlier = context.earlier or Earlier()
        self.state = State(context.database, context.schema, variables=dict(earlier.variables))
        # Both by the last part of the name, in upper case.
        self.functions: dict[str, list[Function]] = {}
        self.procedures: dict[str, list[Procedure]] = {}
        # The definitions from outside the text, until they have been read.
        self.unread_routines = earlier.routines
        self.queries = list(earlier.queries)
        self.read_python: PythonReader | None = None
        self.prepared: dict[str, Cursor] = {}
        # The structs that CREATE TYPE has named, by the last part of the name, in lower case.
        self.types: dict[str, str] = {}
        # The databases that ATTACH has named.
        self.attached: set[str] = set()
        # While SET LOCAL holds: the one search path to return to.
        self.lasting_path: list[str | None] = []
        # For a temporary table, the word after its ON COMMIT: DROP, DELETE or PRESERVE.
        self.on_commit: dict[AssetName, str] = {}
        # The stages without a URL that the current statement has named, each with its folder.
        self.stage_folders: list[tuple[AssetName, str]] = []
        self._catalog = catalog
        # The view, task or dynamic table whose body is being read.
        self._owner: AssetName | None = None

    @property
    def variables(self) -> dict[str, str | None]:
        return self.state.variables

    def called(
        self, namesakes: Sequence[_Routine], qualifier: Sequence[str], arguments: Sequence[Argument]
    ) -> list[_Routine]:
        """The routines that a call may mean."""
        defaults = self.state.database, self.state.schema
        found = in_reach(namesakes, qualifier, defaults, self.dialect)
        return fitting(found, arguments) if self.dialect.statements.routine_overloads else found

    def column(self, text: str, quoted: bool) -> str:
        return self.dialect.column(text, quoted=quoted and not self.context.fold_quoted)

    def fold(self, part: Part) -> str:
        return self.dialect.fold(part.text, quoted=part.quoted and not self.context.fold_quoted)

    def columns_of(self, name: AssetName) -> TableSchema | None:
        state = self.state
        if name in state.temps:
            return state.temps[name]
        if name in state.tables:
            return state.tables[name]
        return None if name.is_location or name.is_stage else self._catalog.get(name)

    def define(self, name: AssetName, schema: TableSchema | None, *, temporary: bool) -> None:
        if temporary:
            self.state.temps[name] = schema or UNKNOWN_COLUMNS
        else:
            self.state.tables[name] = schema

    def drop(self, name: AssetName) -> None:
        if self.state.temps.pop(name, None) is None:
            self.state.tables[name] = None

    def rename(self, old: AssetName, new: AssetName) -> None:
        schema, temporary = self.columns_of(old), self.is_temp(old)
        self.drop(old)
        self.define(new, schema or UNKNOWN_COLUMNS, temporary=temporary)

    def swap(self, first: AssetName, second: AssetName) -> None:
        schemas = self.columns_of(second), self.columns_of(first)
        for name, schema in zip((first, second), schemas, strict=True):
            self.define(name, schema or UNKNOWN_COLUMNS, temporary=self.is_temp(name))

    def tables_starting(self, prefix: str, *, views: bool) -> tuple[list[AssetName], bool]:
        """The known permanent tables, and whether a catalog lists some of them."""
        answer = self._catalog.get(search(prefix, views=views)) or UNKNOWN_COLUMNS
        own = self.state.tables
        found = {*map(AssetName, answer.columns), *(n for n in own if n.name.startswith(prefix))}
        present = (name for name in found if own.get(name, UNKNOWN_COLUMNS) is not None)
        return sorted(name for name in present if not is_scratch(name)), answer.complete

    def is_temp(self, name: AssetName) -> bool:
        return name in self.state.temps or self.dialect.is_temp_name(name)

    def is_one_of_many(self, name: AssetName) -> bool:
        """Whether it stands for all date shards, as events_* does. Dropping one leaves others."""
        is_folded = self.dialect.folds_shards and name.name.endswith("*") and not name.is_location
        return is_folded and not (self.is_temp(name) or is_scratch(name))

    def existing(self, parts: Sequence[Part], *, queried: bool = False) -> AssetName:
        """The table that a name means. Only a query looks in the fallback schema."""
        stored, traits = self.stored(parts), self.dialect.tables
        if self._owner and stored == [traits.self_name]:
            return self._owner
        if self._is_in_pipeline(stored):
            stored = stored[1:]
        if len(stored) == 1 and self.dialect.temp_prefix:
            temp = self.dialect.temp(stored[0])
            if self.columns_of(temp) is not None:
                return temp
        name = self._qualified(stored)
        if traits.search_path and len(stored) == 1:
            return name if self.is_temp(name) else self._on_path(stored[0], name)
        searches = queried and len(stored) == 1 and self._has_search_path
        if searches and self.columns_of(name) is None and name not in self.state.tables:
            public = self.dialect.table(self.state.database, traits.fallback_schema, stored[0])
            if self.columns_of(public) is not None:
                return public
        return name

    def _on_path(self, table: str, first: AssetName) -> AssetName:
        """If several schemas may have the table and none is known to, its name stays short."""
        traits, path = self.dialect.tables, self.dialect.schemas(self.state.schema)
        later = filter(None, (*path[1:], traits.fallback_schema if path else None))
        for name in (first, *(self._qualified([schema, table]) for schema in later)):
            if self.columns_of(name) is not None:
                return name
        if table.startswith(traits.system_prefixes):
            return self._qualified(["pg_catalog", table])
        return first if len(path) < 2 else self._hinted(self.dialect.table(table))

    def _in_own_database(self, stored: list[str]) -> list[str]:
        """DuckDB's `d.t`, where d is no schema but a database."""
        whole = [stored[0], self.dialect.tables.default_schema or "", stored[1]]
        if self.columns_of(self.dialect.table(self.state.database, *stored)) is not None:
            return stored
        is_database = stored[0] in (self.state.database, "temp", *self.attached)
        return whole if is_database or self.columns_of(self.dialect.table(*whole)) else stored

    @property
    def _has_search_path(self) -> bool:
        return bool(self.dialect.tables.fallback_schema and not self._owner and self.state.database)

    def _is_in_pipeline(self, stored: list[str]) -> bool:
        """Databricks' `LIVE.t` is the `t` of the same pipeline, unless there is such a schema."""
        if stored[:-1] != [self.dialect.tables.pipeline_schema]:
            return False
        return self.columns_of(self._qualified(stored)) is None

    def new(self, parts: Sequence[Part], *, temporary: bool = False) -> AssetName:
        stored = self.stored(parts)
        if temporary and self.dialect.temp_prefix:
            return self._temp_named(stored) or self.dialect.temp(stored[-1])
        return self._qualified(stored)

    def parts_of(self, text: str) -> list[Part]:
        """The parts of a name that was given as a string."""
        quote = self.dialect.quote
        parts, inside, start = [], False, 0
        for at, character in enumerate(text + "."):
            inside ^= character == quote
            if character == "." and not inside:
                piece, start = text[start:at].strip(), at + 1
                quoted = piece.startswith(quote)
                parts.append(
                    Part(piece[1:-1].replace(quote * 2, quote) if quoted else piece, quoted)
                )
        # What is no name may be any literal, and must not reach a message or the store.
        plain = (part.text.replace("_", "a").replace("$", "a") for part in parts if not part.quoted)
        if (
            inside
            or not parts[-1].text
            or not all(p.replace("-", "a").isalnum() for p in plain if p)
        ):
            raise Unreadable("a string that should be a name is none", ProblemCode.UNRESOLVED_NAME)
        return parts

    def stage(self, text: str) -> AssetName:
        """The stage in `@db.schema.stage/path`."""
        name, _ = _stage_and_path(text)
        if name == "~":
            return AssetName("@~")
        # A table's own stage is `%table`.
        parts = self.parts_of(name.replace("%", ""))
        stored = self.stored(parts)
        if "%" in name:
            stored[-1] = "%" + stored[-1]
        return AssetName("@" + self._qualified(stored).name)

    def staged(self, text: str) -> list[AssetName]:
        """The stage in `@stage/path`, and that path in cloud storage if its URL is known."""
        stage, (_, path) = self.stage(text), _stage_and_path(text)
        url = None if stage.name == "@~" or "%" in stage.name else self.stage_url(stage)
        if url is None:
            self.stage_folders.append((stage, folder_of(path)))
            return [stage]
        return [stage, location(f"{url.rstrip('/')}/{path.lstrip('/')}".rstrip("/"))]

    def stage_url(self, stage: AssetName) -> str | None:
        kept = session_stage(stage)
        if kept in self.state.temps or kept in self.state.tables:
            return url_in(self.columns_of(kept) or self._catalog.get(stage))
        return url_in(self._catalog.get(kept) or self._catalog.get(stage))

    def is_temporary_stage(self, stage: AssetName) -> bool:
        kept = session_stage(stage)
        if kept in self.state.temps:
            return True
        return kept not in self.state.tables and self._catalog.get(kept) is not None

    def stored(self, parts: Sequence[Part]) -> list[str]:
        if self.dialect.folds_shards:
            return list(self.dialect.parts(AssetName(".".join(part.text for part in parts))))
        fold, omitted = self.dialect.fold, self.dialect.tables.omitted_schema or ""
        keeps_case = not self.context.fold_quoted
        stored = [fold(text, quoted=quoted and keeps_case) or omitted for text, quoted in parts]
        if not all(stored):
            raise Unreadable("a part of a name is empty")
        return stored

    def _temp_named(self, stored: list[str]) -> AssetName | None:
        qualifier = ".".join(stored[:-1]).lower()
        if qualifier == self.dialect.tables.global_temp_schema:
            return self.dialect.temp(".".join(stored))
        prefix = (self.dialect.temp_prefix or "").lower()
        if prefix and qualifier in (prefix, prefix.rpartition(".")[2]):
            temp = self.dialect.temp(stored[-1])
            # Databricks allows a real schema called `session`.
            if qualifier == prefix or self.columns_of(temp) is not None:
                return temp
        return None

    def _qualified(self, stored: list[str]) -> AssetName:
        if len(stored) > 1 and (temp := self._temp_named(stored)):
            return temp
        if stored[-1][0] == "#" and self.dialect.lexing.hash_names:
            return self.dialect.temp(stored[-1])
        if len(stored) == 2 and self.dialect.tables.schema_optional:
            stored = self._in_own_database(stored)
        state, as_written = self.state, self.dialect.table(*stored) if self.context.hints else None
        if as_written and len(stored) < 3 and self._has_assumed_defaults:
            hinted = self._hinted(as_written)
            if hinted != as_written:
                return hinted
        if len(stored) == 1 and state.schema:
            stored = [*self.dialect.schemas(state.schema)[:1], *stored]
        if state.database and (len(stored) == 2 or self._is_dataset_view(stored)):
            stored = [state.database, *stored]
        name = _table_name(self.dialect.name, *stored)
        return self._in_hinted_case(name) if len(stored) > 2 else self._hinted(name)

    @property
    def _has_assumed_defaults(self) -> bool:
        """Whether the defaults come only from a setting, so that the row's hints come first."""
        context, state = self.context, self.state
        unchanged = (state.database, state.schema) == (context.database, context.schema)
        return context.defaults_assumed and unchanged

    def _is_dataset_view(self, stored: list[str]) -> bool:
        """BigQuery's `dataset.INFORMATION_SCHEMA.view` still lacks its project."""
        if not self.dialect.tables.information_schema_per_schema or len(stored) != 3:
            return False
        return stored[1].upper() == "INFORMATION_SCHEMA" and stored[0] != self.state.database

    def _in_hinted_case(self, name: AssetName) -> AssetName:
        """A BigQuery dataset may ignore case, and then the warehouse's spelling is right."""
        hints = self.context.hints
        if self.dialect.table_case != "kept" or not hints or name in hints:
            return name
        matches = {hint for hint in hints if search_key(hint.name) == search_key(name.name)}
        return matches.pop() if len(matches) == 1 and self.columns_of(name) is None else name

    def _hinted(self, name: AssetName) -> AssetName:
        tail = "." + search_key(name.name)
        matches = {hint for hint in self.context.hints if search_key(hint.name).endswith(tail)}
        return matches.pop() if len(matches) == 1 else name

    @contextmanager
    def inside(self, stored_object: AssetName) -> Iterator[None]:
        """Resolves short names as they are in the body of this view or task."""
        dialect, parts = self.dialect, self.dialect.parts(stored_object)
        before = self.state.database, self.state.schema, self._owner
        if dialect.tables.body_defaults != "session" and not dialect.is_temp_name(stored_object):
            self._owner = stored_object
            if len(parts) > 2:
                self.state.database = parts[-3]
            if len(parts) > 1 and dialect.tables.body_defaults == "schema":
                self.state.schema = parts[-2]
        try:
            yield
        finally:
            self.state.database, self.state.schema, self._owner = before

    @contextmanager
    def under(self, database: str | None, schema: str | None) -> Iterator[None]:
        """Resolves short names with the defaults of another statement."""
        before = self.state.database, self.state.schema
        self.state.database, self.state.schema = database, schema
        try:
            yield
        finally:
            self.state.database, self.state.schema = before

    def join(self, arms: Sequence[State]) -> None:
        """Merges the states after IF or CASE branches. What differs between them is unknown."""
        joined = arms[0]
        for arm in arms[1:]:
            if (arm.database, arm.schema) != (joined.database, joined.schema):
                joined.database = joined.database if arm.database == joined.database else None
                joined.schema = None
            for name in sorted({name for name, _ in joined.tables.items() ^ arm.tables.items()}):
                ours, theirs = (
                    state.tables[name] if name in state.tables else self._catalog.get(name)
                    for state in (joined, arm)
                )
                joined.tables[name] = _either(ours, theirs) if ours and theirs else ours or theirs
            for name, schema in arm.temps.items():
                joined.temps[name] = _either(joined.temps.get(name, schema), schema)
            for variable, text in arm.variables.items():
                same = joined.variables.get(variable, text) == text
                joined.variables[variable] = text if same else None
        self.state = joined


def _stage_and_path(text: str) -> tuple[str, str]:
    inside = False
    for at, character in enumerate(text):
        inside ^= character == '"'
        if character == "/" and not inside:
            return text[:at].removeprefix("@"), text[at + 1 :]
    return text.removeprefix("@"), ""


@lru_cache(maxsize=4096)
def _table_name(dialect: str, *parts: str) -> AssetName:
    return DIALECTS[dialect].table(*parts)


def _either(first: TableSchema, second: TableSchema) -> TableSchema:
    if first == second:
        return first
    return TableSchema(tuple(dict.fromkeys(first.columns + second.columns)), complete=False)
