"""Finds what a column name means. If it may mean two things, it is reported as ambiguous."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache

from collector.analysis.sql.resolve import nesting
from collector.analysis.sql.resolve.scope import Precedence, Scope, Source
from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.resolve.values import (
    AS_IS,
    COMPUTED,
    MOVED,
    NOTHING,
    Flows,
    Row,
    Transform,
    Value,
    Wildcard,
    WildcardKind,
    gaps,
    merged,
    unresolved,
)
from collector.model.problems import ProblemCode

_YIELDING_KINDS = (WildcardKind.ALIASED, WildcardKind.UNUSED_ALIAS)
_HIERARCHY_COLUMNS = ("level", "connect_by_isleaf", "connect_by_iscycle")
_NUMBERED_FIELD = re.compile(r"f([1-9]\d{0,3})")
# What readers call the columns of a file without a header, and a column that they add.
_NOT_IN_FILE = re.compile(r"(?:_c|_col_|column)\d+|_rescued_data", re.IGNORECASE)


class InferredColumns:
    """Columns that the catalog lacks and the statement proves: it ran, so they exist.

    In `SELECT a FROM t, u WHERE t.a > 0`, `t` has a column `a`, so the bare `a` is `t.a`.
    """

    def __init__(self) -> None:
        # By lower-case name: the tables and structs that have it, with its first spelling.
        self._known: dict[str, dict[Hashable, str]] = {}
        # Each ambiguous name, with every table or struct that may yet prove to have it.
        self._ambiguous: set[tuple[str, Hashable]] = set()

    def add(self, owner: Hashable, name: str) -> str:
        """Notes that a table or struct has this name, and gives its first spelling."""
        return self._known.setdefault(name.lower(), {}).setdefault(owner, name)

    def having(self, wildcards: Sequence[Wildcard], key: str) -> list[Wildcard]:
        """The wildcards that are known to have a column of this name."""
        known = self._known.get(key)
        return [w for w in wildcards if w.owner in known] if known else []

    def ambiguous_among(self, name: str, wildcards: Sequence[Wildcard]) -> Value:
        key = name.lower()
        known = self._known.get(key, ())
        self._ambiguous.update((key, w.owner) for w in wildcards if w.owner not in known)
        return ambiguous(name)

    def settled_an_ambiguity(self) -> bool:
        """Whether the table of an ambiguous name has been inferred since. Resets the record."""
        pending, self._ambiguous = self._ambiguous, set()
        return any(owner in self._known.get(key, ()) for key, owner in pending)


@lru_cache(maxsize=1024)
def ambiguous(name: str) -> Value:
    return unresolved(
        ProblemCode.AMBIGUOUS_COLUMN, f"column {name} has more than one possible source"
    )


class Lookup:
    """Resolves the column names of one statement."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._dialect = session.dialect
        self._traits = session.dialect.queries
        self.inferred = InferredColumns()

    def path(self, names: Sequence[str], scope: Scope, transform: Transform) -> Value:
        """A dotted reference: any qualifier, a column, then fields, as in `t.address.city`."""
        if len(names) == 1:
            return self.column(names[0], scope)
        keys = [name.lower() for name in names]
        for level in scope.levels:
            if keys[0] in level.parameters and not level.named(keys[:1]):
                return self.fields(level.parameters[keys[0]], names[1:], transform)
            for size in range(min(len(keys) - 1, 3), 0, -1):
                source = level.named(names[:size])
                if source and not self._is_struct_column(
                    source, names[size - 1], names[size], level
                ):
                    value = self._member(source, names[size], transform)
                    return self.fields(value, names[size + 1 :], transform)
            if self._traits.dotted_fields and self.listed_column(names[0], level):
                break
        if self._traits.session_qualified_variables and self._is_session_variable(keys):
            return NOTHING
        if self._traits.dotted_fields:
            return self.fields(self.column(names[0], scope), names[1:], transform)
        if keys[-1] in self._traits.sequence_members or keys[0] in self._session.variables:
            return NOTHING
        return unresolved(ProblemCode.UNKNOWN_COLUMN, f"no table in scope is called {names[-2]}")

    def _is_session_variable(self, keys: list[str]) -> bool:
        """`session.v` where the text declares `v`, or `system.session.v`."""
        is_declared = keys[0] == "session" and keys[1] in self._session.variables
        return is_declared or keys[:2] == ["system", "session"]

    def _is_struct_column(self, source: Source, alias: str, member: str, level: Scope) -> bool:
        """Whether `a.b` means the field b of a column a, because table a has no column b."""
        if source.element or source.row.wildcards or source.row.find(member):
            return False
        return self._traits.dotted_fields and self.listed_column(alias, level) is not None

    def _member(self, source: Source, name: str, transform: Transform) -> Value:
        # After `unnest(tags) AS tag`, PostgreSQL's `tag.tag` is the element itself.
        if source.element and (self._traits.dotted_fields or not source.row.find(name)):
            self.infer(source.row, name)
            return self.fields(source.element, [name], transform)
        row = source.row
        if found := row.find(name):
            return found
        if self._is_pseudo_column(name.lower()):
            return NOTHING
        self.infer(row, name)
        return self.in_row(row, name)

    def fields(
        self, value: Value, names: Sequence[str], transform: Transform, exact_case: bool = False
    ) -> Value:
        """Follows field names into a struct or an object."""
        moved = (MOVED, transform[1])
        for name in names:
            row = value.fields
            if row and (found := self.listed_field(row, name)):
                value = found.taken_from(value, transform[1])
            elif row and not value.is_stored_struct:
                return value.flat().transformed((COMPUTED, transform[1]))
            else:
                value = nesting.field(value, name, exact_case=exact_case).transformed(moved)
        return value

    def listed_field(self, row: Row, name: str) -> Value | None:
        if row.wildcards or row.find(name):
            return self.in_row(row, name)
        number = _NUMBERED_FIELD.fullmatch(name) if self._dialect.fields.numbered else None
        return row.at(int(number[1]) - 1) if number else None

    def in_row(self, row: Row, name: str) -> Value:
        if found := row.find(name):
            return found
        key = name.lower()
        return self.unlisted_column([w for w in row.wildcards if key not in w.excluded], name)

    def infer(self, row: Row, name: str) -> None:
        """Records that the row has this column, or else the statement would have failed."""
        owner = row.wildcards[0].owner if len(row.wildcards) == 1 else None
        if owner and row.position(name) is None:
            self.inferred.add(owner, name)

    def column(self, name: str, scope: Scope) -> Value:
        """An unqualified name, searched for from the innermost query outwards."""
        key = name.lower()
        if self._traits.alias_is_row_last and (row := self._whole_row(name, scope)):
            return row
        # The unlisted columns of the nearest scope that has any.
        nearer: list[Wildcard] = []
        for level in scope.levels:
            if nearer and self._is_only_column(key, scope, nearer):
                break
            outer_wins = not nearer or all(w.kind in _YIELDING_KINDS for w in nearer)
            if found := self._named(name, key, level):
                is_certain = outer_wins or self._is_alias(key, level)
                return found if is_certain else self.inferred.ambiguous_among(name, nearer)
            if key in level.parameters or (level.hierarchical and key in _HIERARCHY_COLUMNS):
                return level.parameters.get(key, NOTHING)
            wildcards = [w for row in level.visible for w in row.wildcards if key not in w.excluded]
            if wildcards and level.is_nested and level.shape and key in level.shape.outer_names:
                wildcards = []
            if outer_wins and self.inferred.having(wildcards, key):
                return self.unlisted_column(wildcards, name)
            has_items = level.aliases or level.later_item
            if has_items and (item := self._item(name, level, nearer, wildcards)):
                return item
            if not nearer or all(w.kind is WildcardKind.ALIASED for w in nearer):
                nearer += wildcards
        is_variable = key in self._session.variables and self._traits.bare_variables
        if is_variable or key in self._traits.value_keywords or self._is_pseudo_column(key):
            return NOTHING
        fallbacks = (level.fallback_fields for level in scope.levels if level.fallback_fields)
        return self.unlisted_column(nearer or next(fallbacks, []), name)

    def _whole_row(self, name: str, scope: Scope) -> Value | None:
        """The `t` of `to_json(t)`, unless a column or variable is known to have that name."""
        key, levels = name.lower(), scope.levels
        source = next(filter(None, (level.named((name,)) for level in levels)), None)
        if source is None or any(
            key in level.parameters
            or key in level.aliases
            or any(key in r.index or self.inferred.having(r.wildcards, key) for r in level.visible)
            for level in levels
        ):
            return None
        return source.element or source.scalar or source.row.whole()

    @staticmethod
    def _is_only_column(key: str, scope: Scope, nearer: list[Wildcard]) -> bool:
        """In `(SELECT MAX(day) FROM t)`, `day` is taken for t's: an outer one is pointless."""
        is_own = nearer[0].kind is not WildcardKind.ALIASED
        return is_own and scope.shape is not None and scope.shape.only_column == key

    def _item(
        self, name: str, level: Scope, nearer: list[Wildcard], wildcards: list[Wildcard]
    ) -> Value | None:
        """The select item of this alias. A column hides it, if there is such a column."""
        key = name.lower()
        value = level.item(name)
        later_item = level.later_item(key) if level.later_item and value is None else None
        if value is None and later_item is None:
            return None
        candidates = [w for w in nearer if w.tables]
        if tables := [w for w in wildcards if w.tables]:
            is_column = level.shape.is_column(key) if level.shape else None
            if is_column:
                return None
            if is_column is None and level.precedence is Precedence.COLUMNS:
                candidates += tables
        if candidates:
            return self.inferred.ambiguous_among(name, candidates)
        return level.aliases.setdefault(key, later_item()) if later_item else value

    def _is_alias(self, key: str, level: Scope) -> bool:
        return self._traits.alias_is_row and level.named((key,)) is not None

    def _named(self, name: str, key: str, level: Scope) -> Value | None:
        """The select alias, table alias or listed column of this name in one scope."""
        if level.precedence is Precedence.ALIASES and (alias := level.item(name)):
            return alias
        if name in level.spelt_aliases and self._is_only_an_alias(name, level):
            return None
        source = level.named((key,)) if self._traits.alias_is_row else None
        if source and source.element:
            return source.element
        # An alias hides another table's column of its name.
        if source and source.row.position(name) is None:
            return source.row.whole()
        return self.listed_column(name, level)

    def _is_only_an_alias(self, name: str, level: Scope) -> bool:
        """Where quotes keep case, the alias "id" is not hidden by a column ID."""
        is_quoted = name != self._dialect.column(name)
        return is_quoted and not any(name in row.names for row in level.visible)

    def listed_column(self, name: str, level: Scope) -> Value | None:
        key = name.lower()
        rows = [row for row in level.visible if key in row.index]
        if len(rows) < 2:
            return rows[0].find(name) if rows else None
        hits = [(row, row.position(name) or 0) for row in rows]
        if self._dialect.quotes_keep_case:
            hits = [(row, at) for row, at in hits if row.names[at] == name] or hits
        first, *others = (row.values[at] for row, at in hits)
        if any(other.columns != first.columns for other in others):
            return ambiguous(name)
        return (
            first if all(o.flows.keys() == first.flows.keys() for o in others) else first.coarse()
        )

    def _is_pseudo_column(self, key: str) -> bool:
        return key in self._traits.pseudo_columns or key.startswith(self._traits.pseudo_prefixes)

    def unlisted_column(self, wildcards: list[Wildcard], name: str) -> Value:
        """The column of this name among unlisted ones, if only one source can have it."""
        if not wildcards:
            return unresolved(ProblemCode.UNKNOWN_COLUMN, f"no table in scope has a column {name}")
        if len(wildcards) == 1:
            return self.column_in(wildcards[0], name)
        having = self.inferred.having(wildcards, name.lower())
        if having and all(w.is_padded for w in having):
            unseen = [w for w in wildcards if w.is_padded and w not in having]
            return merged([*(self.column_in(w, name) for w in having), gaps(unseen)])
        # The statement ran, so if one of them is known to have the column, no other has.
        first, *others = having or wildcards
        for other in others:
            if (other.tables, other.files, other.extra.columns) != (
                first.tables,
                first.files,
                first.extra.columns,
            ):
                return self.inferred.ambiguous_among(name, wildcards)
        if any(other.extra.flows.keys() != first.extra.flows.keys() for other in others):
            # It is a field of one of several arrays in one column.
            return first.extra.coarse()
        return self.column_in(first, name)

    def column_in(self, wildcard: Wildcard, name: str) -> Value:
        if wildcard.files and not _NOT_IN_FILE.fullmatch(name):
            columns = Value({(file, name): AS_IS for file in wildcard.files})
            return merged([columns, wildcard.extra.flat()]).transformed(wildcard.transform)
        if not wildcard.tables:
            extra = wildcard.extra
            return nesting.field(extra, name) if wildcard.of_struct else extra.flat()
        flows: Flows = dict(wildcard.extra.flows)
        for table in wildcard.tables:
            spelling = self.inferred.add(table, name)
            flows[table, name if self._dialect.quotes_keep_case else spelling] = AS_IS
        return Value(flows).transformed(wildcard.transform)
