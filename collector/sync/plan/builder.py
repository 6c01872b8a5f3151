"""What one batch found, gathered for a single transaction and for the report."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from collector.analysis.sql.masking import mask, mask_message, without_credentials
from collector.model.flows import RunReport
from collector.model.keys import job_key, key_of, storable
from collector.model.names import is_scratch
from collector.model.problems import Problem
from collector.model.records import Asset, Ignored, Job, JobRun, Notice, RunStatus, Unreadable
from collector.model.times import to_micros
from collector.store.db import Db
from collector.store.merge.catalog import merge_assets
from collector.store.merge.flows import Writer
from collector.store.merge.runs import merge_runs
from collector.store.state.progress import ProblemRow, add_problems
from collector.store.state.sessions import save_analyses
from collector.sync.plan.outcomes import Outcome
from collector.sync.plan.replay import Player
from collector.sync.plan.rows import Row
from collector.sync.report import Report
from collector.sync.sources import Source

# Whose word on a run's status counts: any statement, a scheduler that still waits, a statement
# that failed or wrote, and a scheduler's final word.
INCIDENTAL, STILL_RUNNING, TELLING, FINAL = range(4)
_LONGEST_SQL = 100_000
_LONGEST_EXAMPLE = 2_000


@dataclass(slots=True)
class Findings:
    source: Source
    relation: str
    writer: Writer
    report: Report
    player: Player
    keep_literals: bool
    assets: list[Asset] = field(default_factory=list)
    runs: list[RunReport] = field(default_factory=list)
    _problems: dict[int, ProblemRow] = field(default_factory=dict)
    _repeats: dict[tuple[Outcome, Job | None], list[Row]] = field(default_factory=dict)

    def shown(self, sql: str, longest: int = _LONGEST_SQL) -> str:
        """SQL as it may be stored. It is cut after masking, so no literal is cut open."""
        hide = without_credentials if self.keep_literals else mask
        text = self.source.without_secrets(hide(sql, self.player.dialect.name))
        return text if len(text) <= longest else text[:longest] + " …"

    def shown_shape(self, text_key: int, sql: str) -> str:
        """Once masked, a shape's statements differ only in layout and in the length of lists."""
        if self.keep_literals:
            return self.shown(sql)
        masked = self.player.cache.masked
        if text_key not in masked:
            masked[text_key] = self.shown(sql)
        return masked[text_key]

    def message(self, text: str | None) -> str | None:
        if not text:
            return None
        masked = mask_message(self.source.without_secrets(storable(text)), self.keep_literals)
        return masked[:_LONGEST_EXAMPLE]

    def take(self, record: Asset | JobRun | Ignored | Unreadable | Notice) -> None:
        """A record that has no lineage of its own."""
        report = self.report
        match record:
            case Asset():
                self.take_asset(record, self.assets)
            case JobRun():
                report.no_data += 1
                self._take_run(record)
            case Ignored(reason=None):
                report.no_data += record.rows
            case Ignored(reason=str(reason)):
                report.skipped[reason] += record.rows
            case Unreadable():
                report.problem += 1
                self._add_problem(record.problem, record.problem.message, record.where)
            case Notice():
                message = self.source.without_secrets(record.message)
                report.note(self.relation, Notice(record.code, message))

    def take_asset(self, asset: Asset, into: list[Asset]) -> None:
        placer = self.player.placer
        name = placer.name(asset.name)
        if not is_scratch(name) and not placer.is_excluded(name):
            into.append(replace(asset, name=name))

    def _take_run(self, run: JobRun) -> None:
        times = [to_micros(at) for at in (run.started_at, run.ended_at) if at] or [self.writer.now]
        weight = STILL_RUNNING if run.status is RunStatus.RUNNING else FINAL
        job, error = self.player.placer.job(run.job), self.message(run.error)
        self.runs.append(RunReport(job, run.run_id, run.status, weight, times[0], times[-1], error))

    def count(self, row: Row, outcome: Outcome, job: Job | None) -> None:
        report = self.report
        if outcome.moves_data:
            report.lineage += 1
            report.partial += bool(outcome.problems)
        elif outcome.excluded:
            report.skipped["excluded"] += 1
            return
        elif outcome.problems:
            report.problem += 1
        else:
            report.no_data += 1
        if outcome.problems:
            self._repeats.setdefault((outcome, job), []).append(row)

    def _add_problem(
        self,
        problem: Problem,
        subject: str,
        statement_id: str,
        rows: int = 1,
        example: Row | None = None,
        job: Job | None = None,
    ) -> None:
        found = ProblemRow(
            self.relation,
            str(problem.code),
            self.source.without_secrets(problem.message)[:_LONGEST_EXAMPLE],
            statement_id,
            self.shown(example.text, _LONGEST_EXAMPLE)
            if example and example.subject.is_sql and example.text
            else None,
            job and job_key(job),
            example.at if example else None,
            rows,
        )
        self.report.note_problem(found)
        key = key_of(str(self.writer.sync_id), self.relation, found.code, subject, str(job))
        first = self._problems.get(key, found._replace(rows=0))
        self._problems[key] = first._replace(rows=first.rows + rows)

    def prepare(self, outcomes: Iterable[Outcome]) -> None:
        """The slow part of storing, done before the write lock is taken."""
        for outcome in outcomes:
            self.player.cache.keep(outcome.shape, outcome.cached)
        for (outcome, job), rows in self._repeats.items():
            by_code: dict[str, list[str]] = {}
            for problem in outcome.problems:
                by_code.setdefault(problem.code, []).append(problem.message)
            for code, messages in by_code.items():
                subject = outcome.shape.subject.job_id + messages[0]
                problem = Problem(code, "; ".join(messages))
                self._add_problem(problem, subject, rows[0].id, len(rows), rows[0], job)

    def write_assets(self, db: Db) -> None:
        merge_assets(db, self.writer, self.assets)
        self.report.assets += len(self.assets)

    def write(self, db: Db) -> None:
        merge_runs(db, self.writer, self.runs)
        add_problems(db, self.writer, self._problems)
        save_analyses(db, self.writer, self.player.cache.to_save, self.player.cache.to_keep)
