"""Databricks: Unity Catalog's lineage, query history, views and job runs."""

from typing import TYPE_CHECKING

from connectors.lazily import connector_of

if TYPE_CHECKING:
    from connectors.databricks.connector import DatabricksConnector

__all__ = ["DatabricksConnector"]
__getattr__ = connector_of(__name__, *__all__)
