"""What the commands that ask questions and make changes share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from collector.cli.completion import complete_name
from collector.cli.options import moment
from collector.model.records import Origin
from collector.model.times import to_micros

if TYPE_CHECKING:
    from collector.graph.permissions.transaction import Transaction
    from collector.store.reads.filters import EdgeFilter
    from collector.store.store import Store

NameArgument = Annotated[
    str,
    typer.Argument(
        metavar="NAME",
        help="A table or table.column, in any case. A unique suffix is enough.",
        autocompletion=complete_name,
    ),
]
ColumnOption = Annotated[
    str | None, typer.Option("--column", metavar="NAME", help="Ask about this column of the table.")
]
NamespaceOption = Annotated[
    str | None, typer.Option("--namespace", metavar="NS", help="Where a name is in several.")
]
LimitOption = Annotated[
    int, typer.Option("--limit", min=1, max=10_000, help="The most tables or columns to follow.")
]
ObservedOption = Annotated[
    bool | None,
    typer.Option(
        "--observed/--derived",
        help="Only edges that a run has shown, or only the others.",
        show_default=False,
    ),
]
OriginOption = Annotated[
    list[Origin] | None, typer.Option("--origin", help="Only edges of this origin. May repeat.")
]
SeenSinceOption = Annotated[
    str | None, typer.Option("--seen-since", metavar="T", help="Only edges seen since then.")
]
HideSupersededOption = Annotated[
    bool, typer.Option("--hide-superseded", help="Leave out superseded edges.")
]
AsOfOption = Annotated[
    str | None, typer.Option("--as-of", metavar="T", help="The graph as it stood then.")
]
RunOption = Annotated[
    str | None, typer.Option("--run", metavar="ID", help="Only the edges of this run or statement.")
]


def open_store(store: str | None, config: Path | None, *, create: bool = False) -> "Store":
    from collector.settings.load import load_settings
    from collector.store.store import Store

    return Store(load_settings(config, store).store, create=create)


@contextmanager
def open_transaction(
    store: str | None, config: Path | None, *, changing: bool = False, create: bool = False
) -> Iterator["Transaction"]:
    from collector.graph.permissions.access import own_access
    from collector.graph.permissions.transaction import Caller

    with open_store(store, config, create=create) as opened:
        caller = Caller(opened, own_access("cli"))
        with caller.changing() if changing else caller.asking() as tx:
            yield tx


def micros(text: str | None, option: str, *, day_ends: bool = False) -> int | None:
    parsed = moment(text, option, day_ends=day_ends)
    return to_micros(parsed) if parsed else None


def edge_filter(
    observed: bool | None,
    origins: list[Origin] | None,
    seen_since: str | None,
    hide_superseded: bool,
    as_of: str | None,
    run: str | None,
) -> "EdgeFilter":
    from collector.store.reads.filters import EdgeFilter

    return EdgeFilter(
        observed,
        tuple(origin.value for origin in origins or ()),
        micros(seen_since, "--seen-since"),
        False if hide_superseded else None,
        micros(as_of, "--as-of", day_ends=True),
        run,
    )
