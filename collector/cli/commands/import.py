import sys
from pathlib import Path
from typing import Annotated

import typer

from collector.cli.options import Common
from collector.cli.terminal import print_json, printable, say


def command(
    common: Common,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="JSON or JSON Lines, gzipped or not; a folder of them; - for standard input.",
        ),
    ],
) -> None:
    """Store OpenLineage events from files."""
    from dataclasses import asdict

    from collector.exchange.openlineage.importing import find_files, import_files
    from collector.model.errors import UsageError
    from collector.store.store import Store

    settings, found = common.settings(), find_files(files)
    with Store(settings.store) as opened:
        result = import_files(opened, settings, found)
    for refusal in result.errors:
        print(f"error: {printable(refusal)}", file=sys.stderr)
    if common.wants_json:
        print_json(asdict(result))
    else:
        say(
            f"{result.stored} events stored, {result.duplicates} already seen, "
            f"{result.refused} refused; {result.new_edges} new edges"
        )
        if result.problems:
            say(f"{result.problems} problems: see `lineage syncs {result.sync}`")
    if result.refused:
        any_taken = result.stored or result.duplicates
        raise typer.Exit(3 if any_taken else UsageError.exit_status)
