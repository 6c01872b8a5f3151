"""OAuth for a service principal. The vendor's SDK is avoided: it can hang on a wrong host."""

import ssl
from functools import partial
from typing import Any

import httpx

from collector.model.plugin import LoginError
from connectors.databricks.errors import insecure
from connectors.databricks.settings import DatabricksSettings
from connectors.oauth import access_token


def fetch_token(settings: DatabricksSettings, timeout: float) -> str:
    post = partial(_post, settings, timeout)
    return access_token(post, settings.client_id, settings.client_secret, "all-apis", basic=True)


def _post(settings: DatabricksSettings, timeout: float, **content: Any) -> Any:
    try:
        reply = httpx.post(
            f"{settings.server_hostname}/oidc/v1/token",
            timeout=timeout,
            verify=ssl.create_default_context(cafile=settings.ca_file),
            **content,
        )
    except httpx.HTTPError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise insecure(settings.host) from None
        raise LoginError(f"{settings.host} cannot be reached: {error}", transient=True) from None
    if reply.status_code == 429 or reply.is_server_error:
        raise LoginError(f"the token service answered HTTP {reply.status_code}", transient=True)
    try:
        return reply.json()
    except ValueError:
        return None
