"""A batch's plan, and the part of building it that history and snapshots share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter

from collector.analysis.sql.masking import mask, mask_message, may_mask_tables, without_credentials
from collector.model.flows import RunReport
from collector.model.keys import asset_key, job_key, storable
from collector.model.per_run import without_generated
from collector.model.problems import Problem
from collector.model.records import (
    Asset,
    Description,
    Ignored,
    Job,
    JobRun,
    Notice,
    QualityResult,
    RunStatus,
    Tag,
    Unreadable,
)
from collector.model.times import to_micros
from collector.store.admin.annotations import annotation_of
from collector.store.admin.checks import ListedCheck
from collector.store.changes import Changes
from collector.store.state.progress import ProblemRow
from collector.sync.catalog.routines import Dated
from collector.sync.catalog.tables import Ddl
from collector.sync.plan.outcomes import Outcome
from collector.sync.plan.replay import Played
from collector.sync.plan.rows import Row
from collector.sync.plan.source_cache import SourceCache
from collector.sync.report import Counts
from collector.sync.sessions.state import PARSED

# The weights of reports on a run's status, lowest first: any statement of the run, a scheduler
# that says it is running, a statement that failed or wrote, and a scheduler's final status.
ANY_STATEMENT, STILL_RUNNING, DECISIVE_STATEMENT, FINAL = range(4)
_LONGEST_SQL = 100_000
_LONGEST_EXAMPLE = 2_000
# A statement that was not understood is searched for the names that it could concern.
_LONGEST_UNREAD = 20_000

_WithoutLineage = Asset | JobRun | QualityResult | Tag | Description | Ignored | Unreadable | Notice


@dataclass(slots=True)
class Plan:
    """What one batch would add to the store, and to the sync's report."""

    changes: Changes = field(default_factory=Changes)
    counts: Counts = field(default_factory=Counts)
    # All of the batch's DDL, for the next batch. `changes` lacks that of excluded tables.
    ddl: Ddl = ()
    routines: Sequence[Dated] = ()
    # Many of its shapes had never been parsed.
    is_mostly_new: bool = False
    # Each row with what it does.
    played: Sequence[Played] = ()


class PlanBuilder:
    def __init__(self, cache: SourceCache, relation: str, now: int, keep_literals: bool) -> None:
        self.cache = cache
        self.source = cache.source
        self.relation = relation
        self.now = now
        self._keep_literals = keep_literals
        self._parsed_before = cache.queue.parsed
        self._with_problems: dict[tuple[Outcome, Job | None], list[Row]] = {}
        self.changes, self.counts = Changes(), Counts()

    def shown(self, sql: str, longest: int = _LONGEST_SQL) -> str:
        """SQL as it may be stored. It is cut after masking, so no literal is cut open."""
        hide = without_credentials if self._keep_literals else mask
        text = self.source.without_secrets(hide(sql, self.cache.dialect.name))
        return text if len(text) <= longest else text[:longest] + " …"

    def _shown_unread(self, sql: str) -> str:
        """An ellipsis at its end tells the blind spots that it may concern any table."""
        text = self.shown(sql, _LONGEST_UNREAD)
        if text.endswith("?") and may_mask_tables(sql, self.cache.dialect.name):
            return text + " …"
        return text

    def shown_shape(self, text_key: int, sql: str) -> str:
        """Masks one statement for each shape: the others differ only in layout and list lengths."""
        if self._keep_literals:
            return self.shown(sql)
        masked = self.cache.masked
        if text_key not in masked:
            masked[text_key] = self.shown(sql)
        return masked[text_key]

    def message(self, text: str | None) -> str | None:
        """An error message as it may be stored."""
        if not text:
            return None
        masked = mask_message(self.source.without_secrets(storable(text)), self._keep_literals)
        return masked[:_LONGEST_EXAMPLE]

    def take(self, record: _WithoutLineage) -> None:
        """A record that has no lineage of its own."""
        counts = self.counts
        match record:
            case Asset():
                self.changes.assets += self.storable_assets([record])
            case QualityResult():
                self._take_check(record)
            case Tag() | Description():
                self._take_annotation(record)
            case JobRun(status=RunStatus.SKIPPED):
                counts.skipped["not_run"] += 1
                self._take_run(record)
            case JobRun():
                counts.no_data += 1
                self._take_run(record)
            case Ignored(reason=None):
                counts.no_data += record.rows
            case Ignored(reason=str(reason)):
                counts.skipped[reason] += record.rows
            case Unreadable():
                counts.problem += 1
                self._add_problem(record.problem, record.problem.message, record.where)
            case Notice():
                message = self.source.without_secrets(record.message)
                counts.note(self.relation, Notice(record.code, message))

    def storable_assets(self, assets: Iterable[Asset]) -> list[Asset]:
        """Under their stored names, without scratch tables and excluded ones."""
        names = self.cache.names
        named = (replace(asset, name=names.name(asset.name)) for asset in assets)
        return [a for a in named if not names.is_scratch(a.name) and not names.is_excluded(a.name)]

    def _take_annotation(self, record: Tag | Description) -> None:
        names = self.cache.names
        name = names.name(record.asset)
        self.counts.annotations += 1
        is_kept = not names.is_scratch(name) and not names.is_excluded(name)
        if is_kept and (annotation := annotation_of(record, name)):
            self.changes.annotations.setdefault(self.relation, []).append(annotation)

    def _take_check(self, result: QualityResult) -> None:
        key = asset_key(self.cache.names.name(result.asset))
        # A time in the future would outrank every later result.
        at = min(to_micros(result.at), self.now) if result.at else self.now
        detail = self.message(result.detail)
        self.changes.checks.append(
            ListedCheck(key, storable(result.checker), result.anomalies, at, detail, self.relation)
        )

    def _take_run(self, run: JobRun) -> None:
        times = [to_micros(at) for at in (run.started_at, run.ended_at) if at] or [self.now]
        weight = STILL_RUNNING if run.status is RunStatus.RUNNING else FINAL
        job, error = self.cache.names.job(run.job), self.message(run.error)
        self.changes.runs.append(
            RunReport(job, run.run_id, run.status, weight, times[0], times[-1], error)
        )

    def count(self, row: Row, outcome: Outcome, job: Job | None) -> None:
        """Puts the row into exactly one of the report's four counts."""
        counts = self.counts
        counts.statements += row.reporter == PARSED
        if row.earlier_gaps:
            self.changes.reread.setdefault(self.relation, []).append(row.id)
        if outcome.moves_data:
            counts.lineage += 1
            counts.partial += bool(outcome.problems)
        elif outcome.excluded:
            counts.skipped["excluded"] += 1
            return
        elif outcome.problems:
            counts.problem += 1
        else:
            counts.no_data += 1
        if outcome.problems or outcome.read_problems:
            self._with_problems.setdefault((outcome, job), []).append(row)

    def _add_problem(
        self,
        problem: Problem,
        group: str,
        statement_id: str,
        rows: int = 1,
        example: Row | None = None,
        job: Job | None = None,
    ) -> None:
        """Problems with one code, `group` and job are stored as one."""
        found = ProblemRow(
            self.relation,
            str(problem.code),
            self.source.without_secrets(problem.message)[:_LONGEST_EXAMPLE],
            statement_id,
            self._shown_unread(example.text)
            if example and example.parse_key.is_sql and example.text
            else None,
            job and job_key(job),
            example.at if example else None,
            rows,
        )
        self.counts.note_problem(found)
        self.changes.add_problem((self.relation, found.code, group, str(job)), found)

    def finish(self, played: Sequence[Played]) -> Plan:
        """Adds the counted rows' problems, and the parses that the store should keep."""
        for (outcome, job), rows in self._with_problems.items():
            by_code: dict[str, list[str]] = {}
            for problem in (*outcome.problems, *outcome.read_problems):
                by_code.setdefault(problem.code, []).append(problem.message)
            for code, messages in by_code.items():
                group = without_generated(outcome.shape.parse_key.text + messages[0])
                problem = Problem(code, "; ".join(messages))
                self._add_problem(problem, group, rows[0].id, len(rows), rows[0], job)
        used = {outcome.parse: outcome.shape for outcome in set(map(itemgetter(1), played))}
        self.changes.new_parses, self.changes.used_parses = self.cache.shapes.unsaved(used)
        self.counts.assets = len(self.changes.assets)
        self.counts.parsed = self.cache.queue.parsed - self._parsed_before
        return Plan(self.changes, self.counts, played=played)
