"""Rows that a late row may correct: they named a table that was temporary, or unknown."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from collector.model.flows import Provenance
from collector.model.keys import key_of, storable_json
from collector.model.records import ComputedBy, EvidenceKind, Job, Origin
from collector.store.state.sessions import PendingStatement, load_pending, load_texts
from collector.store.store import Store
from collector.sync.cache.codec import decode, encode
from collector.sync.cache.shapes import ParseKey
from collector.sync.plan.replay import Played
from collector.sync.plan.rows import Row
from collector.sync.sessions.state import Sessions, order_of


class OpenRows:
    """Writes them in a form that holds no literal, and reads them back when they are due."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._subjects: dict[tuple[ParseKey, Provenance], int] = {}
        self.texts: dict[int, str] = {}

    def to_store(self, played: Played) -> Iterator[PendingStatement]:
        row, outcome = played.row, played.outcome
        scopes = {table.own_scope or row.scope for table in outcome.uncertain}
        if not scopes - {None}:
            return
        key = self._subjects.get((row.subject, row.provenance))
        if key is None:
            text = encode((tuple(row.subject), tuple(row.provenance)))
            key = self._subjects[row.subject, row.provenance] = key_of(text)
            self.texts[key] = text
        facts = (row.id, row.scope, row.lane, row.user, row.job, row.run_id, outcome.temps_key)
        text = storable_json((key, *facts))
        for scope in scopes:
            if scope is not None:
                yield PendingStatement(scope, row.at, row.execution, row.record, text)

    def recall(self, sessions: Sessions, rows: list[Row]) -> bool:
        """Adds the rows that are due, or marks them if they are there. True if there were any."""
        if not sessions.pending:
            return False
        read_again = {
            (row.execution, row.record): row
            for row in rows
            if row.earlier_gaps is not None and row.earlier_temps is None
        }
        playing = {(row.execution, row.record) for row in rows}
        playing.difference_update(read_again)
        due = self._due(sessions, playing)
        for stored in due:
            if row := read_again.get((stored.execution, stored.record)):
                row.earlier_temps = stored.earlier_temps
            else:
                rows.append(stored)
        return bool(due)

    def _due(self, sessions: Sessions, playing: Collection[tuple[int, int]]) -> list[Row]:
        """Stored rows that came after a change that is only now being played."""
        since: dict[int, int] = {}
        for place, version in sessions.pending:
            since.setdefault(place.scope, version.order[0])
        with self._store.reading() as db:
            found = load_pending(db, since, sessions.lifetime)
            rows = {r[2:4]: (r, json.loads(r.row)) for r in found if r[2:4] not in playing}
            texts = load_texts(db, {facts[0] for _, facts in rows.values()}) if rows else {}
        subjects = {key: _subject(text) for key, text in texts.items()}
        return [
            _row(stored, *subjects[facts[0]], facts[1:])
            for stored, facts in rows.values()
            if facts[0] in subjects
        ]


def _subject(text: str) -> tuple[ParseKey, Provenance]:
    subject, (provider, relation, kind, computed_by, origin, *flags) = decode(text)
    how = EvidenceKind(kind), ComputedBy(computed_by), Origin(origin)
    return ParseKey(*subject), Provenance(provider, relation, *how, *flags)


def _row(
    stored: PendingStatement, subject: ParseKey, provenance: Provenance, facts: Sequence[Any]
) -> Row:
    id_, scope, lane, user, job, run_id, temps_key = facts
    return Row(
        id_,
        stored.at,
        order_of(stored.at, id_),
        subject,
        subject.text,
        scope,
        provenance,
        stored.execution,
        stored.record,
        lane,
        user,
        job and Job(*job),
        run_id,
        earlier_temps=temps_key,
        recalled=True,
    )
