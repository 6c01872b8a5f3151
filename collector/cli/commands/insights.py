import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from collector.cli import asking
from collector.cli.options import Common
from collector.cli.terminal import print_json, say

if TYPE_CHECKING:
    from collector.graph.replies.explanations import Explanation

ExplainOption = Annotated[
    bool,
    typer.Option("--explain/--no-explain", help="Add a model's reading, if one is configured."),
]


def command(common: Common, asked: asking.NameOptions, explain: ExplainOption = True) -> None:
    """Sum up what the evidence says about a table or column."""
    import asyncio

    from collector.graph.explanations.explainer import Explainer
    from collector.graph.permissions.access import Access
    from collector.graph.permissions.transaction import Caller
    from collector.settings.load import explanation_settings
    from collector.store.store import Store

    settings = common.settings()
    explainer = Explainer(explanation_settings(settings))
    with Store(settings.store, create=False) as opened:
        caller = Caller(opened, Access("cli"))
        found, prompt = explainer.gather(caller, asked.named(), explain)
        if not common.wants_json:
            for item in found["items"]:
                _say_line(item["kind"].replace("_", " "), item["message"], item["edge_ids"])
            # The model may be slow.
            sys.stdout.flush()
        explanation = asyncio.run(explainer.explain(opened, prompt))
    if common.wants_json:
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
