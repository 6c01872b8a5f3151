"""OBJECT_DEPENDENCIES: which views, dynamic tables, streams and external tables rest on what."""

from collections.abc import Iterator

from collector.model.plugin import AssetName, Ignored, NativeLineage, Record, Write, is_scratch
from connectors.snowflake.catalog import Catalog
from connectors.snowflake.client import OBJECT_VIEWER, Query
from connectors.snowflake.objects import kind_of, object_name, target_kind
from connectors.snowflake.sql import ACCOUNT_USAGE
from connectors.warehouse import Row

OBJECT_DEPENDENCIES = f"{ACCOUNT_USAGE}.OBJECT_DEPENDENCIES"

_ENDS = ("referenced", "referencing")
_NAME_PARTS = ("database", "schema", "object_name")
_COLUMNS = ", ".join(
    f"{end}_{column}".upper()
    for end in _ENDS
    for column in (*_NAME_PARTS, "object_id", "object_domain")
)
DEPENDENCIES = Query(f"SELECT {_COLUMNS} FROM {OBJECT_DEPENDENCIES}", needs=OBJECT_VIEWER)


def read_dependencies(catalog: Catalog) -> Iterator[Record]:
    for row in catalog.client.rows(DEPENDENCIES):
        source, target = (_name(row, end) for end in _ENDS)
        if source is None or target is None or source == target:
            yield Ignored()
        elif any(
            is_scratch(name) or (name, row[f"{end}_object_id"]) in catalog.temporaries
            for name, end in zip((source, target), _ENDS, strict=True)
        ):
            yield Ignored("temporary")
        else:
            kind = target_kind(kind_of(row["referencing_object_domain"]))
            write = Write(target, (source,), kind=kind, all_sources=False, all_columns=False)
            yield NativeLineage(f"{source.name} > {target.name}", (write,))


def _name(row: Row, end: str) -> AssetName | None:
    parts = [row[f"{end}_{part}"] for part in _NAME_PARTS]
    return object_name(kind_of(row[f"{end}_object_domain"]), parts)
