from typing import Annotated

import typer

from collector.cli.options import Common
from collector.cli.reports import one_line
from collector.cli.terminal import print_json, say
from collector.model.errors import UsageError
from collector.model.problems import ProblemCode


def command(
    common: Common,
    sync: Annotated[
        int | None, typer.Option(metavar="ID", min=1, max=2**62, help="Only this sync's.")
    ] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this source's.")] = None,
    code: Annotated[str | None, typer.Option(help="Only this reason.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many to list.")] = 50,
    mended: Annotated[bool, typer.Option("--mended", help="Also those since mended.")] = False,
) -> None:
    """List what was not understood in full and is not yet mended, newest first."""
    from collector.graph.permissions.transaction import Paging
    from collector.graph.questions.sources import list_problems
    from collector.store.maintenance.forgetting import find_source
    from collector.store.state.progress import recent_syncs

    # A mistyped filter must not pass for "No problems".
    if code is not None and code not in set(ProblemCode):
        raise UsageError(f"--code: {code} is not one of {', '.join(sorted(ProblemCode))}")
    with common.transaction() as tx:
        if source is not None:
            find_source(tx.db, source)
        if sync and [row.id for row in recent_syncs(tx.db, before=sync + 1, limit=1)] != [sync]:
            raise UsageError(f"there is no sync {sync}; `lineage syncs` lists them")
        page = list_problems(tx, sync, source, code, Paging(0, limit), mended=mended)
    found, truncated = page["items"], page["next"] is not None
    if common.wants_json:
        listed = [{"sync": problem["sync_id"], **problem} for problem in found]
        print_json({"problems": listed, "truncated": truncated})
        return
    for problem in found:
        rows = f"{problem['rows']:,} rows, such as " if problem["rows"] > 1 else ""
        origin = f"{problem['source']}, sync {problem['sync_id']}"
        origin += "" if problem["open"] else ", since read again"
        say(f"{problem['code']}: {rows}{problem['statement_id']} ({origin})")
        say(f"  {problem['message']}")
        if problem["sql"]:
            say(f"  {one_line(problem['sql'])}")
        if problem["open"]:
            say(f"  To mend it: {problem['remedy']}")
    if truncated:
        say("There are more; raise --limit.")
    elif not found:
        say("No problems.")
