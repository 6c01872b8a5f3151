"""Turns the writing of a DataFrame to a table, view or path into a step."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Literal

from collector.analysis.python.state import fields
from collector.analysis.python.state.columns import Input, Inputs, TableColumn
from collector.analysis.python.state.frames import Column, Frame, Wildcard
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import Value
from collector.analysis.python.warehouse import queries
from collector.analysis.sql.resolve import values
from collector.analysis.sql.statements.column_types import struct_of
from collector.analysis.sql.statements.flows import WriteFlows
from collector.analysis.sql.statements.statement import NAMELESS
from collector.model.names import AssetKind, AssetName, search_key
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import TableSchema, Transformation, Write
from collector.model.types import parse_type

# "create" makes a table that must not exist, and "insert" matches columns by position.
Mode = Literal["replace", "create", "append", "insert"]
_STRENGTHS = {Transformation.IDENTITY: values.COPIED, Transformation.AGGREGATION: values.AGGREGATED}


def temp_view(job: JobState, frame: Frame, name: Value, conn: int) -> None:
    view = queries.view_named(job, name, conn)
    job.session.has_nameless_view |= isinstance(view, Problem)
    save(job, frame, view, "replace", temporary=True)


def save(
    job: JobState,
    frame: Frame,
    target: AssetName | Problem,
    mode: Mode,
    *,
    temporary: bool = False,
    kind: AssetKind | None = None,
    has_names: bool = True,
) -> None:
    """Without `has_names` the target is a file whose columns have only positions."""
    job.problems += sorted(frame.gaps, key=str)
    if isinstance(target, Problem):
        job.problems.append(target)
        return
    job.spend(10 + len(frame.columns))
    write = Write(
        target,
        tuple(sorted(frame.tables)),
        kind=kind,
        replaces=mode == "replace" and not job.session.is_one_of_many(target),
        temporary=temporary,
        all_sources=not frame.gaps,
    )
    flows, reads = WriteFlows(), _reads(job, frame)
    if has_names:
        write = _with_columns(job, frame, write, mode, flows)
        job.written[target] = {
            column.name: column.fields
            for column in frame.columns
            if column.name and mode != "insert"
        }
    write = flows.completed(write, [reads], {})
    if write.schema is not None:
        job.session.define(target, write.schema, temporary=temporary)
    job.steps.append(write)
    job.outline.append(f"-- {job.place}: a DataFrame is written to {target.name}")


def _with_columns(
    job: JobState, frame: Frame, write: Write, mode: Mode, flows: WriteFlows
) -> Write:
    """Adds the frame's columns to `flows`."""
    known = job.session.columns_of(write.target)
    gaps: list[Problem] = []
    if mode == "insert" and known and known.complete:
        frame, stored = frame.renamed(known.columns, job.problem), dict(known.types)
        frame = frame.having(
            c.in_place_of(Column(c.name, frozenset(), fields=own)) if own else c
            for c in frame.columns
            for own in [fields.of_type(parse_type(stored.get(c.name, "")))]
        )
    elif mode == "insert" and any(_has_source(column) for column in frame.columns):
        cause = f"the columns of {write.target.name} are not known, so the DataFrame's stand in"
        gaps.append(job.problem(ProblemCode.ASSUMED_TARGET_COLUMNS, cause))
        write = replace(write, assumed_columns=True)
    elif mode == "append" and known and known.complete:
        frame = _with_loaded_columns(job, frame, known)
    spelling = {search_key(c): c for c in known.columns} if known and not write.temporary else {}
    names = [spelling.get(column.key) or _stored(job, column.name) for column in frame.columns]
    names = ["" if name.strip('"').startswith(NAMELESS) else name for name in names]
    _add_columns(job, frame.columns, names, flows, gaps)
    is_plain = all(len(r.tables) == 1 and not (r.problem or r.suffixes) for r in frame.wildcards)
    if is_plain and write.temporary and len(frame.wildcards) < 2:
        # The view passes unlisted columns through, and a later query that names them resolves them.
        copied = (r.tables[0] for r in frame.wildcards if not r.is_positional)
        write = replace(write, passthrough=tuple(copied))
    else:
        gaps += _unlisted(job, frame)
        # The store joins such a load to all columns of the files, even one that the job drops.
        if (files := _files_by_name(frame)) and not files.hidden and mode != "insert":
            write = replace(write, passthrough=files.tables)
    if mode in ("replace", "create"):
        listed = tuple(dict.fromkeys(filter(None, names)))
        is_whole = not frame.wildcards and len(listed) == len(names)
        # A frame does not tell a struct from an array of them, which only a catalog must.
        pairs = zip(names, frame.columns, strict=True) if write.temporary else ()
        types = {name: _type_text(column.fields) for name, column in pairs if column.fields}
        write = replace(write, schema=TableSchema(listed, is_whole, tuple(types.items())))
    # A file needs no names for its columns. Its edge says that it lacks some.
    job.problems += () if write.target.is_file else gaps
    # An edge of a file that has no columns at all counts as unknown by itself.
    named = {table for table, _ in flows.sources()}
    if write.target.is_file and not named:
        return write
    unlisted = (table for r in frame.wildcards for table in r.tables if table.is_file)
    lacks_some = not (write.passthrough or write.temporary or named.isdisjoint(unlisted))
    return replace(write, all_columns=not (gaps or lacks_some))


def _with_loaded_columns(job: JobState, frame: Frame, target: TableSchema) -> Frame:
    """As in a load by name, the target's other columns take the files' columns of their names."""
    if not (files := _files_by_name(frame)):
        return frame
    taken = files.hidden.union(column.key for column in frame.columns)
    names = [queries.as_typed(job, c) for c in target.columns if search_key(c) not in taken]
    return frame.having([*frame.columns, *(Column(name, files.inputs(name)) for name in names)])


def _files_by_name(frame: Frame) -> Wildcard | None:
    """The frame's unlisted columns, if all are those of files that name them."""
    if len(frame.wildcards) != 1:
        return None
    [own] = frame.wildcards
    is_named = not (own.is_positional or own.problem or own.suffixes)
    return own if is_named and all(table.is_file for table in own.tables) else None


def _type_text(listed: tuple[str, ...]) -> str:
    inner = ((name, fields.names_below(listed, (name,))) for name in fields.outermost(listed))
    return struct_of((name, _type_text(own) if own else "ANY") for name, own in inner)


def _unlisted(job: JobState, frame: Frame) -> list[Problem]:
    tables = [
        table for wildcard in frame.wildcards for table in wildcard.tables if not table.is_file
    ]
    causes = (f"the columns of {t.name.partition('#')[0]} are not known" for t in tables)
    unresolved = [wildcard.problem for wildcard in frame.wildcards if wildcard.problem]
    return unresolved + [job.problem(ProblemCode.UNKNOWN_COLUMNS, cause) for cause in causes]


def _stored(job: JobState, name: str) -> str:
    is_bare = name.replace("$", "_").isidentifier() or name.startswith('"')
    return job.dialect.typed(name) if job.dialect.quotes_keep_case and is_bare else name


def _has_source(column: Column) -> bool:
    return any(not each.orders for each in column.inputs)


def _value(job: JobState, inputs: Inputs) -> values.Value:
    """The inputs as the SQL reader holds them, so that it makes the flows for both."""
    places: values.Places = {}
    texts = {
        expression: str(expression) for expression in {e.expression for e in inputs} if expression
    }

    def order(each: Input) -> object:
        return (
            each.origin,
            each.path,
            each.into,
            texts.get(each.expression or "", ""),
            each.form.value,
            each.orders or "",
        )

    for each in sorted(
        (e for e in inputs if isinstance(e.origin, TableColumn)), key=lambda e: str(order(e))
    ):
        assert isinstance(each.origin, TableColumn)
        if each.origin.column:
            path = (*each.path, each.orders) if each.orders else each.path
            origin: values.Origin = (each.origin.table, _stored(job, each.origin.column), *path)
            strength = _STRENGTHS.get(each.kind, values.COMPUTED)
            if strength == values.COPIED and each.expression:
                strength = values.MOVED
            text = partial(texts.get, each.expression) if each.expression else None
            place = values.Place(origin, each.into, each.form, each.omitted)
            values.add_flows(places, {place: (strength, text)})
    return values.with_places(places)


def _add_columns(
    job: JobState,
    columns: tuple[Column, ...],
    names: list[str],
    flows: WriteFlows,
    gaps: list[Problem],
) -> None:
    unresolved: set[Problem] = set()
    repeated = {name for name, count in Counter(names).items() if count > 1}
    for name, column in sorted(zip(names, columns, strict=True), key=lambda pair: pair[0]):
        if name and name not in repeated:
            unresolved.update(e.origin for e in column.inputs if isinstance(e.origin, Problem))
            flows.add(name, _value(job, column.inputs))
        elif _has_source(column):
            cause = "a written column has no name of its own"
            unresolved.add(job.problem(ProblemCode.UNKNOWN_COLUMN, cause))
    gaps += sorted(unresolved, key=str)


def _reads(job: JobState, frame: Frame) -> values.Reads:
    reads = values.Reads()
    for kind in sorted({kind for kind, _ in frame.uses}):
        reads.use(_value(job, frozenset(each for use, each in frame.uses if use is kind)), kind)
    unresolved = {each.origin for _, each in frame.uses if isinstance(each.origin, Problem)}
    # In a filter, what is not known is most often a parameter.
    job.problems += sorted((d for d in unresolved if d.code != ProblemCode.UNKNOWN_COLUMN), key=str)
    return reads
