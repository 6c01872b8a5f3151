"""Amazon Redshift: the SYS query, load and unload histories, and the SVV catalog."""

from typing import TYPE_CHECKING

from connectors.lazily import connector_of

if TYPE_CHECKING:
    from connectors.redshift.connector import RedshiftConnector

__all__ = ["RedshiftConnector"]
__getattr__ = connector_of(__name__, *__all__)
