"""Cloud paths and Kafka topics as asset names."""

import re
from collections.abc import Sequence

from collector.analysis.sql.file_formats import WITH_NAMES, known_format
from collector.analysis.sql.syntax.cursor import Part
from collector.analysis.sql.syntax.errors import Unreadable
from collector.dialects import DIALECTS
from collector.model.names import AssetName
from collector.model.problems import ProblemCode
from collector.model.urls import without_login

KAFKA_COLUMNS = ("key", "value", "topic", "partition", "offset", "timestamp", "timestampType")

_SERVER = re.compile(r"(?:\w+://)?([\w.-]+(?::\d+)?)")
_TOPIC = re.compile(r"[\w.-]{1,249}")
_VERSION = re.compile(r"@(?:[vV]\d+|\d{17})$")


def path_table(parts: Sequence[Part], dialect: str) -> AssetName | None:
    """The path in Databricks' delta.`s3://bucket/key`, or in a query's FROM 's3://bucket/key'."""
    formats = DIALECTS[dialect].tables.path_formats
    if len(parts) == 1 and AssetName(parts[0].text).is_location:
        return location(parts[0].text) if formats or "://" in parts[0].text else None
    if len(parts) != 2 or parts[0].text.lower() not in formats:
        return None
    path = AssetName(_VERSION.sub("", parts[1].text))
    if path.is_location:
        return location(path.name)
    return path if "/" in path.name else None


def kafka_topics(servers: str, topics: str) -> list[AssetName]:
    """Both are lists with commas. As in OpenLineage, the first server is the namespace."""
    server = _SERVER.fullmatch(servers.partition(",")[0].strip())
    names = [topic.strip() for topic in topics.split(",")]
    if not server or not all(map(_TOPIC.fullmatch, names)):
        raise Unreadable(
            "a Kafka topic or its server has no valid name", ProblemCode.UNRESOLVED_NAME
        )
    return [AssetName(name, f"kafka://{server[1]}") for name in names]


def location(uri: str) -> AssetName:
    """The URI as written, without a login or a signed query string."""
    uri = uri.strip()
    address, mark, query = uri.partition("?")
    if mark and "=" in query:
        uri = address
    name = AssetName(without_login(uri))
    if not name.is_location or uri.lower().startswith("jdbc"):
        raise Unreadable("a path is not a URI and not absolute", ProblemCode.UNRESOLVED_NAME)
    return name


def have_names(files: Sequence[AssetName], form: str = "") -> bool:
    """Whether their columns have names, by their format or else by their endings."""
    if form := known_format(form):
        return form in WITH_NAMES
    endings = (file.name.upper().removesuffix(".GZ").rpartition(".")[2] for file in files)
    return bool(files) and WITH_NAMES.issuperset(endings)
