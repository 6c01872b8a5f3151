"""The tags and descriptions that are stored."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, exists, func, select

from collector.store.db import Db
from collector.store.reads.filters import Patterns, matches
from collector.store.tables.annotations import WHOLE_FEED, annotations
from collector.store.tables.catalog import assets
from collector.store.tables.progress import sources

_n = annotations.c


class TagRow(NamedTuple):
    key: int
    asset_id: int
    # Empty for the asset as a whole.
    column: str
    tag: str
    stops: bool
    # None for a person's, whose name is then the `relation`.
    source: str | None
    relation: str
    at: int
    # The warehouse itself holds this tag.
    in_warehouse: bool

    @property
    def set_by(self) -> str:
        return f"source:{self.source}" if self.source else self.relation


class DescriptionRow(NamedTuple):
    column: str
    text: str
    source: str


def tags_named(db: Db, tags: Collection[str]) -> list[TagRow]:
    return _tags(db, db.among(_n.tag, tags))


def tags_on(db: Db, asset_ids: Collection[int]) -> list[TagRow]:
    return _tags(db, db.among(assets.c.id, asset_ids) & _n.tag.is_not(None))


def _tags(db: Db, which: ColumnElement[bool]) -> list[TagRow]:
    rows = select(_n.key, assets.c.id, _n.column_name, _n.tag, _n.stops, sources.c.name)
    rows = rows.add_columns(_n.relation, _n.at, _n.source_id).where(which)
    rows = rows.join(assets, assets.c.key == _n.asset_key)
    feeds = warehouse_tag_feeds(db)
    found = (
        TagRow._make((*row[:-1], (row.source_id, row.relation) in feeds))
        for row in db.execute(rows.outerjoin(sources, sources.c.id == _n.source_id))
    )
    return sorted(found, key=lambda row: (*row[1:4], row.set_by))


def has_tags(db: Db) -> bool:
    return bool(db.execute(select(exists().where(_n.tag.is_not(None)))).scalar())


def tag_names(db: Db) -> list[str]:
    return list(db.execute(select(_n.tag).where(_n.tag.is_not(None)).distinct()).scalars())


def tag_counts(db: Db, patterns: Patterns) -> dict[tuple[str, bool], int]:
    """By tag and whether it is a stop: at how many places that the patterns show it is set."""
    places = select(_n.tag, _n.stops, _n.asset_key, func.lower(_n.column_name)).where(
        _n.tag.is_not(None), assets.c.key == _n.asset_key, matches(assets.c.search_name, patterns)
    )
    each = places.distinct().subquery().c
    counted = select(each.tag, each.stops, func.count()).group_by(each.tag, each.stops)
    return {(tag, stops): number for tag, stops, number in db.execute(counted)}


def warehouse_tag_feeds(db: Db) -> set[tuple[int, str]]:
    """The source's id and the relation of each feed that lists a warehouse's own tags."""
    return set(db.rows(select(_n.source_id, _n.relation).where(_n.asset_key == WHOLE_FEED)))


def collected_descriptions(db: Db, asset_key: int) -> list[DescriptionRow]:
    """The most recently changed first."""
    rows = select(_n.column_name, _n.description, sources.c.name).where(
        _n.asset_key == asset_key, _n.description.is_not(None), sources.c.id == _n.source_id
    )
    return [DescriptionRow(*row) for row in db.execute(rows.order_by(_n.at.desc(), _n.key))]
