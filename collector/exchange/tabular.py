"""Edges as JSON Lines and CSV."""

import csv
import re
from collections.abc import Iterator
from types import SimpleNamespace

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
        yield from _edge_json(selection, edge)
        yield "\n"


def as_json(selection: Selection) -> Iterator[str]:
    yield '{"items": ['
    for number, edge in enumerate(selection.edges()):
        yield ",\n" if number else "\n"
        yield from _edge_json(selection, edge)
    yield '\n], "next": null}\n'


def _edge_json(selection: Selection, edge: Edge) -> Iterator[str]:
    reply = edge.as_json()
    if not (selection.with_all_evidence and edge.evidence_left_out):
        yield _one_line(reply)
        return
    del reply["evidence"]
    yield _one_line(reply | {"evidence_left_out": 0, "evidence_next": None})[:-1] + ',"evidence":['
    for number, item in enumerate(selection.evidence(edge)):
        yield ("," if number else "") + _one_line(item.as_json())
    yield "]}"


def _one_line(value: object) -> str:
    line = orjson.dumps(value).decode()
    # Some readers end a line at these.
    for mark in "\x85\u2028\u2029":
        line = line.replace(mark, f"\\u{ord(mark):04x}")
    return line


def as_csv(selection: Selection) -> Iterator[str]:
    # `writerow` returns what the file's `write` does.
    line = csv.writer(SimpleNamespace(write=str)).writerow
    yield line(_HEADER)
    for edge in selection.edges():
        yield line(map(safe_cell, _values(selection, edge)))


def _values(selection: Selection, edge: Edge) -> tuple[object, ...]:
    source, target = edge.source, edge.target
    return (
        *(edge.id, source.asset.namespace, source.asset.name, source.column),
        *(target.asset.namespace, target.asset.name, target.column),
        *(edge.transformation, edge.expression, edge.renamed, " ".join(edge.origins)),
        *(edge.observed, edge.superseded, iso(edge.first_seen), iso(edge.last_seen), edge.count),
        ", ".join(f"{use.column} ({use.kind})" for use in edge.indirect),
        ", ".join(dict.fromkeys(item.job for item in selection.evidence(edge) if item.job)),
        edge.note,
    )


def safe_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
    value = re.sub(r"(?<=[;\t])(?=[=+@]|-[^-\s])", "'", value)
    return f"'{value}" if _NOT_TEXT.match(value) else value
