"""`upstream` and `downstream`, which differ only in direction."""

from collections.abc import Callable
from typing import Annotated

import typer

from collector.cli import asking
from collector.cli.options import ConfigOption, Format, FormatOption, StoreOption
from collector.cli.terminal import print_json, say


def walk_command(*, upstream: bool, summary: str) -> Callable[..., None]:
    def command(
        name: asking.NameArgument,
        column: asking.ColumnOption = None,
        namespace: asking.NamespaceOption = None,
        depth: Annotated[int, typer.Option("--depth", min=0, max=200, help="Most steps.")] = 20,
        limit: asking.LimitOption = 1000,
        observed: asking.ObservedOption = None,
        origin: asking.OriginOption = None,
        seen_since: asking.SeenSinceOption = None,
        hide_superseded: asking.HideSupersededOption = False,
        as_of: asking.AsOfOption = None,
        run: asking.RunOption = None,
        fields: Annotated[
            bool, typer.Option("--fields", help="In JSON too, end a column's edges at fields.")
        ] = False,
        output: FormatOption = Format.TEXT,
        store: StoreOption = None,
        config: ConfigOption = None,
    ) -> None:
        from collector.cli.lineage_text import print_windows
        from collector.cli.tree import Tree
        from collector.graph.names import Named
        from collector.graph.questions.graphs import graph
        from collector.graph.questions.neighbourhood import View

        view = View(
            Named(name, column, namespace),
            upstream=depth if upstream else 0,
            downstream=0 if upstream else depth,
            limit=limit,
            wanted=asking.edge_filter(observed, origin, seen_since, hide_superseded, as_of, run),
            fields=fields or output is Format.TEXT,
        )
        with asking.open_transaction(store, config) as tx:
            found = graph(tx, view)
        if output is Format.JSON:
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
