from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from collector.cli import asking
from collector.cli.options import ConfigOption, Format, FormatOption, StoreOption
from collector.cli.terminal import print_json, print_table, say

if TYPE_CHECKING:
    from collector.graph.replies.questions import Affected, AffectedJob, Impact


def command(
    name: asking.NameArgument,
    column: asking.ColumnOption = None,
    namespace: asking.NamespaceOption = None,
    depth: Annotated[int, typer.Option(min=1, max=200, help="Most steps.")] = 200,
    limit: asking.LimitOption = 1000,
    fail_on_impact: Annotated[
        bool, typer.Option("--fail-on-impact", help="Exit with 1 if anything depends on it.")
    ] = False,
    output: FormatOption = Format.TEXT,
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Show what breaks if a table or column changes."""
    from collector.graph.names import Named, find
    from collector.graph.questions.impact import impact

    with asking.open_transaction(store, config) as tx:
        found = impact(tx, find(tx, Named(name, column, namespace)), depth, limit)
    if output is Format.JSON:
        print_json(found)
    else:
        _print(found)
    if fail_on_impact and found["total"]:
        raise typer.Exit(1)


def _print(found: "Impact") -> None:
    say(found["message"])
    groups = {
        "ASSET": found["assets"],
        "DASHBOARD": found["dashboards"],
        "ML MODEL": found["ml_models"],
        "BUSINESS DEFINITION": found["definitions"],
    }
    for heading, items in groups.items():
        _print_affected(heading, items)
    if found["jobs"]:
        say()
        print_table(
            ("JOB", "KIND", "OWNER", "STEPS", "READS", "WRITES"),
            (
                (j["label"], j["kind"], j["owner"] or "-", j["distance"], *_ends(j))
                for j in found["jobs"]
            ),
        )
    _print_affected("ONLY BY SUPERSEDED EDGES", found["superseded"])


def _ends(job: "AffectedJob") -> list[str]:
    labels = [step["label"] for step in job["path"]]
    return [labels[-1], "-"] if job["only_reads"] else labels[-2:]


def _print_affected(heading: str, items: Sequence["Affected"]) -> None:
    from collector.cli.lineage_text import path_label

    if items:
        say()
        print_table(
            (heading, "OWNER", "STEPS", "HOW", "PATH"),
            (
                (i["label"], i["owner"] or "unowned", i["distance"], _how(i), path_label(i["path"]))
                for i in items
            ),
        )


def _how(item: "Affected") -> str:
    from collector.graph.words import listed

    if item["usage"] == "table":
        return "reads it" if item["distance"] == 1 else "downstream"
    if item["usage"] == "possible":
        return "possibly (columns unknown)"
    uses = [f"used to {use.replace('_by', '')}" for use in item["used_for"]]
    return "; ".join(filter(None, (listed(item["columns"], 4), *uses))) or "its rows"
