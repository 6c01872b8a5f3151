"""A reader, as usage and impact list it."""

from typing import Literal

from typing_extensions import TypedDict


class Reader(TypedDict):
    """A tool has one entry for each `user` that it names. A limited token sees no user's name."""

    name: str
    kind: Literal["user", "tool", "dashboard"]
    # For display: a dashboard's title, otherwise the name.
    label: str
    user: str | None
    reads: int
    last_read: str
