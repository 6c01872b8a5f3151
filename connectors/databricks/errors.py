"""The driver's errors as the core's. It has no codes, so most go by their message."""

import re

from collector.model.plugin import ConnectorError, LoginError, WindowTooLarge
from connectors.warehouse import NotGranted, UnknownColumn, first_line

_NO_ACCESS = re.compile(
    "INSUFFICIENT_PERMISSIONS|PERMISSION_DENIED|TABLE_OR_VIEW_NOT_FOUND|SCHEMA_NOT_FOUND"
    "|CATALOG_NOT_FOUND|NO_SUCH_CATALOG|UC_NOT_ENABLED"
)
_NO_COLUMN = re.compile("UNRESOLVED_COLUMN|FIELD_NOT_FOUND")
_TOO_LARGE = re.compile(
    "returned too much data|QUERY_EXECUTION_TIMEOUT|timed out|maxResultSize|Result too large", re.I
)
_TRANSIENT = re.compile(
    "Invalid (?:Session|Operation)Handle|closed server side|TEMPORARILY_UNAVAILABLE"
    "|RESOURCE_EXHAUSTED|REQUEST_LIMIT_EXCEEDED|Operation status|inconsistency in the state"
)


class Unavailable(ConnectorError):
    """HTTP 503, which a warehouse may answer for minutes while it starts."""


class TagsRefused(ConnectorError):
    """Query tags are a preview. A workspace without it fails each statement that has one."""


def insecure(host: str) -> LoginError:
    return LoginError(f"no secure connection to {host}", remedy="check the host and ca_file")


def translate(error: Exception, host: str, *, logging_in: bool) -> ConnectorError:
    """`error` came out of the driver, or out of urllib3 or Thrift beneath it."""
    context = getattr(error, "context", None) or {}
    cause = next((arg for arg in error.args if isinstance(arg, Exception)), error)
    # The driver wraps what our own token request raised.
    if isinstance(cause, ConnectorError):
        return cause
    if "http-code" in context or not type(error).__module__.startswith("databricks"):
        return _of_transport(cause, context.get("http-code"), host, logging_in)
    message = first_line(error)
    if "CONFIG_NOT_AVAILABLE" in message and "query_tags" in message.lower():
        return TagsRefused(message)
    if _NO_ACCESS.search(message) and not logging_in:
        return NotGranted(message)
    if _NO_COLUMN.search(message):
        return UnknownColumn(message)
    if _TOO_LARGE.search(message) and not logging_in:
        return WindowTooLarge(message)
    kind = LoginError if logging_in else ConnectorError
    return kind(message, transient=_TRANSIENT.search(message) is not None)


def _of_transport(cause: object, status: int | None, host: str, logging_in: bool) -> ConnectorError:
    kind = LoginError if logging_in else ConnectorError
    if isinstance(cause, ImportError):
        return LoginError(
            "this warehouse does not speak Thrift, as Real-Time warehouses do not",
            remedy="set http_path to a serverless, pro or classic SQL warehouse",
        )
    if status == 503:
        return Unavailable(f"{host} is unavailable (HTTP 503)", transient=True)
    if status in (401, 403):
        # Within a session the token has probably expired, and logging in again will tell.
        return kind(
            f"{host} refused the credential (HTTP {status})",
            remedy="check the credential, and that its principal has CAN USE on the warehouse",
            transient=not logging_in,
        )
    if status and status >= 300:
        transient = status in (408, 429) or status >= 500
        remedy = None if transient else "check server_hostname and http_path"
        return kind(f"{host} answered HTTP {status}", remedy=remedy, transient=transient)
    if "SSLError" in repr(cause) and logging_in:
        return insecure(host)
    if logging_in:
        return LoginError(f"{host} cannot be reached ({_innermost(cause)})", transient=True)
    return ConnectorError(
        f"the connection to {host} was lost ({_innermost(cause)})", transient=True
    )


def _innermost(cause: object) -> str:
    """Only the type: the driver's own message can quote the request."""
    return type(getattr(cause, "reason", None) or cause).__name__
