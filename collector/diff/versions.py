"""One version of a repository, as the planner reads it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property

from collector.analysis.sql.masking import mentioned_names
from collector.analysis.templates.unset import UNSET_WORD, Unset
from collector.dialects import DIALECTS, Dialect
from collector.model.connector import InputError, Snapshot
from collector.model.errors import UsageError
from collector.model.fields import nested_types
from collector.model.fingerprints import Origin
from collector.model.keys import key_of
from collector.model.names import AssetKind, AssetName, last_part
from collector.model.problems import COLUMN_PROBLEMS, Problem, ProblemCode
from collector.model.records import Code, Notice, Record, Tag, Unreadable
from collector.model.steps import Context, Rename, TableSchema, Write
from collector.model.times import to_micros, utc_now
from collector.settings.schema import Settings
from collector.store.store import Store
from collector.sync.dry_run import DryRun, Parses
from collector.sync.plan.builder import Plan
from collector.sync.plan.replay import Played
from collector.sync.sources import Source
from collector.workers.workers import Workers

# With these, every table that a statement names is still known.
_HARMLESS = {*COLUMN_PROBLEMS, ProblemCode.NO_TARGET}
_SHOWN = re.compile(r"\$\{([^{}]*)\}")


@dataclass(eq=False)
class File:
    """A script, a model, or another unit whose statements belong together.

    Its tables are named as SQL names them, without the source's namespace.
    """

    name: str
    code: Code | None = None
    # Its text as the author wrote it, before any template was rendered.
    written: str = ""
    # Its statements as they would run.
    texts: list[str] = field(default_factory=list)
    contexts: list[Context] = field(default_factory=list)
    # The keys of their shapes, which also tell apart the calls of an unknown macro.
    shapes: list[int] = field(default_factory=list)
    # False for Python and for declared lineage, of which only the edges can be compared.
    is_sql: bool = True
    # It stands for something that is no job, such as a test, and the planner has not read it.
    is_check: bool = False
    words: set[str] = field(default_factory=set)
    writes: list[Write] = field(default_factory=list)
    # What the catalog answered when it first asked.
    lookups: dict[AssetName, TableSchema | None] = field(default_factory=dict)
    # The tables that it leaves created or altered.
    schemas: dict[AssetName, TableSchema | None] = field(default_factory=dict)
    dropped: set[Origin] = field(default_factory=set)
    # Why some of its tables may be missing. Unknown columns alone do not count.
    problems: list[Problem] = field(default_factory=list)
    missing_columns: list[Problem] = field(default_factory=list)

    @cached_property
    def identity(self) -> object:
        """Equal for two files that do the same, wherever they lie."""
        edges = () if any(self.texts) else tuple(self.writes)
        return (
            tuple(self.texts),
            tuple(self.contexts),
            tuple(self.shapes),
            edges,
            "" if any(self.texts) else self.written,
        )

    @cached_property
    def filled(self) -> set[AssetName]:
        """The tables that its bare queries fill."""
        return {context.target for context in self.contexts if context.target}

    @cached_property
    def targets(self) -> set[AssetName]:
        made = (name for name in self.schemas if not name.is_stage)
        return {write.target for write in self.writes}.union(made, self.filled)


@dataclass
class Version:
    dialect: Dialect
    namespace: str
    files: list[File] = field(default_factory=list)
    # The columns that a catalog lists, in the repository or in the store.
    catalog: dict[AssetName, TableSchema] = field(default_factory=dict)
    # Those that the repository itself lists.
    listed: dict[AssetName, TableSchema] = field(default_factory=dict)
    kinds: dict[AssetName, AssetKind] = field(default_factory=dict)
    owners: dict[AssetName, str] = field(default_factory=dict)
    unreadable: list[Unreadable] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    unset: Unset = field(default_factory=Unset)
    tags: list[Tag] = field(default_factory=list)

    def local(self, stored: AssetName) -> AssetName:
        is_own = stored.namespace == self.namespace or stored.implied_kind is AssetKind.PATH
        return AssetName(stored.label) if is_own else stored


def read_version(
    source: Source, settings: Settings, workers: Workers, store: Store | None, parses: Parses
) -> Version:
    """Exported history in the folder is no part of the code, and is left unread."""
    info = source.connector.info
    if info.dialect is None:
        raise UsageError(f"{source.name} holds no code")
    reader = _Reader(Version(DIALECTS[info.dialect], source.namespace))
    dry_run = DryRun(source, settings, workers, store, to_micros(utc_now()), parses)
    try:
        with closing(source.connector):
            feeds = source.connector.feeds()
            reader.written = getattr(source.connector, "written", dict)()
            for feed in feeds:
                if isinstance(feed, Snapshot):
                    for plan in dry_run.plans(feed, reader.noting(feed.read(None))):
                        reader.add(plan)
            for code in getattr(source.connector, "checks", tuple)():
                reader.add_check(code, fold_quoted=info.fold_quoted)
    except InputError as error:
        raise UsageError(source.without_secrets(str(error))) from None
    return reader.version


class _Reader:
    def __init__(self, version: Version) -> None:
        self.version = version
        # By a record's id: the file that a tool compiled it from, and that file's text.
        self.written: dict[str, tuple[str, str]] = {}
        self._code: dict[int | None, Code] = {}
        self._files: dict[object, File] = {}

    def noting(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if isinstance(record, Code):
                self._code[key_of(record.id)] = record
            elif isinstance(record, Unreadable):
                self.version.unreadable.append(record)
            elif isinstance(record, Notice):
                self.version.notices.append(record)
            elif isinstance(record, Tag):
                name = self.version.local(record.asset)
                self.version.tags.append(replace(record, asset=name))
            yield record

    def add(self, plan: Plan) -> None:
        version = self.version
        for asset in plan.changes.assets:
            name = version.local(asset.name)
            version.kinds[name] = asset.kind
            if asset.owner:
                version.owners[name] = asset.owner
            if asset.columns:
                names = tuple(column.name for column in asset.columns)
                types = nested_types((column.name, column.type or "") for column in asset.columns)
                columns = TableSchema(names, types=types)
                version.catalog[name] = version.listed[name] = columns
        for played in plan.played:
            self._add_statement(self._file_of(played), played)

    def _file_of(self, played: Played) -> File:
        row, key = played.row, played.row.scope or played.row.id
        if key not in self._files:
            self._files[key] = self._new(self._code.get(row.scope), row.id)
        return self._files[key]

    def _new(self, code: Code | None, id_: str) -> File:
        own = (code.job.name, code.text) if code else (id_, "")
        name, written = self.written.get(code.id if code else id_, own)
        self.version.files.append(File(name, code, written))
        return self.version.files[-1]

    def _add_statement(self, file: File, played: Played) -> None:
        row, outcome, local = played.row, played.outcome, self.version.local
        # The planner shows a variable without a value as ${name}, but parsed it as a word.
        unset = self.version.unset
        has_unset = UNSET_WORD.search(row.parse_key.text) is not None
        file.texts.append(
            _SHOWN.sub(lambda f: unset.word(f[1]), row.text) if has_unset else row.text
        )
        file.shapes.append(outcome.shape.text_key)
        file.contexts.append(outcome.shape.context)
        file.is_sql &= row.parse_key.is_sql and bool(row.text) and not outcome.fallback
        file.words |= outcome.shape.words
        file.problems += (p for p in outcome.problems if p.code not in _HARMLESS)
        file.missing_columns += (p for p in outcome.problems if "has a column" in p.message)
        for name, answer in outcome.parse.result.lookups:
            file.lookups.setdefault(name, answer)
        for table, _ in outcome.depends:
            if table.catalog:
                self.version.catalog.setdefault(table.name, table.catalog)
        for write in outcome.writes:
            file.writes.append(
                replace(
                    write,
                    target=local(write.target),
                    sources=tuple(map(local, write.sources)),
                )
            )
            file.words.update(last_part(name.name) for name in write.sources)
            if write.kind:
                self.version.kinds[local(write.target)] = write.kind
        file.dropped |= {(local(name), column) for name, column in outcome.dropped}
        renames = (step for step in outcome.parse.result.analysis.steps if isinstance(step, Rename))
        temps = {table.name for table, _ in outcome.temps}
        file.dropped |= {(step.old, "") for step in renames if step.old not in temps}
        for table, schema in outcome.schemas:
            file.schemas[table.name] = schema
            if schema:
                file.dropped -= {
                    (table.name, self.version.dialect.column_key(c)) for c in ("", *schema.columns)
                }

    def add_check(self, code: Code, *, fold_quoted: bool) -> None:
        context = Context(self.version.dialect.name, code.database, code.schema, code.target)
        context = replace(context, target_replaced=True, fold_quoted=fold_quoted)
        file = self._new(code, code.id)
        file.texts, file.contexts = [code.text], [context]
        file.is_check, file.words = True, mentioned_names(code.text)
