"""Turns the writing of a DataFrame to a table, view or path into a step."""

from collections import Counter
from dataclasses import replace
from typing import Literal

from collector.analysis.python.state.columns import TableColumn
from collector.analysis.python.state.frames import Column, Frame
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import Value
from collector.analysis.python.warehouse import queries
from collector.analysis.sql.statements.statement import NAMELESS
from collector.model.names import AssetKind, AssetName, search_key
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import ColumnFlow, IndirectUse, TableSchema, Write

# "create" makes a table that must not exist, and "insert" matches columns by position.
Mode = Literal["replace", "create", "append", "insert"]


def _has_columns(table: AssetName) -> bool:
    return not (table.is_location or table.is_stage)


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
) -> None:
    job.problems += sorted(frame.gaps, key=str)
    if isinstance(target, Problem):
        job.problems.append(target)
        return
    job.spend(10 + len(frame.columns))
    write = Write(
        target,
        tuple(sorted(frame.tables)),
        indirect=_indirect(job, frame),
        kind=kind,
        replaces=mode == "replace" and not job.session.is_one_of_many(target),
        temporary=temporary,
        all_sources=not frame.gaps,
    )
    if _has_columns(target):
        write = _with_columns(job, frame, write, mode)
    if write.schema is not None:
        job.session.define(target, write.schema, temporary=temporary)
    job.structs[target] = {column.key: column.fields for column in frame.columns if column.fields}
    job.steps.append(write)
    job.outline.append(f"-- {job.place}: a DataFrame is written to {target.name}")


def _with_columns(job: JobState, frame: Frame, write: Write, mode: Mode) -> Write:
    known = job.session.columns_of(write.target)
    gaps: list[Problem] = []
    if mode == "insert" and known and known.complete:
        frame = frame.renamed(known.columns, job.problem)
    elif mode == "insert" and any(column.inputs for column in frame.columns):
        cause = f"the columns of {write.target.name} are not known, so the DataFrame's stand in"
        gaps.append(job.problem(ProblemCode.ASSUMED_TARGET_COLUMNS, cause))
        write = replace(write, assumed_columns=True)
    spelling = {search_key(c): c for c in known.columns} if known and not write.temporary else {}
    names = [spelling.get(column.key) or _stored(job, column.name) for column in frame.columns]
    names = ["" if name.strip('"').startswith(NAMELESS) else name for name in names]
    flows = _flows(job, frame.columns, names, gaps)
    is_plain = all(len(r.tables) == 1 and not (r.problem or r.suffixes) for r in frame.wildcards)
    if is_plain and write.temporary and len(frame.wildcards) < 2:
        # The view passes unlisted columns through, and a later query that names them resolves them.
        write = replace(
            write, passthrough=tuple(wildcard.tables[0] for wildcard in frame.wildcards)
        )
    else:
        gaps += _unlisted(job, frame)
    if mode in ("replace", "create"):
        listed = tuple(dict.fromkeys(filter(None, names)))
        is_whole = not frame.wildcards and len(listed) == len(names)
        write = replace(write, schema=TableSchema(listed, is_whole))
    job.problems += gaps
    return replace(write, columns=flows, all_columns=not gaps)


def _unlisted(job: JobState, frame: Frame) -> list[Problem]:
    tables = [
        table for wildcard in frame.wildcards for table in wildcard.tables if _has_columns(table)
    ]
    causes = (f"the columns of {t.name.partition('#')[0]} are not known" for t in tables)
    unresolved = [wildcard.problem for wildcard in frame.wildcards if wildcard.problem]
    return unresolved + [job.problem(ProblemCode.UNKNOWN_COLUMNS, cause) for cause in causes]


def _stored(job: JobState, name: str) -> str:
    is_bare = name.replace("$", "_").isidentifier() or name.startswith('"')
    return job.dialect.typed(name) if job.dialect.quotes_keep_case and is_bare else name


def _source(job: JobState, origin: TableColumn) -> TableColumn:
    return TableColumn(origin.table, _stored(job, origin.column))


def _flows(
    job: JobState, columns: tuple[Column, ...], names: list[str], gaps: list[Problem]
) -> tuple[ColumnFlow, ...]:
    flows, unresolved = [], set()
    repeated = {name for name, count in Counter(names).items() if count > 1}
    for name, column in zip(names, columns, strict=True):
        if column.inputs and (not name or name in repeated):
            cause = "a written column has no name of its own"
            unresolved.add(job.problem(ProblemCode.UNKNOWN_COLUMN, cause))
            continue
        for origin, kind, expression in column.inputs:
            if isinstance(origin, Problem):
                unresolved.add(origin)
            elif isinstance(origin, TableColumn) and _has_columns(origin.table):
                text = None if expression is None else str(expression)
                flows.append(ColumnFlow(*_source(job, origin), name, kind, text))
    gaps += sorted(unresolved, key=str)
    return tuple(sorted(flows, key=str))


def _indirect(job: JobState, frame: Frame) -> tuple[IndirectUse, ...]:
    uses = {
        IndirectUse(*_source(job, each.origin), kind)
        for kind, each in frame.uses
        if isinstance(each.origin, TableColumn) and _has_columns(each.origin.table)
    }
    unresolved = {each.origin for _, each in frame.uses if isinstance(each.origin, Problem)}
    # In a filter, what is not known is most often a parameter.
    job.problems += sorted((d for d in unresolved if d.code != ProblemCode.UNKNOWN_COLUMN), key=str)
    return tuple(sorted(uses))
