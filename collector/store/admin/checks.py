"""Results of outside data quality checks."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import select

from collector.store.db import Db
from collector.store.merge.flows import Writer
from collector.store.tables.people import checks


class CheckRow(NamedTuple):
    asset_key: int
    checker: str
    anomalies: int
    checked_at: int
    detail: str | None = None
    source_id: int | None = None
    relation: str | None = None
    sync_id: int | None = None


class ListedCheck(NamedTuple):
    """A check that a feed lists. `anomalies` is None when it has no new result."""

    asset_key: int
    checker: str
    anomalies: int | None
    checked_at: int
    detail: str | None
    relation: str


def record_check(db: Db, check: CheckRow) -> None:
    """Keeps each checker's latest result, in whatever order results arrive."""
    earlier = checks_of(db, [check.asset_key]).get(check.asset_key, [])
    if not any(c.checker == check.checker and c.checked_at > check.checked_at for c in earlier):
        db.upsert(checks, [check], update=("anomalies", "checked_at", "detail"))


def record_listed_checks(db: Db, writer: Writer, listed: Collection[ListedCheck]) -> None:
    if not listed:
        return
    stored = checks_of(db, {check.asset_key for check in listed})
    latest = {row[:2]: row for rows in stored.values() for row in rows}
    rows = {}
    for key, checker, anomalies, at, detail, relation in listed:
        row = latest.get((key, checker))
        if anomalies is not None and (row is None or row.checked_at <= at):
            row = latest[key, checker] = CheckRow(key, checker, anomalies, at, detail)
        if row:
            rows[key, checker] = (*row[:5], writer.source_id, relation, writer.sync_id)
    db.upsert(checks, rows.values(), update=CheckRow._fields[2:])


def remove_unlisted_checks(db: Db, writer: Writer, relation: str) -> None:
    """After a complete read: a test that was deleted while it failed must not fail for ever."""
    c = checks.c
    own = (c.source_id == writer.source_id) & (c.relation == relation)
    db.execute(checks.delete().where(own, c.sync_id != writer.sync_id))


def checks_of(db: Db, asset_keys: Collection[int]) -> dict[int, list[CheckRow]]:
    found: dict[int, list[CheckRow]] = {}
    rows = select(checks).where(db.among(checks.c.asset_key, asset_keys))
    for row in db.execute(rows.order_by(checks.c.checked_at.desc(), checks.c.checker)):
        found.setdefault(row.asset_key, []).append(CheckRow(*row))
    return found
