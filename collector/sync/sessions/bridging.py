"""Where temporary tables are bridged: if `t` was filled from `a`, `t -> b` becomes `a -> b`.

`stitch` runs one statement's steps against its session, and leaves only permanent tables. Pure.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Protocol

from collector.dialects import Dialect
from collector.model.fields import with_names
from collector.model.flows import Dropped
from collector.model.lookups import url_answer
from collector.model.names import AssetName, is_scratch
from collector.model.problems import Problem, ProblemCode
from collector.model.reads import TableRead
from collector.model.steps import (
    AlterColumns,
    Branches,
    ColumnFlow,
    Drop,
    FieldFlow,
    Locate,
    Read,
    Rename,
    Step,
    Swap,
    TableSchema,
    Transformation,
    Use,
    Write,
    altered,
    amended,
)
from collector.sync.sessions.temp_reads import reads_beneath
from collector.sync.sessions.temp_tables import (
    Bridge,
    altered_temp,
    distinct_flows,
    is_lazy,
    joined,
    overwritten,
    tables_read,
    written_through,
)


class TableLookup(Protocol):
    """The session and the catalog as they were just before the statement."""

    def temp(self, name: AssetName, /) -> Write | None: ...

    def schema(self, name: AssetName, /) -> TableSchema | None: ...


@dataclass(slots=True)
class Stitched:
    """What a statement did to real tables, and how it left its session."""

    writes: list[Write] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # What its bare queries read, and why that may not be all.
    reads: list[TableRead] = field(default_factory=list)
    read_problems: list[Problem] = field(default_factory=list)
    # The temporary tables that it read or added to.
    crossed: list[AssetName] = field(default_factory=list)
    # Those of them that lost or moved some of what they held.
    rewritten: list[AssetName] = field(default_factory=list)
    # None: the temporary table is gone.
    temps: dict[AssetName, Write | None] = field(default_factory=dict)
    # None: DDL no longer tells the table's columns.
    schemas: dict[AssetName, TableSchema | None] = field(default_factory=dict)
    alterations: list[AlterColumns] = field(default_factory=list)
    # The permanent tables that it dropped or renamed, and did not make again.
    gone: set[AssetName] = field(default_factory=set)
    defaults: Use | None = None


def stitch(
    steps: Iterable[Step],
    tables: TableLookup,
    dialect: Dialect,
    *,
    keep_assumed: bool = False,
    fill_locations: bool = False,
    native: bool = False,
    is_scratch: Callable[[AssetName], bool] = is_scratch,
) -> Stitched:
    """`native` steps come from a warehouse, which does not say what is temporary."""
    stitcher = _Stitcher(
        tables, dialect, keep_assumed, fill_locations, native, is_scratch, Stitched()
    )
    try:
        stitcher.play(steps)
    except RecursionError:
        message = "temporary views or script blocks are nested too deeply"
        return Stitched(problems=[Problem(ProblemCode.TOO_DEEP, message)])
    return stitcher.result


def _located(write: Write) -> TableSchema | None:
    return write.schema and write.schema._replace(location=write.location)


@dataclass(slots=True)
class _Stitcher:
    before: TableLookup
    dialect: Dialect
    keep_assumed: bool
    fill_locations: bool
    native: bool
    is_scratch: Callable[[AssetName], bool]
    result: Stitched

    def temp(self, name: AssetName) -> Write | None:
        temps = self.result.temps
        return temps[name] if name in temps else self.before.temp(name)

    def schema(self, name: AssetName) -> TableSchema | None:
        return self.result.schemas.get(name) or self.before.schema(name)

    def play(self, steps: Iterable[Step]) -> None:
        for step in steps:
            match step:
                case Write():
                    self._write(self._through_views(self._bridged(step)))
                case Read():
                    self._read(step)
                case Rename(old, new):
                    self._rename(old, new)
                case Swap(first, second):
                    self._swap(first, second)
                case Drop(name):
                    self._drop(name)
                case AlterColumns():
                    self._alter(step)
                case Locate():
                    self._locate(step)
                case Use():
                    self.result.defaults = step
                case Branches(arms):
                    self._branch(arms)

    def _is_never_permanent(self, name: AssetName) -> bool:
        return self.dialect.is_temp_name(name) or self.is_scratch(name)

    def _is_temp(self, name: AssetName) -> bool:
        return self.temp(name) is not None or self._is_never_permanent(name)

    def _goes_to_temp(self, write: Write) -> bool:
        if write.temporary or self._is_never_permanent(write.target):
            return True
        creates_permanent = (write.replaces or write.schema is not None) and not self.native
        return not creates_permanent and self.temp(write.target) is not None

    def _bridged(self, write: Write) -> Write:
        if write.assumed_columns and not self.keep_assumed:
            unnamed = with_names(write, lambda table, column: (table, column), lambda _: None)
            write = replace(unnamed, passthrough=(), all_columns=False)
        # A view that is redefined from itself means the view as it was.
        rereads = write.target in write.sources and self.temp(write.target) is not None
        if is_lazy(write) and self._goes_to_temp(write) and not rereads:
            return write
        bridge = Bridge(self.temp, self._is_never_permanent, self.dialect)
        write = bridge.across(write)
        self.result.crossed += bridge.crossed
        self.result.problems += bridge.problems
        return write

    def _read(self, step: Read) -> None:
        bridge = Bridge(self.temp, self._is_never_permanent, self.dialect)
        for read in step.tables:
            self.result.reads += reads_beneath(read, self.temp(read.table), bridge)
        self.result.crossed += bridge.crossed
        self.result.read_problems += (*step.problems, *bridge.problems)

    def _through_views(self, write: Write) -> Write:
        """Rows written to a temporary view of one table land in that table."""
        if self.native or write.replaces or write.temporary or write.schema:
            return write
        passed: list[AssetName] = []
        while write.target not in passed:
            view = self.temp(write.target)
            if view is None or not is_lazy(view) or len(view.sources) != 1:
                break
            passed.append(write.target)
            write = written_through(view, write, self.dialect)
        self.result.crossed += passed
        return write

    def _write(self, write: Write) -> None:
        if self._goes_to_temp(write):
            self._fill_temp(write)
            return
        target = write.target
        self.result.gone.discard(target)
        # Date shards share a name, and as for a wildcard the newest one's columns count.
        is_shard = self.dialect.folds_shards and target.name.endswith("*")
        is_new = write.schema is not None and (is_shard or self.schema(target) is None)
        if write.replaces or is_new:
            complete = write.schema is not None and write.schema.complete
            if not self.native:
                self.result.schemas[target] = _located(write) if complete else None
        self.result.writes.append(self._without_itself(write))
        if self.fill_locations and write.sources and not self.native and not target.is_file:
            self._fill_location(write)

    def _without_itself(self, write: Write) -> Write:
        """A table is no source of its own, but one of its columns may feed another."""
        target, key = write.target, self.dialect.column_key
        if target not in tables_read(write) and not write.own_uses:
            columns = distinct_flows(write.columns)
            return write if len(columns) == len(write.columns) else amended(write, columns=columns)
        flows = (
            flow
            for flow in write.columns
            if flow.source != target or key(flow.source_column) != key(flow.target_column)
        )
        return amended(
            write,
            sources=tuple(source for source in write.sources if source != target),
            columns=distinct_flows(flows),
            indirect=tuple(use for use in write.indirect if use.source != target),
            own_uses=tuple(use for use in write.indirect if use.source == target),
            # A table rebuilt from itself still holds what its earlier inputs gave it.
            replaces=write.replaces and target not in write.sources,
        )

    def _fill_location(self, write: Write) -> None:
        """What is written to a table can also be read by its path. If a catalog tells that the
        path is the table's, the two get one name later, and this adds no edge."""
        table, schema = write.target, _located(write) or self.schema(write.target)
        # A table that is only declared over files adds nothing to them.
        if not (schema and schema.location) or write.sources == (AssetName(schema.location),):
            return
        copies = tuple(ColumnFlow(table, c, c, Transformation.IDENTITY) for c in schema.columns)
        path = AssetName(schema.location)
        self._write(Write(path, (table,), copies, all_columns=schema.complete))

    def _fill_temp(self, write: Write) -> None:
        held = self.temp(write.target)
        if held is not None and not write.replaces:
            if write.empties:
                write = replace(write, schema=held.schema, kind=held.kind)
            else:
                self.result.crossed.append(write.target)
                self.result.rewritten += [write.target] if write.overwrites else []
                write = joined(overwritten(held, write.overwrites, self.dialect), write)
        elif held is None and write.schema is None and not (write.replaces or write.empties):
            # It was filled before the history that we have.
            write = replace(write, all_sources=False, all_columns=False)
        self.result.temps[write.target] = write

    def _copy(self, source: AssetName, target: AssetName) -> Write:
        temp = self.temp(source)
        schema = temp.schema if temp else self.schema(source)
        names = schema.columns if schema else ()
        if temp and not schema:
            names = tuple(dict.fromkeys(flow.target_column for flow in temp.columns))
        complete = schema is not None and schema.complete
        copy = Write(
            target,
            (source,),
            tuple(ColumnFlow(source, c, c, Transformation.IDENTITY) for c in names),
            passthrough=() if complete else (source,),
            all_columns=complete,
        )
        bridged = self._bridged(copy)
        to_temp = self._is_temp(target)
        if not complete and not to_temp and not self.native:
            message = f"the columns of {source.name} are not known"
            self.result.problems.append(Problem(ProblemCode.UNKNOWN_COLUMNS, message))
        if to_temp or temp is not None:
            # A table built under a scratch name and moved into place is a full replacement.
            return replace(bridged, schema=schema, replaces=True, kind=temp.kind if temp else None)
        if complete:
            self.result.schemas[target] = schema
        return bridged

    def _rename(self, old: AssetName, new: AssetName) -> None:
        temp = self.temp(old)
        if temp is not None and not self.is_scratch(old):
            self.result.crossed.append(old)
            self.result.temps.update({old: None, new: replace(temp, target=new)})
            return
        self._write(self._copy(old, new))
        self.result.gone.add(old)
        if temp is not None:
            self.result.temps[old] = None

    def _swap(self, first: AssetName, second: AssetName) -> None:
        # Both copies read the tables as they were, so neither sees the other's changes.
        sides = [self._fork(), self._fork()]
        copies = [sides[0]._copy(first, second), sides[1]._copy(second, first)]
        pair = first, second
        self.result.rewritten += pair
        unknown = [name for name in pair if not (self._is_temp(name) or self.schema(name))]
        for side, copy in zip(sides, copies, strict=True):
            self.result.schemas.update(side.result.schemas)
            self._absorb(side.result)
            self._write(replace(copy, temporary=self._is_temp(copy.target)))
        if any(self.temp(name) and not self.is_scratch(name) for name in pair):
            # The other is likely a temp that we never saw made. With columns it would look real.
            self.result.schemas.update(dict.fromkeys(unknown))

    def _drop(self, name: AssetName) -> None:
        if self._is_temp(name):
            self.result.temps[name] = None
        else:
            self.result.dropped.append(Dropped(name))
            self.result.gone.add(name)
            self.result.schemas[name] = None

    def _alter(self, change: AlterColumns) -> None:
        name, dialect = change.name, self.dialect
        if temp := self.temp(name):
            self.result.crossed.append(name)
            self.result.rewritten += [name] if change.dropped or change.renamed else []
            self.result.temps[name] = altered_temp(temp, change, dialect)
            return
        self.result.dropped += [Dropped(name, dialect.column_key(c)) for c in change.dropped]
        fields = tuple(
            FieldFlow(name, column, old, column, new, Transformation.IDENTITY, carries_fields=True)
            for column, old, new in change.renamed_fields
        )
        if change.renamed or fields:
            self.result.writes.append(Write(name, fields=fields, renamed=change.renamed))
        if schema := self.schema(name) or change.result:
            self.result.schemas[name] = altered(schema, change, exact_case=dialect.quotes_keep_case)
            self.result.alterations.append(change)

    def _locate(self, step: Locate) -> None:
        answer = self.result.schemas[step.stage] = url_answer(step.url)
        if step.moved:
            # As with reordered columns, the catalog does not tell what it was before.
            self.result.alterations.append(AlterColumns(step.stage, result=answer))

    def _fork(self) -> "_Stitcher":
        return replace(self, before=self, result=Stitched())

    def _absorb(self, other: Stitched) -> None:
        self.result.crossed += other.crossed
        self.result.rewritten += other.rewritten
        self.result.problems += other.problems
        self.result.reads += other.reads
        self.result.read_problems += other.read_problems

    def _branch(self, arms: Iterable[Iterable[Step]]) -> None:
        forks = []
        for arm in arms:
            fork = self._fork()
            fork.play(arm)
            forks.append(fork)
            self._absorb(fork.result)
            # An arm that may not have run proves no replacement and no drop.
            self.result.writes += [replace(write, replaces=False) for write in fork.result.writes]
        temps, schemas = {}, {}
        for name in dict.fromkeys(name for fork in forks for name in fork.result.temps):
            held = [temp for fork in forks if (temp := fork.temp(name))]
            temps[name] = joined(*held) if held else None
        for name in dict.fromkeys(name for fork in forks for name in fork.result.schemas):
            known = {schema for fork in forks if (schema := fork.schema(name))}
            schemas[name] = known.pop() if len(known) == 1 else None
        self.result.temps.update(temps)
        self.result.schemas.update(schemas)
