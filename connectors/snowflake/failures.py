"""What the driver's errors mean for a sync."""

import re
from enum import Enum, auto

from collector.model.plugin import ConnectorError
from connectors.warehouse import NotGranted


class Unsupported(ConnectorError):
    """The account's edition lacks the feature."""


class Rejected(ConnectorError):
    """Snowflake turned the statement down, as it does for a column that a view lacks."""


# How a view fails that the role or the account does not have in the expected form.
UNAVAILABLE = (NotGranted, Unsupported, Rejected)


class Cause(Enum):
    NOT_GRANTED = auto()
    NO_WAREHOUSE = auto()
    UNSUPPORTED = auto()
    TIMEOUT = auto()
    TOO_MUCH_DATA = auto()
    SESSION_ENDED = auto()
    TRANSPORT = auto()
    OTHER = auto()


_BY_NUMBER = {
    2003: Cause.NOT_GRANTED,
    2043: Cause.NOT_GRANTED,
    3001: Cause.NOT_GRANTED,
    606: Cause.NO_WAREHOUSE,
    604: Cause.TIMEOUT,
    630: Cause.TIMEOUT,
    603: Cause.TRANSPORT,
    90030: Cause.TOO_MUCH_DATA,
    250002: Cause.SESSION_ENDED,
    390104: Cause.SESSION_ENDED,
    390111: Cause.SESSION_ENDED,
    390112: Cause.SESSION_ENDED,
    390114: Cause.SESSION_ENDED,
    390303: Cause.SESSION_ENDED,
    390318: Cause.SESSION_ENDED,
}
_BY_STATE = {
    "42501": Cause.NOT_GRANTED,
    "57P03": Cause.NO_WAREHOUSE,
    "0A000": Cause.UNSUPPORTED,
    "57014": Cause.TIMEOUT,
    "HYT00": Cause.TIMEOUT,
}
_SIGNED_ADDRESS = re.compile(r"\?[\w-]+=[^\s'\")]*")
_LONGEST_MESSAGE = 500


def cause_of(error: Exception) -> Cause:
    known = _BY_NUMBER.get(getattr(error, "errno", 0)) or _BY_STATE.get(
        getattr(error, "sqlstate", "")
    )
    if known:
        return known
    # Only a statement that Snowflake itself turned down is sure to fail again.
    return Cause.OTHER if type(error).__name__ == "ProgrammingError" else Cause.TRANSPORT


def refuses_login(error: Exception) -> bool:
    """Whether Snowflake answered no. Asking again would only bring a lock-out nearer."""
    # Driver 5 gives both the same class and number.
    if "HTTP request failed" in str(error):
        return False
    return type(error).__name__ in ("DatabaseError", "ProgrammingError", "ForbiddenError")


def describe(error: Exception, secrets: list[str]) -> str:
    """One line without credentials. Result pages have addresses with signatures in them."""
    text = str(getattr(error, "msg", None) or error) or type(error).__name__
    for secret in secrets:
        text = text.replace(secret, "***")
    return " ".join(_SIGNED_ADDRESS.sub("", text).split())[:_LONGEST_MESSAGE]
