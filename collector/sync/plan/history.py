"""One batch of history: from records to sightings, with the sessions' state beside them."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from collector.model.flows import Example, Flow, Passed, RunReport, Sighting, flow_of
from collector.model.records import Job, Origin, RunStatus
from collector.model.steps import AlterColumns
from collector.store.db import Db
from collector.store.merge.catalog import DdlVersion, add_ddl_versions
from collector.store.merge.ledger import Merged, merge_sightings
from collector.store.state.sessions import PendingStatement, load_texts, save_sessions, save_texts
from collector.store.store import Store
from collector.sync.catalog.tables import Table
from collector.sync.feeds.spool import Timed
from collector.sync.plan.builder import INCIDENTAL, TELLING, Findings
from collector.sync.plan.intake import Intake, shape_job
from collector.sync.plan.outcomes import Outcome
from collector.sync.plan.pending import OpenRows
from collector.sync.plan.provenance import as_fallback
from collector.sync.plan.replay import Played
from collector.sync.plan.revisions import order_same_instant
from collector.sync.plan.rows import Row
from collector.sync.plan.undated import FirstDates
from collector.sync.sessions.state import PARSED, Sessions

_REORDERINGS = 5
# Stands for the key of a reading that knew of no temporary table.
_NO_TEMPS = 0


class Executions:
    def __init__(
        self,
        store: Store,
        findings: Findings,
        batch: Iterable[Timed],
        origin: Origin,
        lifetime: int,
    ) -> None:
        """`lifetime` is how long a temporary table lasts. Nothing is written until `write`."""
        self._store = store
        self._findings = findings
        self._player = findings.player
        self._open = OpenRows(store)
        self._sessions = Sessions(store, lifetime)
        self._sightings: list[Sighting] = []
        self._open_rows: list[PendingStatement] = []
        self._texts: dict[int, str] = {}
        self._examples: dict[int, Example] = {}
        self._intake = Intake(store, findings, origin)
        self._rows = self._intake.rows(batch)
        self._first_dates = FirstDates(store, self._rows, findings.writer.now)
        self._first_dates.put_back(self._rows)
        self._played: list[Played] = []

    def is_mostly_new(self) -> bool:
        return self._player.is_mostly_new(self._rows)

    def look_ahead(self, coming: Iterable[Timed]) -> None:
        self._player.look_ahead(self._rows, self._intake.peek(coming))

    def read(self) -> None:
        self._played = self._play(self._rows) if self._rows else []
        self._examples = self._examples_of(self._gather(self._played))
        self._findings.prepare({played.outcome for played in self._played})

    def _play(self, rows: list[Row]) -> list[Played]:
        """Plays until nothing learnt from a later row changes an earlier one."""
        lifetime = self._sessions.lifetime
        seeds: list[tuple[Table, DdlVersion]] = []
        reorderings = 0
        while True:
            if rows[-1].at > self._sessions.until:
                self._sessions = Sessions(self._store, lifetime, rows[0].at, rows[-1].at)
            played = self._player.play(rows, self._sessions, seeds)
            if not seeds and (seeds := self._columns_before_alters(played)):
                continue
            if reorderings < _REORDERINGS and order_same_instant(played, self._sessions):
                reorderings += 1
            elif not (self._open.recall(self._sessions, rows) or self._reopen_hidden(played)):
                return played
            rows.sort(key=attrgetter("order"))

    def _columns_before_alters(self, played: Sequence[Played]) -> list[tuple[Table, DdlVersion]]:
        changes: dict[Table, list[tuple[int, AlterColumns]]] = {}
        for row, outcome, counts, _ in played:
            if outcome.alterations and counts:
                for table, change in outcome.alterations:
                    changes.setdefault(table, []).append((row.at, change))
        earlier = (
            (table, self._player.tables.before(table, seen)) for table, seen in changes.items()
        )
        return [(table, version) for table, version in earlier if version]

    def _reopen_hidden(self, played: Sequence[Played]) -> bool:
        """Marks rows read before whose listed table a new row shows to have been a temp's name."""
        again = [
            p for p in played if p.row.earlier_gaps is not None and p.row.earlier_temps is None
        ]
        if not again:
            return False
        hidden = {
            (row.scope, table)
            for row, outcome, _, _ in played
            if row.earlier_gaps is None and not row.recalled
            for table, _ in outcome.temps
            if table.listed
        }
        misread = [
            p.row for p in again if any((p.row.scope, t) in hidden for t in p.outcome.uncertain)
        ]
        for row in misread:
            row.earlier_temps = _NO_TEMPS
        return bool(misread)

    def _gather(self, played: Sequence[Played]) -> dict[int, Played]:
        """Returns the latest row of each flow."""
        findings, latest = self._findings, {}
        for entry in played:
            row, outcome, counts, _ = entry
            if not counts:
                findings.report.skipped["already_seen"] += not row.recalled
                continue
            corrects = row.earlier_temps is not None and row.earlier_temps != outcome.temps_key
            flow = outcome.flows.get((row.provenance, row.job)) or self._flow(row, outcome)
            if not row.recalled:
                findings.count(row, outcome, flow.job)
                findings.report.statements += row.lane == PARSED
            kept = flow if flow.writes or flow.dropped else None
            run_id = self._note_run(row, outcome, row.job) if row.job else None
            self._sightings.append(
                Sighting(
                    row.execution, row.record, kept, row.at, row.id, run_id, outcome.gaps, corrects
                )
            )
            if kept:
                latest[flow.key] = entry
            if outcome.temps:
                self._texts[outcome.shape.text_key] = outcome.shape.subject.text
            if outcome.uncertain:
                self._open_rows += self._open.to_store(entry)
        return latest

    def _flow(self, row: Row, outcome: Outcome) -> Flow:
        subject, source, job = outcome.shape.subject, self._findings.source, row.job
        written = next((w.target for w in outcome.writes if w.sources or w.columns), None)
        if written is None and not outcome.problems:
            job = None
        elif job is None and row.lane == PARSED:
            verb = "".join(subject.text.split(None, 1)[:1]).upper()
            label = written and f"{verb if verb.isalpha() else 'Write'} {written.label}"
            job = shape_job(row.subject, source.namespace)._replace(label=label)
        provenance = as_fallback(row.provenance) if outcome.fallback else row.provenance
        flow = flow_of(
            source.name, subject.job_id, provenance, outcome.writes, outcome.dropped, job
        )
        outcome.flows[row.provenance, row.job] = flow
        return flow

    def _note_run(self, row: Row, outcome: Outcome, job: Job) -> str | None:
        run_id = row.run_id or (row.id if outcome.writes else None)
        if run_id is not None:
            weight = TELLING if outcome.writes and row.lane == PARSED else INCIDENTAL
            run = RunReport(job, run_id, RunStatus.SUCCEEDED, weight, row.at, row.at)
            self._findings.runs.append(run)
        return run_id

    def _examples_of(self, latest: dict[int, Played]) -> dict[int, Example]:
        passed = {key for entry in latest.values() for _, key in entry.via}
        texts = {key: self._texts[key] for key in passed & self._texts.keys()}
        if passed - texts.keys():
            with self._store.reading() as db:
                texts |= load_texts(db, passed - texts.keys())
        shown = self._findings.shown_shape
        on_the_way = {key: shown(key, text) for key, text in texts.items() if text}
        return {
            key: Example(
                row.id,
                shown(outcome.shape.text_key, row.text) if row.text else None,
                row.user,
                tuple(Passed(id_, on_the_way.get(text_key)) for id_, text_key in via),
            )
            for key, (row, outcome, _, via) in latest.items()
        }

    def write(self, db: Db) -> Merged:
        findings, writer = self._findings, self._findings.writer
        findings.write_assets(db)
        sightings = self._first_dates.dated(self._sightings) + self._intake.script_marks
        merged = merge_sightings(db, writer, sightings, self._examples)
        temps, contents = self._sessions.to_store()
        again = any(
            p.row.earlier_gaps is not None or p.row.earlier_temps is not None for p in self._played
        )
        save_sessions(db, writer, temps, self._open_rows, may_exist=again)
        save_texts(db, writer, self._texts | self._open.texts | {c.key: c.text for c in contents})
        placer = self._player.placer
        ddl = [(t.placed, v) for t, v in self._player.tables.pending if placer.may_store(t.name)]
        add_ddl_versions(db, writer, ddl)
        findings.write(db)
        return merged
