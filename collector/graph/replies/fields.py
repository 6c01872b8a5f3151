"""Field flows, and the uses of a column that pass on none of its values."""

from typing import Literal

from typing_extensions import TypedDict


class FieldFlow(TypedDict):
    """Within a column edge: from `device.os` to `os`. With `carries_fields`, each field below
    `source` arrives under its own name below `target`."""

    source: str
    target: str
    transformation: Literal["identity", "transformation", "aggregation", "unknown"]
    carries_fields: bool
    superseded: bool


class ColumnOf(TypedDict):
    """A column or a field, with its asset."""

    node_id: str
    label: str
    column: str


class Window(TypedDict):
    """`source` orders or partitions what computes `target`. `kind` is `window` or `sort`."""

    source: ColumnOf
    target: ColumnOf
    kind: str


class Join(TypedDict):
    """`key` is a join key in a statement that writes the asset `target`. `joined_with` has that
    statement's join keys in other tables."""

    key: ColumnOf
    target_node_id: str
    target: str
    edge_id: int
    joined_with: list[ColumnOf]
