import getpass
import sys
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from collector.cli.options import Common
from collector.cli.terminal import print_json, say
from collector.graph.words import counted
from collector.model.errors import LineageError, UsageError
from collector.model.times import to_micros, utc_now

if TYPE_CHECKING:
    from collector.store.db import Db
    from collector.store.maintenance.forgetting import Forgotten, Target


def command(
    common: Common,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Forget all of this source.")
    ] = None,
    sync_id: Annotated[
        int | None, typer.Option("--sync", metavar="ID", min=1, max=2**62, help="Forget one sync.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
) -> None:
    """Remove what only one source or one sync contributed, so it can be collected afresh."""
    from collector.store.maintenance.forgetting import find_source, find_sync, forget, preview
    from collector.store.state.leases import hold_source
    from collector.store.store import Store

    if (source is None) == (sync_id is None):
        raise UsageError("give either --source NAME or --sync ID")
    settings = common.settings()
    with Store(settings.store, create=False, patience=settings.daemon.lease) as opened:
        with opened.reading() as db:
            target = find_sync(db, sync_id) if sync_id else find_source(db, source or "")
        keep = target.source in settings.sources
        with hold_source(opened, target.source_id, target.source, settings.daemon.lease) as lease:
            if dry_run or not yes or not common.wants_json:
                with lease.writing() as db:
                    found = preview(db, target, keep_source=keep)
                if not common.wants_json:
                    _print_preview(target, found)
                elif dry_run or not sys.stdin.isatty():
                    _print_result(target, found, done=False)
                if dry_run:
                    return
                if not yes:
                    _ask(target, found)
            with lease.writing() as db:
                found = forget(db, target, keep_source=keep)
                _record(db, target, found)
    if common.wants_json:
        _print_result(target, found, done=True)
    else:
        say(f"Forgot {_named(target)}: {_edges(found)} removed.")


def _named(target: "Target") -> str:
    if target.sync_id:
        return f"sync {target.sync_id} of {target.source}"
    return f"source {target.source}"


def _edges(found: "Forgotten") -> str:
    tables, columns = found.removed["table_edges"], found.removed["column_edges"]
    return f"{counted(tables, 'table edge')} and {counted(columns, 'column edge')}"


def _print_preview(target: "Target", found: "Forgotten") -> None:
    say(f"Forgetting {_named(target)} would remove:")
    for name, count in found.removed.items():
        if count or name.endswith("edges"):
            say(f"  {name.replace('_', ' '):<14}{count:>12,}")
    if found.examples:
        say("Among the table edges:")
    for source, target_name in found.examples:
        say(f"  {source} -> {target_name}")
    if found.kept_edges:
        say(f"{counted(found.kept_edges, 'edge')} that it showed would stay, on other evidence.")
    sys.stdout.flush()


def _print_result(target: "Target", found: "Forgotten", *, done: bool) -> None:
    print_json({"source": target.source, "sync": target.sync_id, "done": done, **asdict(found)})


def _ask(target: "Target", found: "Forgotten") -> None:
    if not sys.stdin.isatty():
        raise UsageError("nothing was removed; add --yes to go ahead")
    if not typer.confirm(f"Forget {_named(target)}, with {_edges(found)}?", err=True):
        raise LineageError("nothing was removed")


def _record(db: "Db", target: "Target", found: "Forgotten") -> None:
    from collector.store.admin.changes import ChangeRow, record_change

    who = "command line"
    # A container's user may have no name.
    with suppress(KeyError, OSError):
        who = getpass.getuser()
    now = to_micros(utc_now())
    record_change(db, ChangeRow(0, now, who, "forget", _named(target), None, _edges(found)), ())
