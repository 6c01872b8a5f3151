"""The `files` source: exported history, exported catalogs and code."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from collector.model.plugin import (
    AssetName,
    Check,
    ConnectorSettings,
    Export,
    Feed,
    InputError,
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
from connectors.files.tables import Kind
from connectors.postgres.log import history as server_log
from connectors.postgres.log.export import read_export
from connectors.trino.events import EVENTS

_COLUMNS = "INFORMATION_SCHEMA.COLUMNS"
_VIEWS = "INFORMATION_SCHEMA.VIEWS"
_ROUTINES = "INFORMATION_SCHEMA.ROUTINES"
_SCHEMAS = "schema files"
_CODE = "code files"


class FilesConnector:
    Settings: ClassVar[type[ConnectorSettings]] = FilesSettings

    def __init__(self, settings: FilesSettings) -> None:
        self._settings = settings
        self._parents: dict[AssetName, AssetName] = {}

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
        covers = _covering(settings.path, [*exports, *found.code_paths, *found.server_logs])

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
        if found.schemas:
            feeds.append(snapshot(_SCHEMAS, found.schemas.values))
        if columns:
            feeds.append(snapshot(_COLUMNS, lambda: read_columns(columns, Spelling(settings))))
        if routines := found.exports[Kind.ROUTINES]:
            feeds.append(snapshot(_ROUTINES, lambda: read_routines(routines, Spelling(settings))))
        if views:
            feeds.append(snapshot(_VIEWS, lambda: read_views(views, Spelling(settings))))
        if found.code_paths:
            code = CodeReader(found, settings)
            feeds.append(snapshot(_CODE, code.records, Origin.CODE))
        elif settings.path and settings.path.is_dir():
            feeds.append(
                Snapshot(_CODE, lambda _: (), True, Origin.CODE, covers=covers, is_gone=True)
            )
        if history:
            relation = settings.rules.interop.history_relation
            feeds.append(
                Export(relation, lambda: feed(History(history, settings).records()), covers=covers)
            )
        if events := found.exports[Kind.EVENTS]:
            feeds.append(Export(EVENTS, lambda: feed(read_events(events, settings)), covers=covers))
        if found.server_logs:
            read = partial(read_export, found.server_logs, settings.defaults[1], self._parents)
            feeds.append(Export(server_log.RELATION, lambda: feed(read()), covers=covers))
        return feeds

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
        logs = server_log.RELATION, found.server_logs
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
