"""Script variables. They have no source, but one that holds a literal may name a table."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.statements.alters import set_defaults, use
from collector.analysis.sql.statements.constants import constant, template
from collector.analysis.sql.statements.statement import Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.tokens import is_word
from collector.model.problems import ProblemCode

_ASSIGNS = ("DEFAULT", ":=", "=")

# By lower-case name, with what is known of the text that each holds.
Values: TypeAlias = dict[str, str | None]


class Locals:
    """Block scope for declared variables, which shadow outer ones of the same name."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._declared: set[str] = set()
        self._hidden: Values = {}

    def declare(self, values: Values) -> None:
        variables = self._session.variables
        for name in values.keys() - self._declared:
            if name in variables:
                self._hidden[name] = variables[name]
        self._declared.update(values)
        variables.update(values)

    @contextmanager
    def block(self) -> Iterator[None]:
        outer, self._declared, self._hidden = (self._declared, self._hidden), set(), {}
        try:
            yield
        finally:
            for name in self._declared:
                self._session.variables.pop(name, None)
            self._session.variables.update(self._hidden)
            self._declared, self._hidden = outer


def given(session: Session, cursor: Cursor) -> Values:
    """`a, b type DEFAULT value`, as it follows DECLARE, LET or SET."""
    cursor.take("OR", "REPLACE")
    if is_word(cursor.peek(1)) and cursor.peek(1) != "DEFAULT":
        cursor.take_any(("VARIABLE", "VAR"))
    if cursor.peek() == "(":
        names = [item.path()[-1].text.lower() for item in cursor.bracket().split()]
        cursor.expect("=")
        values = cursor.bracket().split() if cursor.peek() == "(" else []
        texts = [template(value, session) for value in values]
        if len(names) != len(texts):
            return dict.fromkeys(names)
        return dict(zip(names, texts, strict=True))
    names = [cursor.path()[-1].text.lower()]
    while cursor.take(","):
        names.append(cursor.identifier().text.lower())
    cursor.until(*_ASSIGNS)
    text = template(cursor, session) if cursor.take_any(_ASSIGNS) else None
    return dict.fromkeys(names, text)


def of_loop(session: Session, head: Cursor) -> Values:
    """The variables that a FOR loop declares. `head` is what follows FOR."""
    places = [head.at] if head.peek(1) in ("IN", "AS") else []
    if session.dialect.statements.bare_loop_columns and (items := head.after("SELECT")):
        places += (item.end - 1 for item in items.until("FROM").split())
    tokens = head.tokens
    return {tokens.items[at].text.lower(): None for at in places if is_word(tokens.words[at])}


def forget(session: Session, cursor: Cursor) -> None:
    """Makes unknown the value of every variable that this range names."""
    for token in cursor.tokens.items[cursor.at : cursor.end]:
        if (key := token.text.lower()) in session.variables:
            session.variables[key] = None


def select_into(session: Session, targets: Cursor) -> None:
    first = targets.tokens.items[min(targets.at, targets.end - 1)].text.lower()
    if first != ":" and first not in session.variables:
        cause = "SELECT INTO names no variable"
        raise targets.tokens.error(targets.at, cause, ProblemCode.UNSUPPORTED)
    forget(session, targets)


def forget_assigned(session: Session, cursor: Cursor) -> None:
    """Makes unknown the variables that a loop's body may assign, before the body is read."""
    tokens = cursor.tokens
    for at in range(cursor.at, cursor.end if any(session.variables.values()) else 0):
        if tokens.words[at] in ("SET", "INTO", "LET"):
            forget(
                session, Cursor(tokens, at, tokens.statement_end(at)).until("=", "FROM", "SELECT")
            )
        elif tokens.words[at] == ":=":
            forget(session, Cursor(tokens, at - 1, at))


def assign(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """SET, which also changes settings."""
    session = statement.session
    if (
        session.dialect.statements.set_catalog
        and cursor.peek(1) == "CATALOG"
        and cursor.peek(2) != "="
    ):
        use(statement, cursor, scope)
        return
    cursor.expect("SET")
    if cursor.take("@@") or cursor.take("@", "@"):
        _system_variable(statement, cursor)
        return
    for item in cursor.split():
        if not _is_setting(statement, item) and item.after("=") is not None and item.peek() != "'":
            session.variables.update(given(session, item))


def _is_setting(statement: Statement, item: Cursor) -> bool:
    if not statement.dialect.statements.set_changes_settings or item.peek() in (
        "VAR",
        "VARIABLE",
        "(",
    ):
        return False
    return item.tokens.items[item.at].text.lower() not in statement.session.variables


def _system_variable(statement: Statement, cursor: Cursor) -> None:
    """BigQuery's default project and dataset."""
    name, state = cursor.path()[-1].text.lower(), statement.session.state
    cursor.expect("=")
    text = constant(cursor, statement.session)
    if name == "dataset_project_id":
        set_defaults(statement, text, state.schema)
    elif name == "dataset_id":
        project, _, dataset = (text or "").rpartition(".")
        set_defaults(statement, project or state.database, dataset or None)
