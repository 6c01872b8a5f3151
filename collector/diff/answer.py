"""The JSON of `lineage diff`."""

from typing import Literal

from typing_extensions import TypedDict

from collector.graph.replies.questions import BlindSpot
from collector.graph.words import counted, listed


class Change(TypedDict):
    """`column` is null for a whole table, and for `rows`."""

    name: str
    column: str | None
    change: Literal["added", "removed", "changed", "rows"]


class Dependant(TypedDict):
    """`via` names the tables through which the change reaches it."""

    name: str
    # An asset's kind, or job, test, query, user or tool.
    kind: str
    owner: str | None
    # Only the store knows of it.
    outside: bool
    via: list[str]


class Broken(Dependant):
    message: str
    file: str | None
    line: int | None


class Affected(Dependant):
    """With `rows` it may get other rows, and so other values in any of its columns."""

    columns: list[str]
    rows: bool


class Diff(TypedDict):
    """`blocked` is sound itself, but reads something broken."""

    message: str
    blind_spots: list[BlindSpot]
    changes: list[Change]
    broken: list[Broken]
    blocked: list[Dependant]
    affected: list[Affected]


def unread(message: str) -> BlindSpot:
    return {"code": "unread_statements", "message": message}


def verdict(diff: Diff) -> str:
    changed = len({change["name"] for change in diff["changes"]})
    facts = [f"{counted(changed, 'table')} changed"] if changed else []
    facts += [f"{len(diff['affected']):,} affected"] if diff["affected"] else []
    facts += [counted(len(diff["blind_spots"]), "blind spot")] if diff["blind_spots"] else []
    details = f" {listed(facts)}." if facts else ""
    if diff["broken"]:
        return f"This change breaks {counted(len(diff['broken']), 'dependant')}.{details}"
    if diff["blind_spots"]:
        return f"Nothing is known to break, but not everything could be checked.{details}"
    return f"Nothing breaks.{details or ' No table changes.'}"
