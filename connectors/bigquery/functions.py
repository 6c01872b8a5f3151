"""What a job read through the functions that it called.

`referenced_tables` lists those tables beside the ones beneath views, and does not say which is
which. A table counts as a function's only when no view that the job read can account for it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from collector.model.plugin import (
    BIGQUERY,
    AssetName,
    NativeLineage,
    Problem,
    RunStatus,
    Statement,
    Write,
)
from connectors.bigquery.references import reference, references
from connectors.mentions import calls_in, listed_after_from, paths_in, tables_in
from connectors.warehouse import Struct

# Built-in functions whose names have a dot.
_BUILT_IN = frozenset(
    {"aead", "ai", "hll_count", "keys", "kll_quantiles", "ml", "net", "obj", "safe"}
)
_FUNCTION = re.compile(r"\s*CREATE\b[A-Z\s]*?\bFUNCTION\s+([^\s(]+)", re.IGNORECASE)
_MAYBE_BENEATH_A_VIEW = Problem(
    "unknown_access",
    "the job called a function and read tables that its text does not name, but they may lie "
    "beneath a view: the definition of the function or of a view is unknown",
)


@dataclass
class Definitions:
    """What the catalog has listed so far, by `name_key`."""

    tables: set[str] = field(default_factory=set)
    views: dict[str, str] = field(default_factory=dict)
    materialized_views: set[str] = field(default_factory=set)
    routines: dict[str, str] = field(default_factory=dict)

    def add_view(self, name: AssetName, text: str, *, materialized: bool = False) -> None:
        """`text` is empty while only the view's name is known."""
        self.views[name_key(name)] = text
        if materialized:
            self.materialized_views.add(name_key(name))

    def add_routine(self, ddl: str, project: str) -> None:
        if found := _FUNCTION.match(ddl):
            for key in _keys([found[1].replace("`", "")], project, None):
                self.routines[key] = ddl[found.end() :]


def name_key(name: AssetName) -> str:
    """Without case, since some datasets ignore it."""
    return name.name.casefold()


def function_reads(row: Struct, statement: Statement, known: Definitions) -> NativeLineage | None:
    destination = reference(row.get("destination_table"))
    target = statement.target or (destination and not destination.is_hidden and destination.name)
    if not target or statement.status is not RunStatus.SUCCEEDED:
        return None
    views = [ref.name for ref in references(row.get("referenced_logical_views"))]
    tables = [ref.name for ref in references(row.get("referenced_tables")) if not ref.is_hidden]
    reader = _Reader(known, {name_key(name) for name in (*tables, target)})
    project, text = statement.database, statement.text
    if not (calls := reader.calls(text, project)):
        return None
    named = _keys(paths_in(text), project, statement.schema) | {name_key(target)}
    # BigQuery may answer from a materialized view that nothing names.
    accounted = named | known.materialized_views
    unnamed = [name for name in (*tables, *views) if name_key(name) not in accounted]
    if not unnamed:
        return None

    temps = {ref.table for ref in references(row.get("referenced_tables")) if ref.is_temporary}
    direct = reader.views(text, project, statement.schema, temps)
    called = reader.called(calls)
    direct |= reader.views_of_functions(called) | set(map(name_key, views))
    # Unless the job lists its views, an unknown function may have read any.
    knows_views = "referenced_logical_views" in row or called <= known.routines.keys()
    beneath = reader.beneath(direct) if knows_views else None
    sources = tuple(
        name for name in unnamed if beneath is not None and name_key(name) not in beneath
    )
    if beneath is not None and not sources:
        return None
    write = Write(target, sources, kind=statement.target_kind, all_sources=False, all_columns=False)
    return NativeLineage(
        statement.id,
        (write,) if sources else (),
        statement.at,
        part=f"{statement.part} functions",
        user=statement.user,
        job=statement.job,
        run_id=statement.run_id,
        problems=() if sources else (_MAYBE_BENEATH_A_VIEW,),
    )


def with_function_reads(
    row: Struct, statement: Statement
) -> tuple[Statement, tuple[NativeLineage, ...]]:
    """For an exported job, which comes with no definitions.

    Unless the row lists its views, only a function's own definition tells what it read.
    """
    lists_views = "referenced_logical_views" in row
    reads = function_reads(row, statement, Definitions()) if lists_views else None
    return statement, (reads,) if reads else ()


class _Reader:
    """Follows names through definitions. `touched` has the tables that the job read or wrote."""

    def __init__(self, known: Definitions, touched: set[str]) -> None:
        self._known, self._touched = known, touched

    def calls(self, text: str, project: str | None) -> set[str]:
        """In `INSERT mart.sales (id)`, a table looks like a call."""
        paths = (p for p in calls_in(text) if p.partition(".")[0].lower() not in _BUILT_IN)
        return _keys(paths, project, None) - self._touched - self._known.views.keys()

    def views(
        self, text: str, project: str | None, dataset: str | None = None, temps: Iterable[str] = ()
    ) -> set[str]:
        """The views that a text names, and any name in a table's place that may be one."""
        placed = (tables_in(text) | listed_after_from(text)) - calls_in(text) - set(temps)
        unplaced = {path for path in placed if not _keys([path], project, dataset)}
        unknown = _keys(placed, project, dataset) - self._touched - self._known.tables
        views = _keys(paths_in(text), project, dataset) & self._known.views.keys()
        return views | unknown | unplaced

    def called(self, calls: set[str]) -> set[str]:
        """These functions, and those that they call at any depth."""
        seen, pending = set(), set(calls)
        while pending:
            seen.add(function := pending.pop())
            pending |= self.calls(self._known.routines.get(function, ""), _project(function)) - seen
        return seen

    def views_of_functions(self, functions: set[str]) -> set[str]:
        bodies = self._known.routines
        return {view for f in functions for view in self.views(bodies.get(f, ""), _project(f))}

    def beneath(self, views: set[str]) -> set[str] | None:
        """All that these views read at any depth, or None if a definition on the way is unknown."""
        found, seen, pending = set(), set(), set(views)
        while pending:
            seen.add(name := pending.pop())
            text = self._known.views.get(name) or self._known.routines.get(name)
            if not text:
                return None
            project = _project(name)
            found |= _keys(paths_in(text), project, None) - {name}
            pending |= (self.views(text, project) | self.calls(text, project)) - seen
        return found


def _project(key: str) -> str:
    return key.rsplit(".", 2)[0]


def _keys(paths: Iterable[str], project: str | None, dataset: str | None) -> set[str]:
    """Of those paths that the defaults complete."""
    keys = set()
    for path in paths:
        parts = [project, dataset][: max(2 - path.count("."), 0)] + list(path.rsplit(".", 2))
        if all(parts):
            keys.add(name_key(BIGQUERY.table(*map(str, parts))))
    return keys
