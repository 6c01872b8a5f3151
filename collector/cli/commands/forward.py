import sys
from typing import Annotated

import typer

from collector.cli.options import Common
from collector.cli.terminal import print_json, print_table, printable


def command(
    common: Common,
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TARGET]...", help="Default: every target that is switched on."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Send all lineage again, not only what has changed.")
    ] = False,
) -> None:
    """Send new and changed lineage to the OpenLineage endpoints under `forward`, once."""
    from dataclasses import asdict

    from collector.exchange.openlineage.forwarding import forward
    from collector.model.errors import UsageError
    from collector.settings.load import forward_target, forward_targets
    from collector.store.store import Store

    settings = common.settings()
    named = {name: forward_target(settings, name) for name in targets or ()}
    chosen = named or forward_targets(settings)
    if not chosen:
        raise UsageError("the settings have no target that is switched on under `forward`")
    with Store(settings.store, create=False) as opened:
        results = [
            forward(opened, name, target, settings.daemon.lease, everything=everything)
            for name, target in chosen.items()
        ]
    if common.wants_json:
        print_json({"targets": [asdict(result) for result in results]})
    else:
        rows = ((r.target, r.status, r.sent, r.unchanged, r.refused) for r in results)
        print_table(("target", "status", "sent", "unchanged", "refused"), rows)
    for result in results:
        causes = [f"the event for {n} was refused with {s}" for n, s in result.refusals.items()]
        for cause in filter(None, (*causes, result.error)):
            print(printable(f"error: {result.target}: {cause}"), file=sys.stderr)
    statuses = {result.status for result in results}
    if statuses != {"succeeded"}:
        raise typer.Exit(1 if statuses == {"failed"} else 3)
