from typing import Annotated

import typer

from collector.cli import asking
from collector.cli.options import ConfigOption, Format, FormatOption, StoreOption
from collector.cli.terminal import print_json


def command(
    name: asking.NameArgument,
    column: asking.ColumnOption = None,
    namespace: asking.NamespaceOption = None,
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
    output: FormatOption = Format.TEXT,
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Show what breaks if a table or column changes."""
    from collector.cli.impact_text import print_impact
    from collector.graph.names import Named, find
    from collector.graph.questions.impact import impact

    with asking.open_transaction(store, config) as tx:
        found = impact(tx, find(tx, Named(name, column, namespace)), depth, limit, direct=direct)
    if output is Format.JSON:
        print_json(found)
    else:
        print_impact(found, unfolded=unfolded)
    if fail_on_impact and (found["total"] or found["readers"]):
        raise typer.Exit(1)
