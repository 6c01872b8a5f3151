"""What the driver's errors mean for a sync."""

import re
from enum import Enum

from collector.model.plugin import ConnectorError
from connectors.warehouse import NotGranted


class Unsupported(ConnectorError):
    """The account's edition lacks the feature."""


class Rejected(ConnectorError):
    """Snowflake turned the statement down, as it does for a column that a view lacks."""


# How a view fails that the role or the account does not have in the expected form.
UNAVAILABLE = (NotGranted, Unsupported, Rejected)


class Cause(Enum):
    """Each with the error numbers and SQLSTATEs that mean it."""

    NOT_GRANTED = (2003, 2043, 3001, "42501")
    NO_WAREHOUSE = (606, "57P03")
    UNSUPPORTED = ("0A000",)
    TIMEOUT = (604, 630, "57014", "HYT00")
    TOO_MUCH_DATA = (90030,)
    SESSION_ENDED = (250002, 390104, 390111, 390112, 390114, 390303, 390318)
    TRANSPORT = (603,)
    OTHER = ()


_BY_CODE: dict[object, Cause] = {code: cause for cause in Cause for code in cause.value}
_SIGNED_ADDRESS = re.compile(r"\?[\w-]+=[^\s'\")]*")
_LONGEST_MESSAGE = 500


def cause_of(error: Exception) -> Cause:
    for kind in ("errno", "sqlstate"):
        if known := _BY_CODE.get(getattr(error, kind, None)):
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
