"""The way into the Python reader."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from collector.analysis.python.cells import BIGQUERY_MAGIC, Cell, cells_of, compiled
from collector.analysis.python.interpreter.definitions import Interpreter
from collector.analysis.python.libraries import dispatch, pipelines
from collector.analysis.python.state.job import JobState, TooMuchWork
from collector.analysis.python.state.values import DEFAULT_CONN
from collector.analysis.python.warehouse import queries, writes
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import Analysis, Catalog, Context

MAX_CHARACTERS = 2_000_000
MAX_PROBLEMS = 200
MAX_OUTLINE = 20_000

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
    job = JobState(context, catalog)
    try:
        _read(Interpreter(job), cells)
    except TooMuchWork:
        job.report(ProblemCode.TOO_LARGE, "there is too much to follow, so the rest is left out")
    problems = list(dict.fromkeys(job.problems))
    if len(problems) > MAX_PROBLEMS:
        more = f"{len(problems) - MAX_PROBLEMS:,} more problems are not listed"
        problems[MAX_PROBLEMS:] = [Problem(ProblemCode.TOO_LARGE, more)]
    outline = "\n".join(dict.fromkeys(job.outline))
    if len(outline) > MAX_OUTLINE:
        outline = outline[:MAX_OUTLINE] + " …"
    return Analysis(tuple(job.steps), tuple(problems), outline)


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
    for function, owner in reader.entry_points(trees):
        with _guarded(reader, None):
            job.maybe(partial(reader.enter, function, owner))
    _pipeline(reader)
    # A skipped call hides no lineage in a file that touches no table.
    if job.outline:
        job.problems += reader.skipped_calls


def _pipeline(reader: Interpreter) -> None:
    with _guarded(reader, None):
        for write in pipelines.in_order(reader.job):
            write()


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
    frame = queries.run(job, dispatch.templated(cell.text.strip()), conn)
    if "destination_table" in options:
        target = queries.table_named(job, options["destination_table"], conn)
        writes.save(job, frame, target, "replace")
    job.memory.assign(reader.module, "_sqldf", frame)
    if cell.language == BIGQUERY_MAGIC and (variable := re.match(r"\s*(\w+)", cell.options)):
        job.memory.assign(reader.module, variable[1], job.memory.box(frame))
