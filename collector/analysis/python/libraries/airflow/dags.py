"""DAGs, task groups and tasks, as a file declares them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.tasks import Dag, DeclaredTask, Group
from collector.analysis.python.state.values import (
    DEFAULT_CONN,
    MISSING,
    UNKNOWN,
    Call,
    External,
    Value,
    as_text,
)

_MOST_NESTING = 8


@dataclass(frozen=True, slots=True, eq=False)
class Arguments:
    """An operator's arguments, on top of the `default_args` of its groups and its DAG."""

    given: Mapping[str, Value]
    dag: Dag | None = None
    params: Mapping[Value, Value] = field(default_factory=dict)
    # It was given `**unknown`, which may hold any argument that is not in sight.
    are_partial: bool = False

    def get(self, *names: str, default: Value = None) -> Value:
        found = (self.given.get(name) for name in names)
        return next((value for value in found if value is not None), default)

    def required(self, *names: str) -> Value:
        return self.get(*names, default=UNKNOWN)


def copied(job: JobState, value: Value, depth: int = _MOST_NESTING) -> Value:
    """Lists and dicts as they are at this point, whatever a loop does to them later."""
    contents = job.memory.open(value)
    if not isinstance(contents, tuple | dict) or not depth:
        return contents
    job.spend(1 + len(contents) // 10)
    if isinstance(contents, dict):
        return {key: copied(job, item, depth - 1) for key, item in contents.items()}
    return tuple(copied(job, item, depth - 1) for item in contents)


def entries(job: JobState, value: Value) -> dict[str, Value]:
    contents = copied(job, value)
    return {as_text(k): v for k, v in contents.items()} if isinstance(contents, dict) else {}


def holder_of(job: JobState, value: Value) -> Dag | Group | None:
    held = job.memory.get((value.id, "(tasks)")) if isinstance(value, External) else None
    return held if isinstance(held, Dag | Group) else None


def new_dag(job: JobState, call: Call, default_id: Value = UNKNOWN) -> External:
    folders = job.memory.flat(call.get(None, "template_searchpath"))
    dag = Dag(
        as_text(call.get(0, "dag_id", default=default_id)),
        entries(job, call.get(None, "default_args")),
        entries(job, call.get(None, "params")),
        entries(job, call.get(None, "user_defined_macros")),
        tuple(as_text(folder) for folder in folders if folder is not None),
    )
    job.airflow.dags.append(dag)
    return job.memory.external("airflow.DAG()", DEFAULT_CONN, {"(tasks)": dag, "dag_id": dag.id})


def new_group(job: JobState, call: Call) -> External:
    outer = _surroundings(job, call, "parent_group")
    name = outer.prefix + as_text(call.get(0, "group_id", default=UNKNOWN))
    group = Group(
        outer.dag,
        outer.prefix if call.get(None, "prefix_group_id") is False else f"{name}.",
        {**outer.default_args, **entries(job, call.get(None, "default_args"))},
    )
    attributes = {"(tasks)": group, "group_id": name}
    return job.memory.external("airflow.TaskGroup()", DEFAULT_CONN, attributes)


@contextmanager
def entered(job: JobState, value: Value) -> Iterator[None]:
    """`with dag:` or `with group:`. Any other value changes nothing."""
    before = job.airflow.current
    if holder := holder_of(job, value):
        job.airflow.current = Group(holder) if isinstance(holder, Dag) else holder
    try:
        yield
    finally:
        job.airflow.current = before


def _surroundings(job: JobState, call: Call, keyword: str) -> Group:
    group = holder_of(job, call.keywords.get(keyword))
    group = group if isinstance(group, Group) else job.airflow.current
    dag = holder_of(job, call.keywords.get("dag"))
    if not isinstance(dag, Dag):
        return group
    return replace(group, dag=dag) if group.dag in (None, dag) else Group(dag)


def declare(job: JobState, call: Call, run: Callable[[Arguments], Value]) -> External:
    """Notes a task, which is read once the whole file has been. Gives the task's own object."""
    group = _surroundings(job, call, "task_group")
    name = group.prefix + as_text(call.get(None, "task_id", default=UNKNOWN))
    given = {key: copied(job, value) for key, value in call.keywords.items()}
    result = job.memory.external("airflow.task()", DEFAULT_CONN, {"task_id": name})

    def read(dag: Dag | None) -> Value:
        defaults = {**(dag.default_args if dag else {}), **group.default_args}
        defaults |= entries(job, given.get("default_args"))
        params: dict[Value, Value] = {}
        for each in (dag and dag.params, given.get("params"), defaults.get("params")):
            params.update(entries(job, each))
        arguments = Arguments(defaults | given, dag, params, call.has_unknown_keywords)
        job.memory.set((result.id, "(returned)"), run(arguments))
        return arguments.get("owner")

    job.airflow.waiting.append(DeclaredTask(group.dag, name, job.cell, job.line, read))
    return result


def numbered(job: JobState, options: Call, function_name: str) -> str:
    """A decorated function that is called again gives load, load__1, load__2."""
    name = as_text(options.get(0, "task_id", "group_id", default=function_name))
    group = _surroundings(job, options, "task_group")
    key = 0, f"{group.dag.id if group.dag else ''} {group.prefix}{name}"
    count = job.memory.get(key)
    job.memory.set(key, count + 1 if isinstance(count, int) else 1)
    return name if count is MISSING else f"{name}__{as_text(count)}"


def returned(job: JobState, value: Value) -> Value:
    """What an earlier task returned, if the value is that task."""
    held = job.memory.get((value.id, "(returned)")) if isinstance(value, External) else MISSING
    return value if held is MISSING else held
