"""Readers and unused tables for people."""

from collections.abc import Sequence

from collector.cli.lineage_text import dotted, print_blind_spots
from collector.cli.terminal import print_fitted, say, say_wrapped
from collector.graph.replies.readers import Reader
from collector.graph.replies.usage import Unused, UnusedItem, Usage
from collector.graph.words import counted, listed

_MOST_ROWS = 20


def print_readers(readers: Sequence[Reader]) -> None:
    _print(
        ("READER", "KIND", "READS", "LAST READ"),
        [(r["label"], r["kind"], f"{r['reads']:,}", _day(r["last_read"])) for r in readers],
    )


def print_usage(found: Usage, *, unfolded: bool) -> None:
    say_wrapped(found["message"])
    most = None if unfolded else _MOST_ROWS
    read = [column for column in found["columns"] if column["reads"] and not found["column"]]
    read += [field for field in found["fields"] if field["reads"]]
    print_readers(found["readers"][:most])
    _print(
        ("COLUMN", "READS", "LAST READ"),
        [(c["name"], f"{c['reads']:,}", _day(c["last_read"])) for c in read[:most]],
    )
    _print(
        ("THROUGH VIEW", "READS", "LAST READ"),
        [(v["label"], f"{v['reads']:,}", _day(v["last_read"])) for v in found["views"][:most]],
    )
    notes = []
    unread = [column["name"] for column in found["columns"] if not column["reads"]]
    if read and unread and not found["column"]:
        notes.append(f"Not read directly: {listed(unread, most or len(unread))}.")
    if possible := max((column["possible"] for column in found["columns"]), default=0):
        notes.append(f"Every column counts the {counted(possible, 'read')} with unknown columns.")
    if most and max(len(found["readers"]), len(read), len(found["views"])) > most:
        notes.append(f"Each list stops at {most}. --all lists everything.")
    if notes:
        say()
        say_wrapped(" ".join(notes))
    print_blind_spots(found["blind_spots"])


def print_unused(found: Unused) -> None:
    say_wrapped(found["message"])
    _print(("UNUSED", "LAST WRITTEN", "WRITTEN BY"), [_row(item) for item in found["items"]])
    print_blind_spots(found["blind_spots"])


def _row(item: UnusedItem) -> tuple[str, ...]:
    jobs = listed((job["label"] for job in item["jobs"]), 3)
    return dotted(item["name"], item["column"]), _day(item["last_written"]), jobs or "-"


def _day(moment: str | None) -> str:
    return moment[:10] if moment else "-"


def _print(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        say()
        print_fitted(header, rows)
