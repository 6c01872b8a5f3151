import json
import sys
from typing import Annotated, Literal

import typer

from collector.cli.options import StoreOptions
from collector.cli.terminal import printable


def command(
    common: StoreOptions,
    tag: Annotated[
        str, typer.Argument(metavar="TAG", help="A key, a value or key=value, in any case.")
    ],
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="The most places.")] = 20_000,
    output: Annotated[
        Literal["text", "json", "csv"], typer.Option("--format", help="How to print the result.")
    ] = "text",
) -> None:
    """List every place that has a tag or inherits it, with its path, owner and readers."""
    from collector.cli.tag_text import print_tagged
    from collector.exchange.tag_report import report_as_csv
    from collector.graph.questions.tagged import tagged

    with common.transaction() as tx:
        report = tagged(tx, tag, limit)
    if output == "json":
        # Indenting takes longer than the answer, and nobody reads so long a one.
        print(json.dumps(report, indent=2 if len(report["items"]) <= 1000 else None))
    elif output == "text":
        print_tagged(report)
    else:
        sys.stdout.buffer.write(report_as_csv(report).encode())
        for spot in report["blind_spots"]:
            print(f"warning: {printable(spot['message'])}", file=sys.stderr)
