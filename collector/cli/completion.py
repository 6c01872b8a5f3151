"""Completes the names of assets in a shell."""

from collections.abc import Iterator
from pathlib import Path

import typer

from collector.model.errors import LineageError

_MOST_ASSETS = 200


def complete_name(ctx: typer.Context, incomplete: str) -> list[str]:
    """From the store that the command would read. Without one there is nothing to offer."""
    from collector.settings.load import load_settings
    from collector.store.reads.assets import Search, search_assets
    from collector.store.store import Store

    config = ctx.params.get("config")
    try:
        settings = load_settings(Path(config) if config else None, ctx.params.get("store"))
        with Store(settings.store, read_only=True) as store, store.reading() as db:
            rows = search_assets(db, Search(incomplete), (), 0, _MOST_ASSETS)
    except LineageError:
        return []
    return sorted({name for row in rows for name in _continued(incomplete, row.name.label)})


def _continued(typed: str, name: str) -> Iterator[str]:
    """Any suffix is a name too, in any case: `raw.o` goes on to `raw.orders` in SHOP.RAW.ORDERS."""
    # A shell puts the text on the command line as it is, so it must mean nothing to the shell.
    if not all(sign.isalnum() or sign in "_.-/:@" for sign in name):
        return
    parts = name.split(".")
    for start in range(len(parts) if typed else 1):
        suffix = ".".join(parts[start:])
        if suffix.lower().startswith(typed.lower()):
            rest = suffix[len(typed) :]
            yield typed + (rest.lower() if typed.islower() and name.isupper() else rest)
            return
