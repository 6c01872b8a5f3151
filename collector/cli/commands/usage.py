from functools import partial
from typing import Annotated

import typer

from collector.cli import asking
from collector.cli.options import Common


def command(
    common: Common,
    asked: asking.NameOptions,
    since: Annotated[
        str | None, typer.Option(metavar="T", help="Count reads since then. Default: all.")
    ] = None,
    unfolded: Annotated[bool, typer.Option("--all", help="List every reader and column.")] = False,
) -> None:
    """Show who reads a table or column, how often, and when last."""
    from collector.cli.usage_text import print_usage
    from collector.graph.names import find
    from collector.graph.questions.usage import usage

    start = asking.micros(since, "--since")
    with common.transaction() as tx:
        found = usage(tx, find(tx, asked.named()), start)
    common.show(found, partial(print_usage, unfolded=unfolded))
