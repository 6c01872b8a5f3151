from typing import Annotated

import typer

from collector.cli import asking
from collector.cli.options import Common
from collector.cli.terminal import print_json, say, say_wrapped


def command(
    common: Common,
    asked: asking.NameOptions,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="T", help="Schema changes since then. Default: the last week of history."
        ),
    ] = None,
    depth: Annotated[int, typer.Option(min=1, max=200, help="Most steps.")] = 200,
) -> None:
    """Show what failed, is overdue or changed upstream of a table or dashboard, earliest first."""
    from collector.cli.lineage_text import path_label, print_blind_spots, say_indented
    from collector.graph.names import find
    from collector.graph.questions.root_cause import root_cause

    with common.transaction() as tx:
        place = find(tx, asked.named())
        found = root_cause(tx, place, asking.micros(since, "--since"), depth)
    if common.wants_json:
        print_json(found)
        return
    # The message ends by repeating the first cause, for programs that show nothing else.
    say_wrapped(found["message"].partition(" The earliest: ")[0])
    for number, cause in enumerate(found["causes"], 1):
        say()
        say_wrapped(f"{number}. {cause['at']}  {cause['message']}", hanging="   ")
        if cause["error"]:
            say_indented(f"error: {cause['error']}", "   ")
        if cause["job"] and cause["job"]["owner"]:
            say(f"   owner: {cause['job']['owner']}")
        say(f"   path: {path_label(cause['path'])}")
    print_blind_spots(found["blind_spots"])
