"""The statements that choose where short names are looked for."""

from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.statements import alters, variables
from collector.analysis.sql.statements.constants import constant
from collector.analysis.sql.statements.statement import Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.tokens import STRING
from collector.model.steps import Write

_SETTINGS = ("SEARCH_PATH", "SCHEMA")


def assign(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """SET and RESET. No other setting has lineage."""
    if cursor.peek(1) == "VARIABLE":
        variables.assign(statement, cursor, scope)
        return
    resets = cursor.take_any(("SET", "RESET")) == "RESET"
    is_local = cursor.take_any(("SESSION", "LOCAL")) == "LOCAL"
    if cursor.take_any((*_SETTINGS, "ALL")):
        cursor.take_any(("TO", "="))
        is_reset = resets or cursor.sees("DEFAULT")
        session = statement.session
        _choose(statement, _original(session) if is_reset else path_in(session, cursor), is_local)


def set_config(statement: Statement, query: Cursor) -> None:
    """`SELECT set_config('search_path', 'a, b', false)`."""
    call = query.after("SET_CONFIG") or query.after(".", '"')
    if not call or call.peek() != "(" or call.tokens.source(call.at - 1).lower() != "set_config":
        return
    session, given = statement.session, call.bracket().split()
    if len(given) == 3 and constant(given[0], session) == "search_path":
        path = _in_text(session, constant(given[1], session) or "")
        _choose(statement, path, given[2].sees("TRUE"))


def path_in(session: Session, cursor: Cursor) -> str | None:
    """Takes a list of schemas. None if a variable names one."""
    names = []
    while True:
        if cursor.peek() == STRING:
            text = cursor.string()
            names.append((_in_text(session, text) or "") if "," in text else text)
        elif cursor.take("$"):
            cursor.skip()
        elif cursor.peek() in (":", "{", ""):
            return None
        else:
            names.append(session.fold(cursor.identifier()))
        if not cursor.take(","):
            return ",".join(session.dialect.schemas(",".join(names))) or None


def _in_text(session: Session, text: str) -> str | None:
    typed = (session.dialect.typed(name.strip()) for name in text.split(","))
    return ",".join(session.dialect.schemas(",".join(typed))) or None


def _original(session: Session) -> str | None:
    """The path that the text began with, unless an earlier text of the session chose that one."""
    is_own = session.state.schema != session.context.schema or not session.context.reads
    return session.context.schema if is_own else session.dialect.tables.default_schema


def _choose(statement: Statement, path: str | None, is_local: bool) -> None:
    session = statement.session
    session.lasting_path = (session.lasting_path or [session.state.schema]) if is_local else []
    alters.set_defaults(statement, session.state.database, path)


def end_transaction(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """What SET LOCAL chose ends here, and each temporary table's ON COMMIT applies."""
    session = statement.session
    if cursor.after("TO") is not None:
        return
    for name in [*session.state.temps]:
        if session.on_commit.get(name) == "DROP":
            alters.drop_table(statement, name)
        elif session.on_commit.get(name) == "DELETE":
            statement.steps.append(Write(name, empties=True))
    if session.lasting_path:
        alters.set_defaults(statement, session.state.database, session.lasting_path.pop())


def use(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """`USE x` means a schema, unless tables are known in a database of that name alone."""
    session = statement.session
    cursor.expect("USE")
    name, database = session.fold(cursor.copy().identifier()), session.state.database
    is_database = name in (database, *session.attached) or bool(
        session.tables_starting(f"{name}.", views=True)[0]
        and not session.tables_starting(f"{database}.{name}.", views=True)[0]
    )
    alters.enter(statement, cursor, "CATALOG" if is_database else "SCHEMA")


def attach(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """`ATTACH 'shop.duckdb' AS shop`. Without AS, the file names the database."""
    session, alias = statement.session, cursor.after("AS")
    stem = "".join(cursor.strings()[:1]).rpartition("/")[2].partition(".")[0]
    session.attached.add(session.fold(alias.identifier()) if alias else stem.lower())
