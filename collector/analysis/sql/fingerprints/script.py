"""The entry point: a file's statements in, how they compute their tables out."""

import re
from dataclasses import replace

from collector.analysis.sql import lexer
from collector.analysis.sql.fingerprints import digests
from collector.analysis.sql.fingerprints.digests import digest
from collector.analysis.sql.fingerprints.resolver import DigestResolver, NotingSession
from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.resolve.values import NOTHING, Reads, Row, Value, merged
from collector.analysis.sql.statements import column_types
from collector.analysis.sql.statements.script import Script
from collector.analysis.sql.statements.statement import ColumnMapping, Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.preprocessing import shorten_values
from collector.analysis.sql.syntax.tokens import STRING
from collector.model.fingerprints import (
    NO_TARGET,
    Computation,
    Fault,
    FilePrint,
    FileTask,
    Fingerprint,
    Input,
    Star,
    StatementPrint,
)
from collector.model.problems import ProblemCode
from collector.model.routines import Earlier
from collector.model.steps import FieldPath, Write

_SETTING = ("DECLARE", "SET", "LET")
# The words outside a statement's queries that say what happens to the target's rows.
_ACTIONS = frozenset({"INSERT", "OVERWRITE", "UPDATE", "DELETE", "MERGE", "MATCHED", "TRUNCATE"})
# Statements whose options the resolver does not read, though they decide what is loaded.
_LOADS = ("COPY", "LOAD", "EXPORT", "APPLY")


def fingerprints(task: FileTask) -> FilePrint:
    earlier = (context.earlier for context in task.contexts if context.earlier)
    routines = tuple(dict.fromkeys(routine for each in earlier for routine in each.routines))
    first_context = replace(task.contexts[0], earlier=Earlier(routines=routines))
    session = NotingSession(first_context, task.tables)
    script = _DigestScript(session)
    for at, (text, context) in enumerate(zip(task.texts, task.contexts, strict=True)):
        session.context = replace(context, target=context.target or NO_TARGET)
        session.notes.text, first = at, len(session.notes.statements)
        script.unread = _long_lists(text, context.dialect)
        script.run(text)
        for statement in session.notes.statements[first:] if script.unread else ():
            statement.computations = [
                each._replace(rows=digest(each.rows, script.unread))
                for each in statement.computations
            ]
    session.state.tables.pop(NO_TARGET, None)
    return FilePrint(session.notes.statements, session.state.tables, tuple(script.problems))


def _long_lists(text: str, dialect: str) -> list[str]:
    """The literals of a text whose long VALUES lists the reader skips."""
    if not shorten_values(text, dialect)[1]:
        return []
    kinds = (lexer.Kind.STRING, lexer.Kind.NUMBER)
    tokens = lexer.tokens(text, dialect)
    return [t.text for t in tokens if t.kind in kinds or t.key in ("NULL", "TRUE", "FALSE", "-")]


def _words(cursor: Cursor) -> list[str]:
    """The tokens without their layout, comments and letter case."""
    items, words = cursor.tokens.items, cursor.tokens.words
    return [
        f"'{items[at].text}" if words[at] == STRING else items[at].text.lower()
        for at in range(cursor.at, cursor.end)
    ]


def _of_type(words: list[str]) -> Fingerprint:
    """A digest of a declared type, with one for each field of a struct in it."""
    parts: dict[FieldPath, list[str]] = {}
    # For each open bracket, the field that is being declared. None: it is no struct's bracket.
    opened: list[str | None] = []
    before = ""
    for word in (part for each in words for part in re.findall(r"(?s)'.*|[<>]|[^<>]+", each)):
        if word in ("<", "("):
            opened.append("" if before in ("struct", "row", "object") else None)
        elif word in (">", ")"):
            del opened[-1:]
        elif word == "," and opened and opened[-1] is not None:
            opened[-1] = ""
        else:
            if opened and opened[-1] == "":
                opened[-1] = word
            parts.setdefault(tuple(filter(None, opened)), []).append(word)
        before = word
    return Fingerprint(digests=frozenset((path, digest(own)) for path, own in parts.items()))


class _DigestStatement(Statement):
    resolver: DigestResolver

    def __init__(self, session: Session, cursor: Cursor) -> None:
        super().__init__(session, cursor)
        assert isinstance(session, NotingSession)
        self._notes, self._print = session.notes, StatementPrint()
        self._notes.statements.append(self._print)
        self.resolver = DigestResolver(session, cursor)
        self._cursor = cursor.copy()
        self._types: dict[str, Fingerprint] = {}
        # The columns of which it sets single fields, and keeps the others.
        self._partly_set: set[str] = set()
        if cursor.peek() in _SETTING or cursor.peek(1) == ":=":
            self._note_variables()
        elif cursor.peek() == "CREATE" and (named := cursor.after("FUNCTION")):
            self._note_function(named)

    def _note_function(self, cursor: Cursor) -> None:
        name = _words(cursor.copy().until("("))[-1:]
        words, functions = _words(cursor), self._notes.functions
        called = [functions.get(word.upper()) for word in words]
        for word in name:
            functions[word.upper()] = digest(functions.get(word.upper()), words, called)

    def _note_variables(self) -> None:
        words, variables = _words(self._cursor), self._notes.variables
        value = digest(words, [variables.get(word) for word in words])
        for name in _words(self._cursor.copy().until("=", ":=", "DEFAULT")):
            variables[name] = value

    def column_definitions(self, cursor: Cursor) -> list[str]:
        """A column of another type, or with another default, holds other values."""
        for item in cursor.split():
            name, *words = _words(item.copy().until("COMMENT", "OPTIONS")) or [""]
            if words:
                self._types[name] = _of_type(words)
        return super().column_definitions(cursor)

    def assigned(
        self, write: Write, path: FieldPath, value: Value, *, is_positional: bool = False
    ) -> Value:
        if len(path) > 1:
            self._partly_set.add(path[0])
        return super().assigned(write, path, value, is_positional=is_positional)

    def write(self, write: Write, mapping: ColumnMapping, reads: Reads | None = None) -> None:
        super().write(write, mapping, reads)
        resolver = self.resolver
        self.problems += (p for r in Reads(*resolver.in_values).closure() for p in r.problems)
        with resolver.apart(reads or resolver.reads) as reads:
            if actions := [*self._actions(), *resolver.trees.dropped.values()]:
                resolver.choose_rows(actions)
        for gap in mapping.gaps:
            if gap.code == ProblemCode.COLUMN_COUNT_MISMATCH:
                resolver.fail(Fault("count", "insert", gap.message))
        if write.temporary or self.session.is_temp(write.target):
            self._fill_temp(write, mapping, reads)
            return
        if write.schema is None and not mapping.assumed:
            for name, _ in mapping.columns:
                resolver.need(write.target, name)
        self._print.computations.append(self._computation(write, mapping, reads))

    def _actions(self) -> list[str]:
        cursor = self._cursor
        if cursor.peek() in _LOADS:
            return _words(cursor)
        words = cursor.tokens.words
        found = [at for at in cursor.tokens.level(cursor.at, cursor.end) if words[at] in _ACTIONS]
        return [" ".join(words[at - (words[at - 1] == "NOT") : at + 1]) for at in found]

    def _fill_temp(self, write: Write, mapping: ColumnMapping, reads: Reads) -> None:
        earlier = None if write.schema else self._notes.temps.get(write.target)
        if earlier is None and write.schema is None:
            return
        names = write.schema.columns if write.schema else ()
        row, before = earlier or (Row(names, [NOTHING] * len(names)), Reads())
        values = list(row.values)
        for name, value in mapping.columns:
            if (at := row.position(name)) is not None:
                values[at] = merged([values[at], value])
        if write.schema and not write.schema.complete:
            result = self.resolver.result
            if not result.wildcards:
                return
            row = Row(row.names, values, result.wildcards, result.placed, result.tail)
        self._notes.temps[write.target] = row.with_values(values), Reads(before, reads)

    def _computation(self, write: Write, mapping: ColumnMapping, reads: Reads) -> Computation:
        resolver, fold = self.resolver, self.dialect.column_key
        columns: dict[str, Fingerprint] = {}
        for name in write.schema.columns if write.schema else ():
            if declared := self._types.get(name.lower()):
                columns[fold(name)] = declared
        for at, (name, value) in enumerate(mapping.columns):
            value = self.assigned(write, (name,), value, is_positional=mapping.is_positional)
            # Where the target's columns are unknown, a value's position says where it goes.
            value = digests.marked(value, digest(at)) if mapping.assumed else value
            before = columns.get(fold(name), Fingerprint())
            columns[fold(name)] = before.merged(digests.fingerprint(value, fold))
        for name in columns.keys() & map(fold, self._partly_set):
            kept = Fingerprint(frozenset([Input((write.target, name))]))
            columns[name] = columns[name].merged(kept)
        has_stars = not write.schema.complete if write.schema else bool(mapping.gaps)
        stars = tuple(
            Star(w.tables, w.excluded, digests.fingerprint(w.extra.flat(), fold))
            for w in (resolver.result.wildcards if has_stars else ())
        )
        closure = reads.closure()
        read = (each.tables for each in Reads(reads, *resolver.in_values).closure())
        return Computation(
            write.target,
            columns,
            stars,
            frozenset().union(*read),
            resolver.rows_digest(reads),
            digests.stored_origins(digests.deciding(closure), fold),
            tuple(column_types.built(self.session, mapping.columns)),
        )


class _DigestScript(Script):
    statement_type = _DigestStatement
    # What the reader passes over in the current text, though it may decide rows.
    unread: list[str]

    def is_last_query(self, own: Cursor, cursor: Cursor) -> bool:
        """Without a target, every query is resolved, since each may need a removed column."""
        return self.session.context.target == NO_TARGET or super().is_last_query(own, cursor)

    def read_statement(self, cursor: Cursor) -> None:
        if cursor.peek() in ("IF", "WHILE", "FOR", "CASE"):
            self.unread += _words(cursor.copy().until("THEN", "DO", "LOOP", ";"))
        super().read_statement(cursor)
