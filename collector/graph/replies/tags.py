"""Tags, and the report of where one has gone."""

from typing import Literal

from typing_extensions import TypedDict

from collector.graph.replies.lineage import HeldTag, Node
from collector.graph.replies.questions import BlindSpot, Step
from collector.graph.replies.readers import Reader


class SetTag(TypedDict):
    """A tag or a stop, where it was put. `set_by` is a person or token, or `source:<name>`."""

    namespace: str
    name: str
    column: str | None
    tag: str
    stops: bool
    set_by: str
    set_at: str


class TagChange(TypedDict):
    """What people have said of a tag at a place, after a change and before it."""

    namespace: str
    name: str
    column: str | None
    tag: str
    state: Literal["added", "stopped"] | None
    before: Literal["added", "stopped"] | None


class TagCount(TypedDict):
    """At how many places it is set, and at how many it is stopped."""

    tag: str
    places: int
    stops: int


class TaggedPlace(TypedDict):
    """`column` is null for a whole asset: one that is tagged, or whose columns are `unknown`.

    `tag` and `set_by` are those at the start of `path`. `warehouse_tag` is `unknown` where the
    warehouse's tags were not read, and null for what no warehouse holds, such as a file.
    """

    namespace: str
    name: str
    column: str | None
    inherited: bool
    how: Literal["origin", "copied", "transformed", "aggregated", "unknown"]
    node_id: str
    label: str
    kind: str
    tag: str
    set_by: str | None
    superseded: bool
    owner: str | None
    read_by: list[str]
    warehouse_tag: Literal["present", "missing", "unknown"] | None
    path: list[Step]


class Tagged(TypedDict):
    """`hidden` counts the places outside the token's patterns, which are not among `items`."""

    tag: str
    message: str
    items: list[TaggedPlace]
    readers: list[Reader]
    dashboards: list[Node]
    files: list[Node]
    stops: list[SetTag]
    hidden: int
    truncated: bool
    left_out: int
    blind_spots: list[BlindSpot]


class AssetTags(TypedDict):
    """`tags` are those of the asset as a whole. A field's are listed under its column."""

    node_id: str
    tags: list[HeldTag]
    columns: dict[str, list[HeldTag]]


class TagsOfAssets(TypedDict):
    """Only assets that have a tag or a stop are listed."""

    items: list[AssetTags]
    truncated: bool
