"""SQL that a job reads from a file of its repository, with `open` or `pathlib`."""

import ast
from dataclasses import dataclass

from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import MISSING, UNKNOWN, Call, Value, as_text
from collector.analysis.sql.unknown_parts import UNKNOWN_TEXT
from collector.model.steps import FileReference

_OPENING = frozenset({"open", "io.open", "codecs.open"})
_SAME_FILE = frozenset({"open", "resolve", "absolute"})


@dataclass(frozen=True, slots=True)
class LocalFile:
    """A path, or the file opened at it. Its start is often unknown, as with `__file__`."""

    path: str


def _path(*parts: Value) -> LocalFile:
    texts = (part.path if isinstance(part, LocalFile) else as_text(part) for part in parts)
    return LocalFile("/".join(texts)[-1000:])


def call(path: str, call: Call) -> Value:
    if path in _OPENING:
        return _path(call.get(0, "file", "filename"))
    return _path(*call.args) if path == "pathlib.Path" and call.args else MISSING


def joined(left: Value, op: ast.operator, right: Value) -> LocalFile | None:
    """Only a path can be divided by a text."""
    is_path = isinstance(left, LocalFile) or isinstance(right, str | LocalFile)
    return _path(left, right) if isinstance(op, ast.Div) and is_path else None


def method(job: JobState, file: LocalFile, call: Call) -> Value:
    if call.name in _SAME_FILE:
        return file
    if call.name == "joinpath":
        return _path(file, *call.args)
    if call.name == "readtext" or (call.name == "read" and not call.args):
        return _text(job, file.path) or UNKNOWN
    return UNKNOWN


def _text(job: JobState, path: str) -> str | None:
    """The working folder is not known, so the file is looked for by the end of its path."""
    if UNKNOWN_TEXT in path:
        path = path.rpartition(UNKNOWN_TEXT)[2].partition("/")[2]
    is_sql = path.lower().endswith(".sql")
    return job.file(FileReference(path, ("",), is_opened=True)) if is_sql else None
