"""The lineage of one text, with no store: the result of `lineage parse`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from collector.dialects import DIALECTS, Dialect
from collector.model.lookups import is_search, search_result
from collector.model.names import AssetName, search_key
from collector.model.problems import Problem
from collector.model.steps import Context, TableSchema, Write
from collector.sync.cache.parse_task import analysis_of
from collector.sync.plan.statement import NoSession, plan_statement

if TYPE_CHECKING:
    from collector.analysis.sql.syntax.tokens import Tokens

_Defaults: TypeAlias = tuple[str | None, str | None]
# Each table's column names in order, alone or with their types.
Tables: TypeAlias = Mapping[str, Sequence[str] | dict[str, str | None]]


class TypedCatalog:
    """Tables as a person lists them: names match exactly first, otherwise in any case."""

    def __init__(self, tables: Tables, context: Context, sql: str) -> None:
        self._tables = tables
        self._dialect = DIALECTS[context.dialect]
        self._defaults = context.database, next(iter(self._dialect.schemas(context.schema)), None)
        self._by_key = _typed_names(context.dialect, self._defaults, tuple(tables))
        self._quoted = frozenset(sql.split('"')[1:-1])
        self._found: dict[AssetName, TableSchema | None] = {}

    def get(self, name: AssetName, /) -> TableSchema | None:
        if is_search(name):
            return self._starting(name.name)
        if name not in self._found:
            dialect, typed = self._dialect, self._by_key.get(search_key(name.name), [])
            if len(typed) > 1:
                typed = [t for t in typed if _stored(t, dialect, self._defaults) == name][-1:] or [
                    t for t in typed if dialect.parse(t) == name
                ]
            columns = self._tables[typed[0]] if len(typed) == 1 else ()
            self._found[name] = self._schema(columns) if columns else None
        return self._found[name]

    def _schema(self, columns: Sequence[str] | dict[str, str | None]) -> TableSchema:
        names = self._spelled(tuple(columns))
        if not isinstance(columns, dict):
            return TableSchema(names)
        types = zip(names, columns.values(), strict=True)
        return TableSchema(names, types=tuple((name, kind) for name, kind in types if kind))

    def _starting(self, prefix: str) -> TableSchema | None:
        dialect, key, found = self._dialect, search_key(prefix), set()
        for typed in (t for k, same in self._by_key.items() if k.startswith(key) for t in same):
            stored = _stored(typed, dialect, self._defaults).name
            # As in SQL, a name that is typed in one case is folded, but for its quoted parts.
            folded = dialect.parse(typed if dialect.quote in typed else stored).name
            is_exact = stored not in (stored.lower(), stored.upper()) and stored.startswith(prefix)
            name = stored if is_exact else folded
            if name.startswith(prefix):
                found.add(name)
        return search_result(found, listed=True)

    def _spelled(self, columns: tuple[str, ...]) -> tuple[str, ...]:
        if not self._dialect.quotes_keep_case:
            return columns
        folded = _folded(self._dialect.name, columns)
        if not self._quoted or self._quoted.isdisjoint(columns):
            return folded
        return tuple(c if c in self._quoted else f for c, f in zip(columns, folded, strict=True))


def _stored(typed: str, dialect: Dialect, defaults: _Defaults) -> AssetName:
    name = dialect.parse(typed, stored=True)
    parts = dialect.parts(name)
    if name.is_location or name.is_stage or len(parts) >= 3:
        return name
    return dialect.table(*defaults[: 3 - len(parts)], *parts)


@lru_cache(maxsize=4)
def _typed_names(dialect: str, defaults: _Defaults, names: tuple[str, ...]) -> dict[str, list[str]]:
    """The names by their search keys. The lines of a batch often share one catalog."""
    rules, by_key = DIALECTS[dialect], dict[str, list[str]]()
    for typed in names:
        # Most typed names need no parsing to be compared, and catalogs can be long.
        may_be_shard = rules.folds_shards and (typed[-1] in "*`" or typed[-1].isdigit())
        is_plain = typed.count(".") == 2 and not may_be_shard
        key = search_key(typed if is_plain else _stored(typed, rules, defaults).name)
        by_key.setdefault(key, []).append(typed)
    return by_key


@lru_cache(maxsize=1024)
def _folded(dialect: str, columns: tuple[str, ...]) -> tuple[str, ...]:
    """As the warehouse would store them, unless two differ only in case."""
    folded = tuple(
        DIALECTS[dialect].typed(column)
        if column.replace("$", "_").isidentifier() or column.startswith('"')
        else column
        for column in columns
    )
    return folded if len(set(folded)) == len(folded) else columns


def _quoted_in(python: str) -> str:
    """Python's own double quotes say nothing about a name's case, unlike those in a string."""
    return " ".join(re.findall(r"""(?<=')"[^"\n]+"(?=')""", python))


def preview(
    sql: str,
    dialect: str,
    database: str | None = None,
    schema: str | None = None,
    tables: Tables | None = None,
    language: str = "sql",
    tokens: "Tokens | None" = None,
) -> dict[str, Any]:
    rules = DIALECTS[dialect]
    context = Context(
        dialect,
        rules.typed(database) if database else None,
        rules.typed(schema) if schema else None,
    )
    catalog = TypedCatalog(tables or {}, context, sql if language == "sql" else _quoted_in(sql))
    analysis = analysis_of(sql, context, catalog, language, tokens)
    plan = plan_statement(analysis, NoSession(catalog), rules, keep_assumed=True)
    return _as_json(plan.mapped.writes, plan.problems, rules)


def _as_json(
    writes: Iterable[Write], problems: Iterable[Problem], dialect: Dialect
) -> dict[str, Any]:
    tables: set[tuple[str, str]] = set()
    indirect: set[tuple[str, str, str]] = set()
    details: dict[tuple[str, str], dict[str, Any]] = {}
    in_table: set[tuple[str, str]] = set()
    fields: set[tuple[str, str]] = set()
    of_files: set[tuple[str, str]] = set()
    key = dialect.column_key
    for write in writes:
        target = write.target.name
        files = {name for name in (write.target, *write.sources) if name.is_file}
        tables |= {(source.name, target) for source in write.sources}
        indirect |= {
            (f"{s.name}.{column}", target, str(use))
            for s, column, use in write.indirect
            if s not in files
        }
        fields |= {
            (
                ".".join((f.source.name, f.source_column, *f.source_path)),
                ".".join((target, f.target_column, *f.target_path)),
            )
            for f in write.fields
            if f.source_path or f.target_path
        }
        for source, column, target_column, transformation, expression in write.columns:
            pair = f"{source.name}.{column}", f"{target}.{target_column}"
            if source in files or write.target in files:
                of_files.add(pair)
                continue
            if source == write.target:
                in_table.add(pair)
            details[pair] = {
                "source": pair[0],
                "target": pair[1],
                "transformation": str(transformation),
                "expression": expression,
                "renamed": key(column) != key(target_column),
            }
    pairs = sorted(details)
    return {
        "table_edges": [list(edge) for edge in sorted(tables)],
        "column_edges": [list(pair) for pair in pairs if pair not in in_table],
        "indirect_edges": [list(edge) for edge in sorted(indirect)],
        "in_table_edges": [list(pair) for pair in sorted(in_table)],
        "column_details": [details[pair] for pair in pairs],
        "field_edges": [list(pair) for pair in sorted(fields)],
        "file_edges": [list(pair) for pair in sorted(of_files)],
        "problems": [{"code": str(p.code), "message": p.message} for p in problems],
    }
