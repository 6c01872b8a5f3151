"""The order of an export that has no times. It may well be newest first."""

import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from collector.model.plugin import AssetName, Notice, Record, Statement, is_scratch
from connectors.mentions import tables_in

_CREATED = re.compile(
    r"\bCREATE\s+(?:OR\s+REPLACE\s+)?(?:LOCAL\s+|GLOBAL\s+)?(TEMP\s+|TEMPORARY\s+|VOLATILE\s+)?"
    r"(?:TRANSIENT\s+)?(?:TABLE|VIEW)\s+(?:IF\s+NOT\s+EXISTS\s+)?([\w$.`-]+)",
    re.IGNORECASE,
)
_DROP = re.compile(r"\s*DROP\b", re.IGNORECASE)
# Snowflake's ids begin with the minute, and Databricks' with the time.
_RISING_ID = re.compile(r"01[0-9a-f]{6}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BY_ID = "in the order of its ids"


class _Mention(NamedTuple):
    row: int
    # A session, and a table as written.
    temp: tuple[str | None, str]
    makes: bool


def in_likely_order(records: Iterable[Record], path: Path) -> Iterator[Record]:
    """In the file's order, backwards or by id: whichever makes temporary tables before their use.

    Read the wrong way, a temporary table would pass for a permanent one, and be stored.
    """
    # It holds SQL with its literals, so it has no name that another process could open.
    with tempfile.TemporaryFile() as spill:
        offsets: list[int] = []
        ids: list[str] = []
        made: list[_Mention] = []
        for record in records:
            if isinstance(record, Statement):
                made += [_Mention(len(ids), (record.session, n), True) for n in _temps(record.text)]
                offsets.append(spill.tell())
                ids.append(record.id)
                pickle.dump(record, spill)
            else:
                yield record

        def load(row: int) -> Statement:
            spill.seek(offsets[row])
            statement: Statement = pickle.load(spill)
            return statement

        mentions = made + list(_uses(made, map(load, range(len(ids))))) if made else []
        orders = _orders(ids)
        how = min(orders, key=lambda how: _unmade(mentions, orders[how]))
        yield from map(load, orders[how])
    if list(orders[how]) != list(range(len(ids))):
        yield Notice(
            "assumed_order", f"{path} has no times, and was read {how}. Export end_time to be sure."
        )


def _orders(ids: Sequence[str]) -> dict[str, Sequence[int]]:
    """The likeliest first."""
    rows = range(len(ids))
    if any(id_.startswith("row-") for id_ in ids):
        return {"forwards": rows, "backwards": rows[::-1]}
    by_id = sorted(rows, key=lambda row: (len(ids[row]), ids[row]))
    if all(map(_RISING_ID.fullmatch, ids)) or (len(ids) > 2 and by_id == [*rows[::-1]]):
        return {_BY_ID: by_id, "forwards": rows, "backwards": rows[::-1]}
    return {"forwards": rows, _BY_ID: by_id, "backwards": rows[::-1]}


def _temps(text: str) -> set[str]:
    found = _CREATED.findall(text)
    return {_spelling(name) for temp, name in found if temp or is_scratch(AssetName(name))}


def _uses(made: Sequence[_Mention], statements: Iterable[Statement]) -> Iterator[_Mention]:
    temps = {mention.temp for mention in made}
    sessions = {session for session, _ in temps}
    for row, statement in enumerate(statements):
        # A table is as often dropped before it is made as after it is used.
        if statement.session in sessions and not _DROP.match(statement.text):
            for name in tables_in(statement.text):
                if (temp := (statement.session, _spelling(name))) in temps:
                    yield _Mention(row, temp, False)


def _unmade(mentions: Sequence[_Mention], order: Sequence[int]) -> int:
    """How many temporary tables this order uses before it makes them."""
    places = {row: place for place, row in enumerate(order)} if mentions else {}
    first: dict[tuple[str | None, str], bool] = {}
    for mention in sorted(mentions, key=lambda m: (places[m.row], not m.makes)):
        first.setdefault(mention.temp, mention.makes)
    return sum(not makes for makes in first.values())


def _spelling(name: str) -> str:
    return name.replace("`", "").lower()
