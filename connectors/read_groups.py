"""Reads, grouped in the warehouse by query, reader and UTC day.

A group is always counted from its midnight, and sync adds only what it has grown by. So the key
of a read must depend on neither the slice nor rows that arrive later, or it would count twice.
"""

from datetime import timedelta

from collector.model.plugin import (
    AssetKind,
    Ignored,
    Reader,
    ReaderKind,
    Record,
    RunStatus,
    Statement,
    TableRead,
    Window,
)

# How long before a read its session may have made a temporary table or changed its defaults.
SESSION_REACH = timedelta(days=1)

# These patterns go into SQL. They hold no quote or backslash, whose escapes differ by warehouse.
COMMENT = "/[*](?s:.*?)[*]/|--.*"
# Ids that a BI tool changes on every query, and that would put each read in a group of its own.
PER_RUN_ID = (
    "(history_slug|history_id|request-id|queryHash|trace_id|ActivityId|activity.id|/runs)"
    '[": /]+[A-Za-z0-9_-]+'
)


def reads_relation(relation: str) -> str:
    """With a cursor of their own, reads go back over `lookback` when they are first collected."""
    return f"{relation} (reads)"


def from_midnight(window: Window) -> Window:
    return window._replace(start=window.start.replace(hour=0, minute=0, second=0, microsecond=0))


def read_group(
    one: Record,
    key: str,
    size: int,
    *,
    in_session: bool = False,
    native: tuple[TableRead, ...] = (),
) -> Record:
    """The group that `one`, its last read, stands for. `in_session`: they share its session."""
    read = single_read(one)
    if not isinstance(read, Statement):
        return read
    session = read.session if in_session else None
    return read._replace(id=f"reads-{key}", group_size=int(size), session=session, reads=native)


def single_read(select: Record) -> Record:
    """A SELECT as a read alone. Its edges to a dashboard come from the history of statements."""
    if not isinstance(select, Statement):
        return select
    if not select.is_use:
        return Ignored()
    if select.target and select.target_kind is AssetKind.DASHBOARD:
        name = f"{select.target.namespace}:{select.target.name}"
        select = select._replace(reader=Reader(ReaderKind.DASHBOARD, name))
    return select._replace(target=None, target_kind=None, fallback=())


def uncounted(select: Record, *, is_needed: bool = False) -> Record:
    """A SELECT among single statements: its group counts it, so only its edges and failure tell."""
    if not isinstance(select, Statement):
        return select
    fails_a_run = select.status is not RunStatus.SUCCEEDED and select.job is not None
    if select.target is None and not fails_a_run and not is_needed:
        return Ignored()
    return select._replace(is_use=False)
