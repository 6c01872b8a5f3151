"""One batch of a snapshot: catalog entries, definitions, code and other tools' claims."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from collector.analysis.python.cells import language_of
from collector.analysis.sql.masking import shape_of
from collector.analysis.sql.splitting import split
from collector.model.flows import Example, Passed, StaticLineage, flow_of
from collector.model.keys import key_of, storable
from collector.model.records import Asset, Code, Definition, NativeLineage, Origin, Statement
from collector.model.steps import TableSchema
from collector.model.times import to_micros
from collector.store.db import Db
from collector.store.merge.catalog import merge_assets
from collector.store.merge.ledger import Merged
from collector.store.merge.static_lineage import merge_static_lineage
from collector.store.store import Store
from collector.sync.cache.shapes import ParseKey
from collector.sync.catalog.imported import imported
from collector.sync.catalog.tables import Table
from collector.sync.feeds.spool import Timed
from collector.sync.plan.builder import Findings
from collector.sync.plan.provenance import as_fallback, parsed_by_us, told_to_us
from collector.sync.plan.replay import Played
from collector.sync.plan.rows import Row
from collector.sync.sessions.state import PARSED, Sessions, order_of

# How many layers of tables made by other files are followed, when no catalog lists them.
_LAYERS = 8
_FOR_EVER = 2**62
_DEFINING = frozenset({"DECLARE", "SET", "LET"})
_BEGINNING = frozenset({"BEGIN", "START"})
_ROUTINES = frozenset({"FUNCTION", "PROCEDURE"})


@dataclass(frozen=True, slots=True)
class _Whole:
    """The record that a row was cut from."""

    id: str
    changed_at: datetime | None


class SnapshotBatch:
    def __init__(
        self, store: Store, findings: Findings, batch: Iterable[Timed], origin: Origin
    ) -> None:
        self._store = store
        self._findings = findings
        self._player = findings.player
        self._origin = origin
        self._defined: list[Asset] = []
        self._records: list[Definition | Code | NativeLineage] = []
        self._claims: list[StaticLineage] = []
        for _, record in batch:
            if isinstance(record, Definition | Code | NativeLineage):
                self._records.append(record)
            elif isinstance(record, Statement):
                raise TypeError("statements belong in a History or Export feed")
            else:
                findings.take(record)

    def read(self) -> None:
        """Call it once the batch's own catalog entries are stored."""
        if self._origin is Origin.CATALOG:
            self._records = imported(self._store, self._records)
        wholes = dict(pair for record in self._records for pair in self._rows(record))
        for place, row in enumerate(wholes, self._findings.writer.now + 1):
            row.at, row.order = place, order_of(place, row.id)
        played = self._play(list(wholes))
        texts = {p.outcome.shape.text_key: p.row.text for p in played if p.outcome.temps}
        for entry in played:
            self._findings.count(entry.row, entry.outcome, entry.row.job)
            self._findings.report.statements += entry.row.lane == PARSED
            if entry.outcome.writes or entry.outcome.dropped:
                self._claims.append(self._claim(entry, wholes[entry.row], texts))
        self._findings.prepare({p.outcome for p in played})

    def _rows(self, record: Definition | Code | NativeLineage) -> Iterator[tuple[Row, _Whole]]:
        findings, dialect = self._findings, self._player.dialect.name
        feed = findings.source.connector.info.provider, findings.relation, self._origin
        if isinstance(record, NativeLineage):
            subject = ParseKey("", steps=record.steps, problems=record.problems)
            row = Row(record.id, 0, (), subject, "", None, told_to_us(*feed, ran=record.observed))
            row.lane, row.user = 1, record.user
            row.job = record.job and self._player.placer.job(record.job)
            yield row, _Whole(record.id + record.part, record.at)
            return
        text, provenance = storable(record.text), parsed_by_us(*feed, ran=False)
        if isinstance(record, Definition):
            subject = ParseKey(shape_of(text, dialect), record.database, record.schema)
            if record.kind:
                findings.take_asset(Asset(record.name, record.kind), self._defined)
                subject = subject._replace(target=record.name, target_kind=record.kind)
                subject = subject._replace(target_replaced=True, is_definition=True)
            name = record.name.name
            yield Row(name, 0, (), subject, text, None, provenance), _Whole(name, record.changed_at)
            return
        for id_, part, subject in self._statements(record, text):
            row = Row(id_, 0, (), subject, part, key_of(record.id), provenance)
            row.job = self._player.placer.job(record.job)
            yield row, _Whole(record.id, record.changed_at)

    def _statements(self, code: Code, text: str) -> Iterator[tuple[str, str, ParseKey]]:
        dialect = self._player.dialect.name
        language = language_of(text, code.language)
        whole = ParseKey(text, code.database, code.schema, code.target, code.target_kind)
        whole = whole._replace(defaults_assumed=True, steps=code.fallback, language=language)
        if language != "sql":
            yield code.id, text, whole
        elif code.target:
            yield code.id, text, whole._replace(text=shape_of(text, dialect), target_replaced=True)
        else:
            for line, part in _parts(text, dialect):
                yield f"{code.id}:{line}", part, whole._replace(text=shape_of(part, dialect))

    def _play(self, rows: list[Row]) -> list[Played]:
        """Files come in no order, so what one creates is offered to those before it too."""
        tables, sessions = self._player.tables, Sessions(None, _FOR_EVER)
        learnt = []
        for _ in range(_LAYERS):
            played = self._player.play(rows, sessions)
            versions: dict[Table, set[tuple[str, ...] | None]] = {}
            for table, version in tables.pending:
                versions.setdefault(table, set()).add(version.columns)
            tables.rewind()
            new = [t for t, seen in versions.items() if len(seen) == 1 and not (t.catalog or t.ddl)]
            for table in new:
                columns = versions[table].pop()
                table.catalog = TableSchema(columns) if columns else None
            learnt += new
            if not new or not any(p.outcome.gaps for p in played):
                break
        for table in learnt:
            table.catalog = None
        return played

    def _claim(self, entry: Played, whole: _Whole, texts: dict[int, str]) -> StaticLineage:
        row, outcome, _, via = entry
        findings = self._findings
        provenance = as_fallback(row.provenance) if outcome.fallback else row.provenance
        outline = findings.source.without_secrets(outcome.cached.reading.analysis.outline)
        example = Example(
            row.id,
            findings.shown(row.text) if row.subject.is_sql and row.text else outline or None,
            row.user,
            tuple(Passed(id_, findings.shown(texts[key]) or None) for id_, key in via),
        )
        source = findings.source.name
        subject = f"{whole.id} {row.subject.job_id}"
        flow = flow_of(source, subject, provenance, outcome.writes, outcome.dropped, row.job)
        changed_at = to_micros(whole.changed_at) if whole.changed_at else None
        return StaticLineage(key_of(source, findings.relation, whole.id), flow, example, changed_at)

    def write(self, db: Db) -> Merged:
        merge_assets(db, self._findings.writer, self._defined, only_new=True)
        merged = merge_static_lineage(db, self._findings.writer, self._claims)
        self._findings.write(db)
        return merged


def _parts(text: str, dialect: str) -> Iterator[tuple[int, str]]:
    """A file's statements. They are one from the first on that the later ones hang on: it
    defines a variable or a routine, or begins a transaction that may be rolled back."""
    statements = split(text, dialect)
    binding = _DEFINING | _BEGINNING if "rollback" in text.lower() else _DEFINING
    for line, part in statements:
        words = shape_of(part, dialect)[:80].upper().split()[:6]
        is_routine = words[:1] == ["CREATE"] and not _ROUTINES.isdisjoint(words)
        if is_routine or (words and words[0] in binding):
            yield line, "\n;\n".join([part, *(rest for _, rest in statements)])
        else:
            yield line, part
