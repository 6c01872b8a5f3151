"""Tables and paths as the system tables name them."""

import re
from functools import partial

from collector.model.plugin import DATABRICKS, AssetKind, AssetName
from connectors import warehouse

HIVE = "hive_metastore"
VIEW_TYPES = ("VIEW", "METRIC_VIEW")

_INTERNAL = re.compile(
    r"^__databricks_internal\.|^[^.]*\.information_schema\."
    r"|\.(?:__materialization_mat_[^.]*|event_log_[0-9a-f]{8}(?:[_-][0-9a-f]{4,12}){4})$"
)
_KINDS = {
    "VIEW": AssetKind.VIEW,
    "METRIC_VIEW": AssetKind.VIEW,
    "MATERIALIZED_VIEW": AssetKind.MATERIALIZED_VIEW,
    "PATH": AssetKind.PATH,
}


def object_name(text: str) -> AssetName:
    """For a full name or a path. A name of one part can only be a temporary view's."""
    name = DATABRICKS.parse(text, stored=True)
    is_bare = not name.is_location and len(DATABRICKS.parts(name)) == 1
    return DATABRICKS.temp(name.name) if is_bare else name


def object_kind(table_type: str | None) -> AssetKind:
    return _KINDS.get(table_type or "", AssetKind.TABLE)


def is_internal(name: AssetName) -> bool:
    """Such as a materialized view's backing table, which sits in the user's own schema."""
    return not name.is_location and _INTERNAL.search(name.name) is not None


def is_user_schema(catalog: str, schema: str) -> bool:
    return catalog not in ("system", "__databricks_internal") and schema != "information_schema"


quoted = partial(warehouse.quoted, quote=DATABRICKS.quote)
