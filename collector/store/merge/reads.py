"""Merging reads into daily totals: each counts once, however often and wherever it is read."""

from collections import Counter
from collections.abc import Collection, Sequence

from sqlalchemy import select

from collector.model.keys import asset_key, key_of
from collector.model.names import AssetName
from collector.model.reads import CountedRead, Reader, ReadSet
from collector.model.steps import FieldPath
from collector.store.db import Db
from collector.store.merge.flows import Writer
from collector.store.merge.interning import asset_ids, column_ids, ids_by_key
from collector.store.merge.links import stored_paths
from collector.store.packing import (
    DAY,
    DAYS_A_ROW,
    Total,
    pack_keys,
    pack_numbers,
    pack_totals,
    unpack_keys,
    unpack_numbers,
    unpack_totals,
)
from collector.store.tables.catalog import assets
from collector.store.tables.lineage import edges, indirect_uses
from collector.store.tables.reads import (
    THE_TABLE,
    UNKNOWN_COLUMNS,
    read_ledger,
    read_periods,
    read_sets,
    read_targets,
    read_totals,
    readers,
)

_ALL_TIME = -(2**62), 2**62
# Smaller totals are not worth compacting.
_COMPACT_FROM = 512

# A row of `read_totals`: its set's id, its first day, and `grouped`.
_RowKey = tuple[int, int, bool]


def ledger_span(first: int, last: int, now: int) -> tuple[int, int]:
    """Rows after `now` have no time of their own, so they may come again at any."""
    return _ALL_TIME if last > now else (first, last)


def counted_reads(db: Db, keys: Collection[int], first: int, last: int) -> Counter[int]:
    """How many reads are counted under each key. Two exports may date a row hours apart."""
    c, wanted, counted = read_ledger.c, set(keys), Counter[int]()
    near = select(c["keys"], c.counts).where(c.last_at >= first - DAY, c.first_at <= last + DAY)
    for packed, counts in db.execute(near.execution_options(yield_per=10)):
        held = unpack_keys(packed)
        if counts is None:
            counted.update(wanted.intersection(held))
        elif not wanted.isdisjoint(held):
            for key, count in zip(held, unpack_numbers(counts), strict=True):
                if key in wanted:
                    counted[key] += count
    return counted


def merge_reads(db: Db, writer: Writer, batch: Sequence[CountedRead]) -> None:
    """The ledger is asked again, as another source may have counted them since the plan."""
    if not batch:
        return
    times = [read.at for read in batch]
    span = ledger_span(min(times), max(times), writer.now)
    counted = counted_reads(db, [read.key for read in batch], *span)
    added: dict[int, tuple[CountedRead, int]] = {}
    for read in batch:
        if (more := (read.group_size or 1) - counted.get(read.key, 0)) > 0:
            added[read.key] = read, more
    if not added:
        return
    counts = [more for _, more in added.values()]
    entry = pack_keys(added), pack_numbers(counts) if max(counts) > 1 else None
    [id_] = db.new_ids(read_ledger.name, 1)
    db.insert(read_ledger, [(id_, writer.source_id, writer.sync_id, *span, *entry)])
    _add_totals(db, writer, added.values())


def _add_totals(db: Db, writer: Writer, added: Collection[tuple[CountedRead, int]]) -> None:
    reader_ids = _reader_ids(db, {read.reader for read, _ in added})
    set_ids = _set_ids(db, writer.source_id, dict.fromkeys(read.read for read, _ in added))
    new: dict[_RowKey, list[Total]] = {}
    for (_, at, reader, read, group_size), more in added:
        key = set_ids[read], at // (DAY * DAYS_A_ROW) * DAYS_A_ROW, group_size is not None
        new.setdefault(key, []).append((writer.sync_id, reader_ids[reader], at, more))

    r = read_totals.c
    found = select(read_totals).where(
        db.among(r.set_id, {key[0] for key in new}), db.among(r.first_day, {key[1] for key in new})
    )
    stored = {(row[0], row[1], bool(row[2])): row[3:] for row in db.rows(found)}
    rows = []
    for key, totals in sorted(new.items()):
        last_at, _, compact_size, packed = stored.get(key, (key[1] * DAY, 0, 0, b""))
        # Appending is cheap. Compacting only once the size has trebled keeps the sum linear.
        packed = bytes(packed) + pack_totals(totals, key[1])
        if len(packed) > max(3 * compact_size, _COMPACT_FROM):
            packed = _compacted(packed, key[1])
            compact_size = len(packed)
        last_at = max(last_at, *(at for _, _, at, _ in totals))
        rows.append((*key, last_at, writer.sync_id, compact_size, packed))
    names = read_totals.columns.keys()
    db.insert(read_totals, [row for row in rows if row[:3] not in stored])
    db.update(read_totals, [dict(zip(names, r, strict=True)) for r in rows if r[:3] in stored])


def _compacted(packed: bytes, first_day: int) -> bytes:
    """With one total for each sync, reader and day."""
    sums: dict[tuple[int, int, int], Total] = {}
    for total in unpack_totals(packed, first_day):
        sync_id, reader_id, at, reads = total
        key = sync_id, reader_id, at // DAY
        if (before := sums.setdefault(key, total)) is not total:
            sums[key] = sync_id, reader_id, max(at, before[2]), reads + before[3]
    return pack_totals(sums.values(), first_day)


def _reader_ids(db: Db, wanted: Collection[Reader]) -> dict[Reader, int]:
    keys = {reader: key_of(reader.kind, reader.name, reader.user or "") for reader in wanted}
    ids = ids_by_key(db, readers, set(keys.values()))
    new = {key: reader for reader, key in keys.items() if key not in ids}
    ids.update(zip(new, db.new_ids(readers.name, len(new)), strict=True))
    db.insert(readers, [(ids[key], key, str(r.kind), r.name, r.user) for key, r in new.items()])
    return {reader: ids[key] for reader, key in keys.items()}


def _set_ids(db: Db, source_id: int, wanted: Collection[ReadSet]) -> dict[ReadSet, int]:
    keys = {read: key_of(str(source_id), str(read.key)) for read in wanted}
    ids = ids_by_key(db, read_sets, set(keys.values()))
    new = {key: read for read, key in keys.items() if key not in ids}
    if new:
        ids.update(zip(new, db.new_ids(read_sets.name, len(new)), strict=True))
        db.insert(read_sets, [(ids[key], key, source_id) for key in new])
        _add_targets(db, {ids[key]: read for key, read in new.items()})
    return {read: ids[key] for read, key in keys.items()}


def _add_targets(db: Db, sets: dict[int, ReadSet]) -> None:
    named: dict[AssetName, list[str]] = {}
    for read in sets.values():
        for table, names, *_ in read.tables:
            named.setdefault(table, []).extend(names)
    asset_id = asset_ids(db, dict.fromkeys(named))
    column_id = column_ids(db, named, asset_id)
    targets: dict[tuple[int, int, int], set[FieldPath]] = {}
    for set_id, read in sets.items():
        for each in read.tables:
            own = [(column_id[each.table][path[0]], path[1:]) for path in each.paths]
            own += [(UNKNOWN_COLUMNS, ())] if each.unknown_columns else []
            for column, path in ((THE_TABLE, ()), *own):
                targets.setdefault((asset_id[each.table], column, set_id), set()).add(path)
    db.insert(read_targets, [(*key, stored_paths(targets[key])) for key in sorted(targets)])


def bridge_reads(db: Db, work_tables: Collection[AssetName]) -> None:
    """Moves the reads of tables that proved to be work tables to what fed them.

    Call it while their edges are still stored.
    """
    ids = list(ids_by_key(db, assets, {asset_key(name) for name in work_tables}).values())
    t, e = read_targets.c, edges.c
    theirs = read_targets.delete().where(db.among(t.asset_id, ids)).returning(*t)
    # Each round follows one more work table that was filled from another.
    for _ in ids:
        moved = db.execute(theirs).all()
        if not moved:
            return
        into = db.among(e.target_asset, {target.asset_id for target in moved})
        ends = e.target_asset, e.target_column, e.source_asset
        feeding = db.rows(select(*ends, e.source_column).where(into))
        filters = select(*ends, indirect_uses.c.column_id).where(into)
        feeding += db.rows(filters.join_from(edges, indirect_uses, indirect_uses.c.edge_id == e.id))
        fed = {
            (source, UNKNOWN_COLUMNS if column == UNKNOWN_COLUMNS else source_column, set_id)
            for asset, column, set_id, _ in moved
            for target, target_column, source, source_column in feeding
            if target == asset != source and column in (target_column, UNKNOWN_COLUMNS)
        }
        # A work table's fields may have other names than its sources', so the columns count whole.
        db.upsert(read_targets, [(*target, None) for target in sorted(fed)], update=("fields",))
    db.execute(theirs).all()


def save_read_period(
    db: Db, writer: Writer, relation: str, start: int, end: int, *, collected: bool
) -> None:
    row = writer.sync_id, relation, writer.source_id, collected, start, end
    db.upsert(read_periods, [row], update=("start", "end"))
