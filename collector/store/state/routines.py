"""The stored definitions of functions and procedures."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import select

from collector.store.db import Db
from collector.store.merge.flows import Writer
from collector.store.tables.history import routine_versions


class RoutineVersion(NamedTuple):
    key: int
    at: int
    namespace: str
    word: str
    definition: str


def routine_words(db: Db, namespace: str) -> set[str]:
    r = routine_versions.c
    return set(db.execute(select(r.word).where(r.namespace == namespace).distinct()).scalars())


def load_routines(db: Db, words: Collection[str]) -> list[RoutineVersion]:
    r = routine_versions.c
    rows = select(*(r[name] for name in RoutineVersion._fields)).where(db.among(r.word, words))
    return [RoutineVersion(*row) for row in db.execute(rows.order_by(r.at))]


def save_routines(db: Db, writer: Writer, versions: Collection[RoutineVersion]) -> None:
    """Of two versions of one instant, the later holds."""
    rows = {version[:2]: (*version, writer.source_id, writer.sync_id) for version in versions}
    db.upsert(routine_versions, list(rows.values()), update=["definition", "source_id", "sync_id"])
