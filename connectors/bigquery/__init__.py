"""BigQuery: job history, definitions and the Data Lineage API."""

from typing import TYPE_CHECKING

from connectors.lazily import connector_of

if TYPE_CHECKING:
    from connectors.bigquery.connector import BigQueryConnector

__all__ = ["BigQueryConnector"]
__getattr__ = connector_of(__name__, *__all__)
