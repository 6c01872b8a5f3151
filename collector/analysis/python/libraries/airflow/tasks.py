"""Reads each declared task as a job of its own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.tasks import DeclaredTask
from collector.analysis.python.state.values import is_text
from collector.model.steps import Drop, Task, Use


def waiting(job: JobState) -> Iterator[Callable[[], None]]:
    declared, job.airflow.waiting = job.airflow.waiting, []
    return (partial(_read, job, task) for task in declared)


def _read(job: JobState, task: DeclaredTask) -> None:
    # `first >> second` puts a task into the other's DAG, which is certain if there is only one.
    dags = job.airflow.dags
    dag = task.dag or (dags[0] if len(dags) == 1 else None)
    job.cell, job.line = task.cell, task.line
    own = job.steps, job.problems, job.outline
    job.steps, job.problems, job.outline = [], [], []
    owner = None
    try:
        with _own_session(job):
            owner = task.read(dag)
    finally:
        found = job.found()
        job.steps, job.problems, job.outline = own
        dag_id = dag.id if dag and is_text(dag.id) else ""
        task_id = task.id if dag_id and is_text(task.id) else ""
        if found.steps or found.problems:
            job.tasks.append(Task(dag_id, task_id, owner if is_text(owner) else None, found))


@contextmanager
def _own_session(job: JobState) -> Iterator[None]:
    """A task's temporary tables and its USE end with it."""
    before = job.session.state.copy()
    try:
        yield
    finally:
        after = job.session.state
        job.steps += (Drop(name) for name in after.temps if name not in before.temps)
        if (after.database, after.schema) != (before.database, before.schema):
            job.steps.append(Use(before.database, before.schema))
        before.tables = after.tables
        job.session.state = before
