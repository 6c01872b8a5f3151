"""Recognises Airflow's classes, decorators and hooks among a file's calls."""

import json
import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from collector.analysis.python.libraries.airflow import connections, dags, operators, templates
from collector.analysis.python.libraries.airflow.dags import Arguments
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import (
    MISSING,
    UNKNOWN,
    Call,
    External,
    Function,
    Value,
    as_text,
    is_text,
)
from collector.model.problems import ProblemCode

_DECORATOR = re.compile(r"airflow\.(?:.*?\.)??(?:(dag|task_group)|task(?:\.\w+)?|setup|teardown)")
_RUNS_PYTHON = re.compile(
    r"(?:Branch|External)?Python(?:Virtualenv)?Operator|ShortCircuitOperator|SnowparkOperator"
)
_MOVES_NOTHING = re.compile(
    # A name such as MailingListToS3Operator is a transfer's, whatever else it says.
    r".*Sensor(?:Async)?$|(?!.*[a-zA-Z\d]To[A-Z]).*?(?:"
    r"^(?:Empty|Dummy|LatestOnly|TriggerDagRun|SubDag|ExternalTaskMarker|Branch|BigQueryGet|GX)"
    r"|Check|Email|Slack|Teams|Discord|Telegram|Opsgenie|Pagerduty|Dingding|Sns|Notif[a-z]*"
    r"|GreatExpectations|Delete|^(?:S3|GCS)List|^BigQuery\w*(?:Dataset|TableSchema)Operator"
    r"|(?:Create|Start|Stop|Pause|Resume|Terminate)(?:Bucket|Cluster|Engine|Instance)"
    r")(?![a-z])"
)
_SHELL_WORDS = frozenset(
    {"echo", "sleep", "date", "exit", "true", "mkdir", "rm", "ls", "pwd", "cd"}
)
# What Airflow passes to a callable that asks for it.
_CONTEXT = (
    *("ds", "ds_nodash", "ts", "ts_nodash", "ti", "task_instance", "dag_run", "run_id"),
    *("logical_date", "execution_date", "data_interval_start", "data_interval_end"),
)


@dataclass(frozen=True, slots=True, eq=False)
class Decorated:
    """A function under `@dag`, `@task_group` or `@task`."""

    function: Function
    name: str
    decorator: str
    options: Call


@dataclass(frozen=True, slots=True, eq=False)
class Partial:
    """`partial(…)` of an operator or a decorated function, which `expand` makes tasks of."""

    callee: Value
    call: Call | None = None


def is_decorator(decorator: External) -> bool:
    return _DECORATOR.fullmatch(decorator.path.replace("DAG().", "")) is not None


def is_operator(kind: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]\w*(?:Operator|Sensor)(?:Async)?|GenericTransfer", kind))


def external_call(job: JobState, callee: External, call: Call) -> Value:
    """MISSING if the call is not Airflow's."""
    owner, _, kind = callee.path.rpartition(".")
    if job.memory.get((callee.id, "(hook)")) is True:
        if call.name == "insertjob":
            op = operators.Operator(job, "BigQueryHook", Arguments(call.keywords))
            operators.bigquery_job(op, call.get(0, "configuration"))
            return UNKNOWN
        return connections.hook_method(job, callee, call)
    if kind == "partial" and is_operator(owner.rpartition(".")[2]):
        return Partial(External(owner), call)
    if kind == "DAG":
        return dags.new_dag(job, call)
    if callee.path.startswith("airflow.") and (made := _own_call(job, callee, call)) is not MISSING:
        return made
    has_id = "task_id" in call.keywords or call.has_unknown_keywords
    if (has_id and is_operator(kind)) or ("task_id" in call.keywords and _is_class(callee)):
        return dags.declare(job, call, partial(_run_operator, job, kind, call))
    if not callee.path.startswith("airflow.") and any(dags.holder_of(job, v) for v in call.given):
        _report_factory(job, callee)
    return connections.new_hook(job, callee, call)


def _is_class(callee: External) -> bool:
    return callee.last[:1].isupper() and not callee.last.startswith("TaskInstance")


def _report_factory(job: JobState, callee: External) -> None:
    if "." in callee.path and not callee.path.startswith("?."):
        job.report(ProblemCode.UNSUPPORTED, "a DAG is given to code that cannot be followed")


def _own_call(job: JobState, callee: External, call: Call) -> Value:
    if callee.last == "TaskGroup":
        return dags.new_group(job, call)
    if callee.last == "Param":
        return call.get(0, "default", default=UNKNOWN)
    if callee.path.endswith(".Variable.get"):
        value = job.variable(call.get(0, "key"))
        return _from_json(job, value) if call.get(2, "deserialize_json") else value
    return MISSING


def _from_json(job: JobState, text: Value) -> Value:
    def boxed(value: object) -> Value:
        if isinstance(value, dict):
            return job.memory.box({key: boxed(item) for key, item in value.items()})
        return job.memory.box(tuple(map(boxed, value))) if isinstance(value, list) else value

    try:
        return boxed(json.loads(as_text(text)))
    except ValueError:
        return UNKNOWN


def method(job: JobState, holder: Decorated | Partial, call: Call) -> Value:
    if call.name == "override" and isinstance(holder, Decorated):
        keywords = {**holder.options.keywords, **call.keywords}
        return replace(holder, options=replace(holder.options, keywords=keywords))
    if call.name == "partial":
        return Partial(holder, call)
    if call.name not in ("expand", "expandkwargs"):
        return UNKNOWN
    callee, fixed = (holder.callee, holder.call) if isinstance(holder, Partial) else (holder, None)
    if isinstance(callee, Decorated):
        callee = replace(callee, name=dags.numbered(job, callee.options, callee.name))
    for mapped in _expanded(job, call):
        is_unknown = mapped is None or bool(fixed and fixed.has_unknown_keywords)
        keywords = {**(fixed.keywords if fixed else {}), **(mapped or {})}
        each = replace(call, args=(), keywords=keywords, has_unknown_keywords=is_unknown)
        if isinstance(callee, Decorated):
            _call_as(job, callee, each)
        else:
            call.invoke(callee, each)
    return UNKNOWN


def _expanded(job: JobState, call: Call) -> list[dict[str, Value] | None]:
    if call.name == "expandkwargs":
        return [dags.entries(job, e) or None for e in job.memory.items(call.get(0)) or [UNKNOWN]]
    found: list[dict[str, Value] | None] = []
    for values in product(*(job.memory.items(v) or [UNKNOWN] for v in call.keywords.values())):
        job.spend(10)
        found.append(dict(zip(call.keywords, values, strict=True)))
    return found


def call_decorated(job: JobState, callee: Decorated, call: Call) -> Value:
    if callee.decorator != "dag":
        callee = replace(callee, name=dags.numbered(job, callee.options, callee.name))
    return _call_as(job, callee, call)


def _call_as(job: JobState, callee: Decorated, call: Call) -> Value:
    if callee.decorator == "dag":
        made = dags.new_dag(job, callee.options, callee.name)
        with dags.entered(job, made):
            call.invoke(callee.function, call)
        return made
    keywords = {**callee.options.keywords, "task_id": callee.name, "group_id": callee.name}
    options = replace(callee.options, args=(), keywords=keywords)
    if callee.decorator == "task_group":
        with dags.entered(job, dags.new_group(job, options)):
            return call.invoke(callee.function, call)

    def run(arguments: Arguments) -> Value:
        result = _run_callable(job, callee.function, call, arguments)
        if callee.decorator == "bash":
            _run_shell(job, result)
        elif callee.decorator == "sql":
            operators.Operator(job, "SQLExecuteQuery", arguments).run(result)
        return result

    return dags.declare(job, options, run)


def _run_operator(job: JobState, kind: str, call: Call, arguments: Arguments) -> Value:
    if read := operators.reader_of(kind):
        given = {name: dags.returned(job, value) for name, value in arguments.given.items()}
        read(operators.Operator(job, kind, replace(arguments, given=given)))
    elif _RUNS_PYTHON.fullmatch(kind):
        return _run_python(job, call, arguments)
    elif kind == "BashOperator":
        _run_shell(job, arguments.get("bash_command"))
    elif _MOVES_NOTHING.match(kind):
        templates.claim_files(job, arguments)
    else:
        if connections.is_foreign(job, kind):
            templates.claim_files(job, arguments)
        job.report(ProblemCode.UNSUPPORTED, f"what {kind} moves is not known")
    return UNKNOWN


def _run_shell(job: JobState, script: Value) -> None:
    commands = re.split(r"[\n;|&`]+|\$\(", script) if isinstance(script, str) else ["?"]
    if not {command.split()[0] for command in commands if command.strip()} <= _SHELL_WORDS:
        job.report(ProblemCode.UNSUPPORTED, "what a shell command moves is not known")


def _run_python(job: JobState, call: Call, arguments: Arguments) -> Value:
    function = arguments.get("python_callable")
    if not isinstance(function, Function):
        job.report(ProblemCode.UNSUPPORTED, "the task's callable is not defined in this file")
        return UNKNOWN
    args, keywords = arguments.get("op_args", default=()), arguments.get("op_kwargs", default={})
    given = Call(
        call.node,
        "",
        args if isinstance(args, tuple) else (),
        dags.entries(job, keywords),
        call.invoke,
        not (isinstance(args, tuple) and isinstance(keywords, dict)) or arguments.are_partial,
    )
    return _run_callable(job, function, given, arguments)


def _run_callable(job: JobState, function: Function, call: Call, arguments: Arguments) -> Value:
    def passed(value: Value) -> Value:
        value = dags.returned(job, value)
        if is_text(value):
            return templates.without_dates(templates.rendered(job, value, arguments))
        return job.memory.box(value) if isinstance(value, dict) else value

    context: dict[str, Value] = dict.fromkeys(_CONTEXT, UNKNOWN)
    context["params"] = job.memory.box(dict(arguments.params))
    context["templates_dict"] = UNKNOWN
    keywords = context | {name: passed(value) for name, value in call.keywords.items()}
    return call.invoke(
        function, replace(call, args=tuple(map(passed, call.args)), keywords=keywords)
    )


def subclass_call(job: JobState, base: External, call: Call, execute: Value) -> Value:
    """An operator of the file's own, with code that changes what its base does."""

    def run(_: Arguments) -> Value:
        is_whole = base.last == "BaseOperator" and isinstance(execute, Function)
        if not (is_whole or _MOVES_NOTHING.match(base.last)):
            job.report(
                ProblemCode.UNSUPPORTED, f"what a subclass of {base.last} moves is not known"
            )
        return call.back(execute, UNKNOWN)

    return dags.declare(job, call, run)
