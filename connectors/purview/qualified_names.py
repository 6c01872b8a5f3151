"""Purview's qualified names, whose form depends on the system that was scanned."""

import re
from typing import NamedTuple

from collector.model.plugin import DIALECTS
from connectors.catalogs.names import WHOLE_NAME, Connection, End, Names, path

_URI = re.compile(r"([\w+.-]+)://([^/]*)/?(.*)", re.DOTALL)
_KEYWORDS = re.compile(
    r"(?:databases|catalogs|projects)/([^/]+)/(?:schemas|datasets)/([^/]+)/"
    r"(?:tables|views|streams|materialized_views)/([^/#]+)(?:(?:/columns/|#)(.+))?",
    re.DOTALL,
)
_BY_TYPE = [name for name, dialect in DIALECTS.items() if dialect.interop.purview_web_addresses]
_AZURE_STORAGE = {".dfs.core.windows.net": "abfss", ".blob.core.windows.net": "wasbs"}


class Reference(NamedTuple):
    type: str
    name: str
    column: str | None = None


def end_of(reference: Reference, names: Names) -> End:
    type_, name, column = reference
    if type_.endswith("column") and "#" in name:
        name, _, column = name.partition("#")
    uri = _URI.fullmatch(name)
    if uri is None:
        platform = type_.partition("_")[0].lower()
        return names.table(Connection(platform, platform), name.split("."), column)
    scheme, host, rest = uri[1].lower(), uri[2].rpartition("@")[2].lower(), uri[3]
    if scheme in ("s3", "gs", "abfss", "wasbs"):
        return path(name, column)
    for ending, storage in _AZURE_STORAGE.items():
        if host.endswith(ending):
            container, _, key = rest.partition("/")
            return path(f"{storage}://{container}@{host}/{key}", column)
    platform = next((known for known in _BY_TYPE if type_.startswith(known)), scheme)
    connection = Connection(f"{platform}/{host}", platform)
    if found := _KEYWORDS.fullmatch(rest):
        return names.table(connection, found.groups()[:WHOLE_NAME], found[4] or column)
    parts = rest.partition("?")[0].strip("/").split("/")
    if platform in _BY_TYPE:
        parts = ".".join(parts).split(".")[-WHOLE_NAME:]
    return names.table(connection, parts, column)
