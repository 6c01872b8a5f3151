"""UPDATE, DELETE, MERGE and APPLY CHANGES: statements that change rows in place."""

from functools import partial
from itertools import product

from collector.analysis.sql.json_paths import Steps, is_known
from collector.analysis.sql.resolve import nesting, queries, sources
from collector.analysis.sql.resolve.scope import Scope, Source
from collector.analysis.sql.resolve.values import MOVED, NOTHING, Row, Value
from collector.analysis.sql.statements import alters, mapping
from collector.analysis.sql.statements.inserts import values_clause
from collector.analysis.sql.statements.statement import Assignment, ColumnMapping, Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.tokens import NUMBER, STRING, is_word
from collector.model.names import AssetKind, AssetName
from collector.model.steps import IndirectKind, Write

_NO_ALIAS = ("SET", "USING", "WHERE", "FROM", "WITH", "JOIN", "INNER", "LEFT")


class Change:
    """A statement's target, and the scope of the other tables that it reads."""

    def __init__(
        self, statement: Statement, cursor: Cursor, outer: Scope, *, needs_as: bool = False
    ) -> None:
        self.statement = statement
        self.resolver = resolver = statement.resolver
        self.target = statement.written(cursor)
        last = cursor.tokens.items[cursor.at - 1].text.rpartition(".")[2]
        is_shard = is_word(cursor.peek(-1)) and statement.session.is_one_of_many(self.target)
        path = sources.path_of(resolver, self.target, last if is_shard else None)
        is_bare = not needs_as and is_word(cursor.peek()) and cursor.peek() not in _NO_ALIAS
        if cursor.take("AS") or is_bare:
            path = (statement.session.dialect.column_key(statement.column(cursor)),)
        self.own = Source(path, resolver.columns_of(self.target))
        self.scope = statement.changed = Scope(outer)
        self.scope.add(self.own)
        self.mapping = ColumnMapping()
        self._partly_set: set[str] = set()

    def read(self, tables: Cursor) -> Scope:
        """Adds the tables of a FROM or USING clause, and gives their scope without the target."""
        # A table function may take a column of the target, by its qualified name.
        target = self.scope.sibling()
        target.sources.append(self.own)
        others = Scope(target)
        sources.add_all(self.resolver, self.resolver.trees.tables(tables), others)
        self.scope.sources += others.sources
        self.scope.visible += others.visible
        return others

    def condition(self, cursor: Cursor, scope: Scope, kind: IndirectKind) -> None:
        self.resolver.use(self.resolver.trees.expression(cursor), scope, kind)

    def where(self, cursor: Cursor) -> bool:
        """Reads any WHERE clause, and tells whether every row is changed."""
        is_unfiltered = not cursor or _is_always_true(cursor)
        if cursor.take("WHERE", "CURRENT", "OF"):
            cursor.rest()
        elif cursor.take("WHERE"):
            self.condition(cursor.rest(), self.scope, IndirectKind.FILTER)
        cursor.expect_end()
        return is_unfiltered and len(self.scope.sources) == 1

    def assign(self, cursor: Cursor, scope: Scope) -> None:
        items = cursor.split()
        if not items:
            raise cursor.error("expected an assignment")
        for item in items:
            self.mapping.columns += self._assignments(item, scope)

    def _assignments(self, item: Cursor, scope: Scope) -> list[Assignment]:
        if item.peek() == "(":
            names = [self._assigned(name)[0] for name in item.bracket().split()]
            item.expect("=")
            return self._assigned_together(names, item, scope)
        start = item.at
        name, steps = self._assigned(item)
        item.expect("=")
        value = self.resolver.read_value(item, scope)
        if steps is not None:
            self._partly_set.add(name)
            value = self.statement.assigned(Write(self.target), (name, *steps.keys), value)
            value = nesting.under(steps.keys, value if steps.is_whole else value.flat())
            if value.is_copy:
                text = partial(self.resolver.trees.text.span, start, item.end)
                value = value.transformed((MOVED, text))
        return [(name, value)]

    def _assigned_together(self, names: list[str], item: Cursor, scope: Scope) -> list[Assignment]:
        if item.sees_query():
            row = self.resolver.read_query(item, scope)
            return [(name, row.at(at)) for at, name in enumerate(names)]
        item.take("ROW")
        row = Row.joined([self._cell(cell, scope) for cell in item.bracket().split()])
        return [(name, row.at(at, len(names))) for at, name in enumerate(names)]

    def _cell(self, cell: Cursor, scope: Scope) -> Row:
        """One value of a row, or all those of `t.*`."""
        if cell.tokens.words[cell.end - 1] == "*":
            return queries.project(self.resolver, self.resolver.trees.select_list(cell), scope)
        return Row([""], [self.resolver.read_value(cell, scope)])

    def _assigned(self, item: Cursor) -> tuple[str, Steps | None]:
        """The column on the left of `=`, and the path in it if only a part of it is set."""
        names = [self.statement.session.column(*part) for part in item.path()]
        keys = tuple(name.lower() for name in names)
        sizes = range(len(keys) - 1, 0, -1)
        qualifier = next((n for n in sizes if self.own.lower_path[-n:] == keys[:n]), 0)
        if not self.statement.dialect.statements.updates_fields:
            qualifier = len(names) - 1
        subscripts = item.until("=")
        name = mapping.catalog_spelling(self.statement, self.target, names[qualifier])
        self.resolver.lookup.infer(self.own.row, name)
        fields = names[qualifier + 1 :]
        return name, self._steps(fields, subscripts) if fields or subscripts else None

    def _steps(self, keys: list[str], rest: Cursor) -> Steps:
        """`rest` is what follows the first names: `[0].b['c']`."""
        while rest:
            if rest.take("."):
                keys.append(self.statement.column(rest))
                continue
            index = rest.bracket() if rest.peek() == "[" else None
            if (
                index
                and not index.peek(1)
                and index.peek() == STRING
                and is_known(key := index.string())
            ):
                keys.append(key)
            elif not index or index.peek(1) or index.peek() != NUMBER:
                return Steps(tuple(keys), is_whole=False)
        return Steps(tuple(keys))

    def add(self, more: ColumnMapping) -> None:
        self.mapping.assumed |= more.assumed
        self.mapping.columns += more.columns
        self.mapping.gaps += more.gaps

    def overwrite(self) -> None:
        """Writes an UPDATE of every row, which overwrites the columns that it sets."""
        columns = tuple(name for name, _ in self.mapping.columns if name not in self._partly_set)
        self.statement.write(Write(self.target, overwrites=columns), self.mapping)
        if self.statement.session.is_temp(self.target):
            # A `*` over it must now name them, or they would pass for the copied table's.
            alters.add_missing(self.statement, self.target, self.mapping)

    def finish(self, *, empties: bool = False) -> None:
        self.statement.write(Write(self.target, empties=empties), self.mapping)


def _is_always_true(where: Cursor) -> bool:
    texts = map(where.tokens.source, range(where.at + 1, min(where.end, where.at + 5)))
    return "".join(texts).upper() in ("TRUE", "(TRUE)", "1=1")


def update(statement: Statement, cursor: Cursor, outer: Scope) -> None:
    cursor.expect("UPDATE")
    change = Change(statement, cursor, outer)
    if cursor.take("FROM"):
        change.read(cursor.until("SET"))
    cursor.expect("SET")
    assignments = cursor.until("FROM", "WHERE")
    if cursor.take("FROM"):
        change.read(cursor.until("WHERE"))
    every_row = change.where(cursor)
    change.assign(assignments, change.scope)
    if every_row:
        change.overwrite()
    else:
        change.finish()


def delete(statement: Statement, cursor: Cursor, outer: Scope) -> None:
    cursor.expect("DELETE")
    cursor.take("FROM")
    change = Change(statement, cursor, outer)
    if cursor.take("USING"):
        change.read(cursor.until("WHERE"))
    change.finish(empties=change.where(cursor))


def merge(statement: Statement, cursor: Cursor, outer: Scope) -> None:
    cursor.expect("MERGE")
    evolves = cursor.take("WITH", "SCHEMA", "EVOLUTION")
    cursor.take("INTO")
    change = Change(statement, cursor, outer)
    if cursor.take("WITH"):
        cursor.bracket()
    cursor.expect("USING")
    tables = cursor.until("WHEN")
    if tables.tokens.words[tables.end - 2 : tables.end] == ["REMOVE", "DUPLICATES"]:
        # Redshift's short form writes every column, by position.
        tables.end -= 2
        change.add(mapping.inserted(statement, change.target, _joined(change, tables).star()))
        change.finish()
        return
    source = _joined(change, tables)
    cursor.expect("WHEN")
    clauses = [cursor.until("WHEN")]
    while cursor.take("WHEN"):
        clauses.append(cursor.until("WHEN"))
    # These clauses see only the source or only the target, which settles unqualified columns.
    for clause in sorted(clauses, key=lambda clause: clause.peek() != "NOT"):
        _merge_clause(change, clause, source, evolves)
    change.finish()
    if evolves:
        alters.add_missing(statement, change.target, change.mapping)


def _joined(change: Change, tables: Cursor) -> Scope:
    """Reads a MERGE's source and its condition, which DuckDB may give as `USING (id)`."""
    opening = tables.tokens.opener.get(tables.end - 1, 0)
    if tables.tokens.words[opening - 1] == "USING" and opening > tables.at:
        keys = change.statement.column_list(Cursor(tables.tokens, opening, tables.end))
        source = change.read(Cursor(tables.tokens, tables.at, opening - 1))
        for key, row in product(keys, (change.own.row, source.star())):
            change.resolver.reads.use(change.resolver.lookup.in_row(row, key), IndirectKind.JOIN)
        return source
    condition = _last_condition(tables)
    source = change.read(tables)
    change.condition(condition, change.scope, IndirectKind.JOIN)
    return source


def _last_condition(tables: Cursor) -> Cursor:
    """Separates the MERGE's ON from its source, whose joins may have ON clauses too."""
    condition = tables.after("ON")
    if condition is None:
        raise tables.error("expected ON")
    while (later := condition.after("ON")) is not None:
        condition = later
    tables.end = condition.at - 1
    return condition


def _merge_clause(change: Change, clause: Cursor, source: Scope, evolves: bool) -> None:
    scope = change.scope
    if clause.take("NOT", "MATCHED", "BY", "SOURCE"):
        scope = scope.sibling()
        scope.add(change.own)
    elif clause.take("NOT", "MATCHED"):
        clause.take("BY", "TARGET")
        scope = source
    else:
        clause.expect("MATCHED")
    if clause.take("AND"):
        change.condition(clause.until("THEN"), scope, IndirectKind.FILTER)
    clause.expect("THEN")
    if clause.take("DO", "NOTHING") or clause.take("INSERT", "DEFAULT", "VALUES"):
        return
    action = clause.take_any(("UPDATE", "INSERT", "DELETE"))
    clause.take("SET")
    statement, target, row = change.statement, change.target, source.star()
    if clause.take("*") or clause.take("ALL", "BY", "NAME") or clause.take("BY", "NAME"):
        left_out = statement.column_list(clause) if clause.take("EXCEPT") else []
        if evolves:
            change.add(mapping.by_name(statement, target, row.without(left_out)))
        else:
            change.add(mapping.by_target_names(statement, target, row, left_out))
    elif action in ("UPDATE", "INSERT") and not clause and statement.dialect.statements.returning:
        change.add(mapping.inserted(statement, target, row))
    elif action == "UPDATE":
        change.assign(clause.rest(), scope)
    elif action == "INSERT" and clause:
        change.add(values_clause(statement, clause, target, scope, row))
        clause.take("ROW")
    elif action != "DELETE":
        raise clause.error("expected UPDATE, INSERT or DELETE")
    clause.expect_end()


def apply_changes(statement: Statement, cursor: Cursor, outer: Scope) -> None:
    """Databricks' APPLY CHANGES INTO, or AUTO CDC INTO."""
    if not cursor.take("APPLY", "CHANGES", "INTO"):
        cursor.expect("AUTO", "CDC")
        cursor.take("ONCE")
        cursor.expect("INTO")
    changes_into(statement, statement.table(cursor), cursor, outer)


def changes_into(statement: Statement, target: AssetName, cursor: Cursor, outer: Scope) -> None:
    resolver, scope = statement.resolver, Scope(outer)
    cursor.expect("FROM")
    source = cursor.until("KEYS")
    if source.peek(1) == "(" and source.take("SNAPSHOT"):
        # WITH VERSION has the query that says which snapshot is next.
        if version := source.after("WITH", "VERSION"):
            resolver.read_query(version, outer)
        source = source.until("WITH")
    sources.add_all(resolver, resolver.trees.tables(source), scope)
    row = scope.star()
    cursor.expect("KEYS")
    for key in statement.column_list(cursor):
        resolver.reads.use(resolver.lookup.column(key, scope), IndirectKind.JOIN)
    while cursor:
        word = cursor.peek()
        cursor.skip()
        clause = cursor.until("WHERE", "APPLY", "SEQUENCE", "COLUMNS", "STORED", "TRACK", "IGNORE")
        if word == "COLUMNS" and clause.take("*"):
            row = row.without(_names(statement, clause) if clause.take("EXCEPT") else [])
        elif word == "COLUMNS":
            names = _names(statement, clause)
            row = Row(names, [resolver.lookup.in_row(row, name) for name in names])
        else:
            kind = IndirectKind.SORT if word == "SEQUENCE" else IndirectKind.FILTER
            resolver.reads.use(_deciding(statement, word, clause, scope), kind)
    statement.write(Write(target, kind=AssetKind.TABLE), mapping.by_name(statement, target, row))


def _names(statement: Statement, clause: Cursor) -> list[str]:
    return statement.column_list(clause) or [statement.column(item) for item in clause.split()]


def _deciding(statement: Statement, word: str, clause: Cursor, scope: Scope) -> Value:
    if word == "APPLY":
        clause.until("WHEN")
    if word == "WHERE" or (word in ("APPLY", "SEQUENCE") and clause.take_any(("WHEN", "BY"))):
        return statement.resolver.read_value(clause, scope)
    return NOTHING
