from typing import Annotated, Literal

import typer

from collector.cli import asking
from collector.cli.options import Common


def command(
    common: Common,
    pattern: Annotated[
        str | None,
        typer.Argument(
            metavar="[PATTERN]", help="Only this database, schema or table. * is any text."
        ),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="T", help="Only reads since then count. Default: all.")
    ] = None,
    level: Annotated[Literal["table", "column"], typer.Option(help="What to list.")] = "table",
    limit: Annotated[int | None, typer.Option(min=1, help="List at most this many.")] = None,
) -> None:
    """List the tables or columns that nobody reads and that feed nothing in use."""
    from collector.cli.usage_text import print_unused
    from collector.graph.permissions.transaction import Paging
    from collector.graph.questions.unused import unused

    start, paging = asking.micros(since, "--since"), Paging(0, limit) if limit else None
    with common.transaction() as tx:
        found = unused(tx, pattern, start, of_columns=level == "column", paging=paging)
    common.show(found, print_unused)
