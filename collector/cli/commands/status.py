from typing import TYPE_CHECKING, Any

from collector.cli.options import Common
from collector.cli.reports import one_line, print_open_problems
from collector.cli.terminal import print_json, print_table, say
from collector.model.remedies import with_remedies
from collector.model.times import iso_or_none, to_micros, utc_now

if TYPE_CHECKING:
    from collector.settings.schema import SourceSettings
    from collector.store.state.progress import SyncRow
    from collector.store.state.status import SourceStatus

_LATE = 60_000_000
_UNITS = (("d", 86_400), ("h", 3_600), ("m", 60))


def command(common: Common) -> None:
    """Show each source's lag, last result and next run."""
    from collector.store.state.status import SourceStatus, source_statuses
    from collector.store.store import NoStore, Store

    settings = common.settings()
    try:
        with Store(settings.store, create=False) as opened, opened.reading() as db:
            stored = {status.name: status for status in source_statuses(opened, db)}
    except NoStore:
        if not settings.sources:
            raise
        stored = {}
    unseen = {
        name: SourceStatus(name, own.type, True, None, None, None, None, [])
        for name, own in settings.sources.items()
    }
    now = to_micros(utc_now())
    sources = [
        _as_json(status, settings.sources.get(name), now)
        for name, status in sorted((unseen | stored).items())
    ]
    if common.wants_json:
        print_json({"sources": sources})
    elif not sources:
        say("No sources yet.")
    else:
        _print(sources)


def _as_json(status: "SourceStatus", own: "SourceSettings | None", now: int) -> dict[str, Any]:
    def read_to(position: int | None) -> dict[str, Any]:
        lag = None if position is None else max(now - position, 0) // 1_000_000
        return {"read_to": iso_or_none(position), "lag_seconds": lag}

    enabled = status.enabled and (own is None or own.enabled)
    return {
        "name": status.name,
        "type": status.type,
        "enabled": enabled,
        "schedule": own and own.schedule,
        "held_by": status.holder,
        **read_to(status.read_to),
        "last_sync": status.last_sync and _sync_json(status.last_sync),
        "last_success_at": iso_or_none(status.last_success_at),
        "next_run_at": iso_or_none(status.next_run_at) if enabled else None,
        "overdue": enabled and not status.holder and now - (status.next_run_at or now) > _LATE,
        "open_problems": with_remedies(status.open_problems),
        "relations": [
            {"name": c.relation, "mode": c.mode, **read_to(c.position)} for c in status.cursors
        ],
    }


def _sync_json(sync: "SyncRow") -> dict[str, Any]:
    return {
        "id": sync.id,
        "status": sync.status,
        "started_at": iso_or_none(sync.started_at),
        "finished_at": iso_or_none(sync.finished_at),
        "rows": sync.report.get("rows"),
        "error": sync.error,
    }


def _print(sources: list[dict[str, Any]]) -> None:
    print_table(("SOURCE", "STATE", "LAG", "LAST_SYNC", "RESULT", "NEXT_RUN"), map(_row, sources))
    for source in sources:
        if (last := source["last_sync"]) and last["error"]:
            say(f"{source['name']}: {one_line(last['error'])} (see `lineage syncs {last['id']}`)")
        print_open_problems(source["name"], source["open_problems"])
    if any(source["overdue"] for source in sources):
        say("A sync is overdue: is `lineage run` running?")


def _row(source: dict[str, Any]) -> list[str]:
    last = source["last_sync"]
    waiting = "overdue" if source["overdue"] else "idle" if source["enabled"] else "off"
    return [
        source["name"],
        "syncing" if source["held_by"] else waiting,
        _span(source["lag_seconds"]),
        _short(last and last["started_at"]),
        last["status"] if last else "-",
        _short(source["next_run_at"]),
    ]


def _short(time: str | None) -> str:
    return f"{time[:19]}Z" if time else "-"


def _span(seconds: int | None) -> str:
    if seconds is None:
        return "-"
    return next((f"{seconds // n}{unit}" for unit, n in _UNITS if seconds >= 2 * n), f"{seconds}s")
