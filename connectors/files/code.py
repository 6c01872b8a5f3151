"""A repository's files of code as records."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from collector.model.plugin import (
    AssetName,
    Code,
    Ignored,
    InputError,
    Job,
    Problem,
    ProblemCode,
    Record,
    Template,
    Unreadable,
    Write,
)
from connectors.files.decoding import TextFile
from connectors.files.discovery import CodeFile, Found, storable
from connectors.files.repository import projects
from connectors.files.settings import FilesSettings

_INCLUDE = re.compile(r"""\{%[-+]?\s*+(?:include|import|from|extends)\s++(['"])(.+?)\1""")
# Flyway runs such a script only to take a migration back.
_UNDO = re.compile(r"U\d[\d._]*__")
_WRITES = re.compile(r"(?i)\b(?:CREATE|INSERT|MERGE|UPDATE|COPY|ALTER|CALL)\s")
# Its JavaScript is worked out here, outside the limits of the parsing workers.
_MOST_DATAFORM_BYTES = 1_000_000
_PYTHON_MODEL = re.compile(r"(?ms)^from sqlmesh\b.*^@model\(")


def _is_fragment(record: Code | Unreadable) -> bool:
    """It writes nothing by itself, so nothing is lost if no file turns out to include it."""
    return isinstance(record, Code) and not (record.target or _WRITES.search(record.text))


def _remarks(code: Code, file: TextFile) -> Iterator[Record]:
    yield from file.notices()
    if code.language == "python" and _PYTHON_MODEL.search(code.text):
        cause = "what a SQLMesh model in Python writes to its table is not followed"
        yield Unreadable(Problem(ProblemCode.UNSUPPORTED, cause), code.id)


def id_of(path: Path) -> str:
    """Two folders that one source reads may each have a load.sql."""
    return storable(os.path.normpath(path.absolute()))


class CodeReader:
    def __init__(self, found: Found, settings: FilesSettings) -> None:
        self._found, self._settings = found, settings
        self._vars = tuple(settings.vars.items())
        self._rule = settings.path_rule
        self._defaults = cache(self._project_variables)
        self._by_file_name: dict[str, list[str]] = {}
        for name in found.files:
            self._by_file_name.setdefault(posixpath.basename(name), []).append(name)
        self._included: set[str] = set()

    def records(self) -> Iterator[Record]:
        for folder in self._found.dbt_projects:
            cause = f"a dbt project is read apart, with `lineage sync --from {folder}`"
            yield Unreadable(Problem(ProblemCode.DBT_PROJECT, cause), id_of(folder / projects.DBT))
        for root, files in self._found.dataform.items():
            yield from self._dataform(root, files)
        read = [(file, self._code(file)) for file in self._found.code]
        for (file, name, _), record in read:
            if name in self._included and _is_fragment(record):
                yield Ignored("included")
            elif _UNDO.match(file.path.name):
                yield Ignored("undo_script")
            else:
                yield record
                yield from _remarks(record, file) if isinstance(record, Code) else ()

    def _code(self, code: CodeFile) -> Code | Unreadable:
        file, name, language = code
        try:
            text = file.read().replace("\0", "")
            template = Template(self._includes(name, text), self._defaults(posixpath.dirname(name)))
        except InputError as error:
            if file.path == self._settings.path:
                raise
            return Unreadable(Problem(ProblemCode.BAD_INPUT, str(error)), id_of(file.path))
        return Code(
            id_of(file.path),
            text,
            Job(name, "file"),
            language,
            *self._settings.defaults,
            target=self._target(file.path) if language == "sql" else None,
            vars=self._vars,
            template=template,
        )

    def _target(self, path: Path) -> AssetName | None:
        parts = self._rule and self._rule.parts(PurePosixPath(id_of(path)))
        return self._settings.table(parts) if parts else None

    def _includes(self, name: str, text: str) -> tuple[tuple[str, str], ...]:
        found: dict[str, str] = {}
        waiting = [text]
        while waiting:
            for _, wanted in _INCLUDE.findall(waiting.pop()):
                if wanted not in found and (other := self._find(wanted, name)):
                    path = self._found.files[other]
                    found[wanted] = TextFile(path, self._settings.encoding).read()
                    waiting.append(found[wanted])
                    self._included |= {other} - {name}
        return tuple(found.items())

    def _find(self, wanted: str, user: str) -> str | None:
        """Beside or above the file that asks for it, or else the one file whose path ends so."""
        near = (posixpath.normpath(folder / wanted) for folder in PurePosixPath(user).parents)
        namesakes = self._by_file_name.get(posixpath.basename(wanted), ())
        name = next((name for name in near if name in self._found.files), None)
        if name is None:
            fitting = [name for name in namesakes if name.endswith(f"/{wanted}")]
            name = fitting[0] if len(fitting) == 1 else None
        return name if name and self._is_inside(self._found.files[name]) else None

    def _is_inside(self, path: Path) -> bool:
        """A link may lead out of the repository."""
        return path.resolve().is_relative_to(self._found.folder.resolve())

    def _project_variables(self, folder: str) -> tuple[tuple[str, object], ...]:
        for name in projects.VARIABLES_IN:
            path = self._found.files.get(posixpath.join(folder, name))
            if path and (variables := projects.variables_in(TextFile(path))):
                return tuple(variables.items())
        return self._defaults(posixpath.dirname(folder)) if folder else ()

    def _dataform(self, root: Path, files: list[CodeFile]) -> Iterator[Record]:
        # Its parser is loaded only for a project that needs it.
        from connectors.files.repository.dataform import Project

        settings, texts = self._settings, {}
        asked = {each.file.path.absolute(): each.name for each in files}
        # A ref may name an action outside the folder that was given.
        for path in dict.fromkeys((*asked, *projects.dataform_files(root))):
            try:
                if path.stat().st_size > _MOST_DATAFORM_BYTES:
                    cause = f"a Dataform file may have at most {_MOST_DATAFORM_BYTES:,} bytes"
                    yield Unreadable(Problem(ProblemCode.TOO_LARGE, cause), id_of(path))
                    continue
                texts[path.relative_to(root).as_posix()] = TextFile(path, settings.encoding).read()
            except (InputError, OSError) as error:
                yield Unreadable(Problem(ProblemCode.BAD_INPUT, str(error)), id_of(path))
        try:
            stated = projects.dataform_settings(root)
        except InputError as error:
            for path in asked:
                yield Unreadable(Problem(ProblemCode.BAD_INPUT, str(error)), id_of(path))
            return
        project = Project(texts, stated, settings.vars, settings.defaults)
        actions_in: dict[Path, int] = {}
        for action in project.compiled():
            path = root / action.file
            if path not in asked:
                continue
            if action.error:
                problem = Problem(ProblemCode.TEMPLATE_ERROR, f"in Dataform, {action.error}")
                yield Unreadable(problem, id_of(path))
            elif not action.text:
                yield Ignored()
            else:
                number = actions_in[path] = actions_in.get(path, 0) + 1
                refs = tuple(settings.rules.table(*ref) for ref in action.refs)
                table = action.table and settings.rules.table(*action.table)
                declared = (
                    table and refs and Write(table, refs, all_sources=False, all_columns=False)
                )
                yield Code(
                    id_of(path) + f":{number}" * (number > 1),
                    action.text,
                    Job(asked[path], "file"),
                    database=project.database,
                    schema=settings.defaults[1],
                    fallback=(declared,) if declared and "${" not in str(declared) else (),
                    template=Template(),
                )
