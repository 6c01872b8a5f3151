from typing import Annotated

import typer

from collector.cli import asking
from collector.cli.options import ConfigOption, Format, FormatOption, StoreOption
from collector.cli.terminal import print_json


def command(
    name: asking.NameArgument,
    column: asking.ColumnOption = None,
    namespace: asking.NamespaceOption = None,
    since: Annotated[
        str | None, typer.Option(metavar="T", help="Count reads since then. Default: all.")
    ] = None,
    unfolded: Annotated[bool, typer.Option("--all", help="List every reader and column.")] = False,
    output: FormatOption = Format.TEXT,
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Show who reads a table or column, how often, and when last."""
    from collector.cli.usage_text import print_usage
    from collector.graph.names import Named, find
    from collector.graph.questions.usage import usage

    start = asking.micros(since, "--since")
    with asking.open_transaction(store, config) as tx:
        found = usage(tx, find(tx, Named(name, column, namespace)), start)
    if output is Format.JSON:
        print_json(found)
    else:
        print_usage(found, unfolded=unfolded)
