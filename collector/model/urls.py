"""The logins in URLs, which are never stored or shown, and their hosts."""

import re
from ipaddress import ip_address

_LOGIN = re.compile(
    # A password may hold slashes and at signs, but host:8020/ is a port. S3 has no ports.
    r"://(?:(?<=s3://)|(?<=s3[an]://)|(?![^/:@\s]{0,256}+:[0-9]{1,5}/))"
    r"[^/:@\s\[]{0,256}+:[^@\s]{0,256}+@(?:[^/@\s]*+@)*+"
    # In abfss and wasbs URIs, name@ is a container.
    r"|://(?<!abfs://)(?<!abfss://)(?<!wasb://)(?<!wasbs://)[^/\s]+@",
    re.IGNORECASE,
)

# As in jdbc:oracle:thin:user/password@host.
_JDBC_LOGIN = re.compile(
    r"""(\bjdbc:(?:\w++:){1,3}+)[^\s/:@]{1,256}+/(?:"[^"]{0,256}+"|[^\s']{1,256})@""",
    re.IGNORECASE,
)


def without_login(text: str) -> str:
    """The text with `user:password@` taken out of each URL in it."""
    return _LOGIN.sub("://", _JDBC_LOGIN.sub(r"\1@", text)) if "@" in text else text


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
