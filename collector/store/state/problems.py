"""What syncs could not understand. A problem is open until a later sync mends it."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select

from collector.model.keys import storable
from collector.model.problems import COLUMN_PROBLEMS
from collector.store.db import Db
from collector.store.merge.flows import Writer
from collector.store.state.progress import ProblemRow
from collector.store.tables.progress import problems, sources

_p = problems.c
_IS_OPEN = _p.mended_by.is_(None)


class StoredProblem(NamedTuple):
    sync_id: int
    source: str
    is_open: bool
    problem: ProblemRow


def add_problems(db: Db, writer: Writer, found: Mapping[int, ProblemRow]) -> None:
    """Problems with one key share a row, which keeps the first example."""
    if not found:
        return
    counted = select(_p.key, _p.id, _p.rows)
    known = {row.key: row for row in db.execute(counted.where(db.among(_p.key, found)))}
    db.update(problems, [{"id": r.id, "rows": r.rows + found[k].rows} for k, r in known.items()])
    new = [key for key in found if key not in known]
    db.insert(
        problems,
        [
            (id_, key, writer.sync_id, writer.source_id, *found[key], None)
            for key, id_ in zip(new, db.new_ids(problems.name, len(new)), strict=True)
        ],
    )


def mend_reread(db: Db, writer: Writer, statements: Mapping[str, Collection[str]]) -> None:
    """For statements, by relation, that were read again. What still holds is reported afresh."""
    for relation, ids in statements.items():
        reread = problems.update().where(
            *_earlier(writer, relation), db.among(_p.statement_id, ids)
        )
        db.execute(reread.values(mended_by=writer.sync_id))


def mend_covered(db: Db, writer: Writer, relation: str, covers: Callable[[str], bool]) -> None:
    """After a read, for the places that it looked at."""
    earlier = db.execute(select(_p.id, _p.statement_id).where(*_earlier(writer, relation))).all()
    mended = [id_ for id_, place in earlier if covers(place or "")]
    db.update(problems, [{"id": id_, "mended_by": writer.sync_id} for id_ in mended])


def _earlier(writer: Writer, relation: str) -> list[ColumnElement[bool]]:
    own = _p.source_id == writer.source_id
    return [own, _p.relation == relation, _p.sync_id < writer.sync_id, _IS_OPEN]


def places_not_understood(db: Db, writer: Writer, relation: str) -> list[str]:
    """Where this sync may have missed table edges."""
    rows = select(_p.statement_id).where(_p.sync_id == writer.sync_id, _p.relation == relation)
    return list(db.execute(rows.where(~db.among(_p.code, COLUMN_PROBLEMS))).scalars())


def open_rows_by_code(db: Db, source: str) -> dict[str, int]:
    """The commonest first."""
    rows = select(_p.code, func.sum(_p.rows)).join(sources, sources.c.id == _p.source_id)
    rows = rows.where(sources.c.name == storable(source), _IS_OPEN).group_by(_p.code)
    found = db.execute(rows.order_by(func.sum(_p.rows).desc(), _p.code))
    return {code: int(number) for code, number in found}


def recent_problems(
    db: Db,
    *,
    only_open: bool,
    sync_id: int | None = None,
    source: str | None = None,
    code: str | None = None,
    limit: int | None = None,
) -> list[StoredProblem]:
    """The newest sync first, then the most frequent."""
    rows = select(_p.sync_id, sources.c.name, _IS_OPEN, *(_p[name] for name in ProblemRow._fields))
    rows = rows.join(sources, sources.c.id == _p.source_id)
    if only_open:
        rows = rows.where(_IS_OPEN)
    if sync_id is not None:
        rows = rows.where(_p.sync_id == sync_id)
    if source is not None:
        rows = rows.where(sources.c.name == storable(source))
    if code is not None:
        rows = rows.where(_p.code == storable(code))
    found = db.execute(rows.order_by(_p.sync_id.desc(), _p.rows.desc(), _p.id).limit(limit))
    return [StoredProblem(row[0], row[1], row[2], ProblemRow(*row[3:])) for row in found]
