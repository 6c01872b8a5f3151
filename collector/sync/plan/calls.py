"""CALLs whose statements have history rows of their own, and the rows that end a batch."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from collector.model.keys import key_of
from collector.model.records import Statement
from collector.model.routines import SessionMemory
from collector.sync.plan.earlier import MOST_QUERIES
from collector.sync.plan.replay import Inputs, Played, Replay
from collector.sync.plan.rows import Row, Timed, session_keys
from collector.sync.sessions.memory import LAST_ROWS, Position, recalled, remember
from collector.sync.sessions.state import PARSED

# A session that has been quiet for longer is taken to be in no CALL, and to scan no result.
_QUIET = 3_600_000_000
# When the next rows are not yet known, this many of the latest sessions keep their queries.
_OPEN_SESSIONS = 100


def skip_calls_with_children(replay: Replay) -> Inputs | None:
    """If another row of its session wrote an edge of the procedure, the history shows the
    procedure's statements. They say what really ran, so the CALL itself adds nothing."""
    if not replay.earlier.routines.words:
        return None
    calls = [played for played in replay.played if played.row.scope and _reads_procedure(played)]
    written: dict[int | None, set[int]] = {played.row.scope: set() for played in calls}
    for played in replay.played if calls else ():
        if played.row.scope in written:
            written[played.row.scope] |= _own_edges([played])
    covered: dict[Row, Row] = {}
    for played in calls:
        row, edges = played.row, _edges(played)
        stored = recalled(replay.sessions, LAST_ROWS, row.scope, row.order).edges
        if not (edges.isdisjoint(written[row.scope]) and edges.isdisjoint(stored)):
            covered[row] = replace(row, has_children=True)
    return replay.inputs.with_rows(covered) if covered else None


def remember_last_rows(replay: Replay, batch: Sequence[Timed], coming: Sequence[Timed]) -> None:
    """The next batch may begin with a RESULT_SCAN of these rows, or with the CALL that ran them."""
    sessions, scans = replay.sessions, replay.cache.dialect.statements.result_scan
    has_routines = bool(replay.earlier.routines.words)
    if not (replay.played and (scans or has_routines)):
        return
    since = replay.played[-1].row.at - _QUIET
    remembered = {scope for scope, held in sessions.scopes.items() if (LAST_ROWS, PARSED) in held}
    by_session: dict[int, list[Played]] = {}
    for played in replay.played:
        row = played.row
        is_open = row.at >= since or row.scope in remembered
        if is_open and row.scope and row.reporter == PARSED and not row.recalled:
            by_session.setdefault(row.scope, []).append(played)
    may_scan = _may_scan(replay, by_session, batch, coming) if scans else set()
    for scope, own in by_session.items():
        if not (has_routines or scope in may_scan or scope in remembered):
            continue
        row, last = own[-1].row, own[-MOST_QUERIES:]
        has_query = scans and any(played.outcome.shape.uses.is_query for played in last)
        before = recalled(sessions, LAST_ROWS, scope, row.order)
        has_query |= len(own) < MOST_QUERIES and any(query.text for query in before.queries)
        has_query &= scope in may_scan
        queries = replay.earlier.statements_before(row, inclusive=True) if has_query else []
        edges = {*before.edges, *_own_edges(own)} if has_routines else set()
        memory = SessionMemory(queries=tuple(queries[-MOST_QUERIES:]), edges=tuple(sorted(edges)))
        if memory != before:
            remember(sessions, LAST_ROWS, Position(scope, row.order, row.execution), memory)


def _may_scan(
    replay: Replay,
    by_session: dict[int, list[Played]],
    batch: Sequence[Timed],
    coming: Sequence[Timed],
) -> set[int]:
    """Most sessions run queries, and keeping those of all would cost more than their reads."""
    if not coming:
        latest = sorted(by_session, key=lambda scope: by_session[scope][-1].row.at)
        return set(latest[-_OPEN_SESSIONS:])
    scope_of = session_keys(replay.cache.source.name, replay.cache.source.namespace)
    open_sessions = {record.session for _, record in batch if isinstance(record, Statement)}
    return {
        scope_of(record.session)
        for _, record in coming
        if isinstance(record, Statement) and record.session in open_sessions
        if record.session and _scans_result(record.text)
    }


def _scans_result(text: str) -> bool:
    folded = text.lower()
    return "result_scan" in folded or "last_query_id" in folded


def _reads_procedure(played: Played) -> bool:
    shape = played.outcome.shape
    earlier = shape.parse_key.earlier if shape.uses.calls_procedure else None
    return earlier is not None and any(r.kind == "PROCEDURE" for r in earlier.routines)


def _edges(played: Played) -> set[int]:
    writes = played.outcome.writes
    return {key_of(source.name, write.target.name) for write in writes for source in write.sources}


def _own_edges(rows: Iterable[Played]) -> set[int]:
    """Those of the rows that we parsed, and that are no CALL."""
    own = (p for p in rows if p.row.reporter == PARSED and not p.outcome.shape.uses.calls_procedure)
    return set[int]().union(*map(_edges, own))
