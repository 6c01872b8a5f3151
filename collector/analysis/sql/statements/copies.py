"""COPY … FROM, COPY … TO and UNLOAD. Files get table edges only."""

from collector.analysis.sql.resolve.local_files import file_at
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.values import Row
from collector.analysis.sql.statements import reads
from collector.analysis.sql.statements.statement import ColumnMapping, Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.tokens import STRING
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import Write

_PROGRAM = Problem(ProblemCode.UNRESOLVED_NAME, "what COPY's program reads or writes is not known")


def copy(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    resolver = statement.resolver
    cursor.expect("COPY")
    if cursor.peek() == "(":
        _export(statement, resolver.read_query(cursor.bracket(), scope), cursor)
        return
    # Redshift's COPY JOB manages a job. The COPY that made the job names its table and files.
    if cursor.peek() == "JOB" and cursor.peek(1) in ("RUN", "ALTER", "DROP", "LIST", "SHOW"):
        return
    if cursor.sees("FROM", "DATABASE"):
        cause = "a copy of a whole database is not followed"
        raise cursor.tokens.error(cursor.at, cause, ProblemCode.UNSUPPORTED)
    table, names = statement.table(cursor), statement.column_list(cursor)
    if cursor.peek() == "TO":
        row = resolver.table(table)
        listed = Row(names, [resolver.lookup.in_row(row, name) for name in names])
        _export(statement, listed if names else row, cursor)
    elif cursor.after("NOLOAD") is None:
        cursor.until("FROM")
        cursor.expect("FROM")
        if cursor.peek() == STRING:
            resolver.reads.tables[file_at(cursor.string())] = None
        elif not cursor.take_any(("STDIN", "PSTDIN")):
            cursor.expect("PROGRAM")
            resolver.reads.problems.append(_PROGRAM)
        statement.write(Write(table), ColumnMapping())


def unload(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    cursor.expect("UNLOAD")
    query = cursor.bracket()
    _export(statement, statement.resolver.read_text("".join(query.strings())), cursor)


def _export(statement: Statement, row: Row, cursor: Cursor) -> None:
    cursor.expect("TO")
    if cursor.peek() == STRING:
        statement.write(Write(file_at(cursor.string())), ColumnMapping())
        return
    if not cursor.take_any(("STDOUT", "PSTDOUT")):
        cursor.expect("PROGRAM")
        statement.problems.append(_PROGRAM)
    if statement.session.context.reads:
        reads.add_read(statement, row)
