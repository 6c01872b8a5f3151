"""Finds what a column name means. Where two things are possible, the answer is a doubt."""

from collections.abc import Sequence

from collector.analysis.sql.resolve.evidence import Evidence, ambiguous
from collector.analysis.sql.resolve.scope import Precedence, Scope, Source
from collector.analysis.sql.resolve.values import (
    AS_IS,
    COMPUTED,
    NOTHING,
    Claim,
    Flows,
    Mark,
    Rest,
    Row,
    Value,
    doubt,
    gaps,
    merged,
)
from collector.analysis.sql.session import Session
from collector.model.problems import ProblemCode

_NOW = {"current_date", "current_time", "current_timestamp"}
# These stand for values, unless a table's name is before them.
_KEYWORDS = {
    "snowflake": _NOW
    | {"default", "current_user", "localtime", "localtimestamp"}
    | {"sqlrowcount", "sqlerrm", "sqlcode", "sqlstate"},
    "bigquery": _NOW | {"default", "current_datetime"},
    "databricks": _NOW
    | {"default", "current_user", "session_user", "current_schema", "current_catalog"}
    | {"grouping__id"},
}
_PSEUDO_COLUMNS = {
    "snowflake": set(),
    "bigquery": {"_table_suffix", "_partitiontime", "_partitiondate", "_file_name"}
    | {"_change_type", "_change_timestamp", "_change_is_for_update"},
    "databricks": {"_metadata", "_change_type", "_commit_version", "_commit_timestamp"},
}
_WEAK_CLAIMS = (Claim.ALIASED, Claim.IDLE_ALIAS)
_HIERARCHY_COLUMNS = ("level", "connect_by_isleaf", "connect_by_iscycle")


class Lookup:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._dialect = session.dialect.name
        self.evidence = Evidence()

    def path(self, names: Sequence[str], scope: Scope, step: Mark) -> Value:
        """A dotted reference: any qualifier, a column, then fields, which count as `step`."""
        if len(names) == 1:
            return self.column(names[0], scope)
        keys = [name.lower() for name in names]
        for level in scope.levels:
            if keys[0] in level.parameters and not level.named(keys[:1]):
                return self.fields(level.parameters[keys[0]], names[1:], step)
            for size in range(min(len(keys) - 1, 3), 0, -1):
                source = level.named(names[:size])
                if source and not self._is_hidden(source, names[size - 1], names[size], level):
                    value = self._member(source, names[size], step)
                    return self.fields(value, names[size + 1 :], step)
            if self._dialect != "snowflake" and self._listed(names[0], level):
                break
        if self._dialect == "databricks" and self._is_session_variable(keys):
            return NOTHING
        if self._dialect != "snowflake":
            return self.fields(self.column(names[0], scope), names[1:], step)
        if keys[-1] in ("nextval", "currval") or keys[0] in self._session.variables:
            return NOTHING
        return doubt(ProblemCode.UNKNOWN_COLUMN, f"no table in scope is called {names[-2]}")

    def _is_session_variable(self, keys: list[str]) -> bool:
        """`session.v` where the text declares `v`, or `system.session.v`."""
        is_declared = keys[0] == "session" and keys[1] in self._session.variables
        return is_declared or keys[:2] == ["system", "session"]

    def _is_hidden(self, source: Source, alias: str, member: str, level: Scope) -> bool:
        """Whether a struct column of the same name as its table is meant."""
        if source.element or source.row.rests or source.row.find(member):
            return False
        return self._dialect != "snowflake" and self._listed(alias, level) is not None

    def _member(self, source: Source, name: str, step: Mark) -> Value:
        if source.element:
            self.show(source.row, name)
            return self.fields(source.element, [name], step)
        row = source.row
        if found := row.find(name):
            return found
        if self._is_pseudo_column(name.lower()):
            return NOTHING
        self.show(row, name)
        return self.in_row(row, name)

    def fields(self, value: Value, names: Sequence[str], step: Mark) -> Value:
        """A field of a stored column counts as the column."""
        for name in names:
            row = value.fields
            if row is None or not (row.rests or row.find(name)):
                return Value(value.flows).marked((COMPUTED, step[1]))
            value = self.in_row(row, name).marked(value.mark)
        return value

    def in_row(self, row: Row, name: str) -> Value:
        if found := row.find(name):
            return found
        key = name.lower()
        return self._choose([rest for rest in row.rests if key not in rest.excluded], name)

    def show(self, row: Row, name: str) -> None:
        """Notes that the statement would have failed if the row had no such column."""
        if len(row.rests) == 1 and row.position(name) is None and (holder := row.rests[0].holder):
            self.evidence.show(holder, name)

    def column(self, name: str, scope: Scope) -> Value:
        key = name.lower()
        # The unlisted columns of the nearest scope that has any.
        nearer: list[Rest] = []
        for level in scope.levels:
            if nearer and self._is_subject(key, scope, nearer):
                break
            outbids = not nearer or all(rest.claim in _WEAK_CLAIMS for rest in nearer)
            if found := self._named(name, key, level):
                is_certain = outbids or self._is_alias(key, level)
                return found if is_certain else self.evidence.in_doubt(name, nearer)
            if key in level.parameters or (level.hierarchical and key in _HIERARCHY_COLUMNS):
                return level.parameters.get(key, NOTHING)
            rests = [r for row in level.visible for r in row.rests if key not in r.excluded]
            if rests and level.is_nested and level.clues and key in level.clues.outer_names:
                rests = []
            if outbids and self.evidence.holding(rests, key):
                return self._choose(rests, name)
            if (level.aliases or level.coming) and (item := self._item(name, level, nearer, rests)):
                return item
            if not nearer or all(rest.claim is Claim.ALIASED for rest in nearer):
                nearer += rests
        # In Snowflake's SQL a variable has a colon or a dollar before it.
        is_variable = key in self._session.variables and self._dialect != "snowflake"
        if is_variable or key in _KEYWORDS[self._dialect] or self._is_pseudo_column(key):
            return NOTHING
        resorts = (level.last_resorts for level in scope.levels if level.last_resorts)
        return self._choose(nearer or next(resorts, []), name)

    @staticmethod
    def _is_subject(key: str, scope: Scope, nearer: list[Rest]) -> bool:
        """A subquery that gives one name alone would be pointless if that were an outer one."""
        is_own = nearer[0].claim is not Claim.ALIASED
        return is_own and scope.clues is not None and scope.clues.subject == key

    def _item(self, name: str, level: Scope, nearer: list[Rest], rests: list[Rest]) -> Value | None:
        """The select item of this alias. A column hides it, if there is such a column."""
        key = name.lower()
        value = level.item(name)
        coming = level.coming(key) if level.coming and value is None else None
        if value is None and coming is None:
            return None
        rivals = [rest for rest in nearer if rest.tables]
        if tables := [rest for rest in rests if rest.tables]:
            is_column = level.clues.is_column(key) if level.clues else None
            if is_column:
                return None
            if is_column is None and level.precedence is Precedence.COLUMNS:
                rivals += tables
        if rivals:
            return self.evidence.in_doubt(name, rivals)
        return level.aliases.setdefault(key, coming()) if coming else value

    def _is_alias(self, key: str, level: Scope) -> bool:
        return self._dialect == "bigquery" and level.named((key,)) is not None

    def _named(self, name: str, key: str, level: Scope) -> Value | None:
        if level.precedence is Precedence.ALIASES and (alias := level.item(name)):
            return alias
        if name in level.spelt_aliases and self._is_only_an_alias(name, level):
            return None
        source = level.named((key,)) if self._dialect == "bigquery" else None
        if source and source.element:
            return source.element
        # An alias hides another table's column of its name.
        if source and source.row.position(name) is None:
            return source.row.whole()
        return self._listed(name, level)

    def _is_only_an_alias(self, name: str, level: Scope) -> bool:
        """Snowflake's alias "id" is not hidden by a column ID."""
        is_quoted = self._dialect == "snowflake" and name != name.upper()
        return is_quoted and not any(name in row.names for row in level.visible)

    def _listed(self, name: str, level: Scope) -> Value | None:
        key = name.lower()
        rows = [row for row in level.visible if key in row.index]
        if len(rows) < 2:
            return rows[0].find(name) if rows else None
        hits = [(row, row.position(name) or 0) for row in rows]
        if self._dialect == "snowflake":
            hits = [(row, at) for row, at in hits if row.names[at] == name] or hits
        first, *others = (row.values[at] for row, at in hits)
        if any(other.flows.keys() != first.flows.keys() for other in others):
            return ambiguous(name)
        return first

    def _is_pseudo_column(self, key: str) -> bool:
        return key in _PSEUDO_COLUMNS[self._dialect] or key.startswith("metadata$")

    def _choose(self, rests: list[Rest], name: str) -> Value:
        if not rests:
            return doubt(ProblemCode.UNKNOWN_COLUMN, f"no table in scope has a column {name}")
        if len(rests) == 1:
            return self._taken(rests[0], name)
        holding = self.evidence.holding(rests, name.lower())
        if holding and all(rest.is_padded for rest in holding):
            unseen = [rest for rest in rests if rest.is_padded and rest not in holding]
            return merged([*(self._taken(rest, name) for rest in holding), gaps(unseen)])
        # The statement ran, so if one of them is known to have the column, no other has.
        first, *others = holding or rests
        for other in others:
            if other.tables != first.tables or other.extra.flows.keys() != first.extra.flows.keys():
                return self.evidence.in_doubt(name, rests)
        return self._taken(first, name)

    def _taken(self, rest: Rest, name: str) -> Value:
        if not rest.tables:
            return rest.extra
        flows: Flows = dict(rest.extra.flows)
        for table in rest.tables:
            spelling = self.evidence.show(table, name)
            flows[table, name if self._dialect == "snowflake" else spelling] = AS_IS
        return Value(flows).marked(rest.mark)
