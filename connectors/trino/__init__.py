"""Trino: the events of its HTTP event listener, and its catalogs and views."""

from connectors.trino.connector import TrinoConnector

__all__ = ["TrinoConnector"]
