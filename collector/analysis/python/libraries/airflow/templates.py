"""Airflow's templated arguments: Jinja, files of SQL, and the dates of a run."""

import re
from collections.abc import Mapping
from dataclasses import replace

from collector.analysis.python.libraries import clients
from collector.analysis.python.libraries.airflow.dags import Arguments
from collector.analysis.python.state.frames import Frame, unknown_frame
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import (
    FOREIGN_CONN,
    UNKNOWN,
    Value,
    as_text,
    is_constant,
    is_text,
)
from collector.analysis.python.warehouse import queries
from collector.analysis.sql.unknown_parts import UNKNOWN_TEXT
from collector.analysis.templates.jinja import render
from collector.analysis.templates.unset import UNSET_WORD, VARIABLE_NAME
from collector.model.per_run import without_partitions
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import FileReference
from collector.model.templates import unset_names

# A run's date is read as this one. It stays only where any date would give the same lineage:
# in a value, a partition or a date shard. Anywhere else it becomes an unknown part.
_DAY, _DIGITS = "2099-11-28", "20991128"
_MOMENT = r"(?:dag_run\.)?(?:\w*execution_date|logical_date|data_interval_\w+)"
_SAMPLES = {
    rf"ts_nodash|{_MOMENT}\s*\|\s*ts_nodash": f"{_DIGITS}T000000",
    rf"ts|{_MOMENT}\s*\|\s*ts": f"{_DAY}T00:00:00",
    r"(?:prev_|next_|yesterday_|tomorrow_)?ds_nodash"
    rf"|{_MOMENT}(?:\s*\|\s*ds_nodash|\.\w+\(.(?:%Y%m%d|YYYYMMDD).\))": _DIGITS,
    r"(?:prev_|next_|yesterday_|tomorrow_)?ds|macros\.ds_add\([^()]*\)"
    rf"|{_MOMENT}(?:\s*\|\s*ds|\.date\(\)|\.\w+\(.(?:%Y-%m-%d|YYYY-MM-DD).\))": _DAY,
    rf"{_MOMENT}\.(?:year|month|day|hour|minute|int_timestamp)": "9128099",
}
_SAMPLE = re.compile("|".join(_SAMPLES.values()))
_RUN_TIME = re.compile(
    r"(?:(?:prev_|next_|yesterday_|tomorrow_)?(?:ds|ts|execution_date)(?:_\w+)?|logical_date"
    r"|(?:prev_)?data_interval_\w+|prev_\w+_success|run_id|dag_run|ti|task|task_instance\w*"
    r"|macros|conf|conn|dag|map_index\w*|inlets|outlets|test_mode)\b"
)
_FIELD = re.compile(r"\{\{([^{}]*+)\}\}")
_GET = re.compile(r"""\b(var\.value|var\.json|params)\.get\(\s*+["'](\w++)["'][^()]*+\)""")
_INCLUDED = re.compile(r"""\{%-?\s*+(?:include|import|from|extends)\s++["']([^"']++)["']""")
_PATH = re.compile(r"""(://[^/\s'"`]*+/|@[\w$.%~"]++/)([^\s'"`;,()]*+)""")
_FILE_NAME = re.compile(r"[^\n;]{1,300}\.(?:sql|hql)")


def rendered(job: JobState, value: Value, arguments: Arguments) -> Value:
    """UNKNOWN if it is a template that cannot be rendered."""
    result = _rendered(job, value, arguments) if isinstance(value, str) else value
    return UNKNOWN if isinstance(result, Problem) else result


def _rendered(job: JobState, text: str, arguments: Arguments) -> str | Problem:
    if not any(mark in text for mark in ("{{", "{%", "{#")):
        return text
    job.spend(50 + len(text) // 40)
    values = _values(job, arguments)
    includes = {name: _prepared(body, values) for name, body in _includes(job, text, arguments)}
    result = render(_prepared(text, values), values, includes)
    if problem := result.problem:
        names = unset_names(problem.message)
        if names and _RUN_TIME.match(names[0]):
            return job.problem(
                ProblemCode.TEMPLATE_ERROR, f"the template depends on the run's {names[0]}"
            )
        return job.problem(problem.code, re.sub(r"\bvar\.(?:value|json)\.", "", problem.message))
    for label in result.unset.labels_in(result.text):
        if VARIABLE_NAME.fullmatch(label) and not _RUN_TIME.match(label):
            job.variable(re.sub(r"^var\.(?:value|json)\.", "", label))
    return UNSET_WORD.sub(UNKNOWN_TEXT, result.text)


def _prepared(template: str, values: Mapping[str, object]) -> str:
    def run_value(found: re.Match[str]) -> str:
        field = found[1].strip("- \t\n")
        if not _RUN_TIME.match(field) or field.partition(".")[0] in values:
            return found[0]
        samples = (sample for form, sample in _SAMPLES.items() if re.fullmatch(form, field))
        return next(samples, UNKNOWN_TEXT)

    # The default of `get` would hide that the real value is not known.
    return _FIELD.sub(run_value, _GET.sub(r"\1.\2", template))


def _values(job: JobState, arguments: Arguments) -> dict[str, object]:
    """The user's `--var params.x` outranks the file, as a triggered run's own value does."""
    given = {name: text for name, text in job.vars.items() if not _RUN_TIME.match(name)}
    return {
        **_known(arguments.dag.macros if arguments.dag else {}),
        "params": _known(arguments.params),
        "var": {"value": given, "json": given},
        **given,
    }


def _known(values: Mapping[str, Value] | Mapping[Value, Value]) -> dict[str, object]:
    return {
        as_text(name): _known(value) if isinstance(value, dict) else value
        for name, value in values.items()
        if isinstance(value, dict) or _is_plain(value)
    }


def _is_plain(value: Value) -> bool:
    if isinstance(value, tuple | dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return is_constant(value) or (isinstance(value, str) and value != UNKNOWN_TEXT)


def _file(job: JobState, name: str, arguments: Arguments) -> str | None:
    folders = arguments.dag.folders if arguments.dag else (UNKNOWN_TEXT,)
    known = (folder.rpartition(UNKNOWN_TEXT)[2] for folder in folders)
    return job.file(FileReference(name, tuple(known))) if is_text(name) else None


def _includes(job: JobState, text: str, arguments: Arguments) -> list[tuple[str, str]]:
    found: dict[str, str | None] = {}
    waiting = _INCLUDED.findall(text)
    while waiting:
        if (name := waiting.pop()) not in found:
            found[name] = _file(job, name, arguments)
            waiting += _INCLUDED.findall(found[name] or "")
    return [(name, body) for name, body in found.items() if body is not None]


def claim_files(job: JobState, arguments: Arguments) -> None:
    """Asks for the operator's files of SQL, so that they are not read as scripts of their own."""
    for name in job.memory.flat(arguments.get("sql")):
        if is_text(name) and _FILE_NAME.fullmatch(name):
            _file(job, name, arguments)


def run(job: JobState, script: Value, arguments: Arguments, conn: int) -> Frame:
    """Runs an operator's SQL, or the file that it names."""
    if isinstance(script, str) and _FILE_NAME.fullmatch(script):
        name, script = script, _file(job, script, arguments)
        if script is None and is_text(name):
            cause = f"no single file {name} is beside the DAG or on its template_searchpath"
            return _failed(job, job.problem(ProblemCode.UNRESOLVED_NAME, cause))
    if not isinstance(script, str):
        return queries.run(job, UNKNOWN, conn)
    sql = _rendered(job, script, arguments)
    if not isinstance(sql, Problem):
        return run_rendered(job, sql, conn)
    return queries.run(job, script, conn) if conn == FOREIGN_CONN else _failed(job, sql)


def _failed(job: JobState, problem: Problem) -> Frame:
    job.problems.append(problem)
    return unknown_frame(problem)


def run_rendered(job: JobState, sql: str, conn: int) -> Frame:
    sql = _folded(sql)
    if _SAMPLE.search(sql):
        with job.dry_run() as trial:
            before = len(job.problems)
            frame = clients.run_with_binds(job, sql, conn)
            found = repr((trial.steps, replace(frame, table=None), job.problems[before:]))
        if _SAMPLE.search(found) or ProblemCode.PARSE_ERROR in found:
            sql = _SAMPLE.sub(UNKNOWN_TEXT, sql)
    shown = len(job.outline)
    frame = clients.run_with_binds(job, sql, conn)
    job.outline[shown:] = [_SAMPLE.sub("{…}", line) for line in job.outline[shown:]]
    return frame


def _folded(text: str) -> str:
    def whole(found: re.Match[str]) -> str:
        return found[1] + without_partitions(found[2]) if _SAMPLE.search(found[2]) else found[0]

    return _PATH.sub(whole, text)


def path_name(value: Value) -> Value:
    """gs://lake/rides/{{ ds }}/*.csv is gs://lake/rides, as it is in history."""
    return without_dates(_folded(value)) if isinstance(value, str) else value


def table_name(job: JobState, value: Value) -> Value:
    if isinstance(value, str) and job.dialect.folds_shards:
        value = re.sub(r"\$[^.]*$", "", value)
        if re.search(rf"_{_DIGITS}`?$", value):
            value = value.replace("`", "").removesuffix(_DIGITS) + "*"
    return without_dates(value)


def without_dates(value: Value) -> Value:
    return _SAMPLE.sub(UNKNOWN_TEXT, value) if isinstance(value, str) else value
