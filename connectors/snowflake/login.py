"""Loads the driver, quietly, and tells it how to log in."""

import base64
import os
import warnings
from types import ModuleType
from typing import Any

from collector.model.plugin import InputError, encoding_of
from connectors.checks import import_driver
from connectors.markers import OWN_TAG
from connectors.snowflake.settings import SnowflakeSettings
from connectors.snowflake.sql import spelled


def load_driver() -> ModuleType:
    # Otherwise each login probes cloud metadata addresses. Driver 5 has no option for this.
    os.environ.setdefault("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
    warnings.filterwarnings("ignore", "`ReauthenticationRequest`", FutureWarning)
    return import_driver("snowflake.connector", "snowflake")


def connect_arguments(settings: SnowflakeSettings, driver_version: str) -> dict[str, Any]:
    timeout = round(settings.timeout.total_seconds())
    login_timeout = round(settings.login_timeout.total_seconds())
    arguments: dict[str, Any] = {
        "account": settings.account,
        "user": settings.user,
        "role": settings.role and spelled(settings.role),
        "warehouse": settings.warehouse and spelled(settings.warehouse),
        "host": settings.host,
        "port": settings.port,
        "protocol": settings.protocol,
        "authenticator": settings.login_method.upper(),
        **_credential(settings),
        "login_timeout": login_timeout,
        "paramstyle": "qmark",
        "client_store_temporary_credential": False,
        "client_prefetch_threads": 2,
        "session_parameters": {
            "CLIENT_TELEMETRY_ENABLED": False,
            "CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False,
            "TIMEZONE": "UTC",
            "QUERY_TAG": OWN_TAG,
            "STATEMENT_TIMEOUT_IN_SECONDS": timeout,
            # A query whose client has died would otherwise run on to that deadline.
            "ABORT_DETACHED_QUERY": True,
            # Our SQL quotes names as they are stored, whatever the account's default.
            "QUOTED_IDENTIFIERS_IGNORE_CASE": False,
        },
    }
    if driver_version.startswith("4."):
        arguments |= {
            "network_timeout": timeout,
            "platform_detection_timeout_seconds": 0.0,
            "log_imported_packages_in_telemetry": False,
        }
    else:
        arguments |= {
            "query_timeout": timeout,
            "request_timeout": login_timeout,
            # The default has no limit. Sync does the patient retrying.
            "retry_max_attempts": 3,
            "client_memory_limit": 256,
            "enable_server_session_keep_alive_auto_detection": False,
        }
    return {key: value for key, value in arguments.items() if value is not None}


def _credential(settings: SnowflakeSettings) -> dict[str, object]:
    if settings.token:
        return {"token": settings.token.get_secret_value().strip()}
    if settings.password:
        return {"password": settings.password.get_secret_value()}
    return {"private_key": _private_key(settings)}


def _private_key(settings: SnowflakeSettings) -> bytes:
    """Unencrypted DER, the one form that both major versions of the driver take."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization as keys

    where, data = _key_material(settings)
    passphrase = settings.private_key_passphrase
    password = passphrase.get_secret_value().encode() if passphrase else None
    try:
        if encoding := encoding_of([data]):
            data = data.decode(encoding).encode()
        if b"-----BEGIN" in data:
            # A key kept in an environment variable often has its line ends spelled out.
            key = keys.load_pem_private_key(data.replace(rb"\n", b"\n"), password)
        else:
            der = base64.b64decode(data) if data.isascii() else data
            key = keys.load_der_private_key(der, password)
    except TypeError:
        state = "is not encrypted: remove" if password else "is encrypted: set"
        raise InputError(f"{where} {state} private_key_passphrase") from None
    except (ValueError, UnsupportedAlgorithm):
        passphrase_too = ", or private_key_passphrase is wrong" if password else ""
        raise InputError(f"{where} is not a PEM or DER private key{passphrase_too}") from None
    return key.private_bytes(keys.Encoding.DER, keys.PrivateFormat.PKCS8, keys.NoEncryption())


def _key_material(settings: SnowflakeSettings) -> tuple[str, bytes]:
    if settings.private_key:
        return "private_key", settings.private_key.get_secret_value().encode()
    path = settings.private_key_file
    assert path is not None
    # People put the key itself here by mistake, and then it must not be echoed.
    where = f"private_key_file {path}" if len(str(path)) < 200 else "private_key_file"
    try:
        return where, path.read_bytes()
    except OSError as error:
        raise InputError(f"{where} cannot be read: {error.strerror}") from None
