"""TASKS and TASK_HISTORY: each task is a job, with its runs and the statements that they made."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

import orjson

from collector.model.plugin import (
    SNOWFLAKE,
    Code,
    ConnectorError,
    Ignored,
    Job,
    JobRun,
    LoginError,
    NativeLineage,
    Notice,
    Record,
    RunStatus,
    Statement,
    Window,
)
from connectors.snowflake.catalog import hidden_definition
from connectors.snowflake.client import OBJECT_VIEWER, USAGE_VIEWER, Client, Query
from connectors.snowflake.failures import UNAVAILABLE
from connectors.snowflake.history import QUERY_HISTORY
from connectors.snowflake.objects import parts_of
from connectors.snowflake.sql import (
    ACCOUNT_USAGE,
    TIME,
    from_millis,
    millis_of,
    spelled,
    to_millis,
    within,
)
from connectors.warehouse import Row

TASKS = f"{ACCOUNT_USAGE}.TASKS"
TASK_HISTORY = f"{ACCOUNT_USAGE}.TASK_HISTORY"

# Snowflake ends a run after an hour unless told otherwise, and few are given more than a day.
_LONGEST_RUN = timedelta(days=1)
_STATUSES = {
    "SUCCEEDED": RunStatus.SUCCEEDED,
    "FAILED": RunStatus.FAILED,
    "FAILED_AND_AUTO_SUSPENDED": RunStatus.FAILED,
    "CANCELLED": RunStatus.CANCELLED,
}
_TASKS = Query(
    f"""SELECT TASK_DATABASE, TASK_SCHEMA, TASK_NAME, DEFINITION, TASK_OWNER AS OWNER,
    PREDECESSORS AS STARTED_BY FROM {TASKS} WHERE DELETED IS NULL""",
    needs=OBJECT_VIEWER,
    optional=("TASK_OWNER", "PREDECESSORS"),
)
_RUNS = f"""SELECT NAME, DATABASE_NAME, SCHEMA_NAME, QUERY_ID, STATE, ERROR_MESSAGE AS FAILURE,
    {millis_of("COALESCE(QUERY_START_TIME, SCHEDULED_TIME)")} AS STARTED,
    {millis_of("COMPLETED_TIME")} AS ENDED FROM {TASK_HISTORY} WHERE {within("COMPLETED_TIME")}"""
_SESSIONS = f"""SELECT t.NAME, t.DATABASE_NAME, t.SCHEMA_NAME, t.QUERY_ID, q.SESSION_ID,
    {millis_of("q.START_TIME")} AS STARTED, {millis_of("q.END_TIME")} AS ENDED
    FROM {TASK_HISTORY} AS t JOIN {QUERY_HISTORY} AS q ON q.QUERY_ID = t.QUERY_ID
    WHERE t.COMPLETED_TIME >= {TIME} AND t.SCHEDULED_TIME < {TIME} AND {within("q.END_TIME")}"""
_ANY_RUN = Query(f"SELECT NAME FROM {TASK_HISTORY} LIMIT 1", needs=USAGE_VIEWER)


class Tasks:
    """Lives for one sync. A role without these views syncs all else, and is told the grant."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._jobs: dict[str, Job] = {}
        # Known once `definitions` has been read.
        self.has_runs = False

    def definitions(self, _since: datetime | None) -> Iterator[Record]:
        try:
            self.has_runs = bool([*self._client.rows(_ANY_RUN)])
        except UNAVAILABLE as error:
            yield self._unavailable(TASK_HISTORY, "runs", error, USAGE_VIEWER)
        try:
            yield from map(self._definition, self._client.rows(_TASKS))
        except UNAVAILABLE as error:
            yield self._unavailable(TASKS, "definitions", error, OBJECT_VIEWER)

    def runs(self, window: Window) -> Iterator[Record]:
        binds = [*map(to_millis, window)]
        query = Query(_RUNS, binds, USAGE_VIEWER, ("ERROR_MESSAGE",), sliced=True)
        for row in self._client.rows(query):
            status = _STATUSES.get((row["state"] or "").upper())
            if status is None:
                yield Ignored("task_skipped")
                continue
            # A run that fails before its statement starts has no query.
            run_id = row["query_id"] or str(row["started"] or row["ended"])
            times = from_millis(row["started"]), from_millis(row["ended"])
            yield JobRun(self._job(row), run_id, status, *times, row["failure"] or None)

    def attributed(self, records: Iterator[Record], window: Window) -> Iterator[Record]:
        """Gives a run's job to what its session did meanwhile, as inside a procedure it called."""
        by_session: dict[str | None, list[Row]] = defaultdict(list)
        binds = [*map(to_millis, (*window, window.start, window.end + _LONGEST_RUN))]
        try:
            for row in self._client.rows(Query(_SESSIONS, binds)) if self.has_runs else ():
                by_session[str(row["session_id"])].append(row)
        except LoginError:
            raise
        except ConnectorError as error:
            yield Notice("task_statements_unknown", f"statements were not tied to tasks: {error}")
        for record in records:
            if isinstance(record, Statement | NativeLineage) and record.session in by_session:
                yield self._with_job(record, by_session[record.session])
            else:
                yield record

    def _with_job(self, record: Statement | NativeLineage, runs: list[Row]) -> Record:
        at = to_millis(record.at) if record.at else 0
        run = next((run for run in runs if run["started"] <= at <= run["ended"]), None)
        if run is None or record.job:
            return record
        if isinstance(record, Statement):
            return record._replace(job=self._job(run), run_id=run["query_id"])
        return replace(record, job=self._job(run), run_id=run["query_id"])

    def _definition(self, row: Row) -> Record:
        parts = row["task_database"], row["task_schema"], row["task_name"]
        name = SNOWFLAKE.table(*parts)
        job = Job(name.name, "snowflake_task", owner=row["owner"], parent=_parent(row))
        self._jobs[job.name] = job
        if not row["definition"]:
            return hidden_definition(name, self._client.grant(f"MONITOR ON TASK {spelled(*parts)}"))
        return Code(job.name, row["definition"], job, database=parts[0], schema=parts[1])

    def _job(self, run: Row) -> Job:
        name = SNOWFLAKE.table(run["database_name"], run["schema_name"], run["name"]).name
        return self._jobs.get(name) or Job(name, "snowflake_task")

    def _unavailable(self, view: str, what: str, error: ConnectorError, needs: str) -> Notice:
        return Notice(
            "tasks_not_read",
            f"{view} cannot be read, so tasks' {what} are missing ({error}). "
            f"{self._client.grant(needs)} Or set `skip: [tasks]`.",
        )


def _parent(task: Row) -> str | None:
    """The task after which it runs, if that is only one."""
    try:
        [name] = orjson.loads(task["started_by"] or "[]")
    except (ValueError, TypeError):
        return None
    return SNOWFLAKE.table(*parts_of(str(name))).name
