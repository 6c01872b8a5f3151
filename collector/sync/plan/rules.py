"""The reasons to replay a batch again. Each is a `Rule`; the first that applies is used."""

from collections.abc import Iterator
from dataclasses import replace

from collector.model.flows import Dropped
from collector.model.names import AssetKind
from collector.model.steps import AlterColumns, TableSchema, Write
from collector.sync.catalog.tables import Table
from collector.sync.plan.calls import skip_calls_with_children
from collector.sync.plan.fixed_point import Rule
from collector.sync.plan.outcomes import Outcome
from collector.sync.plan.pending import load_pending_rows
from collector.sync.plan.replay import Inputs, Replay
from collector.sync.plan.rows import NO_TEMPS, Row
from collector.sync.plan.work_tables import bridge_work_tables
from collector.sync.sessions.state import PARSED, Sessions, TempKey, Version, just_after
from collector.sync.sessions.temp_tables import is_created


def infer_columns_before_alters(replay: Replay) -> Inputs | None:
    """If the catalog has (a, b) and the batch adds b, the rows before that saw only (a)."""
    if not any(outcome.alterations for outcome in replay.outcomes):
        return None
    changes: dict[Table, list[tuple[int, AlterColumns]]] = {}
    for row, outcome, counts, _ in replay.played:
        if outcome.alterations and counts:
            for table, change in outcome.alterations:
                changes.setdefault(table, []).append((row.at, change))
    earlier = [
        (table, version)
        for table, alters in changes.items()
        if (version := replay.catalog.current(table).before(alters, replay.cache.dialect))
    ]
    return replace(replay.inputs, earlier_ddl=earlier) if earlier else None


def date_new_tables(replay: Replay) -> Inputs | None:
    """The catalog lists a table that a plain CREATE makes after a row has searched for it."""
    if not replay.catalog.members.was_searched:
        return None
    found: set[str] = set()
    met: set[str] = set()
    created_at: dict[str, int] = {}
    for row, outcome, _, _ in replay.played:
        is_plain = outcome.shape.words.isdisjoint(("replace", "exists", "alter", "refresh"))
        for name, kind in outcome.presence:
            if is_plain and isinstance(kind, AssetKind) and name in found and name not in met:
                created_at[name] = row.at
        searched = {
            name
            for table, state in outcome.depends
            if table.is_search and isinstance(state, TableSchema)
            for name in state.columns
        }
        found |= searched
        met.update(name for name, kind in outcome.presence if not (kind and name in searched))
    return replace(replay.inputs, created_at=created_at) if created_at else None


def order_same_instant(replay: Replay) -> Inputs | None:
    """Rows with one timestamp go by id, but a temporary table is used after its CREATE and
    before its DROP."""
    moved: dict[Row, Row] = {}
    by_execution: dict[int, Row] = {}

    def now(row: Row) -> Row:
        return moved.get(row, row)

    for row, outcome, _, _ in replay.played:
        if not outcome.uncertain or row.reporter != PARSED:
            continue
        for table in outcome.uncertain:
            # A content's key shows that the row found the table.
            if row not in moved and type(dict(outcome.depends)[table]) is int:
                continue
            for version in _missed_versions(now(row), outcome, table, replay.sessions):
                if version.content:
                    moved[row] = replace(row, order=just_after(version.order, row.id))
                    continue
                by_execution = by_execution or {
                    r.execution: r for r in replay.inputs.rows if r.reporter == PARSED
                }
                drop = by_execution.get(version.execution)
                if drop and now(drop).order < now(row).order:
                    moved[drop] = replace(drop, order=just_after(now(row).order, drop.id))
    return replay.inputs.with_rows(moved) if moved else None


def _missed_versions(
    row: Row, outcome: Outcome, table: Table, sessions: Sessions
) -> Iterator[Version]:
    """If the row found no such temporary table: a later CREATE of its instant, or else DROPs."""
    scope = row.scope_of(table)
    # DROP IF EXISTS is right to come before the table is made.
    if not scope or scope not in sessions.scopes or Dropped(table.stored_name) in outcome.dropped:
        return
    earlier = sessions.before(scope, table.key, PARSED, row.order)
    if earlier and earlier.content:
        return
    versions = sessions.at_instant(TempKey(scope, table.key, PARSED), row.at)
    if any(not v.content and v.execution == row.execution for v in versions):
        return
    others = [version for version in versions if version.execution != row.execution]
    creates = [version for version in others if _creates(version) and version.order > row.order]
    yield from creates[:1] or (version for version in others if not version.content)


def _creates(version: Version) -> bool:
    temp = version.content.part if version.content else None
    return isinstance(temp, Write) and is_created(temp)


def recall_pending(replay: Replay) -> Inputs | None:
    """A backfill that changes a temporary table brings back the stored statements that follow."""
    if not replay.sessions.added:
        return None
    since = {key.scope: version.order[0] for key, version in reversed(replay.sessions.added)}
    pending = load_pending_rows(replay.cache.stored, since, replay.sessions.lifetime)
    rows = {(row.execution, row.record): row for row in replay.inputs.rows} if pending else {}
    changed, added = {}, []
    for stored in pending:
        if (row := rows.get((stored.execution, stored.record))) is None:
            added.append(stored)
        elif _is_plain_reread(row):
            changed[row] = replace(row, earlier_temps=stored.earlier_temps)
    return replay.inputs.with_rows(changed, added) if changed or added else None


def reread_hidden_tables(replay: Replay) -> Inputs | None:
    """A new row creates a temporary table with a listed table's name, so the session's rows that
    were read before, and took it for the listed one, count again."""
    again = [p for p in replay.played if p.row.earlier_gaps is not None and _is_plain_reread(p.row)]
    if not again:
        return None
    hidden = {
        (row.scope, table)
        for row, outcome, _, _ in replay.played
        if row.earlier_gaps is None and not row.recalled
        for table, _ in outcome.temps
        if table.listed
    }
    misread = {
        row: replace(row, earlier_temps=NO_TEMPS)
        for row, outcome, _, _ in again
        if any((row.scope, table) in hidden for table in outcome.uncertain)
    }
    return replay.inputs.with_rows(misread) if misread else None


def _is_plain_reread(row: Row) -> bool:
    """It was read before, and no rule has yet found a reason to correct it."""
    return row.earlier_gaps is not None and row.earlier_temps is None


def share_created_tables(replay: Replay) -> Inputs | None:
    """Files come in no order, so a table that one creates is made known to all of them."""
    moves_stages = any(table.name.is_stage for table, _ in replay.catalog.ddl)
    if not moves_stages and not any(played.outcome.gaps for played in replay.played):
        return None
    versions: dict[Table, list[tuple[str, ...] | None]] = {}
    for table, version in replay.catalog.ddl:
        versions.setdefault(table, []).append(version.columns)
    created = replay.inputs.created
    new = {
        table: TableSchema(seen[0])
        for table, seen in versions.items()
        if seen[0] and len(set(seen)) == 1 and table not in created
        if table.name.is_stage or not (table.catalog or table.ddl)
    }
    return replace(replay.inputs, created={**created, **new}) if new else None


HISTORY_RULES = (
    Rule(infer_columns_before_alters, most_times=1),
    Rule(date_new_tables, most_times=1),
    Rule(bridge_work_tables),
    Rule(order_same_instant, most_times=5),
    Rule(skip_calls_with_children),
    Rule(recall_pending),
    Rule(reread_hidden_tables),
)
# Each time follows one more layer of tables that other files create.
SNAPSHOT_RULES = (Rule(share_created_tables, most_times=7),)
