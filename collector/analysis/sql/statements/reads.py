"""What a query that writes nothing reads, and the columns that a dashboard gets from it."""

from collector.analysis.sql.resolve.lookup import ambiguous
from collector.analysis.sql.resolve.resolver import Resolver, unknown_columns
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.values import Row, Value, is_ordering
from collector.analysis.sql.statements.flows import needed
from collector.analysis.sql.statements.mapping import gaps_of
from collector.analysis.sql.statements.statement import NAMELESS, ColumnMapping, Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.errors import Unreadable
from collector.model.names import AssetName
from collector.model.problems import COLUMN_PROBLEMS, Problem, ProblemCode
from collector.model.reads import table_read
from collector.model.steps import Read, Write


def add_read(statement: Statement, row: Row) -> None:
    """A query needs the columns of its result, and those that choose its rows."""
    resolver = statement.resolver
    closure = resolver.reads.closure()
    columns: dict[AssetName, set[tuple[str, ...]]] = {
        table: set() for r in closure for table in r.tables
    }
    unknown = {table for wildcard in row.wildcards for table in wildcard.tables}
    every = [value.flows for value in (*row.values, *(w.extra for w in row.wildcards))]
    every += (flows for reads in closure for flows in reads.uses.values())
    origins = {origin: how for flows in every for origin, how in flows.items()}
    for problem in (origin for origin in origins if isinstance(origin, Problem)):
        unknown.update(table for table in columns if _may_hide(resolver, problem, table))
    for origin in needed(origins, every):
        if origin[0] in columns:
            columns[origin[0]].add(origin[1:])
    tables = (table_read(table, paths, table in unknown) for table, paths in columns.items())
    # The query whose result is scanned has a row of its own, with its reads.
    unnamed = (problem for reads in closure for problem in reads.problems)
    problems = dict.fromkeys(p for p in unnamed if "RESULT_SCAN" not in p.message)
    if columns or problems:
        statement.steps.append(Read(tuple(tables), tuple(problems)))


def _may_hide(resolver: Resolver, problem: Problem, table: AssetName) -> bool:
    """Whether the column that could not be traced may be one of this table's."""
    known = resolver.columns_of(table)
    if problem.code == ProblemCode.UNKNOWN_COLUMNS:
        is_of_a_table = any(
            problem == unknown_columns(other)
            for reads in resolver.reads.closure()
            for other in reads.tables
        )
        return problem == unknown_columns(table) if is_of_a_table else bool(known.wildcards)
    if known.wildcards or problem.code not in COLUMN_PROBLEMS:
        return True
    rivals = (found for name in known.names for found in ambiguous(name).flows)
    return any(str(rival).casefold() == str(problem).casefold() for rival in rivals)


def add_subqueries(statement: Statement, cursor: Cursor) -> None:
    """The queries in a script's condition or assignment: `SET n = (SELECT max(id) FROM t)`."""
    if not statement.session.context.reads:
        return
    rest = cursor.after("CURSOR", "FOR") or cursor.copy()
    while rest:
        if rest.peek() not in ("SELECT", "WITH"):
            rest.at += 1
            continue
        closing = rest.tokens.closer.get(rest.at - 1, rest.end)
        query, rest.at = Cursor(rest.tokens, rest.at, closing), closing
        own = Statement(statement.session, query)
        try:
            add_read(own, own.resolver.read_query(query, Scope()))
        except Unreadable as error:
            own.steps.append(Read((), (error.problem,)))
        statement.steps += own.steps


def write_dashboard(statement: Statement, write: Write, row: Row) -> None:
    """A column without a name, such as `sum(amount)`, takes those of the columns in it."""
    mapping = ColumnMapping(gaps=gaps_of(row))
    for name, value in row:
        if name and not name.startswith(NAMELESS):
            mapping.columns.append((name, value))
            continue
        for origin, transform in value.flows.items():
            if is_ordering(origin):
                continue
            own_name = "" if isinstance(origin, Problem) else origin[1]
            mapping.columns.append((own_name, Value({origin: transform})))
    statement.write(write, mapping)
    # The edge says that it lacks columns. Nobody can mend the SQL that a BI tool generates.
    statement.problems[:] = (p for p in statement.problems if p.code not in COLUMN_PROBLEMS)
