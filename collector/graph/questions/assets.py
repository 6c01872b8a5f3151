"""Finding assets and columns, and an asset's detail."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal

from collector.graph.fields import known_fields
from collector.graph.permissions.redaction import allowed_message
from collector.graph.permissions.transaction import Paging, Transaction
from collector.graph.questions.fields import windows_into
from collector.graph.questions.jobs import describe_jobs
from collector.graph.questions.sources import collecting_sources
from collector.graph.questions.versions import schema_versions
from collector.graph.replies.lineage import (
    Asset,
    AssetDetail,
    Column,
    ColumnMatch,
    Page,
    TypedColumn,
)
from collector.graph.replies.records import Facets
from collector.graph.tags.details import annotate
from collector.model.names import search_key
from collector.model.times import iso
from collector.store.admin.checks import CheckRow, checks_of
from collector.store.reads import assets as stored
from collector.store.reads.assets import AssetRow, ColumnRow, Search
from collector.store.reads.columns import column_types, named_fields, written_without_edges
from collector.store.reads.filters import EVERY_EDGE
from collector.store.reads.jobs import jobs_beside
from collector.store.reads.links import Direction

MOST_JOBS = 100


def owners(
    tx: Transaction, ids: Collection[int]
) -> dict[int, tuple[str, Literal["job", "catalog"]]]:
    """The owner of the last job that wrote each asset, else the catalog's, and which it is."""
    rows = [row for row in tx.assets(ids).values() if tx.access.sees(row.name)]
    of_writers = stored.writers_owners(tx.db, [row.id for row in rows])
    found: dict[int, tuple[str, Literal["job", "catalog"]]] = {}
    for row in rows:
        # Whoever looks at a dashboard runs its queries, without owning it. A limited caller
        # is told no reader's name.
        is_viewed = row.kind == "dashboard" and (row.owner or tx.access.is_limited)
        if (owner := of_writers.get(row.id)) and not is_viewed:
            found[row.id] = owner, "job"
        elif row.owner:
            found[row.id] = row.owner, "catalog"
    return found


def _described(tx: Transaction, rows: Sequence[AssetRow]) -> list[Asset]:
    ids = [row.id for row in rows]
    owned, linked = owners(tx, ids), stored.with_lineage(tx.db, ids)
    observed = stored.last_observed(tx.db, ids)
    return [
        {
            **node,
            "owner": owned[id_][0] if id_ in owned else None,
            "owner_from": owned[id_][1] if id_ in owned else None,
            "has_lineage": id_ in linked,
            "last_observed": iso(observed[id_]) if id_ in observed else None,
        }
        for id_, node in tx.nodes(ids).items()
    ]


def without_alias(tx: Transaction, search: Search) -> Search:
    known = search.namespace and tx.directory.namespaces.known(search.namespace)
    return replace(search, namespace=known) if known else search


def search_assets(tx: Transaction, search: Search, paging: Paging) -> Page[Asset]:
    search = without_alias(tx, search)
    rows = stored.search_assets(tx.db, search, tx.access.patterns, paging.offset, paging.fetch)
    return paging.page(rows, lambda shown: _described(tx, shown))


def search_columns(tx: Transaction, search: Search, paging: Paging) -> Page[ColumnMatch]:
    def describe(rows: Sequence[tuple[ColumnRow, bool]]) -> list[ColumnMatch]:
        nodes = tx.nodes(column.asset_id for column, _ in rows)
        return [
            {"asset": nodes[column.asset_id], "column": column.name, "has_lineage": linked}
            for column, linked in rows
        ]

    search = without_alias(tx, search)
    rows = stored.search_columns(tx.db, search, tx.access.patterns, paging.offset, paging.fetch)
    return paging.page(rows, describe)


def facets(tx: Transaction) -> Facets:
    pairs = stored.kinds_and_namespaces(tx.db, tx.access.patterns)
    return {
        "sources": [source.name for source in collecting_sources(tx)],
        "kinds": sorted({kind for kind, _ in pairs}),
        "namespaces": sorted({namespace for _, namespace in pairs}),
    }


def asset_detail(tx: Transaction, row: AssetRow) -> AssetDetail:
    versions = [version.reply for version in schema_versions(tx, [row.id]).get(row.id, [])]
    writers = jobs_beside(tx.db, row.id, Direction.UPSTREAM)
    readers = jobs_beside(tx.db, row.id, Direction.DOWNSTREAM)
    jobs = describe_jobs(tx, {*writers[:MOST_JOBS], *readers[:MOST_JOBS]})
    detail: AssetDetail = {
        **_described(tx, [row])[0],
        "description": tx.allowed(stored.descriptions_of(tx.db, [row.key]).get(row.key)),
        "descriptions": [],
        "tags": [],
        "tags_truncated": False,
        "sources": stored.sources_of(tx.db, row.id),
        "columns": _columns(tx, row, versions[-1]["columns"] if versions else []),
        "schema_versions": versions[::-1],
        "written_by": [jobs[id_] for id_ in writers[:MOST_JOBS]],
        "read_by": [jobs[id_] for id_ in readers[:MOST_JOBS]],
        "jobs_left_out": len(writers[MOST_JOBS:]) + len(readers[MOST_JOBS:]),
        "checks": [
            {
                "checker": checker_name(tx, check) or "restricted",
                "anomalies": check.anomalies,
                "checked_at": iso(check.checked_at),
                "detail": allowed_message(tx, check.detail),
            }
            for check in checks_of(tx.db, [row.key]).get(row.key, [])
        ],
    }
    return annotate(tx, row, detail)


def checker_name(tx: Transaction, check: CheckRow) -> str | None:
    """A tool names a test after all the tables that it reads, in words that no rule can find."""
    return None if check.source_id and tx.access.is_limited else tx.allowed(check.checker)


def _columns(tx: Transaction, asset: AssetRow, schema: Sequence[TypedColumn]) -> list[Column]:
    uses = stored.column_uses(tx.db, asset.id)
    exact = {column["name"] for column in schema}
    spelled = {name.casefold(): name for name in uses if name not in exact}
    ids = {column.name: column.id for column in stored.columns_of(tx.db, asset.id)}
    types, named = column_types(tx.db, asset.id), named_fields(tx.db, asset.id)
    written = written_without_edges(tx.db, asset.id)
    windows = windows_into(tx, [(asset.id, ids[name]) for name in written], EVERY_EDGE)

    def column(name: str, type_: str | None, position: int | None) -> Column:
        stored_as = name if name in uses else spelled.get(name.casefold(), name)
        upstream, downstream, indirect = uses.pop(stored_as, (0, 0, 0))
        fields = known_fields(
            types.get(search_key(name), type_), named.get(ids.get(stored_as, 0), ())
        )
        return {
            "name": name,
            "type": type_,
            "position": position,
            "has_lineage": bool(upstream or downstream or indirect),
            "upstream": upstream,
            "downstream": downstream,
            "indirect": indirect,
            # A nested field is listed under its parent.
            "removed": bool(schema) and position is None and "." not in name,
            "fields": [".".join((name, *path)) for path in fields],
            "windows": [window for window in windows if window["target"]["column"] == stored_as],
            "description": None,
            "tags": [],
        }

    found = [column(c["name"], c["type"], position) for position, c in enumerate(schema, 1)]
    unlisted = [name for name, counts in uses.items() if any(counts) or name in written]
    found += [column(name, None, None) for name in unlisted]
    return sorted(found, key=lambda described: not described["has_lineage"])
