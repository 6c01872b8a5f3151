"""The formats in which edges are exported."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from collector.exchange.diagrams import as_dot, as_mermaid
from collector.exchange.openlineage.renaming import AS_STORED, Renaming
from collector.exchange.openlineage.writing import as_openlineage
from collector.exchange.tabular import as_csv, as_json, as_jsonl
from collector.graph.questions.edges import Selection
from collector.model.edges import Level
from collector.model.errors import UsageError

_CHUNK_CHARACTERS = 1 << 16


class ExportFormat(NamedTuple):
    write: Callable[[Selection], Iterator[str]]
    media_type: str
    suffix: str
    usual_level: Level = Level.ALL

    def chunks(self, selection: Selection) -> Iterator[bytes]:
        pieces: list[str] = []
        size = 0
        for piece in self.write(selection):
            pieces.append(piece)
            size += len(piece)
            if size >= _CHUNK_CHARACTERS:
                yield "".join(pieces).encode()
                pieces, size = [], 0
        yield "".join(pieces).encode()


FORMATS = {
    "jsonl": ExportFormat(as_jsonl, "application/x-ndjson", "jsonl"),
    "json": ExportFormat(as_json, "application/json", "json"),
    "csv": ExportFormat(as_csv, "text/csv", "csv"),
    "openlineage": ExportFormat(as_openlineage, "application/x-ndjson", "openlineage.jsonl"),
    "mermaid": ExportFormat(as_mermaid, "text/plain", "mmd", Level.TABLE),
    "dot": ExportFormat(as_dot, "text/vnd.graphviz", "dot", Level.TABLE),
}


def find_format(name: str, renaming: Renaming = AS_STORED) -> ExportFormat:
    if name not in FORMATS:
        raise UsageError(f"there is no such format; use one of {', '.join(FORMATS)}")
    if not renaming.rules:
        return FORMATS[name]
    if name != "openlineage":
        raise UsageError("only the format openlineage takes another case or namespace")
    return FORMATS[name]._replace(write=partial(as_openlineage, renaming=renaming))
