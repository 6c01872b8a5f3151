"""Readers as a caller may see them, and the gaps in what is known of reads."""

from collections.abc import Collection, Iterator

from collector.graph.permissions.transaction import RESTRICTED, Transaction
from collector.graph.questions.blind_spots import covering_sources
from collector.graph.replies.questions import BlindSpot
from collector.graph.replies.readers import Reader
from collector.graph.words import counted, listed
from collector.model import reads as model
from collector.model.names import AssetKind, AssetName, last_part
from collector.model.reads import ReaderKind
from collector.model.times import iso
from collector.store.packing import DAY
from collector.store.reads.assets import AssetRow, assets_ending_in
from collector.store.reads.inventory import sources_of_statements
from collector.store.reads.links import Point
from collector.store.reads.sources import history_spans
from collector.store.reads.usage import (
    ReadCoverage,
    Reads,
    read_coverage,
    readers_by_target,
    reads_by_reader,
)

READABLE = (AssetKind.TABLE, AssetKind.VIEW, AssetKind.MATERIALIZED_VIEW)


def readers_of(
    tx: Transaction, points: Collection[Point], since: int | None = None
) -> list[Reader]:
    """The busiest first. A statement that reads several of the points counts once."""
    totals: dict[model.Reader, Reads] = {}
    for reader, (reads, at) in reads_by_reader(tx.db, points, since).items():
        key = _as_listed(tx, reader)
        before = totals.get(key, Reads(0, at))
        totals[key] = Reads(before.reads + reads, max(before.last_read, at))
    dashboards = _dashboards(tx, [r.name for r in totals if r.kind is ReaderKind.DASHBOARD])
    found = [_shown(tx, reader, total, dashboards) for reader, total in totals.items()]
    return sorted(found, key=lambda reader: (-reader["reads"], reader["name"], reader["last_read"]))


def reader_labels(tx: Transaction, points: Collection[Point]) -> dict[Point, list[str]]:
    """Who has read each of the points that anyone has."""
    found = readers_by_target(tx.db, points)
    readers = set[model.Reader]().union(*found.values())
    dashboards = _dashboards(tx, [r.name for r in readers if r.kind is ReaderKind.DASHBOARD])
    labels = {r: _shown(tx, _as_listed(tx, r), Reads(0, 0), dashboards)["label"] for r in readers}
    return {point: sorted({labels[reader] for reader in own}) for point, own in found.items()}


def _as_listed(tx: Transaction, reader: model.Reader) -> model.Reader:
    keeps_user = reader.kind is ReaderKind.TOOL and not tx.access.is_limited
    return reader if keeps_user else reader._replace(user=None)


def _dashboards(tx: Transaction, names: Collection[str]) -> dict[str, AssetRow]:
    """By their names as readers, `namespace:name`. Either part may hold a colon."""
    endings = {last_part(end) for name in names for end in (name, name.rpartition(":")[2])}
    rows = assets_ending_in(tx.db, endings) if endings else []
    return {f"{row.name.namespace}:{row.name.name}": row for row in rows}


def _shown(
    tx: Transaction, reader: model.Reader, total: Reads, dashboards: dict[str, AssetRow]
) -> Reader:
    name = label = reader.name
    if reader.kind is ReaderKind.DASHBOARD:
        if row := dashboards.get(reader.name):
            name, label = row.name.name, row.title or reader.name
        if not tx.access.sees(AssetName(name)):
            name = label = RESTRICTED
    elif reader.user:
        name = label = f"{reader.name} (user {reader.user})"
    elif reader.kind is ReaderKind.USER and tx.access.is_limited:
        name = label = RESTRICTED
    return {
        "name": name,
        "kind": reader.kind.value,
        "label": label,
        "user": reader.user,
        "reads": total.reads,
        "last_read": iso(total.last_read),
    }


def count_readers(readers: Collection[Reader]) -> str:
    """Such as "3 users and 1 dashboard"."""
    nouns = {"user": "user", "tool": "BI tool user", "dashboard": "dashboard"}
    numbers = {noun: sum(r["kind"] == kind for r in readers) for kind, noun in nouns.items()}
    return listed(counted(number, noun) for noun, number in numbers.items() if number)


def reads_collected_to(tx: Transaction, asset: AssetRow) -> int | None:
    """The latest time that a source of the asset has collected reads up to."""
    coverage = read_coverage(tx.db)
    own = (coverage[s.id] for s in covering_sources(tx, [asset]) if s.id in coverage)
    return max((end for each in own for _, end in each.periods), default=None)


def reads_not_collected(
    tx: Transaction, asset_ids: Collection[int], since: int | None = None
) -> Iterator[BlindSpot]:
    """For a source with a query history, and for a namespace that has no such source."""
    tables = [row for row in tx.assets(asset_ids).values() if row.kind in READABLE]
    covering = covering_sources(tx, tables)
    coverage, spans = read_coverage(tx.db), history_spans(tx.db)
    histories = coverage.keys() | sources_of_statements(tx.db, [s.id for s in covering])
    told = {name for source in covering if source.id in histories for name in covering[source]}
    for source, namespaces in covering.items():
        if source.id in histories:
            gap = _gap(source.name, coverage.get(source.id), spans.get(source.id), since)
        elif namespaces - told:
            gap = (
                f"Source {source.name} collects no reads, so people and tools that only query "
                "are not known. Sync the warehouse's query history too."
            )
        else:
            continue
        if gap:
            yield {"code": "reads_not_collected", "message": gap}


def _gap(
    source: str, coverage: ReadCoverage | None, span: tuple[int, int] | None, since: int | None
) -> str | None:
    if coverage is None or not coverage.collects or not coverage.periods:
        return (
            f"Source {source} does not collect reads, so people and tools that only query are "
            "not known. Leave out its setting `reads: false`, and sync its history again."
        )
    missed = list(coverage.missed)
    first = coverage.periods[0][0]
    if span and span[0] < first - DAY and since is not None:
        missed.append((span[0], first - DAY))
    if asked := [(start, end) for start, end in missed if since is None or end > since]:
        start, end = min(asked)[0], max(end for _, end in asked)
        return (
            f"Source {source} has no reads for some of the time from {iso(start)[:10]} to "
            f"{iso(end)[:10]}. Sync with --since {iso(start)[:10]}, or ask about a later period."
        )
    return None
