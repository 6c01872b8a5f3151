import os
import shlex
import sys
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from collector import sample
from collector.cli.options import Common, HostOption, PortOption
from collector.cli.reports import print_report
from collector.cli.terminal import print_json, say, say_wrapped
from collector.model.errors import LineageError, UsageError
from collector.model.times import from_micros, utc_now

if TYPE_CHECKING:
    from collector.settings.schema import Settings
    from collector.store.store import Store
    from collector.sync.report import Report

_NAMESPACE = "snowflake://demo"
_WAREHOUSE, _DBT = "demo-warehouse", "demo-dbt"
_STORE_APART = "sqlite:///lineage-demo.db"
_MOST_SYNCS = 1000

# `{shop}` is the folder of the sample's files.
_SHOWN = {
    "Where does this number come from?": "upstream daily_revenue.revenue",
    "What breaks if a view's column is renamed? (`lineage demo --unpack shop` gives the files.)": (
        f"diff {{shop}}/sql {{shop}}/renamed --dialect snowflake --namespace {_NAMESPACE}"
    ),
    "Where does personal data go?": "tagged pii",
    "What does nobody use?": "unused",
}
_TO_TRY = {
    "root-cause revenue_overview": "why the dashboard is behind",
    "impact raw.payments": "what the failed load affects",
    "why stg_payments.amount fct_payments.amount_usd": "an edge's evidence",
    "upstream churn_features": "a model that has never run",
    "problems": "what could not be read",
}
_FIRST_VIEW = "/?asset=SHOP.MARTS.FCT_PAYMENTS&upstream=2&downstream=2"


def command(
    common: Common,
    context: typer.Context,
    serve: Annotated[
        bool, typer.Option("--serve", help="Then serve the viewer, until Ctrl-C.")
    ] = False,
    host: HostOption = None,
    port: PortOption = None,
    unpack: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Only write the sample's files, into a new folder."),
    ] = None,
) -> None:
    """Collect the bundled sample, a small shop's warehouse, and show its lineage."""
    if unpack:
        if serve:
            raise UsageError("--unpack collects nothing, so there is nothing to --serve")
        _unpack(unpack, as_json=common.wants_json)
        return
    settings = common.settings()
    was_chosen = common.store or common.config or os.environ.get("LINEAGE_STORE")
    apart = not was_chosen and _is_in_real_use(settings)
    if apart:
        common.store = _STORE_APART
        settings = common.settings()
    reports = [report.as_json() for report in _collect(settings)]
    if common.wants_json:
        print_json({"syncs": reports})
    else:
        if apart:
            say("Your own store is in use, so the sample goes into lineage-demo.db.")
        _show(context, reports, common.as_arguments(to_run=True))
        _suggest(common.as_arguments())
        if not serve:
            say()
            say("To open the viewer, run this and follow the address that it prints:")
            say(f"  {_command_line('demo --serve', common.as_arguments())}")
    if serve:
        _serve(settings.listening_at(host, port), announce=not common.wants_json)


def _unpack(folder: Path, *, as_json: bool) -> None:
    try:
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty; name a new folder")
        sample.unpack(folder, last_day=utc_now().date() - timedelta(days=1))
    except OSError as error:
        raise UsageError(f"cannot write {folder}: {error.strerror}") from None
    if as_json:
        print_json({"folder": str(folder)})
    else:
        say(f"The sample's files are in {folder}. To collect its history:")
        say(f"  lineage sync --from {shlex.quote(str(folder / 'warehouse'))} --dialect snowflake")


def _show(context: typer.Context, reports: list[dict[str, Any]], options: list[str]) -> None:
    statements, models = (report["rows"]["read"] for report in reports)
    edges = sum(report["edges"]["new"] for report in reports)
    say(f"Read a made-up shop's {statements} statements and {models} dbt nodes: {edges} new edges.")
    root = context.find_root()
    with TemporaryDirectory() as shop:
        sample.unpack(Path(shop), last_day=utc_now().date())
        for question, line in _SHOWN.items():
            say()
            say_wrapped(question)
            say(f"$ lineage {line.format(shop='shop')}")
            arguments = [word.format(shop=shop) for word in line.split()]
            root.command.main([*arguments, *options], root.info_name, standalone_mode=False)


def _serve(settings: "Settings", *, announce: bool) -> None:
    from collector.api import viewer
    from collector.api.app import create_app
    from collector.api.server import listen, serve_until_stopped
    from collector.store.store import Store

    with Store(settings.store) as store:
        host = settings.server.host
        server, listener = listen(create_app(store, settings=settings), host, settings.server.port)
        if announce:
            say()
            if not viewer.is_built():
                say(f"The viewer is not built. {viewer.HOW_TO_BUILD}")
            address = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            say(f"The viewer is at http://{address}{_FIRST_VIEW} (Ctrl-C stops it)")
        sys.stdout.flush()
        serve_until_stopped(server, listener)


def _is_in_real_use(settings: "Settings") -> bool:
    """Collection never removes, so the sample must not land unasked among real lineage."""
    from collector.settings.schema import Settings
    from collector.store.state.progress import recent_syncs
    from collector.store.store import Store

    if settings.sources or settings.store != Settings.model_fields["store"].default:
        return True
    with Store(settings.store) as store, store.reading() as db:
        return any(
            sync.source not in (_WAREHOUSE, _DBT) for sync in recent_syncs(db, limit=_MOST_SYNCS)
        )


def _collect(settings: "Settings") -> list["Report"]:
    from collector.cli.syncing import sync_all
    from collector.settings.schema import SourceSettings
    from collector.store.store import Store
    from collector.sync.sources import source_of

    reports = []
    with TemporaryDirectory() as folder, Store(settings.store) as store:
        sample.unpack(Path(folder), last_day=_first_collected(store).date() - timedelta(days=1))
        keys = {
            _WAREHOUSE: {"type": "files", "path": "warehouse", "columns": "warehouse/columns.csv"},
            _DBT: {"type": "dbt", "path": "dbt"},
        }
        in_sample = settings.model_copy(update={"base_dir": folder})
        common = {"dialect": "snowflake", "namespace": _NAMESPACE}
        sources = [
            source_of(name, SourceSettings.model_validate(own | common), in_sample)
            for name, own in keys.items()
        ]
        for result in sync_all(store, sources, settings):
            if isinstance(result, LineageError):
                raise result
            if result.status != "succeeded":
                print_report(result.as_json())
                raise LineageError("the sample could not be collected")
            reports.append(result)
    return reports


def _first_collected(store: "Store") -> datetime:
    """The sample's story ends the day before, and stays there when the demo runs again."""
    from collector.store.state.progress import recent_syncs

    with store.reading() as db:
        earlier = recent_syncs(db, source=_WAREHOUSE, limit=_MOST_SYNCS)
    return from_micros(earlier[-1].started_at) if earlier else utc_now()


def _command_line(words: str, options: list[str]) -> str:
    return f"lineage {words} {shlex.join(options)}".strip()


def _suggest(options: list[str]) -> None:
    lines = {_command_line(words, options): why for words, why in _TO_TRY.items()}
    width = max(map(len, lines))
    say()
    say("The last load of RAW.PAYMENTS failed. Try:")
    for line, why in lines.items():
        say(f"  {line:<{width}}  # {why}")
    say()
    say("For your own lineage, export some query history and run, in another folder:")
    say("  lineage sync --from history.csv --dialect snowflake")
