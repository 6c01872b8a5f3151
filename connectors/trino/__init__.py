"""Trino: the events of its HTTP event listener, and its catalogs and views."""

from typing import TYPE_CHECKING

from connectors.lazily import connector_of

if TYPE_CHECKING:
    from connectors.trino.connector import TrinoConnector

__all__ = ["TrinoConnector"]
__getattr__ = connector_of(__name__, *__all__)
