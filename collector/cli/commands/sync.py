import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from collector.cli.from_options import FromOptions
from collector.cli.options import Common, moment, valued
from collector.cli.reports import print_report
from collector.cli.terminal import print_json, printable
from collector.model.errors import LineageError, UsageError

if TYPE_CHECKING:
    from collector.settings.schema import Settings
    from collector.store.store import Store
    from collector.sync.report import Report
    from collector.sync.sources import Source


def command(
    common: Common,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="SOURCE", help="Default: all that are on.")
    ] = None,
    since: Annotated[str | None, valued("--since", "T", "Read from this time, or 7d ago.")] = None,
    until: Annotated[str | None, valued("--until", "T", "Read up to this time.")] = None,
    path: Annotated[
        Path | None, valued("--from", "PATH", "Exported history, code, a folder or a dbt project.")
    ] = None,
    *,
    options: FromOptions,
    reread: Annotated[
        bool, typer.Option("--reread", help="Also read the files and catalogs that are unchanged.")
    ] = False,
    fail_on_problems: Annotated[
        bool, typer.Option("--fail-on-problems", help="Exit 3 if a row was not understood in full.")
    ] = False,
) -> None:
    """Collect once, from the configured sources or from files."""
    from collector.cli.first_question import suggest_question
    from collector.cli.syncing import exit_status, sync_all
    from collector.store.store import Store
    from collector.sync.from_path import option_of

    start, end = moment(since, "--since"), moment(until, "--until")
    if start and end and start >= end:
        raise UsageError("--since must be earlier than --until")
    settings = common.settings()
    results: dict[str, Report | LineageError] = {}
    if path is not None:
        if names:
            raise UsageError(
                "give either source names or --from; --source names what --from collects"
            )
        sources = [options.source_at(path, settings)]
    elif given := options.given():
        raise UsageError(f"{option_of(next(iter(given)))} goes with --from")
    else:
        sources, mistakes = _configured(names, settings)
        results |= mistakes
        for mistake in mistakes.values():
            print(f"error: {printable(str(mistake), keep_lines=True)}", file=sys.stderr)

    with Store(settings.store, patience=settings.daemon.lease) as opened:
        chosen = (
            sources
            if names or path
            else _switched_on(opened, sources, settings.sources.keys() - results)
        )
        for each, result in zip(
            chosen, sync_all(opened, chosen, settings, start, end, reread=reread), strict=True
        ):
            results[each.name] = result
            if isinstance(result, LineageError):
                said = f"{each.name}: {result}" if len(chosen) > 1 else str(result)
                print(f"error: {printable(said, keep_lines=True)}", file=sys.stderr)
            elif not common.wants_json:
                print_report(result.as_json())
        if not common.wants_json:
            synced = [name for name, r in results.items() if not isinstance(r, LineageError)]
            suggest_question(opened, synced, common.as_arguments())
    if common.wants_json:
        print_json(_as_json(results))
    raise typer.Exit(exit_status([*results.values()], fail_on_problems=fail_on_problems))


def _as_json(results: dict[str, "Report | LineageError"]) -> dict[str, Any]:
    return {
        "syncs": [r.as_json() for r in results.values() if not isinstance(r, LineageError)],
        "errors": [
            {"source": name, "error": str(result)}
            for name, result in results.items()
            if isinstance(result, LineageError)
        ],
    }


def _configured(
    names: list[str] | None, settings: "Settings"
) -> tuple[list["Source"], dict[str, UsageError]]:
    """The sources to sync, and the mistakes of those that cannot be. Raises if none can."""
    from collector.sync.sources import open_source

    if not names and not settings.sources:
        raise UsageError(
            "no sources are configured: write lineage.yaml, or read an export with "
            "--from PATH --dialect D"
        )
    for name in names or ():
        if name not in settings.sources and Path(name).is_file():
            raise UsageError(f"{name} is a file, not a source: use --from {name} --dialect D")
    wanted = names or [name for name, own in settings.sources.items() if own.enabled]
    sources, mistakes = [], {}
    for name in dict.fromkeys(wanted):
        try:
            sources.append(open_source(name, settings))
        except UsageError as error:
            if name not in settings.sources:
                raise
            mistakes[name] = error
    if mistakes and not sources:
        raise UsageError("\n".join(map(str, mistakes.values())))
    return sources, mistakes


def _switched_on(store: "Store", sources: list["Source"], names: set[str]) -> list["Source"]:
    from collector.store.state.progress import is_enabled

    with store.reading() as db:
        on = [source for source in sources if is_enabled(db, source.name)]
    for name in sorted(names - {source.name for source in on}):
        print(f"{name} is switched off; name it to sync it anyway", file=sys.stderr)
    return on
