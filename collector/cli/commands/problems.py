from typing import Annotated

import typer

from collector.cli.asking import open_store
from collector.cli.options import ConfigOption, Format, FormatOption, StoreOption
from collector.cli.reports import one_line
from collector.cli.terminal import print_json, say
from collector.model.errors import UsageError
from collector.model.problems import ProblemCode
from collector.model.times import iso_or_none


def command(
    sync: Annotated[
        int | None, typer.Option(metavar="ID", min=1, max=2**62, help="Only this sync's.")
    ] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this source's.")] = None,
    code: Annotated[str | None, typer.Option(help="Only this reason.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many to list.")] = 50,
    store: StoreOption = None,
    config: ConfigOption = None,
    format_: FormatOption = Format.TEXT,
) -> None:
    """List the statements that were not understood in full, newest first."""
    from collector.store.maintenance.forgetting import find_source
    from collector.store.state.progress import recent_problems, recent_syncs

    # A mistyped filter must not pass for "No problems".
    if code is not None and code not in set(ProblemCode):
        raise UsageError(f"--code: {code} is not one of {', '.join(sorted(ProblemCode))}")
    with open_store(store, config) as opened, opened.reading() as db:
        if source is not None:
            find_source(db, source)
        if sync and [row.id for row in recent_syncs(db, before=sync + 1, limit=1)] != [sync]:
            raise UsageError(f"there is no sync {sync}; `lineage syncs` lists them")
        sync_ids = [sync] if sync else None
        found = recent_problems(db, sync_ids=sync_ids, source=source, code=code, limit=limit + 1)
    found, truncated = found[:limit], len(found) > limit
    if format_ is Format.JSON:
        shown = ("relation", "code", "message", "rows", "statement_id", "sql")
        listed = [
            {"sync": sync_id, "source": name, "at": iso_or_none(problem.at)}
            | {key: getattr(problem, key) for key in shown}
            for sync_id, name, problem in found
        ]
        print_json({"problems": listed, "truncated": truncated})
        return
    for sync_id, name, problem in found:
        rows = f"{problem.rows:,} rows, such as " if problem.rows > 1 else ""
        say(f"{problem.code}: {rows}{problem.statement_id} ({name}, sync {sync_id})")
        say(f"  {problem.message}")
        if problem.sql:
            say(f"  {one_line(problem.sql)}")
    if truncated:
        say("There are more; raise --limit.")
    elif not found:
        say("No problems.")
