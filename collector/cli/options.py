"""Options that commands share."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from collector.dialects import DIALECTS
from collector.model.errors import UsageError
from collector.model.times import parse_moment, utc_now


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


if TYPE_CHECKING:
    DialectName = StrEnum
else:
    DialectName = StrEnum("DialectName", list(DIALECTS))

StoreOption = Annotated[
    str | None,
    typer.Option(
        "--store",
        metavar="URL",
        help="The store. Default: LINEAGE_STORE, the settings, or sqlite:///lineage.db.",
    ),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        metavar="FILE",
        help="The settings. Default: LINEAGE_CONFIG, or lineage.yaml if present.",
    ),
]
HostOption = Annotated[
    str | None, typer.Option(metavar="H", help="The address to bind. Default: 127.0.0.1.")
]
PortOption = Annotated[
    int | None, typer.Option(metavar="P", min=0, max=65535, help="0 takes any free port.")
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]


def moment(text: str | None, option: str, *, day_ends: bool = False) -> datetime | None:
    if text is None:
        return None
    if parsed := parse_moment(text, utc_now(), day_ends=day_ends):
        return parsed
    raise UsageError(
        f"{option}: {text!r} is not a time. Use 2026-03-01, 2026-03-01T10:00:00Z or 7d."
    )


def same_store(store: str | None, config: Path | None) -> list[str]:
    """These options again, for a command that is suggested. A server's URL may hold a password."""
    shown = store if not store or store.startswith("sqlite:") else "URL"
    return [*(("--store", shown) if shown else ()), *(("--config", str(config)) if config else ())]
