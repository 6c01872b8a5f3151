"""Printing the log of changes."""

from collector.cli.options import Common
from collector.cli.terminal import print_json, print_table, say
from collector.graph.editing.changes import list_changes
from collector.graph.permissions.transaction import Paging
from collector.store.admin.changes import ChangeChoice


def print_changes(common: Common, limit: int, action: str | None = None) -> None:
    with common.transaction() as tx:
        page = list_changes(tx, ChangeChoice(action=action), Paging(0, limit))
    if common.wants_json:
        print_json({"changes": page["items"]})
        return
    print_table(
        ("WHEN", "WHO", "ACTION", "EDGE", "SUBJECT", "DETAIL"),
        (
            (c["at"], c["who"], c["action"], c["edge_id"], c["subject"], c["detail"])
            for c in page["items"]
        ),
    )
    if page["next"]:
        say("There are older changes; see --limit.")
