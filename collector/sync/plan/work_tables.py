"""Work tables: ordinary tables that a job creates under a new name, uses and drops on each run.

A short-lived table is one if its name looks generated (STG_20261221), or if the same statements
created and read a short-lived table of another name (STG_XKQP, then STG_MWZA).
"""

from collections import defaultdict
from dataclasses import replace

from collector.model.keys import key_of
from collector.model.names import last_part
from collector.model.per_run import looks_generated
from collector.store.changes import Changes
from collector.store.state.sessions import StoredTemp
from collector.sync.catalog.tables import Table, name_scope
from collector.sync.plan.identity import without_passing_names, words_of
from collector.sync.plan.outcomes import Outcome
from collector.sync.plan.pending import load_pending_rows
from collector.sync.plan.replay import Inputs, Played, Replay
from collector.sync.plan.rows import NO_TEMPS, Row
from collector.sync.sessions.lifespans import LONGEST_LIFE, Action, Lifespan, Mark, short_lifespans
from collector.sync.sessions.state import PARSED, order_of

_ALL_TIME = -(2**62), 2**62
# A table that more rows of one batch use, with no CREATE or DROP in sight, is a real one.
_MOST_USES = 5


def bridge_work_tables(replay: Replay) -> Inputs | None:
    """A DROP shows that a table was a work table, so the rows that used it take it as temporary."""
    tables = WorkTables(replay)
    if not tables.found:
        return None
    changed: dict[Row, Row] = {}
    since = dict(tables.first_runs)
    for table, lifespans in tables.found.items():
        since[table.name_scope] = lifespans[0].since
        for played in tables.uses[table]:
            row = changed.get(played.row, played.row)
            if table not in row.work_tables and any(_is_in(s, played, table) for s in lifespans):
                changed[played.row] = replace(row, work_tables=row.work_tables | {table})

    span = LONGEST_LIFE + max(spans[-1].since - spans[0].since for spans in tables.found.values())
    pending = load_pending_rows(replay.cache.stored, since, span)
    stored = {(row.execution, row.record): row for row in pending}
    for old, row in changed.items():
        if row.earlier_gaps is not None and row.earlier_temps is None:
            earlier = stored.get((row.execution, row.record))
            temps_key = earlier.earlier_temps if earlier else NO_TEMPS
            changed[old] = replace(row, earlier_temps=temps_key)
    for row in replay.inputs.rows if stored else ():
        stored.pop((row.execution, row.record), None)
    return replay.inputs.with_rows(changed, stored.values()) if changed or stored else None


def _is_in(lifespan: Lifespan, played: Played, table: Table) -> bool:
    row = played.row
    if Action.CREATE in played.outcome.actions[table] and row.reporter == PARSED:
        return lifespan.created.order <= order_of(row.at, row.id) <= lifespan.dropped.order
    return lifespan.since <= row.at <= lifespan.dropped.at


def _is_generated(table: Table) -> bool:
    return looks_generated(last_part(table.name.name))


def _is_named(table: Table, outcome: Outcome) -> bool:
    """A schema's clone makes tables that it does not name, and those are no runs of one job."""
    return last_part(table.name.name) in outcome.shape.words


class WorkTables:
    """What a replay and the stored marks show of the tables that may be work tables."""

    def __init__(self, replay: Replay) -> None:
        self._stored, self._source = replay.cache.stored, replay.cache.source.name
        self._marks: defaultdict[Table, list[Mark]] = defaultdict(list)
        self._new_marks: dict[tuple[Table, Mark], Played] = {}
        self._new_runs: list[StoredTemp] = []
        # The rows that name each of them. A late row may yet correct these.
        self.uses: dict[Table, list[Played]] = {}
        self.found: dict[Table, list[Lifespan]] = {}
        # By name scope: when a job's first table was made, which only a second one gives away.
        self.first_runs: dict[int, int] = {}

        self._collect(replay)
        lifespans = {table: list(short_lifespans(self._marks[table])) for table in self.uses}
        self._lifespans = {table: spans for table, spans in lifespans.items() if spans}
        self.found = {t: spans for t, spans in self._lifespans.items() if _is_generated(t)}
        self._find_recurring()

    def _collect(self, replay: Replay) -> None:
        done: defaultdict[Table, set[Action]] = defaultdict(set)
        for outcome in replay.outcomes:
            for table, actions in outcome.actions.items():
                done[table] |= actions
        # A catalog lists a work table only if it was read in the middle of a run.
        scopes = {
            self._marks_scope(table): table
            for table, actions in done.items()
            if not table.listed or Action.DROP in actions or _is_generated(table)
        }
        if not scopes:
            return
        rows, margin = replay.inputs.rows, 2 * LONGEST_LIFE
        for stored in self._stored.temps(scopes, rows[0].at - margin, rows[-1].at + margin):
            self._marks[scopes[stored.scope]].append(Mark.from_stored(stored))
        uses: dict[Table, list[Played]] = {table: [] for table in scopes.values()}
        for played in replay.played:
            for table in played.outcome.actions:
                if table in uses:
                    uses[table].append(played)
        self.uses = {table: found for table, found in uses.items() if self._mark(table, found)}

    def _mark(self, table: Table, uses: list[Played]) -> bool:
        """Adds the rows' marks. Returns whether the table may be a work table."""
        marks, is_generated = self._marks[table], _is_generated(table)
        known = {(mark.execution, mark.action) for mark in marks}
        new: dict[Mark, Played] = {}
        reading = set()
        for played in uses:
            row, outcome, _, _ = played
            for action in outcome.actions[table] if row.reporter == PARSED else ():
                if action is Action.CREATE and not (is_generated or _is_named(table, outcome)):
                    continue
                if action is Action.READ:
                    if is_generated or outcome in reading:
                        continue
                    reading.add(outcome)
                if (row.execution, action) not in known:
                    new[Mark(order_of(row.at, row.id), action, row.execution)] = played
        every = [*marks, *new]
        creates = [mark for mark in every if mark.action is Action.CREATE]
        if len(creates) > 1 and not is_generated:
            # A fixed name. Two marks are enough to show that to the next batch.
            self._new_marks.update({(table, m): new[m] for m in creates[-2:] if m in new})
            return False
        if len(uses) > _MOST_USES and all(mark.action is Action.READ for mark in every):
            return False
        marks += new
        self._new_marks.update({(table, mark): played for mark, played in new.items()})
        return True

    def _find_recurring(self) -> None:
        runs: defaultdict[int, dict[Table, Lifespan]] = defaultdict(dict)
        for table, (lifespan, *_) in self._lifespans.items():
            if lifespan.first_read and table not in self.found:
                marks = lifespan.created, lifespan.first_read
                job = key_of(self._source, "runs", *(str(self._signature(table, m)) for m in marks))
                runs[job][table] = lifespan
        earlier: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for stored in self._stored.temps(runs, *_ALL_TIME):
            earlier[stored.scope][stored.name_key] = stored.at
        for job, tables in runs.items():
            known = earlier[job]
            new = [table for table in tables if table.key not in known]
            if len(known) + len(new) > 1:
                self.found.update({table: [lifespan] for table, lifespan in tables.items()})
                if len(known) == 1:
                    [(key, at)] = known.items()
                    self.first_runs[name_scope(self._source, key)] = at
            # Two names prove that the job recurs, so no more are kept.
            self._new_runs += [
                tables[table].created.to_store(job, table.key)._replace(at=tables[table].since)
                for table in new[: max(0, 2 - len(known))]
            ]

    def _signature(self, table: Table, mark: Mark) -> int:
        if mark.signature:
            return mark.signature
        outcome = self._new_marks[table, mark].outcome
        passing = [t for t in outcome.actions if t is table or t in self._lifespans]
        lasting = words_of(t.name.name for t in outcome.actions if t not in passing)
        key = outcome.shape.parse_key
        text = without_passing_names(key, passing, lasting)
        return key_of(text, key.database or "", key.schema or "")

    def _marks_scope(self, table: Table) -> int:
        # Beside the scope of its versions, so that sessions do not load the marks.
        return ~table.name_scope

    def add_to(self, changes: Changes) -> None:
        """The new marks, and the work tables that an earlier batch took for real ones."""
        for table, mark in self._new_marks:
            if table in self.uses and mark.action is not Action.DROP and not _is_generated(table):
                mark = mark._replace(signature=self._signature(table, mark))
            changes.temps.append(mark.to_store(self._marks_scope(table), table.key))
        changes.temps += self._new_runs
        changes.work_tables = [
            (table.stored_name, lifespan.since, lifespan.dropped.at)
            for table, lifespans in self.found.items()
            for lifespan in (lifespans if table.ddl else ())
        ]
