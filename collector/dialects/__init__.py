"""The registry of SQL dialects. A module of this package that defines a `Dialect` adds it.

Dialects are plain data, so importing them does not load sqlglot.
"""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules

from collector.dialects.bigquery import BIGQUERY
from collector.dialects.databricks import DATABRICKS
from collector.dialects.dialect import Dialect
from collector.dialects.snowflake import SNOWFLAKE

__all__ = [
    "BIGQUERY",
    "DATABRICKS",
    "DIALECTS",
    "ENGINE_DEFAULT",
    "SNOWFLAKE",
    "STRICTEST",
    "Dialect",
    "dialect_of",
]


def _discover() -> Iterator[Dialect]:
    for module in iter_modules(__path__, f"{__name__}."):
        members = vars(import_module(module.name)).values()
        yield from (member for member in members if isinstance(member, Dialect))


# Help and error messages list dialects in this order.
DIALECTS = {dialect.name: dialect for dialect in (SNOWFLAKE, BIGQUERY, DATABRICKS, *_discover())}
# For lineage that comes without a dialect: these rules tell stored names apart by case.
STRICTEST = SNOWFLAKE
# For an event's SQL that names no dialect or warehouse, which is most often Spark's.
ENGINE_DEFAULT = DATABRICKS


def dialect_of(namespace: str) -> Dialect | None:
    """The warehouse that a namespace's scheme names, if any."""
    scheme = namespace.partition(":")[0].lower()
    return next((dialect for dialect in DIALECTS.values() if scheme in dialect.schemes), None)
