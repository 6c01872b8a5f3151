"""A version, with the fingerprints of those of its files that the change may touch."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from collector.analysis.sql.lexer import tokens
from collector.diff.versions import File, Version
from collector.model.fields import FieldsOf
from collector.model.fingerprints import (
    NO_TARGET,
    Computation,
    FilePrint,
    FileTask,
    Fingerprint,
    Input,
    Origin,
    Position,
    Star,
    StatementPrint,
    folded,
    missing,
)
from collector.model.keys import key_of
from collector.model.names import AssetName, last_part
from collector.model.problems import COLUMN_PROBLEMS, Problem
from collector.model.steps import FieldPath, IndirectKind, TableSchema, Write


@dataclass
class Table:
    """How the fingerprinted files of one version fill a table."""

    columns: dict[str, Fingerprint] = field(default_factory=dict)
    stars: list[Star] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)
    sources: set[AssetName] = field(default_factory=set)
    types: dict[str, str] = field(default_factory=dict)

    def stars_with(self, column: str) -> list[Star]:
        return [star for star in self.stars if column.lower() not in star.excluded]

    def column(self, name: str) -> Fingerprint | None:
        """The same for a listed copy as for a column that a `*` passes on."""
        if name in self.columns:
            return self.columns[name]
        for star in self.stars_with(name):
            return star.extra.merged(Fingerprint(frozenset(Input((t, name)) for t in star.tables)))
        return None


class Side:
    def __init__(self, version: Version) -> None:
        self.version = version
        self.prints: dict[File, FilePrint] = {}
        self._tasks: dict[File, FileTask] = {}
        # The files by the tables that they write, and by the words in them.
        self.writers: dict[AssetName, list[File]] = defaultdict(list)
        self.mentions: dict[str, list[File]] = defaultdict(list)
        for file in version.files:
            for target in file.targets:
                self.writers[target].append(file)
            for word in file.words:
                self.mentions[word].append(file)
        self._named: dict[str, list[AssetName]] = defaultdict(list)
        for name in {*self.writers, *version.catalog}:
            self._named[last_part(name.name)].append(name)
        # Columns that the comparison has settled, in place of those that `defined` gives.
        self.settled: dict[AssetName, TableSchema] = {}

    def makes(self, name: AssetName) -> bool:
        """Whether the code creates the table, and does not drop it again."""
        files = self.writers.get(name, ())
        declared = (w.kind for f in files for w in f.writes if w.target == name and not f.is_sql)
        return self.defined(name) is not None or any(declared)

    def defined(self, name: AssetName) -> TableSchema | None:
        """The columns that the code gives a table."""
        found = None
        for file in self.writers.get(name, ()):
            is_printed = file in self.prints and file.is_sql
            found = (self.prints[file].tables if is_printed else file.schemas).get(name) or found
        return found

    def schema(self, name: AssetName) -> TableSchema | None:
        """The code outranks a catalog, which shows the tables as they were last built."""
        if name in self.settled:
            return self.settled[name]
        defined = self.defined(name)
        return defined if defined and defined.complete else self.version.catalog.get(name, defined)

    def table(self, name: AssetName) -> Table:
        table, fold = Table(), self.version.dialect.column_key
        printed = (file for file in self.writers.get(name, ()) if file in self.prints)
        for computation in (c for file in printed for c in self.computations(file)):
            if computation.target == name:
                for column, own in computation.columns.items():
                    table.columns[column] = own.merged(table.columns.get(column, Fingerprint()))
                table.stars += computation.stars
                table.rows += filter(None, [computation.rows])
                table.sources |= computation.sources
                table.types |= {fold(column): kind for column, kind in computation.types}
        for schema in filter(None, (self.version.catalog.get(name), self.defined(name))):
            table.types = {fold(column): kind for column, kind in schema.types} | table.types
        table.rows.sort()
        return table

    def computations(self, file: File) -> list[Computation]:
        """For a file without fingerprints, they come from its edges."""
        if file not in self.prints:
            return [self._from_edges(write) for write in file.writes]
        return [each for s in self.prints[file].statements for each in s.computations]

    def targets(self, file: File) -> set[AssetName]:
        """The planner leaves out an incomplete name, and a write that has no edges."""
        return (file.targets | {each.target for each in self.computations(file)}) - {NO_TARGET}

    def problems(self, file: File) -> list[Problem]:
        own = self.prints[file].problems if file in self.prints else ()
        return [
            *dict.fromkeys([*file.problems, *(p for p in own if p.code not in COLUMN_PROBLEMS)])
        ]

    def tasks(self, files: Iterable[File]) -> Iterator[tuple[File, FileTask]]:
        """For the files that have no fingerprints yet, or whose tables have changed since."""
        for file in files:
            if not file.is_sql:
                if file not in self.prints:
                    self.prints[file] = self._print_of_edges(file)
                continue
            tables = dict(file.lookups)
            for name in (n for word in file.words for n in self._named.get(word, ())):
                # A table that the file itself creates or alters has no final columns yet.
                if name not in file.schemas and name not in file.filled:
                    tables[name] = self.schema(name) or tables.get(name)
            known = {name: schema for name, schema in tables.items() if schema}
            task = FileTask(tuple(file.texts), tuple(file.contexts), known)
            if self._tasks.get(file) != task:
                self._tasks[file] = task
                yield file, task

    def add(self, file: File, result: FilePrint | Problem) -> None:
        if isinstance(result, Problem):
            result = FilePrint([], file.schemas, (result,))
        self.prints[file] = result
        for target in self.targets(file):
            if file not in self.writers[target]:
                self.writers[target].append(file)

    def _print_of_edges(self, file: File) -> FilePrint:
        statements = []
        for computation in map(self._from_edges, file.writes):
            origins = computation.row_origins.union(
                *(each.origins for each in computation.columns.values()),
                ((source, "") for source in computation.sources),
            )
            needs = dict.fromkeys(sorted(origins), Position(0, 0))
            statements.append(StatementPrint([computation], needs))
        names = (problem.message.rpartition(" ")[2] for problem in file.missing_columns)
        faults = dict.fromkeys(map(missing, names), Position(0, 0))
        return FilePrint([*statements, StatementPrint(faults=faults)], file.schemas, ())

    def _origin(self, table: AssetName, column: str, path: FieldPath) -> Origin:
        return (self.version.local(table), self.version.dialect.column_key(column), *folded(path))

    def _from_edges(self, write: Write) -> Computation:
        fold = self.version.dialect.column_key
        columns: dict[str, Fingerprint] = {}
        fields = FieldsOf(write)
        for flow in write.columns:
            words = [
                token.key for token in tokens(flow.expression or "", self.version.dialect.name)
            ]
            ways, target = fields.flows(flow), fold(flow.target_column)
            own = Fingerprint(
                frozenset(
                    Input(self._origin(*f[:3]), f.target_path, f.carries_fields) for f in ways
                ),
                # The text of an expression that builds a struct changes with any of its fields.
                frozenset(
                    (f.target_path, f.transformation if f.target_path else str(key_of(*words)))
                    for f in ways
                    if words
                ),
            )
            columns[target] = own.merged(columns.get(target, Fingerprint()))
        uses = sorted((self._origin(*use[:3]), use.kind) for use in fields.all_uses())
        deciding = [use for use in uses if use[1] != IndirectKind.SORT]
        return Computation(
            write.target,
            columns,
            () if write.all_columns else tuple(Star((source,)) for source in write.sources),
            frozenset(write.sources),
            str(key_of(repr((sorted(write.sources), deciding)))) if write.sources else "",
            frozenset(origin for origin, _ in uses),
            write.schema.types if write.schema else (),
        )
