"""The cells of a script, a Jupyter notebook or a Databricks notebook in source format."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

# A line magic that runs SQL is read as a call of this name.
SQL_MAGIC = "__sql_magic__"
# So is `%run`, as a call of this one.
RUN_MAGIC = "__run_magic__"
# The language of a `%%bigquery` cell, whose SQL runs through that client library.
BIGQUERY_MAGIC = "bigquery"

_HEADER = re.compile(r"\ufeff?\s*(#|--) Databricks notebook source")
_CELL_MAGIC = re.compile(r"\s*(%%?)([A-Za-z][\w-]*)([^\n]*)")
_LINE_MAGIC = re.compile(r"(\s*)([\w.]+\s*=\s*)?(?:%(\w+)|!|\?|[\w.]+\?+\s*$)\s*(.*)")
_WRAPPERS = ("time", "timeit", "capture", "prun", "python", "pyspark", "py")
_SQL = ("sql", "sparksql", BIGQUERY_MAGIC, "bqsql")
_WHOLE_CELL = (*_SQL, "python", "scala", "r", "md", "md-sandbox", "sh", "fs")
_MAX_MAGICS = 200


class Cell(NamedTuple):
    language: str
    text: str
    # Its position in a Jupyter notebook. In other files, lines alone tell the place.
    number: int | None = None
    line: int = 1
    # What follows the name of its magic, where those are options.
    options: str = ""


def language_of(text: str, by_suffix: str) -> str:
    """A Databricks notebook may be exported as a .sql file."""
    return "notebook" if by_suffix == "sql" and _HEADER.match(text) else by_suffix


def cells_of(text: str, language: str) -> list[Cell]:
    """Raises ValueError if the text is not a valid notebook."""
    text = _with_plain_line_ends(text.removeprefix("\ufeff"))
    if header := _HEADER.match(text):
        return list(_databricks(text, header[1]))
    return list(_jupyter(text)) if language == "notebook" else [Cell("python", text)]


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _databricks(text: str, comment: str) -> Iterator[Cell]:
    line, default = 1, "python" if comment == "#" else "sql"
    for part in re.split(rf"(?m)^{comment} COMMAND -+[ \t]*$", text):
        bare = re.sub(
            rf"(?m)^{comment} (?:DBTITLE|Databricks notebook source).*|^{comment} MAGIC ?", "", part
        )
        yield _with_magic(Cell(default, bare, line=line))
        line += part.count("\n")


def _jupyter(text: str) -> Iterator[Cell]:
    try:
        notebook = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: the notebook is not valid JSON") from None
    cells = _at(notebook, "cells")
    if not isinstance(cells, list):
        raise ValueError("line 1: the notebook has no cells, as version 4 of the format would")
    default = (
        _at(notebook, "metadata", "application/vnd.databricks.v1+notebook", "language")
        or _at(notebook, "metadata", "kernelspec", "language")
        or "python"
    )
    for number, cell in enumerate(cells, 1):
        if _at(cell, "cell_type") == "code":
            source = _at(cell, "source") or ""
            code = "".join(map(str, source)) if isinstance(source, list) else str(source)
            language = str(_at(cell, "metadata", "language") or default).lower()
            language = "python" if "python" in language else language
            yield _with_magic(Cell(language, _with_plain_line_ends(code), number))


def _at(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _with_magic(cell: Cell) -> Cell:
    found = _CELL_MAGIC.match(cell.text)
    if found is None:
        return cell
    signs, name, rest = found[1], found[2].lower(), found[3]
    if signs == "%" and name not in _WHOLE_CELL:
        return cell._replace(language="python")
    line = cell.line + found[0].count("\n")
    body = cell.text[found.end() :]
    if name in _SQL and signs == "%%" and not re.match(r"(?i)\s*(?:\w+\s+\w|SELECT\b)", rest):
        return Cell(name if name == BIGQUERY_MAGIC else "sql", body, cell.number, line, rest)
    if name in _SQL:
        return Cell("sql", rest + body, cell.number, line)
    if name in _WRAPPERS:
        code = rest.lstrip() + body if signs == "%" else body
        return Cell("python", code, cell.number, line)
    return Cell(name if name in ("scala", "r", "spark") else "other", body, cell.number, line)


def compiled(cell: Cell) -> ast.Module:
    """The cell's tree, with the file's line numbers. Line magics are rewritten as Python."""
    lines = cell.text.split("\n")
    for _ in range(_MAX_MAGICS):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.increment_lineno(ast.parse("\n".join(lines)), cell.line - 1)
        except SyntaxError as error:
            if not _replace_magic(lines, (error.lineno or 0) - 1):
                raise
    raise SyntaxError


def _replace_magic(lines: list[str], at: int) -> bool:
    """Only for a line that failed to compile: inside a string, `%` may start any line."""
    found = _LINE_MAGIC.match(lines[at]) if 0 <= at < len(lines) else None
    if found is None:
        return False
    indent, assigned, name, rest = found.groups("")
    while rest.endswith("\\") and at + 1 < len(lines):
        lines[at], at = "", at + 1
        rest = f"{rest[:-1]} {lines[at]}"
    code = f"{SQL_MAGIC}({rest!r})" if name in _SQL else rest if name == "time" else "__magic__"
    lines[at] = indent + assigned + (f"{RUN_MAGIC}()" if name == "run" else code)
    return True
