"""Edges as JSON Lines and CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

import orjson

from collector.graph.questions.edges import Selection
from collector.model.edges import Edge
from collector.model.times import iso

_HEADER = (
    *("id", "source_namespace", "source_name", "source_column"),
    *("target_namespace", "target_name", "target_column", "transformation", "expression"),
    *("renamed", "origins", "observed", "superseded", "first_seen", "last_seen", "count"),
    *("indirect", "jobs", "note"),
)
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]|\d[\d.,:/eE+-]*$|(?i:true|false)$")


def as_jsonl(selection: Selection) -> Iterator[str]:
    for edge in selection.edges():
        line = orjson.dumps(edge.as_json()).decode()
        # Some readers end a line at these.
        for mark in "\x85\u2028\u2029":
            line = line.replace(mark, f"\\u{ord(mark):04x}")
        yield line + "\n"


def as_json(selection: Selection) -> Iterator[str]:
    yield '{"items": ['
    for number, line in enumerate(as_jsonl(selection)):
        yield f"{',' if number else ''}\n{line[:-1]}"
    yield '\n], "next": null}\n'


def as_csv(selection: Selection) -> Iterator[str]:
    buffer = io.StringIO()
    writer = csv.writer(buffer)

    def line(cells: Iterable[object]) -> str:
        buffer.seek(0)
        buffer.truncate()
        writer.writerow(cells)
        return buffer.getvalue()

    yield line(_HEADER)
    for edge in selection.edges():
        yield line(map(_cell, _values(edge)))


def _values(edge: Edge) -> tuple[object, ...]:
    source, target = edge.source, edge.target
    return (
        *(edge.id, source.asset.namespace, source.asset.name, source.column),
        *(target.asset.namespace, target.asset.name, target.column),
        *(edge.transformation, edge.expression, edge.renamed, " ".join(edge.origins)),
        *(edge.observed, edge.superseded, iso(edge.first_seen), iso(edge.last_seen), edge.count),
        ", ".join(f"{use.column} ({use.kind})" for use in edge.indirect),
        ", ".join(dict.fromkeys(item.job for item in edge.evidence if item.job)),
        edge.note,
    )


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
    value = re.sub(r"(?<=[;\t])(?=[=+@]|-[^-\s])", "'", value)
    return f"'{value}" if _NOT_TEXT.match(value) else value
