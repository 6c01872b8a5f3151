import sys
from dataclasses import replace
from typing import Annotated

import typer

from collector.cli import asking
from collector.cli.options import StoreOptions
from collector.cli.terminal import WANTS_JSON
from collector.model.edges import Level
from collector.model.errors import UsageError


def command(
    common: StoreOptions,
    context: typer.Context,
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="Only the edges around this table or table.column."),
    ] = None,
    output: Annotated[
        str,
        typer.Option(
            "--format", metavar="F", help="jsonl, json, csv, openlineage, mermaid or dot."
        ),
    ] = "jsonl",
    level: Annotated[
        Level | None, typer.Option(help="Which edges. Default: table for diagrams, else all.")
    ] = None,
    column: asking.ColumnOption = None,
    namespace: asking.NamespaceOption = None,
    upstream: Annotated[int, typer.Option(min=0, max=200, help="Steps up from NAME.")] = 20,
    downstream: Annotated[int, typer.Option(min=0, max=200, help="Steps down from NAME.")] = 20,
    limit: asking.LimitOption = 10_000,
    *,
    edges: asking.EdgeOptions,
    all_evidence: Annotated[
        bool, typer.Option("--all-evidence", help="In JSON, not only each edge's latest 20 pieces.")
    ] = False,
    case: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NS=]CASE", help="For openlineage: lower, upper or keep. May repeat."
        ),
    ] = None,
    map_namespace: Annotated[
        list[str] | None,
        typer.Option(metavar="OURS=THEIRS", help="For openlineage: another namespace. May repeat."),
    ] = None,
) -> None:
    """Write edges to standard output."""
    from collector.exchange.exports import find_format
    from collector.exchange.openlineage.renaming import Renaming
    from collector.graph.names import Named
    from collector.graph.questions.edges import select_edges
    from collector.graph.questions.neighbourhood import View

    if name is None and (column or namespace):
        raise UsageError("--column and --namespace need a NAME")
    renaming = Renaming.typed(case or (), map_namespace or ())
    chosen = find_format(output, renaming)
    wanted = edges.filter()
    centre = None if name is None else Named(name, column, namespace)
    view = View(centre, None, upstream, downstream, limit=limit, wanted=wanted)
    with common.transaction() as tx:
        if unmatched := renaming.unmatched(tx.db):
            raise UsageError(f"no stored namespace is, or has the scheme, {' or '.join(unmatched)}")
        selection = select_edges(tx, view, level or chosen.usual_level)
        # From here on, an error's JSON would land in the middle of the edges.
        context.meta[WANTS_JSON] = False
        sys.stdout.buffer.writelines(
            chosen.chunks(replace(selection, with_all_evidence=all_evidence))
        )
        sys.stdout.buffer.flush()
    if selection.left_out:
        print(f"warning: --limit left out at least {selection.left_out} edges", file=sys.stderr)
