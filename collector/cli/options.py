"""Options that commands share. A command takes a dataclass of them as one parameter."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from collector.cli.terminal import print_json
from collector.dialects import DIALECTS
from collector.model.errors import UsageError
from collector.model.times import parse_moment, utc_now

_Result = TypeVar("_Result")
_STORE_HELP = "The store. Default: LINEAGE_STORE, the settings, or sqlite:///lineage.db."
_CONFIG_HELP = "The settings. Default: LINEAGE_CONFIG, or lineage.yaml if present."


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


if TYPE_CHECKING:
    from collector.graph.permissions.transaction import Transaction
    from collector.settings.schema import Settings
    from collector.store.store import Store

    DialectName = StrEnum
else:
    DialectName = StrEnum("DialectName", list(DIALECTS))

HostOption = Annotated[
    str | None, typer.Option(metavar="H", help="The address to bind. Default: 127.0.0.1.")
]
PortOption = Annotated[
    int | None, typer.Option(metavar="P", min=0, max=65535, help="0 takes any free port.")
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]


def valued(name: str, metavar: str, help_: str) -> Any:
    """An option that takes a value."""
    return typer.Option(name, metavar=metavar, help=help_)


@dataclass
class StoreOptions:
    store: Annotated[str | None, typer.Option(metavar="URL", help=_STORE_HELP)] = None
    config: Annotated[Path | None, typer.Option(metavar="FILE", help=_CONFIG_HELP)] = None

    def settings(self) -> "Settings":
        from collector.settings.load import load_settings

        return load_settings(self.config, self.store)

    def open_store(self, *, create: bool = False) -> "Store":
        from collector.store.store import Store

        return Store(self.settings().store, create=create)

    @contextmanager
    def transaction(
        self, *, changing: bool = False, create: bool = False
    ) -> Iterator["Transaction"]:
        from collector.graph.permissions.access import own_access
        from collector.graph.permissions.transaction import Caller

        with self.open_store(create=create) as opened:
            caller = Caller(opened, own_access("cli"))
            with caller.changing() if changing else caller.asking() as tx:
                yield tx

    def as_arguments(self, *, to_run: bool = False) -> list[str]:
        """For another command. One that is only shown hides a server's URL, and so its password."""
        store, config = self.store, self.config
        shown = store if to_run or not store or store.startswith("sqlite:") else "URL"
        return [
            *(("--store", shown) if shown else ()),
            *(("--config", str(config)) if config else ()),
        ]


@dataclass
class Common(StoreOptions):
    output: FormatOption = Format.TEXT

    @property
    def wants_json(self) -> bool:
        return self.output is Format.JSON

    def show(self, result: _Result, print_text: Callable[[_Result], None]) -> None:
        (print_json if self.wants_json else print_text)(result)


def moment(text: str | None, option: str, *, day_ends: bool = False) -> datetime | None:
    if text is None:
        return None
    if parsed := parse_moment(text, utc_now(), day_ends=day_ends):
        return parsed
    raise UsageError(
        f"{option}: {text!r} is not a time. Use 2026-03-01, 2026-03-01T10:00:00Z or 7d."
    )
