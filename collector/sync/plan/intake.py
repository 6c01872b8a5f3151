"""From a history feed's records to the rows that still need to be replayed."""

from collections.abc import Collection, Iterable, Mapping
from operator import attrgetter

from collector.analysis.sql.masking import shape_of
from collector.model.flows import ROLLED_BACK, RunReport, Sighting
from collector.model.keys import key_of, keys_after, storable
from collector.model.records import (
    Code,
    Definition,
    NativeLineage,
    Origin,
    Routine,
    RunStatus,
    Statement,
)
from collector.store.merge.reads import ledger_span
from collector.sync.cache.shapes import ParseKey
from collector.sync.plan.builder import DECISIVE_STATEMENT, STILL_RUNNING, PlanBuilder
from collector.sync.plan.identity import possible_jobs
from collector.sync.plan.reads import read_key
from collector.sync.plan.rows import Row, Timed, parsed_by_us, session_keys, told_to_us
from collector.sync.sessions.state import PARSED, order_of

# The ledger holds one of these for every row, so it is kept short.
_RECORD_KEYS = 2**31
# Looking up an enum's member costs as much as a call, and this is done for every row.
_SUCCEEDED = RunStatus.SUCCEEDED
# For a group of reads that has the warehouse's own record of its columns.
_NOT_PARSED = ParseKey("")
# What a row's parse depends on besides its text. All but the last two are in `ParseKey`'s order.
_CONTEXT = attrgetter(
    *("database", "schema", "target", "target_kind", "target_replaced", "hints"),
    *("defaults_assumed", "fallback", "problem", "is_use"),
)
# A time, the keys of the execution and of the record, and the record.
_Keyed = tuple[int, int, int, Statement | NativeLineage]


def _reopened(keyed: Iterable[_Keyed], gaps: Mapping[tuple[int, int], int]) -> set[str]:
    """The sessions to replay whole, although some of their rows were understood before.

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
    def __init__(self, builder: PlanBuilder, origin: Origin) -> None:
        self._stored = builder.cache.stored
        self._builder = builder
        source, relation = builder.source, builder.relation
        self._scope = session_keys(source.name, source.namespace)
        self._namespace = source.namespace
        self._execution = keys_after(source.namespace)
        self._dialect = builder.cache.dialect.name
        self._parsed = parsed_by_us(source.connector.info.provider, relation, origin, ran=True)
        self._native = told_to_us(source.connector.info.provider, relation, origin, ran=True)
        self._record = key_of(source.name, relation) % _RECORD_KEYS
        self._collects_reads = source.settings.reads
        self._parse_keys: dict[tuple[object, ...], ParseKey] = {}
        self._shapes, builder.cache.coming_texts = builder.cache.coming_texts, {}
        # The failed runs of statements that name no job.
        self.failures: dict[ParseKey, list[RunReport]] = {}

    def rows(self, batch: Iterable[Timed]) -> tuple[list[Row], list[Sighting]]:
        """The rows with something to add, in order; and sightings that mark scripts as seen."""
        keyed: list[_Keyed] = []
        in_scripts: dict[int, Sighting] = {}
        for at, record in batch:
            if isinstance(record, Statement):
                if record.status is not _SUCCEEDED:
                    self._take_unfinished(at, record)
                    continue
                keyed.append(self._keyed(at, record))
                if record.script:
                    script, part = key_of(self._namespace, record.script), keyed[-1][2]
                    in_scripts[len(keyed) - 1] = Sighting(script, part, None, at, record.script)
            elif isinstance(record, NativeLineage):
                execution = key_of(record.id_namespace or self._namespace, record.id)
                keyed.append((at, execution, self._part(record.part), record))
            elif isinstance(record, Definition | Routine | Code):
                raise TypeError("definitions and code belong in a Snapshot feed")
            else:
                self._builder.take(record)
        covered, script_marks = self._read_as_scripts(in_scripts)
        covered |= self._counted_as_scripts(keyed, in_scripts)
        rows = self._unseen(
            [k for n, k in enumerate(keyed) if n not in covered] if covered else keyed
        )
        self._builder.counts.skipped["already_seen"] += len(keyed) - len(rows)
        return rows, script_marks

    def peek(self, batch: Iterable[Timed]) -> list[Row]:
        """The statements that a later batch will replay. Nothing is counted."""
        rows = self._unseen(
            [
                self._keyed(at, s)
                for at, s in batch
                if isinstance(s, Statement) and s.status is _SUCCEEDED
            ]
        )
        self._builder.cache.coming_texts = {row.text: row.parse_key.text for row in rows}
        return rows

    def _keyed(self, at: int, statement: Statement) -> _Keyed:
        part = self._part(statement.part) if statement.part else self._record
        return at, self._execution(statement.id), part, statement

    def _part(self, part: str) -> int:
        return key_of(str(self._record), part) % _RECORD_KEYS

    def _read_as_scripts(self, marks: dict[int, Sighting]) -> tuple[set[int], list[Sighting]]:
        """A script counts once, though one sync reads it whole and another by its statements.

        `marks` has the script of each statement, by position. Returns the positions whose script
        was understood whole before, and the marks of scripts that the ledger lacks.
        """
        entries = self._stored.ledger({mark.execution for mark in marks.values()})
        whole, new = set(), []
        for script, mark in {mark[:2]: mark for mark in marks.values()}.items():
            own = [e for e in entries.get(mark.execution, ()) if e.record == mark.record]
            if not own:
                new.append(mark)
            elif any(entry.flow_id and not entry.gaps for entry in own):
                whole.add(script)
        return {position for position, mark in marks.items() if mark[:2] in whole}, new

    def _counted_as_scripts(self, keyed: list[_Keyed], marks: dict[int, Sighting]) -> set[int]:
        """The positions of the statements whose script only read, and was counted whole."""
        keys = {n: read_key(mark.execution, keyed[n][3].part) for n, mark in marks.items()}
        counted = self._counted_reads(keyed, keys.values())
        whole = {n: marks[n].execution for n, key in keys.items() if counted.get(key)}
        entries = self._stored.ledger(set(whole.values()))
        return {
            n for n, script in whole.items() if not any(e.gaps for e in entries.get(script, ()))
        }

    def _counted_reads(self, keyed: list[_Keyed], keys: Collection[int]) -> Mapping[int, int]:
        if not keys:
            return {}
        times = [each[0] for each in keyed]
        span = ledger_span(min(times), max(times), self._builder.now)
        return self._stored.counted_reads(keys, *span)

    def _unseen(self, keyed: list[_Keyed]) -> list[Row]:
        entries = self._stored.ledger([execution for _, execution, _, _ in keyed])
        known: dict[tuple[int, int], int] = {}
        for execution, found in entries.items():
            for part, _, left in found:
                known[execution, part] = min(left, known.get((execution, part), left))
        if known:
            keyed = [each for each in keyed if (each[1], ROLLED_BACK) not in known]
        keys = [read_key(execution, record.part) for _, execution, _, record in keyed]
        counted = self._counted_reads(keyed, keys)
        met_before = zip(keyed, keys, strict=True) if known or counted else ()
        for (_, execution, part, record), key in met_before:
            if isinstance(record, Statement) and (record.group_size or key in counted):
                if counted.get(key, 0) < (record.group_size or 1):
                    # The group has grown.
                    known.pop((execution, part), None)
                elif execution not in entries:
                    known[execution, part] = 0
        reopened = _reopened(keyed, known) if known else ()

        rows: dict[tuple[int, int], Row] = {}
        for (at, execution, part, record), key in zip(keyed, keys, strict=True):
            gaps = known.get((execution, part)) if known else None
            if gaps == 0 and record.session not in reopened:
                continue
            if not isinstance(record, Statement):
                row = rows.setdefault(
                    (execution, part), self._native_row(at, execution, part, record)
                )
                row.earlier_gaps = gaps
            # Of two rows of one group, the later has the fuller count.
            elif record.group_size or (execution, part) not in rows:
                row = rows[execution, part] = self._row(at, execution, part, record, gaps)
                if record.is_use and self._collects_reads:
                    row.use = record, key, counted.get(key, 0)
        return sorted(rows.values(), key=attrgetter("order"))

    def _row(self, at: int, execution: int, part: int, record: Statement, gaps: int | None) -> Row:
        id_, text = storable(record.id), storable(record.text)
        session, job = record.session, record.job
        row = Row(
            id_,
            at,
            order_of(at, id_),
            self._parse_key(record, text),
            text,
            self._scope(session) if session else None,
            self._parsed,
            execution,
            part,
            PARSED,
            record.user,
            job and self._builder.cache.names.job(job),
            record.run_id,
            gaps,
        )
        if record.script_text:
            row.script_text = storable(record.script_text)
        return row

    def _native_row(self, at: int, execution: int, part: int, record: NativeLineage) -> Row:
        id_ = storable(record.id)
        return Row(
            id_,
            at,
            order_of(at, id_),
            ParseKey("", steps=record.steps, problems=record.problems),
            "",
            self._scope(record.session) if record.session else None,
            self._native,
            execution,
            part,
            self._record or 1,
            record.user,
            record.job and self._builder.cache.names.job(record.job),
            record.run_id,
        )

    def _parse_key(self, statement: Statement, text: str) -> ParseKey:
        """Repeats share one object, so that the cache finds it by identity."""
        if statement.group_size and statement.reads and not statement.target:
            return _NOT_PARSED
        peeked = self._shapes and self._shapes.get(text)
        said = peeked or shape_of(text, self._dialect), _CONTEXT(statement)
        known = self._parse_keys.get(said)
        if known is None:
            shape, (*context, problem, is_use) = said
            known = self._parse_keys[said] = ParseKey(shape, *context)._replace(
                problems=(problem,) if problem else (), reads=is_use
            )
        return known

    def _take_unfinished(self, at: int, statement: Statement) -> None:
        """A failed or running statement gives no edges, only the status of its job's run."""
        builder, status = self._builder, statement.status
        builder.counts.skipped["unfinished" if status is RunStatus.RUNNING else "failed"] += 1
        if statement.job:
            jobs = [builder.cache.names.job(statement.job)]
        elif status is RunStatus.RUNNING:
            return
        else:
            key = self._parse_key(statement, storable(statement.text))
            jobs = possible_jobs(key, self._namespace)
        weight = STILL_RUNNING if status is RunStatus.RUNNING else DECISIVE_STATEMENT
        run_id, error = statement.run_id or statement.id, builder.message(statement.error)
        builder.changes.runs.extend(
            RunReport(job, run_id, status, weight, at, at, error, not statement.job) for job in jobs
        )
        if not statement.job and status is RunStatus.FAILED:
            self.failures.setdefault(key, []).append(builder.changes.runs[-1])
