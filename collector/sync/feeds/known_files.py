"""The files that a source has read whole, and what the report says when it leaves them out."""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from collector.model.keys import key_of
from collector.model.records import Asset, Ignored, Notice, Record, RunStatus, Statement
from collector.settings.schema import Settings
from collector.store.merge.flows import Writer
from collector.store.state.files import ReadFile, files_of
from collector.store.store import Store
from collector.sync.cache.shapes import code_version, reader_version
from collector.sync.report import Counts, RelationReport, Report
from collector.sync.sources import Source

_DECIDING_SETTINGS = {"include", "exclude", "scratch_tables", "not_scratch_tables", "reads"}


class KnownFiles:
    """Serves one sync. With `reread`, no file counts as unchanged."""

    def __init__(
        self, store: Store, source: Source, settings: Settings, writer: Writer, *, reread: bool
    ) -> None:
        self.store, self.settings, self.writer, self.reread = store, settings, writer, reread
        self._source = source
        with store.reading() as db:
            self.stored = files_of(db, writer.source_id)

    @cached_property
    def _reader(self) -> str:
        """The code and the settings that decide what a file gives."""
        source = self._source
        package = sys.modules[type(source.connector).__module__.partition(".")[0]]
        folders = Path(__file__).parents[1], *map(Path, getattr(package, "__path__", ()))
        linked = [(name, owner.namespace, owner.database) for name, owner in source.linked.items()]
        own = source.settings.model_dump(include=_DECIDING_SETTINGS)
        said = own, source.namespace, linked, source.connections, self.settings.keep_literals
        return f"{reader_version()} {code_version(*folders)} {said}"

    def version(self, version: str) -> int:
        return key_of(version, self._reader)

    def unchanged(self, id_: str, version: str | None) -> ReadFile | None:
        file = None if self.reread else self.stored.get(key_of(id_))
        return file if file and version and file.version == self.version(version) else None

    def relation_of(self, id_: str, version: str | None) -> str | None:
        file = self.unchanged(id_, version)
        return file.relation if file else None


@dataclass
class Summary:
    """How a file's records count when they are not read again. Stores hold it as JSON."""

    records: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    no_data: int = 0
    assets: int = 0
    notices: list[tuple[str, str]] = field(default_factory=list)

    def take(self, record: Record) -> None:
        self.records += 1
        match record:
            case Statement(status=status) if status is not RunStatus.SUCCEEDED:
                self.skipped["unfinished" if status is RunStatus.RUNNING else "failed"] += 1
            case Asset():
                self.assets += 1
            case Ignored(reason=None):
                self.no_data += record.rows
            case Ignored(reason=str(reason)):
                self.skipped[reason] += record.rows
            case Notice():
                self.notices.append((record.code, record.message))
            case _:
                self.skipped["already_seen"] += 1

    def take_seen(self, rows: int) -> None:
        self.records += rows
        self.skipped["already_seen"] += rows

    def as_json(self) -> str:
        return json.dumps(vars(self))


def report_unchanged(files: Iterable[ReadFile], report: Report, relation: RelationReport) -> None:
    for file in files:
        summary = Summary(**json.loads(file.summary))
        counts = Counts(skipped=Counter(summary.skipped), no_data=summary.no_data)
        counts.assets, counts.unchanged_files = summary.assets, 1
        for code, message in summary.notices:
            counts.note(relation.relation, Notice(code, message))
        report.add(counts)
        relation.rows += summary.records
