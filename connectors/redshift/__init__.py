"""Amazon Redshift: the SYS query, load and unload histories, and the SVV catalog."""

from connectors.redshift.connector import RedshiftConnector

__all__ = ["RedshiftConnector"]
