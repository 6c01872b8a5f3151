"""Asset names. Each warehouse's case and quoting rules are in `collector.dialects`."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from collector.model.per_run import UUID, without_partitions
from collector.model.urls import without_login


class AssetKind(StrEnum):
    TABLE = "table"
    VIEW = "view"
    MATERIALIZED_VIEW = "materialized_view"
    STREAM = "stream"
    STAGE = "stage"
    PATH = "path"
    DASHBOARD = "dashboard"
    ML_MODEL = "ml_model"
    DEFINITION = "business_definition"


_LOCATION = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):(?://([^/]*))?(/.*)?", re.DOTALL)
_SCHEME_ALIASES = {"s3a": "s3", "s3n": "s3", "gcs": "gs", "abfs": "abfss", "wasb": "wasbs"}
_QUERY_STRING = re.compile(r"\?[^/]*=.*", re.DOTALL)


class AssetName(NamedTuple):
    """An OpenLineage name and namespace. An empty namespace means the source's own.

    `name` is canonical: make it with `Dialect.table` or `Dialect.parse`. A cloud path is its
    URI and a stage is `@db.schema.stage`, until `within` places them.
    """

    name: str
    namespace: str = ""

    @property
    def is_location(self) -> bool:
        return "/" in self.name and (self.name[0] == "/" or ":/" in self.name[:24])

    @property
    def is_stage(self) -> bool:
        return self.name.startswith("@")

    @property
    def is_file(self) -> bool:
        """Whether it is a stage or a path, under its stored name or as a statement gives it."""
        return self.implied_kind is not AssetKind.TABLE

    def within(self, namespace: str) -> "AssetName":
        """The stored identity: paths get their bucket's namespace, and lose any credentials."""
        if self.namespace:
            return self
        if "/" not in self.name:
            return AssetName(self.name, namespace)
        if self.name.startswith("/"):
            return AssetName(self.name.rstrip("/") or "/", "dbfs")
        found = _LOCATION.fullmatch(without_login(self.name)) if self.is_location else None
        if found is None:
            return AssetName(self.name, namespace)
        scheme = _SCHEME_ALIASES.get(found[1].lower(), found[1].lower())
        host, path = found[2] or "", _QUERY_STRING.sub("", found[3] or "")
        if not host:
            return AssetName(path.rstrip("/") or "/", scheme)
        return AssetName(path.strip("/") or "/", f"{scheme}://{_QUERY_STRING.sub('', host)}")

    def without_partitions(self) -> "AssetName":
        """For a stored name: the one asset that a path's partitions and dated folders make."""
        if self.implied_kind not in (AssetKind.PATH, AssetKind.STAGE):
            return self
        root, slash, path = self.name.partition("/") if self.is_stage else ("", "", self.name)
        whole = without_partitions(path)
        return self._replace(name=(root + slash + whole if whole else root) or "/")

    @property
    def implied_kind(self) -> AssetKind:
        """What the name alone says about the asset."""
        name, namespace = self
        if name[:1] == "@":
            return AssetKind.STAGE
        if ("/" in name and self.is_location) or _is_storage(namespace):
            return AssetKind.PATH
        return AssetKind.TABLE

    @property
    def label(self) -> str:
        """The name as a person knows it: a path is shown as its whole URI."""
        if not self.namespace or self.implied_kind is not AssetKind.PATH:
            return self.name
        if "://" not in self.namespace:
            return f"{self.namespace}:{self.name}"
        return f"{self.namespace}/{self.name.lstrip('/')}"


_STORAGE_SCHEMES = frozenset(
    {"s3", "s3gov", "s3compat", "gs", "abfss", "wasbs", "azure", "dbfs", "file", "hdfs", "r2"}
)


@lru_cache(maxsize=256)
def _is_storage(namespace: str) -> bool:
    """True for s3://bucket. False for s3://bucket/warehouse, a metastore that holds tables."""
    scheme, _, rest = namespace.partition(":")
    return scheme in _STORAGE_SCHEMES and "/" not in rest.removeprefix("//").rstrip("/")


def search_key(text: str) -> str:
    """A name as people type it: without regard to case or quotes."""
    return text.replace('"', "").replace("`", "").casefold()


def last_part(text: str) -> str:
    """The search key of what follows a name's last dot or slash."""
    return search_key(text).rstrip("/").rpartition("/")[2].rpartition(".")[2].removeprefix("@")


def match_typed(typed: str, stored: Iterable[str]) -> Sequence[str]:
    """The stored names that a typed one means: exact first, otherwise in any case."""
    candidates = list(stored)
    if typed in candidates:
        return [typed]
    return [name for name in candidates if search_key(name) == search_key(typed)]


_SCRATCH = re.compile(
    r"__dbt_(?:tmp|backup|stg)(?:_?[0-9a-f_]*)\*?[\"`]?$"
    # Snowpark, Great Expectations, Spark on BigQuery and SQLMesh.
    r"|(?:^|\.)[\"`]?(?:SNOWPARK_TEMP_|GE_TE?MP_|GX_TEMP_|_bqc_|__temp_)[^./]*$"
    r"|(?:^|/)\.spark-bigquery-"
    # Segment and Stitch.
    rf"|(?:^|\.)[\"`]?(?:SEGMENT|STAGING_[^./]*)_{UUID}[\"`]?$"
    # A schema of Fivetran's. A database with such a name is a real one.
    r"|(?:^|\.)FIVETRAN_[^.]*_STAGING\.[^.]*$"
    # Databricks' global temporary views.
    r"|^system\.session\.global_temp\."
    # BigQuery's hidden datasets, for scripts and for cached results.
    r"|\._(?:script[0-9a-f]+|[0-9a-f]{32,})\.|\._[0-9a-f]+\.anon(?!ym)[^.]*$",
    re.IGNORECASE,
)


# Each step of planning asks about the same few names.
@lru_cache(maxsize=4096)
def is_scratch(name: AssetName) -> bool:
    """Whether a tool uses this ordinary table as a temporary one, across sessions."""
    return _SCRATCH.search(name.name) is not None
