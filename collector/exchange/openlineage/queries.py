"""The lineage of an event's SQL, in terms of the event's own datasets."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from collector.analysis.sql.masking import mentioned_names
from collector.dialects import DIALECTS, ENGINE_DEFAULT, Dialect, dialect_of
from collector.exchange.openlineage.facts import SURE, UNSURE, Facts, Topic
from collector.exchange.openlineage.naming import Names
from collector.model.fields import nested_types, with_names
from collector.model.flows import Dropped
from collector.model.names import AssetKind, AssetName, last_part, search_key
from collector.model.problems import COLUMN_PROBLEMS, Problem, ProblemCode
from collector.model.steps import Analysis, TableSchema, Write
from collector.settings.schema import Parsing
from collector.store.merge.catalog import tables_ending_in
from collector.store.state.reader import StateReader
from collector.sync.cache.parse_queue import ParseQueue, Wanted
from collector.sync.cache.parse_task import ParseTask
from collector.sync.cache.shapes import ParseKey, Shape, ShapeCache
from collector.sync.catalog.names import Mapped
from collector.sync.plan.statement import NoSession, plan_statement
from collector.workers.workers import Workers

_MOST_SHAPES = 2_000


class Parser:
    """Parses in worker processes, which start with the first SQL. Safe to share between threads."""

    def __init__(self, settings: Parsing) -> None:
        self._settings = settings
        self._workers: Workers | None = None
        self._lock = threading.Lock()
        self._caches = {
            name: ShapeCache(StateReader(), name, most=_MOST_SHAPES) for name in DIALECTS
        }

    def shape(self, dialect: str, key: ParseKey) -> Shape:
        with self._lock:
            cache = self._caches[dialect]
            if cache.is_full:
                cache.keep_only(())
            shape = cache.of([key])[0]
            if not all(parse.lasting for parse in shape.parses):
                # A server runs for long, so a worker's failure is tried again in the next batch.
                shape = cache.add(key)
            cache.load()
            return shape

    def parse(self, wanted: Wanted) -> None:
        with self._lock:
            workers = self._workers = self._workers or Workers.configured(self._settings)
        queue = ParseQueue(workers)
        queue.start(wanted)
        queue.finish()

    def close(self) -> None:
        with self._lock:
            if self._workers:
                self._workers.close()
            self._workers = None


@dataclass(slots=True)
class Analyses:
    """The parses of one batch. Missing ones are noted, to be parsed with no lock held."""

    parser: Parser
    wanted: dict[tuple[object, ...], tuple[Shape, ParseTask]] = field(default_factory=dict)
    _shapes: dict[tuple[str, ParseKey], Shape] = field(default_factory=dict)

    def of(self, dialect: str, key: ParseKey, tables: dict[AssetName, TableSchema]) -> Analysis:
        shape = self._shapes.get((dialect, key)) or self.parser.shape(dialect, key)
        self._shapes[dialect, key] = shape
        if parse := shape.parse_for(tables.get):
            return parse.result.analysis
        self.wanted[shape, *tables.items()] = shape, ParseTask(key.text, shape.context, tables)
        return Analysis()

    def catch_up(self) -> None:
        self.parser.parse(list(self.wanted.values()))
        self.wanted = {}


@dataclass(slots=True)
class Parsed:
    writes: list[Write] = field(default_factory=list)
    dropped: list[AssetName] = field(default_factory=list)
    # Datasets of the event that its SQL shows to be temporary.
    temporary: set[AssetName] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)

    @property
    def names_every_table(self) -> bool:
        return all(problem.code in COLUMN_PROBLEMS for problem in self.problems) and all(
            write.all_sources for write in self.writes
        )


def sql_of(facts: Facts) -> tuple[str, ...]:
    return facts.value(Topic.SQL, SURE) or facts.value(Topic.SQL, UNSURE)


def known_schemas(facts: Facts, names: Names, words: Iterable[str]) -> dict[AssetName, TableSchema]:
    """A catalog's columns for tables with these last parts, and otherwise the event's own."""
    # dbt lists only the columns that somebody has documented.
    complete = facts.text(Topic.TOOL) != "dbt"
    schemas = {}
    for dataset, said in facts.about(Topic.SCHEMA):
        asset = names.asset(*dataset)
        columns = tuple(names.column(asset, column) for column in said.value[::2])
        schemas[asset] = TableSchema(
            columns, complete, nested_types(zip(columns, said.value[1::2], strict=True))
        )
    for name, table in tables_ending_in(names.directory.db, set(words)).items():
        is_newer = table.ddl and (not table.columns or table.ddl[-1].at > table.listed_at)
        latest = table.ddl[-1] if is_newer and table.ddl[-1].columns else table
        if latest.columns:
            schemas[name] = TableSchema(latest.columns, types=nested_types(latest.types))
    return schemas


class Query:
    """A name in the SQL is the one dataset that ends with it, or else a warehouse's own table."""

    def __init__(self, facts: Facts, names: Names) -> None:
        self._names = names
        dialect, stated, self._text, _ = sql_of(facts)
        self._outputs = names.all(Topic.OUTPUT)
        declared = dict.fromkeys([*self._outputs, *names.all(Topic.INPUT)])
        self._declared = [name for name in declared if name.implied_kind is AssetKind.TABLE]
        home = self._find_home(facts, stated)
        rules = names.namespaces.dialect(home) if home else None
        self._dialect = DIALECTS.get(dialect) or rules or ENGINE_DEFAULT
        # Spark may read a warehouse, but the other names in its SQL are not that warehouse's.
        self._home = home if rules is self._dialect else None
        self._spellings = self._spell_declared()
        words = {*mentioned_names(self._text, self._dialect.name)}
        words.update(last_part(name.name) for name in declared)
        self._schemas = known_schemas(facts, names, words)

    def _find_home(self, facts: Facts, stated: str) -> str | None:
        """The warehouse that ran it, when nothing suggests another."""
        namespaces = self._names.namespaces
        found = {name.namespace for name in self._declared}
        if not found and (warehouse := warehouse_of_query(facts, self._names)):
            return warehouse
        if not found and (dialect := dialect_of(stated)):
            found = set(namespaces.homes(dialect))
        return home if len(found) == 1 and namespaces.dialect(home := found.pop()) else None

    def _in_sql(self, name: AssetName) -> AssetName:
        is_native = self._names.namespaces.dialect(name.namespace) is self._dialect
        return AssetName(name.name) if is_native else self._dialect.parse(name.name)

    def _spell_declared(self) -> dict[AssetName, AssetName | None]:
        """By each way to write a dataset's name. None where that may mean several."""
        spellings: dict[AssetName, AssetName | None] = {}
        for name in self._declared:
            parts = self._dialect.parts(self._in_sql(name))
            for start in range(len(parts)):
                short = self._dialect.table(*parts[start:])
                spellings[short] = name if spellings.get(short, name) == name else None
        return spellings

    def read(self, analyses: Analyses) -> Parsed:
        if not self._text:
            message = "the SQL is in a dialect whose quoting is not known, so it was not read"
            return Parsed(problems=[Problem(ProblemCode.UNSUPPORTED, message)])
        tables = {
            AssetName(name.name): schema
            for name, schema in self._schemas.items()
            if name.namespace == self._home
        }
        for spelling, name in self._spellings.items():
            if name and (schema := self._schemas.get(name)):
                tables[spelling] = self._as_sql_has_it(name, schema)
        hints = filter(self._dialect.is_complete, map(self._in_sql, self._declared))
        target = self._outputs[0] if len(self._outputs) == 1 else None
        key = ParseKey(self._text, target=target, hints=tuple(hints))
        analysis = analyses.of(self._dialect.name, key, tables)
        plan = plan_statement(analysis, NoSession(tables), self._dialect, self._map_names)
        temps = {AssetName(self._dialect.parts(name)[-1]) for name in plan.stitched.temps}
        temporary = set(filter(None, map(self._spellings.get, temps)))
        temporary -= {write.target for write in plan.mapped.writes}
        dropped = [name for name, _ in plan.mapped.dropped]
        return Parsed(plan.mapped.writes, dropped, temporary, list(plan.problems))

    def _map_names(self, writes: list[Write], dropped: list[Dropped]) -> Mapped:
        whole = (self._asset(name) for name, column in dropped if not column)
        mapped = Mapped(dropped=[Dropped(asset) for asset in whole if asset])
        for write in writes:
            self._map_write(write, mapped)
        return mapped

    def _as_sql_has_it(self, name: AssetName, schema: TableSchema) -> TableSchema:
        if self._names.namespaces.dialect(name.namespace) is self._dialect:
            return schema
        spelt = self._dialect.column
        types = tuple((spelt(column), type_) for column, type_ in schema.types)
        return TableSchema(tuple(map(spelt, schema.columns)), schema.complete, types)

    def _asset(self, name: AssetName) -> AssetName | None:
        if name.namespace:
            return name
        if name.is_location:
            return self._names.asset(*reversed(name.within("")))
        if name in self._spellings:
            return self._spellings[name]
        if self._home is None:
            return None
        # A view's name is not among the datasets, which list the tables beneath it.
        databases = {self._dialect.parts(declared)[0] for declared in self._declared}
        if len(parts := self._dialect.parts(name)) == 2 and len(databases) == 1:
            name = self._dialect.table(*databases, *parts)
        return name.within(self._home) if self._dialect.is_complete(name) else None

    def _column(self, asset: AssetName, column: str) -> str:
        if self._names.namespaces.dialect(asset.namespace) is self._dialect:
            return column
        schema = self._schemas.get(asset, TableSchema(()))
        listed = (name for name in schema.columns if search_key(name) == search_key(column))
        return self._names.column(asset, next(listed, None) or _unfolded(column, self._dialect))

    def _map_write(self, write: Write, mapped: Mapped) -> None:
        named = (write.target, *write.sources, *(use.source for use in write.indirect))
        named += tuple(flow.source for flow in write.columns)
        assets = {name: asset for name in named if (asset := self._asset(name))}
        if unknown := sorted({name.name for name in named if name not in assets}):
            message = f"{', '.join(unknown)}: no one dataset of the event has this name"
            mapped.problems.append(Problem(ProblemCode.UNRESOLVED_NAME, message))
        if (target := assets.get(write.target)) is None:
            return

        def source(name: AssetName, column: str) -> tuple[AssetName, str] | None:
            return (assets[name], self._column(assets[name], column)) if name in assets else None

        stored = replace(
            with_names(write, source, lambda column: self._column(target, column)),
            target=target,
            sources=tuple(assets[name] for name in write.sources if name in assets),
            passthrough=(),
            all_sources=write.all_sources and not unknown,
        )
        mapped.writes.append(stored)


def _unfolded(column: str, dialect: Dialect) -> str:
    """Of the engines that are read by Snowflake's rules, most fold names down and not up."""
    return column.lower() if dialect.quotes_keep_case and column.isupper() else column


def warehouse_of_query(facts: Facts, names: Names) -> str | None:
    """The namespace of the warehouse that issued the run's query id."""
    query = facts.value(Topic.QUERY_ID)
    if not query:
        return None
    namespaces, source = names.namespaces, query[1]
    dialect = dialect_of(source)
    namespace = namespaces.meant(source)
    if namespaces.dialect(namespace) and (dialect is None or "://" in source):
        return namespace
    # The source is only a word such as "snowflake", or says nothing that we know.
    used = (name.namespace for side in (Topic.OUTPUT, Topic.INPUT) for name in names.all(side))
    for candidate in used:
        if (rules := namespaces.dialect(candidate)) and dialect in (None, rules):
            return candidate
    known = namespaces.homes(dialect) if dialect else []
    return known[0] if len(known) == 1 else None
