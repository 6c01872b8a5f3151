"""The JSON of `lineage diff`."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from collector.graph.replies.questions import BlindSpot
from collector.graph.words import counted, listed


class Change(TypedDict):
    """`column` is null for a whole table, and for `rows`."""

    name: str
    column: str | None
    change: Literal["added", "removed", "changed", "rows"]


class FieldChange(TypedDict):
    """`field` starts with its column, and is that alone if the rest of the column changes too."""

    name: str
    field: str
    change: Literal["added", "removed", "changed"]


class Dependant(TypedDict):
    """`via` names the tables through which the change reaches it."""

    name: str
    # A dashboard's title.
    label: NotRequired[str]
    # An asset's kind, or job, test, query, user or tool.
    kind: str
    owner: str | None
    # Only the store knows of it.
    outside: bool
    via: list[str]


class Broken(Dependant):
    """With `turns_null` it raises no error: all that it lacks are keys of JSON."""

    message: str
    turns_null: bool
    file: str | None
    line: int | None


class Affected(Dependant):
    """With `rows` it may get other rows, and so other values in any of its columns."""

    columns: list[str]
    # For those of `columns` of which only some fields get other values.
    fields: list[str]
    rows: bool


class NewlyTagged(TypedDict):
    """A place that a tag reaches only after the change. `column` is null where it is unknown."""

    name: str
    label: NotRequired[str]
    column: str | None
    kind: str
    tag: str
    how: str
    # Where the tag was put.
    origin: str
    outside: bool


class Diff(TypedDict):
    """`blocked` is sound itself, but reads something broken."""

    message: str
    blind_spots: list[BlindSpot]
    changes: list[Change]
    field_changes: list[FieldChange]
    broken: list[Broken]
    blocked: list[Dependant]
    affected: list[Affected]
    newly_tagged: list[NewlyTagged]


def shown(named: Dependant | NewlyTagged) -> str:
    return named.get("label", named["name"])


def unread(message: str) -> BlindSpot:
    return {"code": "unread_statements", "message": message}


def verdict(diff: Diff) -> str:
    changed = len({change["name"] for change in diff["changes"]})
    facts = [f"{counted(changed, 'table')} changed"] if changed else []
    facts += [f"{len(diff['affected']):,} affected"] if diff["affected"] else []
    facts += [counted(len(diff["blind_spots"]), "blind spot")] if diff["blind_spots"] else []
    details = f" {listed(facts)}." if facts else ""
    if places := {(each["name"], each["column"]) for each in diff["newly_tagged"]}:
        details += f" Tagged data reaches {counted(len(places), 'new place')}."
    if diff["broken"]:
        return f"This change breaks {counted(len(diff['broken']), 'dependant')}.{details}"
    if diff["blind_spots"]:
        return f"Nothing is known to break, but not everything could be checked.{details}"
    return f"Nothing breaks.{details or ' No table changes.'}"
