"""Which of a query's columns goes into which column of a table."""

from collections.abc import Collection, Sequence

from collector.analysis.sql.resolve import nesting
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
        columns = [(name, row.at(at, len(names))) for at, name in enumerate(names)]
        return ColumnMapping(columns, is_positional=True)
    if len(names) != len(row.values):
        message = f"{len(row.values)} values are given for {len(names)} columns of {target.name}"
        gaps = [Problem(ProblemCode.COLUMN_COUNT_MISMATCH, message)]
        return ColumnMapping(gaps=gaps if any(value.columns for value in row.values) else [])
    return ColumnMapping(list(zip(names, row.values, strict=True)), is_positional=True)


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
        names = known.without(list(fixed)).names if fixed else known.names
        if statement.dialect.statements.short_inserts:
            # The row's width is its own, so a column after an unknown `*` has no known place.
            row = Row(row.names, row.values, row.wildcards, row.placed)
            names = names if row.wildcards else names[: len(row.values)]
        return by_position(row, names, target)
    if not row.wildcards and not any(value.columns for value in row.values):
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
        [(catalog_spelling(statement, target, name), value) for name, value in row],
        gaps_of(row),
        passthrough=copied_files(row),
    )


def copied_files(row: Row) -> tuple[AssetName, ...]:
    """The files all of whose columns are in the row as they are."""
    copies = (w for w in row.wildcards if not (w.excluded or w.transform[0] or w.extra.flows))
    return tuple(dict.fromkeys(file for wildcard in copies for file in wildcard.files))


def unloaded(statement: Statement, row: Row) -> ColumnMapping:
    """The columns of a file that a query fills."""
    if statement.dialect.queries.positional_columns and len(row.values) == 1 and not row.wildcards:
        # A lone object is written as JSON, and its keys are the file's columns.
        [value] = row.values
        paths = [place.into for place in value.placed()]
        if paths and all(paths):
            keys = dict.fromkeys(path[0] for path in paths)
            return ColumnMapping([(k, nesting.field(value, k, exact_case=True)) for k in keys])
    return ColumnMapping(list(row), gaps_of(row), passthrough=copied_files(row))


def loaded(
    statement: Statement, target: AssetName, files: Sequence[AssetName], listed: Sequence[str] = ()
) -> ColumnMapping:
    """A load by name: each of the target's columns takes the files' column of its name."""
    row, known = statement.resolver.files(files), statement.resolver.columns_of(target)
    names = [catalog_spelling(statement, target, name) for name in listed] or known.names
    columns = [(name, statement.resolver.lookup.in_row(row, name)) for name in names]
    return ColumnMapping(
        columns, passthrough=tuple(files) if known.wildcards and not listed else ()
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
