"""The `tags`, `meta` and descriptions of a project's nodes and their columns."""

from collections.abc import Iterator, Mapping

from collector.model.plugin import TAGS_NOT_READ, AssetName, Description, Notice, Record, Tag
from connectors.dbt.artifacts import Node
from connectors.dbt.project import NAMESPACE, Project
from connectors.warehouse import struct

# `meta` also holds sentences and SQL for other tools.
_LONGEST_VALUE = 100


def annotations(project: Project) -> Iterator[Record]:
    manifest = project.manifest
    nodes = manifest.sources | project.built | manifest.exposures
    names = project.tables | {id_: AssetName(id_, NAMESPACE) for id_ in manifest.exposures}
    for node_id, name in names.items():
        node = nodes[node_id]
        stated = node.model_dump(include={"description", "tags", "meta", "source_meta", "config"})
        yield from _said(name, None, stated)
        yield from _of_columns(name, node)
    lost = [
        node_id
        for node_id, node in manifest.nodes.items()
        if node.config.materialized == "ephemeral"
        and any(isinstance(said, Tag) for said in _of_columns(AssetName(node_id), node))
    ]
    if lost:
        yield Notice(
            TAGS_NOT_READ,
            f"Ephemeral models have no table to hold their columns' tags: {len(lost)}, such as "
            f"{lost[0]}. Tag the columns that they read instead.",
        )


def _of_columns(name: AssetName, node: Node) -> Iterator[Tag | Description]:
    for key, column in node.columns.items():
        yield from _said(name, str(struct(column).get("name") or key), struct(column))


def _said(
    name: AssetName, column: str | None, stated: Mapping[str, object]
) -> Iterator[Tag | Description]:
    if text := stated.get("description"):
        yield Description(name, column, str(text))
    config = struct(stated.get("config"))
    for tags in (stated.get("tags"), config.get("tags")):
        for tag in tags if isinstance(tags, list) else [tags]:
            if isinstance(tag, str):
                yield Tag(name, column, tag)
    # The nearer setting of a key stands, so a table's `pii: false` overrules its source's.
    meta = {**struct(stated.get("source_meta")), **struct(stated.get("meta"))}
    for key, value in _flat("", meta | {**struct(config.get("meta"))}):
        yield Tag(name, column, key, value)


def _flat(key: str, value: object) -> Iterator[tuple[str, str]]:
    """Each plain value under its nearest key: `{gdpr: {kinds: [a, b]}}` is kinds=a and kinds=b."""
    if isinstance(value, Mapping):
        for inner, item in value.items():
            if inner != "owner":
                yield from _flat(inner, item)
    elif isinstance(value, list):
        for item in value:
            yield from _flat(key, item)
    elif value not in (None, "") and len(str(value)) <= _LONGEST_VALUE:
        yield key, str(value)
