"""The way into the Python reader."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain

from collector.analysis.python.cells import BIGQUERY_MAGIC, Cell, cells_of, compiled
from collector.analysis.python.interpreter.definitions import Interpreter
from collector.analysis.python.libraries import parameters, pipelines
from collector.analysis.python.libraries.airflow import tasks
from collector.analysis.python.state.job import JobState, TooMuchWork
from collector.analysis.python.state.values import DEFAULT_CONN
from collector.analysis.python.warehouse import queries, writes
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import Analysis, Catalog, Context, Task
from collector.model.templates import unset_variable

MAX_CHARACTERS = 2_000_000
MAX_PROBLEMS = 200
MAX_OUTLINE = 20_000
_MOST_TRIAL_WORK = 100_000

_ASSIGNED = re.compile(r"(?m)^[ \t]*+(\w++)[ \t]*+[-+|]?=")


def analyse(text: str, context: Context, catalog: Catalog, language: str = "python") -> Analysis:
    """The steps of a script or, with the language "notebook", of a notebook. Nothing is run."""
    try:
        cells = cells_of(text, language)
    except (ValueError, RecursionError) as error:
        cause = str(error) if isinstance(error, ValueError) else "the notebook nests too deeply"
        return Analysis(problems=(Problem(ProblemCode.PARSE_ERROR, cause),))
    if sum(len(cell.text) for cell in cells) > MAX_CHARACTERS:
        message = f"the code has over {MAX_CHARACTERS:,} characters"
        return Analysis(problems=(Problem(ProblemCode.TOO_LARGE, message),))
    job = _followed(cells, context, catalog)
    advice = _advice(job, cells)
    parts = [Task("", "", None, job.found()), *job.tasks]
    whole = _joined([part.analysis for part in parts], advice)
    return replace(whole, tasks=_by_job(parts, advice), files=tuple(job.files))


def _followed(cells: list[Cell], context: Context, catalog: Catalog) -> JobState:
    job = JobState(context, catalog)
    try:
        _read(Interpreter(job), cells)
    except TooMuchWork:
        job.report(ProblemCode.TOO_LARGE, "there is too much to follow, so the rest is left out")
    return job


def _unknown_parts(job: JobState) -> set[Problem]:
    problems = chain(job.problems, *(task.analysis.problems for task in job.tasks))
    return {problem for problem in problems if problem.code == ProblemCode.DYNAMIC_SQL}


def _advice(job: JobState, cells: list[Cell]) -> dict[Problem, list[str]]:
    """The variables whose values would mend each problem, found by trying the file with them."""

    def left_with(names: Iterable[str]) -> set[Problem]:
        given = (*job.context.vars, *((name, "x") for name in names))
        return _unknown_parts(_followed(cells, replace(job.context, vars=given), {}))

    found = _unknown_parts(job)
    if not (found and job.unset) or job.work * len(job.unset) > _MOST_TRIAL_WORK:
        return {}
    mended = found - left_with(job.unset)
    advice: dict[Problem, list[str]] = {}
    for name in job.unset if mended else ():
        for problem in mended & left_with(job.unset.keys() - {name}):
            advice.setdefault(problem, []).append(name)
    return advice


def _by_job(parts: list[Task], advice: dict[Problem, list[str]]) -> tuple[Task, ...]:
    """Tasks of one name are one job. Nothing is listed if the file is the only one."""
    jobs: dict[tuple[str, str], list[Task]] = {}
    for part in parts:
        jobs.setdefault((part.dag, part.name), []).append(part)
    return tuple(
        same[0]._replace(analysis=_joined([part.analysis for part in same], advice))
        for same in jobs.values()
        if len(jobs) > 1
    )


def _joined(parts: list[Analysis], advice: dict[Problem, list[str]]) -> Analysis:
    problems = [
        Problem(
            p.code, "; ".join([p.message, *(unset_variable(n).message for n in advice.get(p, ()))])
        )
        for p in dict.fromkeys(problem for part in parts for problem in part.problems)
    ]
    if len(problems) > MAX_PROBLEMS:
        more = f"{len(problems) - MAX_PROBLEMS:,} more problems are not listed"
        problems[MAX_PROBLEMS:] = [Problem(ProblemCode.TOO_LARGE, more)]
    outline = "\n".join(dict.fromkeys(part.outline for part in parts if part.outline))
    if len(outline) > MAX_OUTLINE:
        outline = outline[:MAX_OUTLINE] + " …"
    return Analysis(tuple(s for part in parts for s in part.steps), tuple(problems), outline)


def _read(reader: Interpreter, cells: list[Cell]) -> None:
    job, trees = reader.job, []
    for cell in cells:
        job.cell, job.line = cell.number, cell.line + _blank_lines(cell.text)
        if cell.language in ("sql", BIGQUERY_MAGIC):
            with _guarded(reader, None):
                _sql_cell(reader, cell)
        elif cell.language == "python" and (tree := _tree(reader, cell)):
            trees.append(tree)
            for statement in tree.body:
                with _guarded(reader, statement):
                    reader.block([statement])
        elif cell.language not in ("python", "other", "markdown"):
            job.report(ProblemCode.UNSUPPORTED, "the cell is neither Python nor SQL")
    _pipeline(reader)
    _tasks(reader)
    for function, owner in reader.entry_points(trees):
        with _guarded(reader, None):
            job.maybe(partial(reader.enter, function, owner))
        _tasks(reader)
    _pipeline(reader)
    # A skipped call hides no lineage in a file that touches no table.
    if job.outline or job.tasks:
        job.problems += reader.skipped_calls


def _pipeline(reader: Interpreter) -> None:
    with _guarded(reader, None):
        for write in pipelines.in_order(reader.job):
            write()


def _tasks(reader: Interpreter) -> None:
    for read in tasks.waiting(reader.job):
        with _guarded(reader, None):
            read()


def _blank_lines(text: str) -> int:
    return text[: len(text) - len(text.lstrip())].count("\n")


def _tree(reader: Interpreter, cell: Cell) -> ast.Module | None:
    job = reader.job
    try:
        return compiled(cell)
    except (SyntaxError, ValueError) as error:
        # Python's own message may quote the code.
        job.line = cell.line - 1 + (getattr(error, "lineno", None) or 1)
        job.report(ProblemCode.PARSE_ERROR, "the Python does not compile")
    except (RecursionError, MemoryError):
        job.report(ProblemCode.TOO_DEEP, "the Python is nested too deeply to compile")
    reader.forget(_ASSIGNED.findall(cell.text), reader.module)
    return None


@contextmanager
def _guarded(reader: Interpreter, statement: ast.stmt | None) -> Iterator[None]:
    """If a statement cannot be followed, reports it and forgets only the variables in it."""
    try:
        yield
    except (TooMuchWork, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, RecursionError):
            reader.job.report(ProblemCode.TOO_DEEP, "a statement is nested too deeply")
        else:
            cause = f"the Python reader failed with {type(error).__name__}"
            reader.job.report(ProblemCode.INTERNAL, cause)
        nodes = ast.walk(statement) if statement else ()
        reader.forget({node.id for node in nodes if isinstance(node, ast.Name)}, reader.module)


def _sql_cell(reader: Interpreter, cell: Cell) -> None:
    job = reader.job
    if not cell.text.strip():
        return
    if cell.language == BIGQUERY_MAGIC and BIGQUERY_MAGIC not in job.dialect.python.client_modules:
        job.report(ProblemCode.UNRESOLVED_NAME, queries.FOREIGN)
        return
    options = dict(re.findall(r"--(\w+)[ =]+(\S+)", cell.options))
    conn = queries.connect(job, options["project"], None) if "project" in options else DEFAULT_CONN
    frame = queries.run(job, parameters.filled(job, cell.text.strip()), conn)
    if "destination_table" in options:
        target = queries.table_named(job, options["destination_table"], conn)
        writes.save(job, frame, target, "replace")
    job.memory.assign(reader.module, "_sqldf", frame)
    if cell.language == BIGQUERY_MAGIC and (variable := re.match(r"\s*(\w+)", cell.options)):
        job.memory.assign(reader.module, variable[1], job.memory.box(frame))
