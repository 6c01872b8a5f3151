"""OAuth's client-credentials grant."""

import re
from collections.abc import Callable
from typing import Any

from pydantic import SecretStr

from collector.model.plugin import LoginError


def access_token(
    post: Callable[..., Any],
    client_id: str | None,
    client_secret: SecretStr | None,
    scope: str | None = None,
    *,
    basic: bool = False,
) -> str:
    """`post` sends httpx's `data` and `auth` to the token endpoint, and gives the reply's JSON.

    With `basic`, the client's credentials go in a header instead of the form.
    """
    assert client_id and client_secret
    secret = client_secret.get_secret_value()
    form = {"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})
    if basic:
        grant = post(data=form, auth=(client_id, secret))
    else:
        grant = post(data=form | {"client_id": client_id, "client_secret": secret})
    token = grant.get("access_token") if isinstance(grant, dict) else None
    # It will stand in a header.
    if not isinstance(token, str) or not re.fullmatch("[!-~]+", token):
        raise LoginError(
            "the token service gave no OAuth token",
            remedy="check client_id and client_secret, and that the secret has not expired",
        )
    return token
