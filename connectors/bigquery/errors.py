"""The driver's errors as the core's. They go by BigQuery's reason: the HTTP status misleads."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from collector.model.plugin import ConnectorError, LoginError, WindowTooLarge
from connectors.checks import import_driver
from connectors.warehouse import NotGranted, UnknownColumn, first_line

_TRANSIENT = (
    "backendError",
    "badGateway",
    "internalError",
    "rateLimitExceeded",
    "jobBackendError",
    "jobInternalError",
    "jobRateLimitExceeded",
)
_TOO_LARGE = ("resourcesExceeded", "responseTooLarge", "timeout")
_SAYS_TOO_LARGE = re.compile("Job timed out|read too many tables|returned too much data")
_REFUSED_LOGIN = "check the source's credential; an access_token lasts about an hour"


class Role(NamedTuple):
    name: str
    project: str

    def grant(self, member: str) -> str:
        return (
            f"gcloud projects add-iam-policy-binding {self.project} "
            f"--member={member} --role=roles/{self.name}"
        )


class Refused(NotGranted):
    """Access is `denied`, or else the thing is not there."""

    def __init__(self, message: str, *, remedy: str, denied: bool) -> None:
        super().__init__(message, remedy=remedy)
        self.denied = denied


@contextmanager
def translated(access: str, run_jobs: str) -> Iterator[None]:
    """Takes the grants that a call needs: its own, and the right to run a query at all."""
    api = import_driver("google.api_core.exceptions", "bigquery")
    auth = import_driver("google.auth.exceptions", "bigquery")
    requests = import_driver("requests.exceptions", "bigquery")
    try:
        yield
    except api.RetryError as error:
        raise ConnectorError(f"BigQuery keeps failing: {error.cause}", transient=True) from None
    except api.GoogleAPICallError as error:
        first = error.errors[0] if error.errors and isinstance(error.errors[0], dict) else {}
        message = first_line(first.get("message") or error.message)
        raise _by_reason(first.get("reason"), error.code or 0, message, access, run_jobs) from None
    except auth.TransportError:
        raise LoginError("Google's token service cannot be reached", transient=True) from None
    except auth.GoogleAuthError as error:
        raise LoginError(
            "Google refused the credential, or it has expired",
            remedy=_REFUSED_LOGIN,
            transient=error.retryable,
        ) from None
    except (TimeoutError, requests.ReadTimeout):
        raise WindowTooLarge("BigQuery did not answer in time", remedy="raise timeout") from None
    except requests.SSLError as error:
        raise LoginError(f"no secure connection to BigQuery: {error}") from None
    except (requests.RequestException, ConnectionError) as error:
        never_opened = "NewConnectionError" in repr(error) or "NameResolution" in repr(error)
        if never_opened or isinstance(error, requests.ConnectTimeout | requests.ProxyError):
            raise LoginError("BigQuery cannot be reached", transient=True) from None
        raise ConnectorError("the connection to BigQuery was lost", transient=True) from None


def _by_reason(
    reason: str | None, status: int, message: str, access: str, run_jobs: str
) -> ConnectorError:
    if status == 401:
        return LoginError("BigQuery refused the credential", remedy=_REFUSED_LOGIN)
    if reason in _TRANSIENT or (reason is None and (status == 429 or status >= 500)):
        return ConnectorError(message, transient=True)
    if reason in _TOO_LARGE or _SAYS_TOO_LARGE.search(message):
        return WindowTooLarge(message)
    if reason == "bytesBilledLimitExceeded":
        return ConnectorError(message, remedy="raise maximum_bytes_billed, or lower longest_job")
    if reason == "quotaExceeded":
        return ConnectorError(message, remedy="raise the quota, or wait for a later sync")
    if "bigquery.jobs.create" in message:
        return LoginError(message, remedy=run_jobs)
    if reason == "accessDenied" or (reason is None and status == 403):
        return Refused(message, remedy=access, denied=True)
    # jobs.get may call the id of a query that ran without a job invalid.
    if reason in ("notFound", "invalid") or status == 404:
        return Refused(message, remedy="check the project id and the location", denied=False)
    if message.startswith("Unrecognized name"):
        return UnknownColumn(message)
    return ConnectorError(message)
