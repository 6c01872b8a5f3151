"""What the commands that ask questions and make changes share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from collector.cli.completion import complete_name
from collector.cli.options import moment
from collector.model.records import Origin
from collector.model.times import to_micros

if TYPE_CHECKING:
    from collector.graph.names import Named
    from collector.store.reads.filters import EdgeFilter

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


@dataclass
class NameOptions:
    name: NameArgument
    column: ColumnOption = None
    namespace: NamespaceOption = None

    def named(self) -> "Named":
        from collector.graph.names import Named

        return Named(self.name, self.column, self.namespace)


@dataclass
class EdgeOptions:
    observed: Annotated[
        bool | None,
        typer.Option(
            "--observed/--derived",
            help="Only edges that a run has shown, or only the others.",
            show_default=False,
        ),
    ] = None
    origin: Annotated[
        list[Origin] | None, typer.Option(help="Only edges of this origin. May repeat.")
    ] = None
    seen_since: Annotated[
        str | None, typer.Option(metavar="T", help="Only edges seen since then.")
    ] = None
    hide_superseded: Annotated[
        bool, typer.Option("--hide-superseded", help="Leave out superseded edges.")
    ] = False
    as_of: Annotated[str | None, typer.Option(metavar="T", help="The graph as it stood then.")] = (
        None
    )
    run: Annotated[
        str | None, typer.Option(metavar="ID", help="Only the edges of this run or statement.")
    ] = None

    def filter(self) -> "EdgeFilter":
        from collector.store.reads.filters import EdgeFilter

        return EdgeFilter(
            self.observed,
            tuple(origin.value for origin in self.origin or ()),
            micros(self.seen_since, "--seen-since"),
            False if self.hide_superseded else None,
            micros(self.as_of, "--as-of", day_ends=True),
            self.run,
        )


def micros(text: str | None, option: str, *, day_ends: bool = False) -> int | None:
    parsed = moment(text, option, day_ends=day_ends)
    return to_micros(parsed) if parsed else None
