from typing import Annotated

import typer

from collector.cli import asking
from collector.cli.options import Common
from collector.cli.terminal import print_json, print_table, say


def command(
    common: Common,
    column: Annotated[
        str,
        typer.Argument(
            metavar="COLUMN", help="A column's name (* is any text), table.column or a field."
        ),
    ],
    namespace: asking.NamespaceOption = None,
    limit: asking.LimitOption = 1000,
) -> None:
    """List every place to which a column is copied or transformed, across sources."""
    from collector.cli.lineage_text import dotted, print_blind_spots, print_joins, print_windows
    from collector.graph.questions.trace import trace

    with common.transaction() as tx:
        found = trace(tx, column, namespace=namespace, limit=limit)
    if common.wants_json:
        print_json(found)
        return
    print_table(
        ("COLUMN", "HOW", "NAMESPACE", "EXPRESSION"),
        (
            (
                "  " * place["distance"] + dotted(place["asset"]["label"], place["column"]),
                place["how"] + " (superseded)" * place["superseded"],
                place["asset"]["namespace"],
                " ".join((place["expression"] or "").split()),
            )
            for place in found["places"]
        ),
    )
    if found["joins"] or found["windows"]:
        say()
    print_joins(found["joins"])
    print_windows(found["windows"])
    if found["truncated"]:
        say(f"Left out: at least {found['left_out']} more; see --limit.")
    print_blind_spots(found["blind_spots"])
