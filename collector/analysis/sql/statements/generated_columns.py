"""Columns that a table computes from its other columns. They give in-table edges."""

from collector.analysis.sql.resolve.scope import Scope, Source
from collector.analysis.sql.resolve.values import NOTHING
from collector.analysis.sql.statements.statement import ColumnMapping, Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.errors import Unreadable
from collector.model.names import AssetName
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import Write

_OPTIONS = (
    "COMMENT",
    "WITH",
    "VIRTUAL",
    "STORED",
    "CONSTRAINT",
    "MASKING",
    "PRIMARY KEY",
    "UNIQUE",
)
_IN_TEMP = Problem(
    ProblemCode.UNKNOWN_COLUMNS,
    "rows added to a temporary table are not traced through its generated columns",
)


def write(statement: Statement, table: AssetName, definitions: list[Cursor]) -> None:
    """Adds the edges of the generated ones among these column definitions, if there are any."""
    generated = [(item, found) for item in definitions if (found := expression_of(item))]
    if not generated:
        return
    resolver, scope, filled = statement.resolver, Scope(), ColumnMapping()
    resolver.forget_columns()
    with resolver.apart():
        row = resolver.columns_of(table)
        if row.position("value") is None:
            # An external table's columns are cut from VALUE, the file's record.
            scope.parameters["value"] = NOTHING
        scope.add(Source((statement.dialect.parts(table)[-1],), row))
        for item, expression in generated:
            try:
                value = resolver.read_value(expression, scope)
            except Unreadable as error:
                filled.gaps.append(error.problem)
            else:
                if value.flows:
                    filled.columns.append((statement.column(item.copy()), value))
        if filled.columns and statement.session.is_temp(table):
            filled.gaps.append(_IN_TEMP)
        if filled.columns or filled.gaps:
            statement.write(Write(table), filled)


def expression_of(definition: Cursor) -> Cursor | None:
    """From `b INT GENERATED ALWAYS AS (a + 1)` or `b INT AS a + 1`."""
    found = definition.after("AS")
    if not found or found.peek() == "IDENTITY":
        return None
    return found.bracket() if found.peek(-2) == "ALWAYS" else found.until(*_OPTIONS)
