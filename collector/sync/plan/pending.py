"""Pending statements: they used a temporary or unknown table, so a late row may correct them.

They are stored without literals, and replayed when an earlier row of their session arrives.
"""

import json
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from collector.model.flows import Provenance
from collector.model.keys import key_of, storable_json
from collector.model.records import ComputedBy, EvidenceKind, Job, Origin
from collector.store.changes import Changes
from collector.store.state.reader import StateReader
from collector.store.state.sessions import PendingStatement
from collector.sync.cache.codec import decode, encode
from collector.sync.cache.shapes import ParseKey
from collector.sync.catalog.tables import Table
from collector.sync.plan.replay import Played
from collector.sync.plan.rows import Row
from collector.sync.sessions.state import order_of


def add_pending(played: Iterable[Played], followed: Set[Table], changes: Changes) -> None:
    """The `followed` tables may yet prove to be work tables."""
    text_keys: dict[tuple[ParseKey, Provenance], int] = {}
    for row, outcome, _, _ in played:
        if not (outcome.uncertain or followed):
            continue
        scopes = {row.scope_of(table) for table in outcome.uncertain}
        scopes.update(table.name_scope for table in outcome.actions if table in followed)
        if not any(scopes):
            continue
        key = text_keys.get((row.parse_key, row.provenance))
        if key is None:
            text = encode((tuple(row.parse_key), tuple(row.provenance)))
            key = text_keys[row.parse_key, row.provenance] = key_of(text)
            changes.texts[key] = text
        facts = storable_json(
            (key, row.id, row.scope, row.reporter, row.user, row.job, row.run_id, outcome.temps_key)
        )
        for scope in filter(None, scopes):
            changes.pending.append(
                PendingStatement(scope, row.at, row.execution, row.record, facts)
            )


def load_pending_rows(stored: StateReader, since: Mapping[int, int], span: int) -> list[Row]:
    """Those of each scope from its time in `since`, for at least the `span`."""
    found = {
        (pending.execution, pending.record): (pending, json.loads(pending.row))
        for pending in stored.pending(since, span)
    }
    texts = stored.texts({facts[0] for _, facts in found.values()})
    decoded = {key: _decoded(text) for key, text in texts.items()}
    return [
        _row(pending, *decoded[facts[0]], facts[1:])
        for pending, facts in found.values()
        if facts[0] in decoded
    ]


def _decoded(text: str) -> tuple[ParseKey, Provenance]:
    key, (provider, relation, kind, computed_by, origin, *flags) = decode(text)
    how = EvidenceKind(kind), ComputedBy(computed_by), Origin(origin)
    return ParseKey(*key), Provenance(provider, relation, *how, *flags)


def _row(
    pending: PendingStatement, key: ParseKey, provenance: Provenance, facts: Sequence[Any]
) -> Row:
    id_, scope, reporter, user, job, run_id, temps_key = facts
    return Row(
        id_,
        pending.at,
        order_of(pending.at, id_),
        key,
        key.text,
        scope,
        provenance,
        pending.execution,
        pending.record,
        reporter,
        user,
        job and Job(*job),
        run_id,
        earlier_temps=temps_key,
        recalled=True,
    )
