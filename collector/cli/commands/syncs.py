from typing import Annotated, Any

import typer

from collector.cli.options import Common
from collector.cli.reports import print_report
from collector.cli.terminal import print_json, print_table, say
from collector.model.errors import UsageError
from collector.model.times import iso, iso_or_none

_COUNTS = ("read", "lineage", "no_data", "skipped", "problem")


def command(
    common: Common,
    sync_id: Annotated[
        int | None, typer.Argument(metavar="ID", min=1, max=2**62, help="Show its whole report.")
    ] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this source's.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="How many to list.")] = 20,
) -> None:
    """List past syncs, newest first."""
    from collector.cli.first_question import suggest_question
    from collector.store.maintenance.forgetting import find_source
    from collector.store.state.progress import recent_syncs

    with common.open_store() as opened, opened.reading() as db:
        if source is not None:
            find_source(db, source)
        before = sync_id and sync_id + 1
        found = recent_syncs(db, source=source, before=before, limit=1 if sync_id else limit)
    if sync_id and [row.id for row in found] != [sync_id]:
        raise UsageError(f"there is no sync {sync_id}; `lineage syncs` lists them")
    reports: list[dict[str, Any]] = [
        row.report
        | {"id": row.id, "source": row.source, "status": row.status}
        | {"started_at": iso(row.started_at), "finished_at": iso_or_none(row.finished_at)}
        for row in found
    ]
    if common.wants_json:
        print_json({"syncs": reports})
    elif sync_id and "rows" in reports[0]:
        print_report(reports[0])
        with common.open_store() as opened:
            suggest_question(opened, [reports[0]["source"]], common.as_arguments())
    elif not reports:
        say("No syncs yet.")
    else:
        print_table(
            ("ID", "SOURCE", "STARTED", "STATUS", *map(str.upper, _COUNTS), "NEW_EDGES"),
            (
                [r["id"], r["source"], r["started_at"][:19] + "Z", r["status"]]
                + [r.get("rows", {}).get(count) for count in _COUNTS]
                + [r.get("edges", {}).get("new")]
                for r in reports
            ),
        )
