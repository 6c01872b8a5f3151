from functools import partial
from typing import Annotated

import typer

from collector.cli import asking
from collector.cli.options import Common


def command(
    common: Common,
    asked: asking.NameOptions,
    depth: Annotated[int, typer.Option(min=1, max=200, help="Most steps.")] = 200,
    limit: asking.LimitOption = 1000,
    direct: Annotated[
        bool,
        typer.Option("--direct", help="Leave out what a column only joins, filters or groups."),
    ] = False,
    unfolded: Annotated[
        bool, typer.Option("--all", help="List everything that is reached, with its path.")
    ] = False,
    fail_on_impact: Annotated[
        bool,
        typer.Option("--fail-on-impact", help="Exit with 1 if anything needs or reads it."),
    ] = False,
) -> None:
    """Show what breaks if a table or column changes."""
    from collector.cli.impact_text import print_impact
    from collector.graph.names import find
    from collector.graph.questions.impact import impact

    with common.transaction() as tx:
        found = impact(tx, find(tx, asked.named()), depth, limit, direct=direct)
    common.show(found, partial(print_impact, unfolded=unfolded))
    if fail_on_impact and (found["total"] or found["readers"]):
        raise typer.Exit(1)
