"""LOAD, COPY and EXTRACT jobs, which have no SQL. Their sources are in their configuration."""

from collections.abc import Mapping, Sequence
from posixpath import commonpath
from typing import Any

from collector.model.plugin import AssetKind, AssetName, Problem, ProblemCode, Write
from connectors.bigquery.references import Reference, reference, references

TRANSFERS = ("LOAD", "COPY", "EXTRACT")
# A load may list 10,000 files, and each would stay in the store as a node.
_MOST_FILES = 10

_NO_SOURCES = Problem(
    "job_details_missing",
    "JOBS does not list the sources of a LOAD, COPY or EXTRACT job, and the job's "
    "configuration (jobs.get) was not at hand",
)
_FROM_A_RESULT = Problem(
    ProblemCode.UNKNOWN_TEMP, "the job reads a query's anonymous result, which has no lineage"
)

Transfer = tuple[tuple[Write, ...], tuple[Problem, ...]]


def read_transfer(kind: str, destination: Reference | None, config: Mapping[str, Any]) -> Transfer:
    """`config` is the job's `configuration.load`, `.copy` or `.extract`; empty when unknown."""
    if not config:
        if kind == "LOAD" and destination:
            # Its sources are files.
            return (), (_NO_SOURCES.only_about(destination.name.name),)
        return (), (_NO_SOURCES,)
    tables = references(config.get("sourceTables") or [config.get("sourceTable")])
    sources = tuple(dict.fromkeys(ref.name for ref in tables if not ref.is_anonymous))
    problems = (_FROM_A_RESULT,) if any(ref.is_anonymous for ref in tables) else ()
    if kind == "EXTRACT":
        return _extract(config, sources), problems
    target = reference(config.get("destinationTable")) or destination
    if target is None or target.is_anonymous:
        return (), ()
    write = Write(
        target.name,
        _files(config.get("sourceUris") or []) if kind == "LOAD" else sources,
        empties=config.get("writeDisposition") == "WRITE_TRUNCATE" and target.is_whole,
        temporary=target.is_temporary,
        passthrough=sources,
        all_sources=not problems,
    )
    return (write,), problems


def _extract(config: Mapping[str, Any], sources: tuple[AssetName, ...]) -> tuple[Write, ...]:
    if model := config.get("sourceModel"):
        sources = tuple(ref.name for ref in references([{**model, "tableId": model["modelId"]}]))
    uris = config.get("destinationUris") or [config.get("destinationUri")]
    return tuple(Write(path, sources, kind=AssetKind.PATH) for path in _files(uris) if sources)


def _files(uris: Sequence[str | None]) -> tuple[AssetName, ...]:
    """Each URI as written; or, when there are many, their common folder in each bucket."""
    distinct = list(dict.fromkeys(filter(None, uris)))
    if len(distinct) > _MOST_FILES:
        buckets: dict[str, list[str]] = {}
        for uri in distinct:
            scheme, _, rest = uri.partition("://")
            bucket, _, key = rest.partition("/")
            buckets.setdefault(f"{scheme}://{bucket}", []).append("/" + key)
        distinct = [bucket + commonpath(keys) for bucket, keys in buckets.items()]
    return tuple(map(AssetName, distinct))
