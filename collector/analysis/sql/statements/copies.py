"""COPY … FROM, COPY … TO and UNLOAD. Only JSON is loaded by name."""

from collector.analysis.sql.resolve.local_files import file_at
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.values import Row
from collector.analysis.sql.statements import mapping, reads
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
        filled = ColumnMapping()
        if cursor.peek() == STRING:
            file = file_at(cursor.string())
            resolver.reads.tables[file] = None
            if _is_by_name(cursor):
                filled = mapping.loaded(statement, table, [file], names)
        elif not cursor.take_any(("STDIN", "PSTDIN")):
            cursor.expect("PROGRAM")
            resolver.reads.problems.append(_PROGRAM)
        statement.write(Write(table), filled)


def _is_by_name(options: Cursor) -> bool:
    """Redshift's `JSON 'auto'` and DuckDB's `(FORMAT json)`. Parquet goes by position in both."""
    if options.peek() == "(":
        return options.bracket().after("FORMAT", "JSON") is not None
    paths = options.after("JSON") or options.after("AVRO")
    return bool(paths and any(text.startswith("auto") for text in paths.strings()[:1]))


def unload(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    cursor.expect("UNLOAD")
    query = cursor.bracket()
    _export(statement, statement.resolver.read_text("".join(query.strings())), cursor)


def _export(statement: Statement, row: Row, cursor: Cursor) -> None:
    cursor.expect("TO")
    if cursor.peek() == STRING:
        statement.write(Write(file_at(cursor.string())), mapping.unloaded(statement, row))
        return
    if not cursor.take_any(("STDOUT", "PSTDOUT")):
        cursor.expect("PROGRAM")
        statement.problems.append(_PROGRAM)
    if statement.session.context.reads:
        reads.add_read(statement, row)
