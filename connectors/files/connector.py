"""The `files` source: exported history, exported catalogs and code."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import ClassVar

from collector.model.plugin import (
    AssetName,
    Check,
    ConnectorSettings,
    Export,
    Feed,
    Files,
    InputError,
    Notice,
    Origin,
    Record,
    Snapshot,
    SourceInfo,
    record_id,
)
from connectors.files.catalog import read_columns, read_views
from connectors.files.code import CodeReader, id_of
from connectors.files.discovery import discover
from connectors.files.events import read_events
from connectors.files.history import History
from connectors.files.routines import read_routines
from connectors.files.settings import FilesSettings
from connectors.files.spelling import Spelling
from connectors.files.tables import Kind, Table
from connectors.files.versions import version_of
from connectors.files.warehouses import layout_of

_RELATIONS = {
    Kind.COLUMNS: "INFORMATION_SCHEMA.COLUMNS",
    Kind.ROUTINES: "INFORMATION_SCHEMA.ROUTINES",
    Kind.VIEWS: "INFORMATION_SCHEMA.VIEWS",
    Kind.EVENTS: "query events",
}
_CATALOGS: dict[Kind, Callable[[list[Table], Spelling], Iterable[Record]]] = {
    Kind.COLUMNS: read_columns,
    Kind.ROUTINES: read_routines,
    Kind.VIEWS: read_views,
}
_SCHEMAS = "schema files"
_CODE = "code files"
_LOGS = "server log"


class FilesConnector:
    Settings: ClassVar[type[ConnectorSettings]] = FilesSettings

    def __init__(self, settings: FilesSettings) -> None:
        self._settings = settings
        self._parents: dict[AssetName, AssetName] = {}
        self._relation_of: Callable[[str, str | None], str | None] = lambda _id, _version: None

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
        # Each is taken before the file is opened, so that a change during the read shows later.
        version = cache(partial(version_of, settings=settings))
        relations = _RELATIONS | {Kind.HISTORY: settings.rules.interop.history_relation}
        kinds = {relation: kind for kind, relation in relations.items()}
        found = discover(
            settings, lambda path: kinds.get(self._relation_of(id_of(path), version(path)) or "")
        )
        exports = (table.file.path for tables in found.exports.values() for table in tables)
        covers = _covering(settings.path, [*exports, *found.code_paths, *found.server_logs])

        def notices() -> Iterator[Notice]:
            """The first feed that is read also reports on the folder."""
            while found.notices:
                yield found.notices.pop(0)

        def files_of(kind: Kind, read: Callable[[list[Table]], Iterable[Record]]) -> Files:
            tables = {id_of(table.file.path): table for table in found.exports[kind]}
            versions = {id_: version(table.file.path) for id_, table in tables.items()}
            return Files(versions, lambda ids: read([tables[id_] for id_ in ids]), notices)

        def whole(files: Files) -> Iterable[Record]:
            return chain(notices(), files.read(list(files.versions)))

        def snapshot(
            relation: str,
            read: Callable[[], Iterable[Record]],
            origin: Origin = Origin.COLLECTED,
        ) -> Snapshot:
            return Snapshot(
                relation, lambda _: chain(notices(), read()), True, origin, covers=covers
            )

        def catalog(kind: Kind, read: Callable[[list[Table], Spelling], Iterable[Record]]) -> Feed:
            files = files_of(kind, lambda tables: read(tables, Spelling(settings)))
            return Snapshot(
                relations[kind], lambda _: whole(files), True, covers=covers, files=files
            )

        def export(relation: str, files: Files) -> Export:
            return Export(relation, partial(whole, files), covers=covers, files=files)

        feeds: list[Feed] = []
        if found.schemas:
            feeds.append(snapshot(_SCHEMAS, found.schemas.values))
        feeds += (catalog(kind, read) for kind, read in _CATALOGS.items() if found.exports[kind])
        if found.code_paths:
            code = CodeReader(found, settings)
            feeds.append(snapshot(_CODE, code.records, Origin.CODE))
        elif settings.path and settings.path.is_dir():
            feeds.append(
                Snapshot(_CODE, lambda _: (), True, Origin.CODE, covers=covers, is_gone=True)
            )
        if history := found.exports[Kind.HISTORY]:
            files = files_of(Kind.HISTORY, History(history, settings).records)
            feeds.append(export(relations[Kind.HISTORY], files))
        if found.exports[Kind.EVENTS]:
            files = files_of(Kind.EVENTS, partial(read_events, settings.rules))
            feeds.append(export(relations[Kind.EVENTS], files))
        if (logs := found.server_logs) and (log_format := layout_of(settings.rules).logs):
            # A statement may span two logs, so they count as one file.
            versions = [version(path) for path in logs]
            joined = str([*zip(map(id_of, logs), versions, strict=True)]) if all(versions) else None
            read = partial(log_format.read, logs, settings.defaults[1], self._parents)
            files = Files({_LOGS: joined}, lambda _: read(), notices)
            feeds.append(export(_LOGS, files))
        return feeds

    def recall_files(self, relation_of: Callable[[str, str | None], str | None]) -> None:
        """`relation_of` tells by which feed a file with this id and version was read whole."""
        self._relation_of = relation_of

    def parent_of(self, table: AssetName) -> AssetName | None:
        return self._parents.get(table)

    def check(self) -> Iterator[Check]:
        try:
            found = discover(self._settings)
        except InputError as error:
            yield Check("files", False, str(error))
            return
        for kind, tables in found.exports.items():
            yield from (Check(str(table.file.path), True, kind.value) for table in tables)
        logs = _LOGS, found.server_logs
        for what, files in ((_SCHEMAS, found.schemas), (_CODE, found.code_paths), logs):
            if files:
                yield Check(what, True, f"{len(files)} found")
        yield from (Check(notice.code, True, notice.message) for notice in found.notices)

    def close(self) -> None:
        """Nothing stays open."""


def _covering(given: Path | None, files: Iterable[Path]) -> Callable[[str], bool]:
    read = set(map(id_of, files))
    folder = id_of(given) if given and given.is_dir() else None

    def covers(place: str) -> bool:
        file = os.path.normpath(record_id(place))
        if file in read:
            return True
        return bool(folder and Path(file).is_relative_to(folder) and not os.path.lexists(file))

    return covers
