"""The problems that no later sync has mended."""

from typing import NamedTuple

from sqlalchemy import func, select

from collector.store.db import Db
from collector.store.tables.progress import cursors, problems, syncs

_p, _c = problems.c, cursors.c


class OpenProblem(NamedTuple):
    source_id: int
    code: str
    message: str
    statement_id: str | None
    sql: str | None
    rows: int


def open_problems(db: Db) -> list[OpenProblem]:
    """Newest first."""
    finished = select(func.max(syncs.c.id)).where(syncs.c.status.in_(["succeeded", "partial"]))
    of_snapshot = select(_c.relation).where(_c.source_id == _p.source_id, _c.mode == "snapshot")
    is_open = _p.sync_id.in_(finished.group_by(syncs.c.source_id)) | ~_p.relation.in_(of_snapshot)
    rows = select(*(_p[name] for name in OpenProblem._fields)).where(is_open)
    return [OpenProblem(*row) for row in db.execute(rows.order_by(_p.id.desc()))]
