"""The report of a tag as CSV."""

import csv
import io
from functools import cache

from collector.exchange.tabular import safe_cell
from collector.graph.replies.tags import Tagged, TaggedPlace

_FIELDS = (
    *("namespace", "name", "column", "inherited", "how", "kind", "tag", "set_by", "superseded"),
    *("owner", "warehouse_tag", "read_by", "path"),
)


def report_as_csv(report: Tagged) -> str:
    """A file is passed on without its notes, so one that a limit cut says that in its last row."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(_FIELDS)
    # Most cells repeat from row to row.
    cell = cache(safe_cell)
    writer.writerows(map(cell, _row(item)) for item in report["items"])
    for spot in report["blind_spots"]:
        if spot["code"] == "cut_short":
            writer.writerow(("INCOMPLETE", spot["message"], *[""] * (len(_FIELDS) - 2)))
    return buffer.getvalue()


def _row(item: TaggedPlace) -> list[object]:
    steps = (".".join(filter(None, (step["label"], step["column"]))) for step in item["path"])
    cells = {**item, "read_by": ", ".join(item["read_by"]), "path": " -> ".join(steps)}
    return [cells[field] for field in _FIELDS]
