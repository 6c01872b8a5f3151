"""Airflow's part of a plan: a DAG gets the files that it runs, and each task is a job."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePath

from collector.model.keys import key_of, storable
from collector.model.records import Code, Job
from collector.model.steps import FileReference, Task
from collector.sync.cache.parse_task import ParseResult
from collector.sync.cache.shapes import CachedParse
from collector.sync.plan.nearby import best, shared_length
from collector.sync.plan.outcomes import outcome_of
from collector.sync.plan.replay import Inputs, Played, Replay
from collector.sync.plan.row_view import RowView
from collector.sync.sessions.state import Sessions, StoredSessions


class SqlFiles:
    """The batch's files of SQL, as an operator would find them."""

    def __init__(self, files: Iterable[Code]) -> None:
        self._by_name: dict[str, dict[PurePath, Code]] = {}
        for code in files:
            if code.language == "sql":
                path = PurePath(code.id)
                self._by_name.setdefault(path.name, {})[path] = code

    def find(self, reference: FileReference, dag_file: PurePath) -> Code | None:
        """Beside the DAG, or else on its search path. That names the server's folders, so
        /opt/airflow/include/sql is matched by its end."""
        name = PurePath(os.path.normpath(reference.name.lstrip("/")))
        named = self._by_name.get(name.name, {})
        if beside := named.get(PurePath(os.path.normpath(dag_file.parent / name))):
            return beside
        ends = [
            PurePath(os.path.normpath(f"{folder}/{name}")).parts for folder in reference.folders
        ]

        def score(path: PurePath) -> tuple[int, ...]:
            matched = [shared_length(path.parts[::-1], end[::-1]) for end in ends]
            # The first folder that has the file wins.
            on_path = [length > len(name.parts) for length in matched]
            return *on_path, *matched, shared_length(path.parts, dag_file.parts)

        fitting = (path for path in named if ends and path.parts[-len(name.parts) :] == name.parts)
        found = best(fitting, score)
        return named[found[0]] if len(found) == 1 else None

    def hand_to_dags(self, replay: Replay) -> Inputs | None:
        """A DAG is read again with the files that it asked for, which lose their own rows.

        A file that a job merely opens keeps them if it writes, since the job may not run it.
        """
        changed, taken = {}, set()
        writing = {each.row.scope for each in replay.played if each.outcome.writes}
        for row, outcome, _, _ in replay.played:
            texts = dict(row.parse_key.files)
            for reference in outcome.parse.result.analysis.files:
                if reference not in texts and (code := self.find(reference, PurePath(row.id))):
                    texts[reference] = storable(code.text)
                    if not (reference.is_opened and key_of(code.id) in writing):
                        taken.add(key_of(code.id))
            if len(texts) > len(row.parse_key.files):
                key = row.parse_key._replace(files=tuple(texts.items()))
                changed[row] = replace(row, parse_key=key)
        if not changed:
            return None
        rows = [changed.get(row, row) for row in replay.inputs.rows if row.scope not in taken]
        return replace(replay.inputs, rows=rows)


def by_task(replay: Replay) -> Iterator[Played]:
    """The played rows, with one for each task in place of a DAG's file."""
    names, no_session = replay.cache.names, Sessions(StoredSessions.none())
    for played in replay.played:
        row, whole = played.row, played.outcome
        tasks = whole.parse.result.analysis.tasks
        if not tasks:
            yield played
        for task in tasks:
            if task.analysis.steps or task.analysis.problems:
                job = names.job(_job(task)) if task.dag else row.job
                # A short text stands for the file's, which would be searched once for each task.
                key = row.parse_key._replace(text=f"{task.dag} {task.name}", files=())
                own, shape = (
                    replace(row, job=job, parse_key=key),
                    replace(whole.shape, parse_key=key),
                )
                parse = CachedParse(
                    ParseResult(task.analysis, ()), lasting=False, whole=whole.parse
                )
                view = RowView(replay.catalog, no_session, own)
                outcome = outcome_of(shape, parse, view, names, collects_reads=False)
                yield Played(own, outcome, True, ())


def _job(task: Task) -> Job:
    name = f"{task.dag}.{task.name}" if task.name else task.dag
    return Job(name, "airflow", owner=task.owner)
