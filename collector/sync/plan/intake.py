"""From a history feed's records to the rows that still need playing."""

from collections.abc import Iterable, Mapping
from operator import attrgetter

from collector.analysis.sql.masking import shape_of
from collector.model.flows import RunReport, Sighting
from collector.model.keys import key_of, storable
from collector.model.records import (
    Code,
    Definition,
    Job,
    NativeLineage,
    Origin,
    RunStatus,
    Statement,
)
from collector.store.merge.ledger import ledger_entries
from collector.store.store import Store
from collector.sync.cache.shapes import ParseKey
from collector.sync.feeds.spool import Timed
from collector.sync.plan.builder import STILL_RUNNING, TELLING, Findings
from collector.sync.plan.provenance import parsed_by_us, told_to_us
from collector.sync.plan.rows import Row
from collector.sync.plan.scripts import settle_scripts
from collector.sync.sessions.state import PARSED, order_of

# The ledger holds one of these for every row, so it is kept short.
_RECORD_KEYS = 2**31
# A time, the keys of the execution and of the record, and the record.
_Keyed = tuple[int, int, int, Statement | NativeLineage]


def shape_job(subject: ParseKey, namespace: str) -> Job:
    """The job of a statement that no scheduler claims."""
    return Job(f"statement.{subject.job_id}", "statement", namespace)


def _reopened(keyed: Iterable[_Keyed], gaps: Mapping[tuple[int, int], int]) -> set[str]:
    """The sessions to play whole, although some of their rows were understood before.

    A new row may change what the rows after it meant, and a row with gaps needs the rows before
    it, whose temporary tables retention may have taken.
    """
    reopened, with_new_rows = set(), set()
    for _, execution, part, record in keyed:
        if session := record.session:
            left = gaps.get((execution, part))
            if left is None:
                with_new_rows.add(session)
            elif left or session in with_new_rows:
                reopened.add(session)
    return reopened


class Intake:
    def __init__(self, store: Store, findings: Findings, origin: Origin) -> None:
        self._store = store
        self._findings = findings
        source, relation = findings.source, findings.relation
        # Exports of two accounts may come through one source, and share session ids.
        self._account = f"{source.name} {source.namespace}"
        self._namespace = source.namespace
        self._dialect = findings.player.dialect.name
        self._parsed = parsed_by_us(source.connector.info.provider, relation, origin, ran=True)
        self._native = told_to_us(source.connector.info.provider, relation, origin, ran=True)
        self._record = key_of(source.name, relation) % _RECORD_KEYS
        self._subjects: dict[tuple[object, ...], ParseKey] = {}
        # To be entered in the ledger with the batch.
        self.script_marks: list[Sighting] = []

    def rows(self, batch: Iterable[Timed]) -> list[Row]:
        """In the order of play, without the rows that have nothing more to give."""
        keyed: list[_Keyed] = []
        in_scripts: dict[int, Sighting] = {}
        for at, record in batch:
            if isinstance(record, Statement):
                if record.status is not RunStatus.SUCCEEDED:
                    self._take_unfinished(at, record)
                    continue
                keyed.append(self._keyed(at, record))
                if record.script:
                    script, part = key_of(self._namespace, record.script), keyed[-1][2]
                    in_scripts[len(keyed) - 1] = Sighting(script, part, None, at, record.script)
            elif isinstance(record, NativeLineage):
                execution = key_of(record.id_namespace or self._namespace, record.id)
                keyed.append((at, execution, self._part(record.part), record))
            elif isinstance(record, Definition | Code):
                raise TypeError("definitions and code belong in a Snapshot feed")
            else:
                self._findings.take(record)
        rows = self._unseen(self._outside_whole_scripts(keyed, in_scripts) if in_scripts else keyed)
        self._findings.report.skipped["already_seen"] += len(keyed) - len(rows)
        return rows

    def peek(self, batch: Iterable[Timed]) -> list[Row]:
        """The statements that a later batch will play. Nothing is counted."""
        return self._unseen(
            [
                self._keyed(at, s)
                for at, s in batch
                if isinstance(s, Statement) and s.status is RunStatus.SUCCEEDED
            ]
        )

    def _keyed(self, at: int, statement: Statement) -> _Keyed:
        part = self._part(statement.part) if statement.part else self._record
        return at, key_of(self._namespace, statement.id), part, statement

    def _part(self, part: str) -> int:
        return key_of(str(self._record), part) % _RECORD_KEYS

    def _outside_whole_scripts(
        self, keyed: list[_Keyed], marks: dict[int, Sighting]
    ) -> list[_Keyed]:
        whole, self.script_marks = settle_scripts(self._store, list(marks.values()))
        covered = {place for place, mark in marks.items() if mark[:2] in whole}
        return [row for place, row in enumerate(keyed) if place not in covered]

    def _unseen(self, keyed: list[_Keyed]) -> list[Row]:
        with self._store.reading() as db:
            entries = ledger_entries(db, [execution for _, execution, _, _ in keyed])

        known: dict[tuple[int, int], int] = {}
        for execution, found in entries.items():
            for part, _, left in found:
                known[execution, part] = min(left, known.get((execution, part), left))
        reopened = _reopened(keyed, known) if known else ()

        rows: dict[tuple[int, int], Row] = {}
        for at, execution, part, record in keyed:
            gaps = known.get((execution, part)) if execution in entries else None
            if (gaps != 0 or record.session in reopened) and (execution, part) not in rows:
                rows[execution, part] = self._row(at, execution, part, record, gaps)
        return sorted(rows.values(), key=attrgetter("order"))

    def _row(
        self,
        at: int,
        execution: int,
        part: int,
        record: Statement | NativeLineage,
        gaps: int | None,
    ) -> Row:
        if isinstance(record, Statement):
            text, provenance, lane = storable(record.text), self._parsed, PARSED
            subject = self._subject(record, text)
        else:
            text, provenance, lane = "", self._native, self._record or 1
            subject = ParseKey("", steps=record.steps, problems=record.problems)
        id_ = storable(record.id)
        return Row(
            id_,
            at,
            order_of(at, id_),
            subject,
            text,
            key_of(self._account, record.session) if record.session else None,
            provenance,
            execution,
            part,
            lane,
            record.user,
            record.job and self._findings.player.placer.job(record.job),
            record.run_id,
            gaps,
        )

    def _subject(self, statement: Statement, text: str) -> ParseKey:
        """Repeats share one, which spares making it and comparing it with the cache's."""
        said = (
            shape_of(text, self._dialect),
            statement.database,
            statement.schema,
            statement.target,
            statement.target_kind,
            statement.target_replaced,
            statement.hints,
            statement.defaults_assumed,
            statement.fallback,
            (statement.problem,) if statement.problem else (),
        )
        return self._subjects.get(said) or self._subjects.setdefault(said, ParseKey(*said))

    def _take_unfinished(self, at: int, statement: Statement) -> None:
        """It gives no edges, but its job's run is marked."""
        findings, status = self._findings, statement.status
        findings.report.skipped["unfinished" if status is RunStatus.RUNNING else "failed"] += 1
        if statement.job:
            job = findings.player.placer.job(statement.job)
        elif status is RunStatus.RUNNING:
            return
        else:
            job = shape_job(self._subject(statement, storable(statement.text)), self._namespace)
        weight = STILL_RUNNING if status is RunStatus.RUNNING else TELLING
        run_id, error = statement.run_id or statement.id, findings.message(statement.error)
        findings.runs.append(
            RunReport(job, run_id, status, weight, at, at, error, not statement.job)
        )
