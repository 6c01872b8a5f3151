from typing import Annotated

import typer

from collector.cli.asking import NamespaceOption
from collector.cli.options import Common
from collector.cli.terminal import print_json, say


def command(
    common: Common,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A table or table.column.")],
    target: Annotated[str, typer.Argument(metavar="TARGET", help="What it feeds.")],
    namespace: NamespaceOption = None,
    target_namespace: Annotated[
        str | None, typer.Option(metavar="NS", help="The target's, where it differs.")
    ] = None,
) -> None:
    """Show the evidence for an edge, or for each edge on the shortest path."""
    from collector.cli.lineage_text import (
        edge_label,
        field_lines,
        marks,
        print_blind_spots,
        print_edge,
    )
    from collector.graph.names import Named
    from collector.graph.questions.edges import why

    with common.transaction() as tx:
        start = Named(source, namespace=namespace)
        found = why(tx, start, Named(target, namespace=target_namespace or namespace))
    if common.wants_json:
        print_json(found)
        return
    if not found["direct"]:
        say(f"No direct edge. The shortest path has {len(found['edges'])} steps.")
    for edge in found["edges"]:
        if not found["direct"]:
            say()
        print_edge(edge)
    if found["column_edges"]:
        say()
        say("  Columns")
    for edge in found["column_edges"]:
        # Where no run has shown the table edge, the lines above have said so for all.
        own = [mark for mark in marks(edge) if mark != "derived" or found["edges"][0]["observed"]]
        say(f"    {edge_label(edge)}  ({', '.join(own)})")
        for line in field_lines(edge):
            say(f"      {line}")
    print_blind_spots(found["blind_spots"])
