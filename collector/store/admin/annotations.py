"""Storing the tags and descriptions that feeds, events and people give, and withdrawing them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, exists, select

from collector.model.keys import asset_key, key_of, storable
from collector.model.names import AssetName, search_key
from collector.model.records import Description, Tag
from collector.model.tags import tag_text
from collector.store.admin.changes import ChangeRow, record_change
from collector.store.db import Db
from collector.store.merge.flows import Writer
from collector.store.merge.interning import asset_ids
from collector.store.merge.removal import remove_unused_assets
from collector.store.tables.annotations import PEOPLE, WHOLE_FEED, annotations
from collector.store.tables.catalog import assets, columns
from collector.store.tables.progress import cursors, sources

_n = annotations.c
_LONGEST_DESCRIPTION = 10_000

# For a row of `columns`: a person has tagged or stopped it, or a field in it.
IS_TAGGED_BY_A_PERSON = exists().where(
    assets.c.id == columns.c.asset_id,
    _n.asset_key == assets.c.key,
    _n.source_id == PEOPLE,
    (_n.column_name + ".").startswith(columns.c.name + "."),
)


class Annotation(NamedTuple):
    """A tag or a description, under its asset's stored name."""

    asset: AssetName
    column: str = ""
    tag: str | None = None
    description: str | None = None


class Restated(NamedTuple):
    """All that one producer of events says of an asset from `at` on. It may be nothing."""

    asset: AssetName
    relation: str
    at: int
    annotations: Sequence[Annotation]


def annotation_of(record: Tag | Description, stored_name: AssetName) -> Annotation | None:
    """None for an empty description, and for a tag such as pii=false."""
    place = Annotation(stored_name, storable(record.column or ""))
    if isinstance(record, Tag):
        tag = tag_text(record.name, record.value)
        return place._replace(tag=tag) if tag else None
    text = storable(record.text).strip()[:_LONGEST_DESCRIPTION]
    return place._replace(description=text) if text else None


def row_key(source_id: int, relation: str, said: Annotation) -> int:
    texts = said.column, said.tag or "", said.description or ""
    return key_of(str(source_id), relation, *said.asset, *texts)


def merge_annotations(
    db: Db, writer: Writer, by_relation: Mapping[str, Collection[Annotation]]
) -> None:
    """A feed's first read is left out of the log of changes, which it would flood."""
    for relation, said in by_relation.items():
        new = _add(db, writer, relation, said, writer.now)
        earlier = cursors.c.source_id == writer.source_id, cursors.c.relation == storable(relation)
        if new and db.execute(select(exists().where(*earlier))).scalar():
            _log(db, writer, "tag_collected", new)


def withdraw_annotations(
    db: Db, writer: Writer, relation: str, was_read: Callable[[str], bool]
) -> None:
    """After a read: what it did not repeat, of the assets that it looked at, has been removed."""
    unseen = _of_feed(writer, relation) & (_n.last_sync != writer.sync_id)
    _remove(db, writer, {k: a for k, a in _stored(db, unseen).items() if was_read(a.asset.name)})


def mark_warehouse_tags(db: Db, writer: Writer, relation: str) -> None:
    key = key_of(str(writer.source_id), relation)
    row = key, WHOLE_FEED, "", None, False, None, writer.source_id, relation, writer.now
    db.upsert(annotations, [(*row, writer.sync_id, writer.sync_id)], update=("last_sync",))


def restate_annotations(db: Db, writer: Writer, restated: Sequence[Restated]) -> None:
    """The latest event's word stands, in whatever order events arrive."""
    latest = {each[:2]: each for each in sorted(restated, key=lambda each: each.at)}
    for asset, relation, at, said in latest.values():
        dating = Annotation(asset)
        dating_key = row_key(writer.source_id, relation, dating)
        earlier = db.execute(select(_n.at).where(_n.key == dating_key)).scalar()
        if earlier is not None and earlier > at:
            continue
        kept = {dating, *said}
        before = _stored(db, _of_feed(writer, relation) & (_n.asset_key == asset_key(asset)))
        _remove(db, writer, {key: old for key, old in before.items() if old not in kept})
        new = _add(db, writer, relation, kept, at)
        db.update(annotations, [{"key": dating_key, "at": at}])
        if earlier is not None:
            _log(db, writer, "tag_collected", new)


def save_tag(db: Db, said: Annotation, who: str, at: int, *, stops: bool) -> None:
    """A person's. Their name takes the place of a feed's relation."""
    place = row_key(PEOPLE, "", said), asset_key(said.asset), said.column
    row = (*place, said.tag, stops, None, PEOPLE, who, at, 0, 0)
    db.upsert(annotations, [row], update=("stops", "relation", "at"))


def remove_tags(db: Db, keys: Collection[int]) -> None:
    db.execute(annotations.delete().where(db.among(_n.key, keys)))


def forget_annotations(db: Db, source_id: int, sync_id: int | None = None) -> None:
    """All of a source's, or those that only one of its syncs gave."""
    own = [_n.source_id == source_id]
    if sync_id is not None:
        own += [_n.first_sync == sync_id, _n.last_sync == sync_id]
    keys = set(db.execute(annotations.delete().where(*own).returning(_n.asset_key)).scalars())
    named = select(assets.c.id).where(db.among(assets.c.key, keys))
    remove_unused_assets(db, db.execute(named).scalars().all())


def _of_feed(writer: Writer, relation: str) -> ColumnElement[bool]:
    return (_n.source_id == writer.source_id) & (_n.relation == storable(relation))


def _stored(db: Db, which: ColumnElement[bool]) -> dict[int, Annotation]:
    rows = select(_n.key, assets.c.name, assets.c.namespace, _n.column_name, _n.tag, _n.description)
    found = db.rows(rows.join(assets, assets.c.key == _n.asset_key).where(which))
    return {key: Annotation(AssetName(name, home), *rest) for key, name, home, *rest in found}


def _add(
    db: Db, writer: Writer, relation: str, said: Collection[Annotation], at: int
) -> list[Annotation]:
    """Returns those that are new."""
    keyed = {row_key(writer.source_id, relation, each): each for each in said}
    repeated = annotations.update().where(db.among(_n.key, keyed)).values(last_sync=writer.sync_id)
    for key in db.execute(repeated.returning(_n.key)).scalars().all():
        del keyed[key]
    asset_ids(db, {each.asset: None for each in keyed.values()})
    origin = writer.source_id, relation, at, writer.sync_id, writer.sync_id
    rows = [
        (key, asset_key(asset), column, tag, False, description, *origin)
        for key, (asset, column, tag, description) in keyed.items()
    ]
    db.insert(annotations, rows)
    return list(keyed.values())


def _remove(db: Db, writer: Writer, gone: Mapping[int, Annotation]) -> None:
    if gone:
        remove_tags(db, gone)
        _log(db, writer, "tag_withdrawn", gone.values())


def _log(db: Db, writer: Writer, action: str, changed: Collection[Annotation]) -> None:
    if not (tags := sorted(each[:3] for each in changed if each.tag)):
        return
    source = db.execute(select(sources.c.name).where(sources.c.id == writer.source_id)).scalar()
    for asset, column, tag in tags:
        subject = f"{asset.label}.{column}" if column else asset.label
        change = ChangeRow(0, writer.now, f"source:{source}", action, subject, None, tag)
        record_change(db, change, [search_key(asset.label)])
