"""`upstream` and `downstream`, which differ only in direction."""

from collections.abc import Callable
from typing import Annotated

import typer

from collector.cli import asking
from collector.cli.options import Common
from collector.cli.terminal import print_json, say


def walk_command(*, upstream: bool, summary: str) -> Callable[..., None]:
    def command(
        common: Common,
        asked: asking.NameOptions,
        depth: Annotated[int, typer.Option("--depth", min=0, max=200, help="Most steps.")] = 20,
        limit: asking.LimitOption = 1000,
        *,
        edges: asking.EdgeOptions,
        fields: Annotated[
            bool, typer.Option("--fields", help="In JSON too, end a column's edges at fields.")
        ] = False,
    ) -> None:
        from collector.cli.lineage_text import print_windows
        from collector.cli.tree import Tree
        from collector.graph.questions.graphs import graph
        from collector.graph.questions.neighbourhood import View

        view = View(
            asked.named(),
            upstream=depth if upstream else 0,
            downstream=0 if upstream else depth,
            limit=limit,
            wanted=edges.filter(),
            fields=fields or not common.wants_json,
        )
        with common.transaction() as tx:
            found = graph(tx, view)
        if common.wants_json:
            print_json(found)
            return
        for line in Tree(found, upstream=upstream, depth=depth).lines():
            say(line)
        print_windows(found["windows"] if upstream else [])
        if found["truncated"]:
            left = found["left_out"]
            say(f"Left out: at least {left['nodes']} nodes and {left['edges']} edges; see --limit.")
        elif depth and not (found["summary"]["edges"] or (upstream and found["windows"])):
            say(f"Nothing is known {'upstream' if upstream else 'downstream'} of it.")

    command.__doc__ = summary
    return command
