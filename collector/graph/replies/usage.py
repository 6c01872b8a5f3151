"""Who reads what, and what nobody reads."""

from typing_extensions import TypedDict

from collector.graph.replies.lineage import Node
from collector.graph.replies.questions import BlindSpot
from collector.graph.replies.readers import Reader


class ColumnReads(TypedDict):
    """`possible` is how many of the `reads` are by statements whose columns are not known."""

    name: str
    reads: int
    last_read: str | None
    possible: int


class DayReads(TypedDict):
    """`day` is a date in UTC."""

    day: str
    reads: int


class ViewReads(Node):
    reads: int
    last_read: str


class Usage(TypedDict):
    """Counts the statements that name the table and write nothing. The reads of the views
    that are built on it are apart, in `views`."""

    asset: Node
    column: str | None
    since: str | None
    message: str
    reads: int
    last_read: str | None
    # Only those with reads, earliest first.
    days: list[DayReads]
    # Up to when reads have been collected. Nothing is known of later days.
    collected_to: str | None
    readers: list[Reader]
    columns: list[ColumnReads]
    # The fields in it that some statement has named, such as `device.os`.
    fields: list[ColumnReads]
    views: list[ViewReads]
    blind_spots: list[BlindSpot]


class Writer(TypedDict):
    """`last_written` is null for a job that only code tells of."""

    id: int
    name: str
    label: str
    kind: str
    last_written: str | None


class UnusedItem(TypedDict):
    """`last_written` and `jobs` are the table's, also for a column."""

    namespace: str
    name: str
    column: str | None
    kind: str
    last_written: str | None
    jobs: list[Writer]


class Unused(TypedDict):
    """`total` counts all pages. Pass `next` as `cursor` for the following one."""

    since: str | None
    message: str
    total: int
    items: list[UnusedItem]
    next: str | None
    blind_spots: list[BlindSpot]
