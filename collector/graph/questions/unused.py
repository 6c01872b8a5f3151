"""The tables or columns that nobody reads, and that feed nothing that is in use."""

from collections.abc import Sequence

from collector.graph.errors import NotFound
from collector.graph.names import Place
from collector.graph.permissions.redaction import shown_jobs
from collector.graph.permissions.transaction import (
    RESTRICTED,
    Paging,
    Transaction,
    placeholder_name,
)
from collector.graph.questions.blind_spots import blind_spots
from collector.graph.questions.needs import Needs
from collector.graph.questions.readers import READABLE, reads_not_collected
from collector.graph.questions.usage import present_columns
from collector.graph.replies.usage import Unused, UnusedItem, Writer
from collector.graph.words import counted
from collector.model.times import iso_or_none
from collector.store.reads.inventory import Written, dropped, known_assets, writes
from collector.store.reads.jobs import jobs_by_id

USUAL_ITEMS = 1000
_MOST_JOBS = 10


def unused(
    tx: Transaction,
    pattern: str | None = None,
    since: int | None = None,
    *,
    of_columns: bool = False,
    paging: Paging | None = None,
) -> Unused:
    """`pattern` is a name or its end, with `*` for any text. Without `paging`, all are listed."""
    tables = _tables(tx, pattern)
    needs = Needs(tx, tables, since)
    rows = tx.assets(tables)
    if of_columns:
        used = needs.columns()
        columns = (column for column in present_columns(tx, tables) if column.id not in used)
        places = [Place(rows[column.asset_id], column) for column in columns]
    else:
        places = [Place(row) for id_, row in rows.items() if id_ not in needs.tables]
    places.sort(key=lambda place: place.asset.name)
    paging = paging or Paging(0, len(places))
    page = paging.page(places[paging.offset :], lambda shown: _items(tx, shown, since))
    touched = needs.with_downstream({place.asset.id for place in places} or tables)
    spots = [
        *reads_not_collected(tx, touched, since),
        *blind_spots(tx, touched, since=since, of_columns=of_columns),
    ]
    if page["next"]:
        message = (
            f"Only {len(page['items']):,} of {len(places):,} are listed. "
            "Raise the limit, or ask for the next page."
        )
        spots.append({"code": "cut_short", "message": message})
    return {
        "since": iso_or_none(since),
        "message": _message(len(places), len(tables), of_columns, since),
        "total": len(places),
        "items": page["items"],
        "next": page["next"],
        "blind_spots": spots,
    }


def _tables(tx: Transaction, pattern: str | None) -> list[int]:
    """A name matches as a whole or by its end. A database or schema stands for its tables."""
    typed = (pattern or "").strip()
    named = [typed, f"*.{typed}", f"{typed}.*", f"*.{typed}.*"] if typed else []
    found = known_assets(tx.db, READABLE, named, tx.access.patterns)
    if typed and not found:
        raise NotFound(f"no table matches {typed}")
    gone = dropped(tx.db, found)
    return [id_ for id_ in found if id_ not in gone]


def _items(tx: Transaction, places: Sequence[Place], since: int | None) -> list[UnusedItem]:
    written = writes(tx.db, {place.asset.id for place in places})
    jobs = _writers(tx, written, since)
    return [
        {
            "namespace": asset.name.namespace,
            "name": asset.name.name,
            "column": column.name if column else None,
            "kind": asset.kind,
            "last_written": iso_or_none(written[asset.id][0].at) if asset.id in written else None,
            "jobs": jobs.get(asset.id, []),
        }
        for asset, column, _ in places
    ]


def _writers(
    tx: Transaction, written: dict[int, list[Written]], since: int | None
) -> dict[int, list[Writer]]:
    """The jobs that ran in the period, latest first, and those that only code tells of."""
    recent = {
        asset_id: [
            (job_id, at) for job_id, at in own if job_id and (at is None or at >= (since or 0))
        ][:_MOST_JOBS]
        for asset_id, own in written.items()
    }
    ids = {job_id for own in recent.values() for job_id, _ in own}
    rows = {row.id: row for row in jobs_by_id(tx.db, shown_jobs(tx, ids))}

    def writer(id_: int, at: int | None) -> Writer:
        row = rows.get(id_)
        return {
            "id": id_,
            "name": row.name if row else placeholder_name(id_),
            "label": (row.label or row.name) if row else RESTRICTED,
            "kind": row.kind if row else RESTRICTED,
            "last_written": iso_or_none(at),
        }

    return {asset_id: [writer(*each) for each in own] for asset_id, own in recent.items()}


def _message(found: int, tables: int, of_columns: bool, since: int | None) -> str:
    start = iso_or_none(since)
    period = f"since {start[:10]}" if start else "in the history that is kept"
    among = counted(tables, "table")
    if not found:
        return f"No unused {'column' if of_columns else 'table'} was found among {among}."
    what = f"{counted(found, 'column')} in {among}" if of_columns else f"{found:,} of {among}"
    feed = "feeds" if found == 1 else "feed"
    return f"{what} had no read {period}, and {feed} nothing that is read or leaves the warehouse."
