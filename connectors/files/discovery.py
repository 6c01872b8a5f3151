"""Sorts the files under a path into code, exports and the rest."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from collector.model.plugin import Asset, InputError, Notice
from connectors.files.decoding import TextFile
from connectors.files.passed_over import passed_over_text
from connectors.files.repository import data_files, projects
from connectors.files.repository.schema_files import SUFFIXES, read_schema
from connectors.files.rows import NoTable
from connectors.files.settings import FilesSettings
from connectors.files.tables import Kind, Table, lacks, open_export
from connectors.files.versions import KindOf, Unopened
from connectors.files.warehouses import layout_of

Language: TypeAlias = Literal["sql", "python", "notebook"]

_LANGUAGES: dict[str, Language] = {
    ".sql": "sql",
    ".ddl": "sql",
    ".sqlx": "sql",
    ".py": "python",
    ".ipynb": "notebook",
}
_EXPORT_SUFFIXES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson")
# Warehouses also unload to these, but so does much else.
_POSSIBLE_SUFFIXES = ("", ".txt")
_TOOL_FOLDERS = ("__pycache__", "__MACOSX", "node_modules", "site-packages", "dbt_packages")
# Hidden files, and those that Spark leaves beside its output.
_MARKERS = (".", "_SUCCESS", "_started_", "_committed_")
_NUMBER = re.compile(r"([0-9]{1,18})")
_MIGRATION = re.compile(r"V(\d[\d._]*)__")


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
    # The folder that was given, and all of its files by their paths in it.
    folder: Path = Path()
    files: dict[str, Path] = field(default_factory=dict)
    # Dataform's files, by the folder of their project.
    dataform: dict[Path, list[CodeFile]] = field(default_factory=dict)
    dbt_projects: list[Path] = field(default_factory=list)
    # Why each folder that could not be listed was not.
    closed_folders: list[str] = field(default_factory=list)
    # The tables that schema files describe.
    schemas: dict[Path, Asset] = field(default_factory=dict)
    # Such as PostgreSQL's jsonlog and csvlog files.
    server_logs: list[Path] = field(default_factory=list)
    kind_of: KindOf = lambda _path: None

    @property
    def code_paths(self) -> list[Path]:
        files = chain(self.code, *self.dataform.values())
        return [each.file.path for each in files] + [f / projects.DBT for f in self.dbt_projects]


def discover(settings: FilesSettings, kind_of: KindOf = lambda _path: None) -> Found:
    """Reads only the start of each file, so that a wrong one is refused before any work."""
    found = Found(kind_of=kind_of)
    for path in _parts_of(settings.columns) if settings.columns else ():
        file = _regular_file(path, settings)
        below = settings.columns if path != settings.columns else path.parent
        if (cause := _add_schema(found, file, settings, below)) is not None:
            if cause:
                raise InputError(f"{cause}.")
            continue
        kind, table = _open(found, file, Kind.COLUMNS)
        if kind is not Kind.COLUMNS:
            raise lacks(table, Kind.COLUMNS)
        found.exports[kind].append(table)
    if settings.path and settings.path.is_dir():
        _add_folder(found, settings.path, settings)
    elif settings.path and not _add_server_log(found, settings.path, settings):
        _add_file(found, _regular_file(settings.path, settings))
    return found


def _open(found: Found, file: TextFile, expected: Kind = Kind.HISTORY) -> tuple[Kind, Table]:
    kind = found.kind_of(file.path)
    return (kind, Unopened(file, kind)) if kind else open_export(file, expected)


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
        found.folder = file.path.parent
        found.files = {path.name: path for path in found.folder.glob("*") if path.is_file()}
        _add_code(found, CodeFile(file, storable(file.path.name), language))
        return
    try:
        kind, table = _open(found, file)
    except NoTable as error:
        is_named = _suffix(file.path) in _EXPORT_SUFFIXES
        hint = "" if is_named else " If it is a script, end its name in .sql."
        raise InputError(f"{error}{hint}") from None
    if kind is Kind.COLUMNS:
        raise InputError(f"{lacks(table, Kind.HISTORY)} This file lists columns: use --columns.")
    found.exports[kind].append(table)


def _add_folder(found: Found, folder: Path, settings: FilesSettings) -> None:
    passed_over: dict[str, str] = {}
    others = []
    given = {table.file.path.resolve() for table in found.exports.get(Kind.COLUMNS, ())}
    given |= {path.resolve() for path in found.schemas}
    found.folder = folder
    for path in _files_under(folder, found):
        name, suffix = path.relative_to(folder).as_posix(), _suffix(path)
        file = TextFile(path, settings.encoding)
        if not path.is_file():
            passed_over[name] = f"{path} is no regular file"
            continue
        found.files[name] = path
        if given and path.resolve() in given:
            continue
        if suffix in _LANGUAGES or _is_dataform_script(path):
            _add_code(found, CodeFile(file, storable(name), _LANGUAGES.get(suffix, "sql")))
        elif _add_server_log(found, path, settings):
            continue
        elif (cause := _add_schema(found, file, settings)) is not None:
            if cause:
                passed_over = {name: cause} | passed_over
        else:
            others.append((name, file))
    among_code = bool(found.code_paths)
    for name, file in others:
        if among_code and data_files.is_for_tests(name):
            passed_over[name] = f"{file.path} is data for tests"
        elif cause := _add_export(found, file, settings, among_code):
            passed_over[name] = cause
    if found.closed_folders and not among_code:
        raise InputError(f"{found.closed_folders[0]}.")
    found.notices += (Notice("folder_not_read", f"{cause}.") for cause in found.closed_folders)
    found.code.sort(key=_running_order)
    not_read = passed_over_text(passed_over, folder)
    if not (found.code_paths or found.server_logs or found.exports.keys() - {Kind.COLUMNS}):
        because = f" {not_read}" if passed_over else ""
        raise InputError(f"{folder} holds no exported history and no SQL files.{because}")
    if passed_over:
        found.notices.append(Notice("files_passed_over", not_read))


def _add_server_log(found: Found, path: Path, settings: FilesSettings) -> bool:
    """Whether it is one. A log may have any name, so its start tells."""
    logs = layout_of(settings.rules).logs
    if not (logs and logs.matches(path)):
        return False
    found.server_logs.append(path)
    return True


def _is_dataform_script(path: Path) -> bool:
    root = path.suffix == ".js" and projects.dataform_root(path)
    return bool(root and path.absolute().is_relative_to(root / "definitions"))


def _add_code(found: Found, code: CodeFile) -> None:
    path = code.file.path
    if _suffix(path) in (".sqlx", ".js"):
        root = projects.dataform_root(path) or found.folder.absolute()
        found.dataform.setdefault(root, []).append(code)
    else:
        found.code.append(code)


def _running_order(code: CodeFile) -> tuple[int, list[int] | list[str]]:
    """Migrations go first, by version: V2 before V10, whichever folders they are in."""
    if version := _MIGRATION.match(code.file.path.name):
        return 0, [int(number) for number in _NUMBER.findall(version[1])]
    return 1, _NUMBER.sub(lambda number: number[0].zfill(18), code.name).split("/")


def _add_schema(
    found: Found, file: TextFile, settings: FilesSettings, below: Path | None = None
) -> str | None:
    """None if it is no schema file. Otherwise why it was passed over, which may be empty."""
    may_be_one = _suffix(file.path) in SUFFIXES and not found.kind_of(file.path)
    schema = read_schema(file, settings.path_rule, below) if may_be_one else None
    if schema is None:
        return None
    name = schema.table and settings.table(schema.table)
    if not (name and settings.rules.is_complete(name)):
        return (
            f"{file.path} is a schema whose table is not known: call it "
            "project.dataset.table.json, or give --target-from-path"
        )
    columns = (each._replace(name=settings.rules.column(each.name)) for each in schema.columns)
    found.schemas[file.path] = Asset(name, columns=tuple(columns))
    return ""


def _add_export(
    found: Found, file: TextFile, settings: FilesSettings, among_code: bool
) -> str | None:
    """Returns why the file was passed over, if it was."""
    suffix = _suffix(file.path)
    if suffix not in _EXPORT_SUFFIXES + _POSSIBLE_SUFFIXES:
        return f"{file.path} is not CSV, TSV, JSON or code"
    if among_code and not (found.kind_of(file.path) or data_files.looks_exported(file)):
        return f"{file.path} does not look like an export"
    try:
        kind, table = _open(found, file)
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


def _files_under(folder: Path, found: Found | None = None) -> Iterator[Path]:
    """With `found`, dbt projects and folders that cannot be read are noted there and left out."""

    def refuse(error: OSError) -> None:
        cause = f"{error.filename} cannot be read: {error.strerror}"
        if found is None:
            raise InputError(f"{cause}.")
        found.closed_folders.append(cause)

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = Path(parent).resolve()
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        if found is not None and projects.DBT in files:
            found.dbt_projects.append(Path(parent))
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _belongs_to_a_tool(Path(parent, name)))
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith(_MARKERS))


def _belongs_to_a_tool(folder: Path) -> bool:
    return (
        folder.name.startswith(".")
        or folder.name in _TOOL_FOLDERS
        or any(os.access(folder / mark, os.F_OK) for mark in ("pyvenv.cfg", "conda-meta"))
    )


def _suffix(path: Path) -> str:
    name = path.name.lower().removesuffix(".gz")
    return Path(re.sub(r"(?<=\.sql)\.(?:jinja2?|j2)$", "", name)).suffix


def storable(name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return os.fsencode(name).decode(errors="replace")
