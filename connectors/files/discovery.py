"""Sorts the files under a path into code, exports and the rest."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from collector.model.plugin import InputError, Notice
from connectors.files.decoding import TextFile
from connectors.files.rows import NoTable
from connectors.files.settings import FilesSettings
from connectors.files.tables import Kind, Table, lacks, open_export

Language: TypeAlias = Literal["sql", "python", "notebook"]

_LANGUAGES: dict[str, Language] = {
    ".sql": "sql",
    ".ddl": "sql",
    ".py": "python",
    ".ipynb": "notebook",
}
_EXPORT_SUFFIXES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson")
# Warehouses also unload to these, but so does much else.
_POSSIBLE_SUFFIXES = ("", ".txt")
_TOOL_FOLDERS = ("__pycache__", "__MACOSX", "node_modules", "site-packages", "dbt_packages")
# Hidden files, and those that Spark leaves beside its output.
_MARKERS = (".", "_SUCCESS", "_started_", "_committed_")
_MOST_NAMED = 5


class CodeFile(NamedTuple):
    file: TextFile
    # Its path below the folder that was given.
    name: str
    language: Language


@dataclass
class Found:
    code: list[CodeFile] = field(default_factory=list)
    exports: dict[Kind, list[Table]] = field(default_factory=lambda: defaultdict(list))
    notices: list[Notice] = field(default_factory=list)


def discover(settings: FilesSettings) -> Found:
    """Reads only the start of each file, so that a wrong one is refused before any work."""
    found = Found()
    for path in _parts_of(settings.columns) if settings.columns else ():
        kind, table = open_export(_regular_file(path, settings), Kind.COLUMNS)
        if kind is not Kind.COLUMNS:
            raise lacks(table, Kind.COLUMNS)
        found.exports[kind].append(table)
    if settings.path and settings.path.is_dir():
        _add_folder(found, settings.path, settings)
    elif settings.path:
        _add_file(found, _regular_file(settings.path, settings))
    return found


def _parts_of(export: Path) -> list[Path]:
    """Spark, COPY INTO and EXPORT DATA write one export as a folder of files, some empty."""
    if not export.is_dir():
        return [export]
    parts = [path for path in _files_under(export) if path.is_file() and path.stat().st_size]
    if not parts:
        raise InputError(f"{export} holds no files.")
    return parts


def _regular_file(path: Path, settings: FilesSettings) -> TextFile:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device. Give a saved file.")
    return TextFile(path, settings.encoding)


def _add_file(found: Found, file: TextFile) -> None:
    if language := _LANGUAGES.get(_suffix(file.path)):
        found.code.append(CodeFile(file, storable(file.path.name), language))
        return
    try:
        kind, table = open_export(file)
    except NoTable as error:
        is_named = _suffix(file.path) in _EXPORT_SUFFIXES
        hint = "" if is_named else " If it is a script, end its name in .sql."
        raise InputError(f"{error}{hint}") from None
    if kind is Kind.COLUMNS:
        raise InputError(f"{lacks(table, Kind.HISTORY)} This file lists columns: use --columns.")
    found.exports[kind].append(table)


def _add_folder(found: Found, folder: Path, settings: FilesSettings) -> None:
    passed_over = []
    given = {table.file.path.resolve() for table in found.exports.get(Kind.COLUMNS, ())}
    for path in _files_under(folder):
        name, suffix = path.relative_to(folder).as_posix(), _suffix(path)
        file = TextFile(path, settings.encoding)
        if not path.is_file():
            passed_over.append(f"{path} is no regular file")
        elif path.resolve() in given:
            continue
        elif suffix in _LANGUAGES:
            found.code.append(CodeFile(file, storable(name), _LANGUAGES[suffix]))
        elif cause := _add_export(found, file, settings):
            passed_over.append(cause)
    more = len(passed_over) - _MOST_NAMED
    causes = "; ".join(passed_over[:_MOST_NAMED]) + (f"; and {more} more" if more > 0 else "")
    if not (found.code or found.exports.keys() - {Kind.COLUMNS}):
        because = f" Passed over: {causes}." if causes else ""
        raise InputError(f"{folder} holds no exported history and no SQL files.{because}")
    if passed_over:
        found.notices.append(Notice("files_passed_over", f"Passed over: {causes}."))


def _add_export(found: Found, file: TextFile, settings: FilesSettings) -> str | None:
    """Returns why the file was passed over, if it was."""
    suffix = _suffix(file.path)
    if suffix not in _EXPORT_SUFFIXES + _POSSIBLE_SUFFIXES:
        return f"{file.path} is not CSV, TSV, JSON or code"
    try:
        kind, table = open_export(file)
    except InputError as error:
        # A damaged export must not pass for an unrelated file.
        if suffix in _EXPORT_SUFFIXES and not isinstance(error, NoTable):
            raise
        return str(error).removesuffix(".")
    if kind is Kind.COLUMNS:
        if settings.columns:
            return f"{file.path} lists columns, but {settings.columns} was given for those"
        found.notices.append(Notice("columns_found", f"Columns were read from {file.path}."))
    found.exports[kind].append(table)
    return None


def _files_under(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.")

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = Path(parent).resolve()
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _belongs_to_a_tool(Path(parent, name)))
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith(_MARKERS))


def _belongs_to_a_tool(folder: Path) -> bool:
    return (
        folder.name.startswith(".")
        or folder.name in _TOOL_FOLDERS
        or any(os.access(folder / mark, os.F_OK) for mark in ("pyvenv.cfg", "conda-meta"))
    )


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def storable(name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return os.fsencode(name).decode(errors="replace")
