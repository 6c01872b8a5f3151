"""Results of outside data quality checks."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import select

from collector.store.db import Db
from collector.store.tables.people import checks


class CheckRow(NamedTuple):
    asset_key: int
    checker: str
    anomalies: int
    checked_at: int
    detail: str | None = None


def record_check(db: Db, check: CheckRow) -> None:
    """Keeps each checker's latest result, in whatever order results arrive."""
    earlier = checks_of(db, [check.asset_key]).get(check.asset_key, [])
    if not any(c.checker == check.checker and c.checked_at > check.checked_at for c in earlier):
        db.upsert(checks, [check], update=("anomalies", "checked_at", "detail"))


def checks_of(db: Db, asset_keys: Collection[int]) -> dict[int, list[CheckRow]]:
    found: dict[int, list[CheckRow]] = {}
    rows = select(checks).where(db.among(checks.c.asset_key, asset_keys))
    for row in db.execute(rows.order_by(checks.c.checked_at.desc(), checks.c.checker)):
        found.setdefault(row.asset_key, []).append(CheckRow(*row))
    return found
