from typing import Annotated, Literal

import typer

from collector.cli.asking import ColumnOption, NamespaceOption
from collector.cli.completion import complete_name
from collector.cli.options import Common
from collector.cli.terminal import print_json, print_table, say

command = typer.Typer(
    help="Tag tables, columns and fields, and stop tags where data is anonymised.",
    no_args_is_help=True,
)

Name = Annotated[
    str,
    typer.Argument(
        metavar="NAME",
        help="A table, table.column or table.column.field, in any case.",
        autocompletion=complete_name,
    ),
]
Tag = Annotated[str, typer.Argument(metavar="TAG", help="A word, or key=value, in any case.")]

# By what people said before, and after.
_DONE = {
    (None, "added"): "Tagged {place} with {tag}.",
    ("stopped", "added"): "Tagged {place} with {tag}, and lifted its stop there.",
    ("added", "added"): "{place} was tagged with {tag} already.",
    (None, "stopped"): "Stopped {tag} at {place}.",
    ("added", "stopped"): "Removed {tag} from {place}, and stopped it there.",
    ("stopped", "stopped"): "{tag} was stopped at {place} already.",
    ("added", None): "Removed {tag} from {place}.",
    ("stopped", None): "Lifted the stop of {tag} at {place}.",
}


def _change_command(action: Literal["add", "remove", "stop", "unstop"], summary: str) -> None:
    @command.command(action, help=summary)
    def change(
        common: Common,
        name: Name,
        tag: Tag,
        column: ColumnOption = None,
        namespace: NamespaceOption = None,
    ) -> None:
        from collector.graph.editing.tags import remove_tag, set_tag
        from collector.graph.names import Named, find

        named = Named(name, column, namespace)
        with common.transaction(changing=True) as tx:
            if action in ("add", "stop"):
                done = set_tag(tx, named, tag, "added" if action == "add" else "stopped")
            else:
                done = remove_tag(tx, named, tag, only_stop=action == "unstop")
            place = find(tx, named).label
        if common.wants_json:
            print_json(done)
        else:
            say(_DONE[done["before"], done["state"]].format(place=place, tag=done["tag"]))


_change_command("add", "Tag a table, column or field. What is made from it inherits the tag.")
_change_command("remove", "Take back a tag or a stop that a person set.")
_change_command("stop", "Keep a tag from passing into or through a place that anonymises it.")
_change_command("unstop", "Lift a stop, so that the tag passes again.")


@command.command("list")
def list_tags(
    common: Common,
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="Only tags that hold this.")
    ] = None,
) -> None:
    """List the tags in use, with the number of places at which each is set and stopped."""
    from collector.graph.tags.listing import tags_in_use

    with common.transaction() as tx:
        tags = tags_in_use(tx, text)
    if common.wants_json:
        print_json({"items": tags, "next": None})
    elif tags:
        print_table(("TAG", "PLACES", "STOPS"), ((t["tag"], t["places"], t["stops"]) for t in tags))
    else:
        say("No tag matches." if text else "There are no tags. `lineage tag add` sets one.")


@command.command()
def log(
    common: Common,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="How many changes.")] = 50,
) -> None:
    """Show who changed which tag and when, newest first."""
    from collector.cli.change_log import print_changes

    print_changes(common, limit, "tag_*")
