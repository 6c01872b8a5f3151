"""The `files` source: exported history, exported catalogs and code."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import ClassVar

from collector.model.plugin import (
    Check,
    Code,
    ConnectorSettings,
    Export,
    Feed,
    InputError,
    Job,
    Origin,
    Problem,
    ProblemCode,
    Record,
    Snapshot,
    SourceInfo,
    Unreadable,
    record_id,
)
from connectors.files.catalog import read_columns, read_views
from connectors.files.discovery import CodeFile, discover, storable
from connectors.files.history import History
from connectors.files.routines import read_routines
from connectors.files.settings import FilesSettings
from connectors.files.spelling import Spelling
from connectors.files.tables import Kind

_COLUMNS = "INFORMATION_SCHEMA.COLUMNS"
_VIEWS = "INFORMATION_SCHEMA.VIEWS"
_ROUTINES = "INFORMATION_SCHEMA.ROUTINES"
_CODE = "code files"


class FilesConnector:
    Settings: ClassVar[type[ConnectorSettings]] = FilesSettings

    def __init__(self, settings: FilesSettings) -> None:
        self._settings = settings

    @property
    def info(self) -> SourceInfo:
        dialect = self._settings.dialect
        folds = self._settings.quoted_identifiers_ignore_case
        return SourceInfo(provider=dialect, dialect=dialect, fold_quoted=folds)

    def feeds(self) -> Sequence[Feed]:
        """Relations are not named after paths, so that overlapping files meet in the ledger.

        Snapshots are partial, as one source reads other files each time. They speak only for the
        files that they read, and for those that are gone from the folder.
        """
        settings = self._settings
        found = discover(settings)
        columns, views, history = (
            found.exports[kind] for kind in (Kind.COLUMNS, Kind.VIEWS, Kind.HISTORY)
        )

        exports = (table.file.path for tables in found.exports.values() for table in tables)
        covers = _covering(settings.path, [*exports, *(code.file.path for code in found.code)])

        def feed(records: Iterable[Record]) -> Iterator[Record]:
            """The first feed that is read also reports on the folder."""
            while found.notices:
                yield found.notices.pop(0)
            yield from records

        def snapshot(
            relation: str, read: Callable[[], Iterable[Record]], origin: Origin = Origin.COLLECTED
        ) -> Snapshot:
            return Snapshot(relation, lambda _: feed(read()), True, origin, covers=covers)

        feeds: list[Feed] = []
        if columns:
            feeds.append(snapshot(_COLUMNS, lambda: read_columns(columns, Spelling(settings))))
        if routines := found.exports[Kind.ROUTINES]:
            feeds.append(snapshot(_ROUTINES, lambda: read_routines(routines, Spelling(settings))))
        if views:
            feeds.append(snapshot(_VIEWS, lambda: read_views(views, Spelling(settings))))
        if found.code:
            feeds.append(snapshot(_CODE, lambda: self._read_code(found.code), Origin.CODE))
        if history:
            relation = settings.rules.interop.history_relation
            feeds.append(
                Export(relation, lambda: feed(History(history, settings).records()), covers=covers)
            )
        return feeds

    def check(self) -> Iterator[Check]:
        try:
            found = discover(self._settings)
        except InputError as error:
            yield Check("files", False, str(error))
            return
        for kind, tables in found.exports.items():
            yield from (Check(str(table.file.path), True, kind.value) for table in tables)
        if found.code:
            yield Check(_CODE, True, f"{len(found.code)} found")
        yield from (Check(notice.code, True, notice.message) for notice in found.notices)

    def close(self) -> None:
        """Nothing stays open."""

    def _read_code(self, files: Sequence[CodeFile]) -> Iterator[Record]:
        for file, name, language in files:
            # Two folders that one source reads may each have a load.sql.
            where = _id_of(file.path)
            try:
                text = file.read().replace("\0", "")
            except InputError as error:
                if file.path == self._settings.path:
                    raise
                yield Unreadable(Problem(ProblemCode.BAD_INPUT, str(error)), where)
                continue
            yield Code(where, text, Job(name, "file"), language, *self._settings.defaults)
            yield from file.notices()


def _id_of(path: Path) -> str:
    return storable(os.path.normpath(path.absolute()))


def _covering(given: Path | None, files: Iterable[Path]) -> Callable[[str], bool]:
    read = set(map(_id_of, files))
    folder = _id_of(given) if given and given.is_dir() else None

    def covers(place: str) -> bool:
        file = os.path.normpath(record_id(place))
        if file in read:
            return True
        return bool(folder and Path(file).is_relative_to(folder) and not os.path.lexists(file))

    return covers
