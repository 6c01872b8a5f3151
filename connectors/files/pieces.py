"""Exports with a row for each piece of a statement's text, as Redshift's SYS_QUERY_TEXT has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from connectors.files.rows import BadRow, Numbered, whole_number
from connectors.redshift.text import joined, looks_cut
from connectors.warehouse import Row


def with_whole_text(rows: Iterable[Numbered]) -> Iterator[Numbered]:
    """One row for each statement, wherever in the file its pieces stand."""
    firsts: dict[str, tuple[int, Row]] = {}
    pieces: dict[str, dict[int, str]] = defaultdict(dict)
    for line, row in rows:
        if isinstance(row, BadRow) or (number := whole_number(row.get("sequence"))) is None:
            yield line, row
        elif not number.isdecimal() or not (id_ := whole_number(row.get("query_id"))):
            yield line, BadRow("a piece of text needs a query_id, and a number as its sequence")
        else:
            firsts.setdefault(id_, (line, row))
            pieces[id_][int(number)] = str(row.get("text") or row.get("query_text") or "")
    for id_, (line, row) in firsts.items():
        found = pieces[id_]
        text, last = joined(found), found[max(found)].rstrip(" ")
        is_whole = text is not None and (len(found) > 1 or not looks_cut(last))
        yield line, row | {"query_text": text or last, "is_whole": is_whole}
