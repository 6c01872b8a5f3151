import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from collector.cli import asking
from collector.cli.options import ConfigOption, Format, FormatOption, StoreOption
from collector.cli.terminal import print_json, say

if TYPE_CHECKING:
    from collector.graph.replies.explanations import Explanation

ExplainOption = Annotated[
    bool,
    typer.Option("--explain/--no-explain", help="Add a model's reading, if one is configured."),
]


def command(
    name: asking.NameArgument,
    column: asking.ColumnOption = None,
    namespace: asking.NamespaceOption = None,
    explain: ExplainOption = True,
    output: FormatOption = Format.TEXT,
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Sum up what the evidence says about a table or column."""
    import asyncio

    from collector.graph.explanations.explainer import Explainer
    from collector.graph.names import Named
    from collector.graph.permissions.access import Access
    from collector.graph.permissions.transaction import Caller
    from collector.settings.load import explanation_settings, load_settings
    from collector.store.store import Store

    settings = load_settings(config, store)
    explainer = Explainer(explanation_settings(settings))
    with Store(settings.store, create=False) as opened:
        caller = Caller(opened, Access("cli"))
        found, prompt = explainer.gather(caller, Named(name, column, namespace), explain)
        if output is Format.TEXT:
            for item in found["items"]:
                _say_line(item["kind"].replace("_", " "), item["message"], item["edge_ids"])
            # The model may be slow.
            sys.stdout.flush()
        explanation = asyncio.run(explainer.explain(opened, prompt))
    if output is Format.JSON:
        print_json({**found, "explanation": explanation})
    elif explanation["status"] not in ("not_configured", "not_requested"):
        _say_explanation(explanation)


def _say_explanation(explanation: "Explanation") -> None:
    say()
    if reading := explanation["reading"]:
        _say_line("reading", reading["text"], reading["edge_ids"])
        _say_line("confidence", f"{reading['confidence']} ({reading['model']})")
    say(explanation["message"])


def _say_line(title: str, text: str, edge_ids: Sequence[int] = ()) -> None:
    from collector.graph.words import listed

    noun = "edge" if len(edge_ids) == 1 else "edges"
    cited = f" [{noun} {listed(map(str, edge_ids))}]" if edge_ids else ""
    say(f"{title:<15} {text}{cited}")
