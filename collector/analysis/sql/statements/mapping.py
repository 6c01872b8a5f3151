"""Which of a query's columns goes into which column of a table."""

from collections.abc import Collection, Sequence

from collector.analysis.sql.resolve.values import NOTHING, Row, unresolved
from collector.analysis.sql.statements.statement import ColumnMapping, Statement
from collector.model.names import AssetName
from collector.model.problems import Problem, ProblemCode


def gaps_of(row: Row) -> list[Problem]:
    return [w.gap for w in row.wildcards if w.gap]


def by_own_names(row: Row) -> ColumnMapping:
    return ColumnMapping(list(row), gaps_of(row))


def by_position(row: Row, names: Sequence[str], target: AssetName) -> ColumnMapping:
    if row.wildcards:
        return ColumnMapping([(name, row.at(at, len(names))) for at, name in enumerate(names)])
    if len(names) != len(row.values):
        message = f"{len(row.values)} values are given for {len(names)} columns of {target.name}"
        gaps = [Problem(ProblemCode.COLUMN_COUNT_MISMATCH, message)]
        return ColumnMapping(gaps=gaps if any(value.flows for value in row.values) else [])
    return ColumnMapping(list(zip(names, row.values, strict=True)))


def by_name_or_position(row: Row, names: Sequence[str], target: AssetName) -> Row:
    """The row in the order of `names`, where it is not known how the warehouse matches them.

    For the list `(b, a)` and the query `SELECT a, b`, both columns are ambiguous.
    """
    keys = [name.lower() for name in names]
    if not row.wildcards and len(row.names) != len(names):
        # Positions cannot match. The further columns are generated or empty.
        if not row.index.keys() <= set(keys):
            return row
        return Row(names, [row.find(name) or NOTHING for name in names])
    places = {key: at for at, key in enumerate(keys)}
    values = []
    for at, key in enumerate(keys):
        value, named = row.at(at, len(keys)), row.find(key)
        belongs_at = places.get(row.names[at].lower(), at) if at < row.placed else at
        if named is not value and (named or belongs_at != at):
            message = f"column {names[at]} of {target.name} may be filled by name or by position"
            value = unresolved(ProblemCode.AMBIGUOUS_COLUMN, message)
        values.append(value)
    return Row(names, values)


def catalog_spelling(statement: Statement, target: AssetName, name: str) -> str:
    """A target column in the catalog's spelling."""
    known = statement.resolver.columns_of(target)
    at = known.position(name)
    return name if at is None else known.names[at]


def inserted(
    statement: Statement,
    target: AssetName,
    row: Row,
    listed: Sequence[str] = (),
    fixed: Collection[str] = (),
) -> ColumnMapping:
    """An INSERT's columns, of which those in `fixed` get a constant from PARTITION."""
    if listed:
        return by_position(
            row, [catalog_spelling(statement, target, name) for name in listed], target
        )
    known = statement.resolver.columns_of(target)
    if not known.wildcards:
        names = known.without(list(fixed)).names
        if statement.dialect.statements.short_inserts:
            # The row's width is its own, so a column after an unknown `*` has no known place.
            row = Row(row.names, row.values, row.wildcards, row.placed)
            names = names if row.wildcards else names[: len(row.values)]
        return by_position(row, names, target)
    if not row.wildcards and not any(value.flows for value in row.values):
        return ColumnMapping()
    return ColumnMapping(
        [(catalog_spelling(statement, target, name), value) for name, value in row if name],
        [_assumed(target), *gaps_of(row)],
        assumed=True,
    )


def _assumed(target: AssetName) -> Problem:
    message = f"the columns of {target.name} are not known, so the query's names stand in"
    return Problem(ProblemCode.ASSUMED_TARGET_COLUMNS, message)


def by_name(statement: Statement, target: AssetName, row: Row) -> ColumnMapping:
    return ColumnMapping(
        [(catalog_spelling(statement, target, name), value) for name, value in row], gaps_of(row)
    )


def by_target_names(
    statement: Statement, target: AssetName, row: Row, left_out: list[str]
) -> ColumnMapping:
    """MERGE's `SET *` and `INSERT *`: every column of the target takes the source's."""
    known = statement.resolver.columns_of(target).without(left_out)
    if known.wildcards:
        # The source may have further columns, which the target ignores.
        mapping = by_name(statement, target, row.without(left_out))
        return ColumnMapping(mapping.columns, [_assumed(target), *mapping.gaps], assumed=True)
    find = statement.resolver.lookup.in_row
    return ColumnMapping([(n, find(row, n)) for n in known.names if row.wildcards or row.find(n)])
