"""What a temporary table holds, and how a write that reads one reaches the real sources."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from operator import itemgetter

from collector.dialects import Dialect
from collector.model.fields import FieldsOf, chained, with_fields, with_names
from collector.model.names import AssetKind, AssetName
from collector.model.problems import Problem, ProblemCode
from collector.model.stage_folders import shared_folders
from collector.model.steps import (
    AlterColumns,
    ColumnFlow,
    FieldFlow,
    FieldPath,
    FieldUse,
    IndirectUse,
    TableSchema,
    Transformation,
    WindowUse,
    Write,
    altered,
    amended,
)

_SOURCE, _COLUMNS = itemgetter(0), itemgetter(0, 1, 2)


def is_lazy(temp: Write) -> bool:
    """Whether it is a view, whose sources are looked up each time that it is read."""
    return temp.kind is AssetKind.VIEW


def is_created(temp: Write) -> bool:
    """Whether its CREATE was seen, and not only statements that fill or empty it."""
    return temp.replaces or temp.temporary


def tables_read(write: Write) -> set[AssetName]:
    return {*write.sources, *map(_SOURCE, write.columns), *map(_SOURCE, write.indirect)}


def joined(*writes: Write) -> Write:
    """The contents of a temporary table that got the rows of all these writes."""
    if len(writes) == 1:
        return writes[0]
    whole = replace(
        writes[0],
        sources=tuple(dict.fromkeys(name for w in writes for name in w.sources)),
        columns=distinct_flows(flow for w in writes for flow in w.columns),
        indirect=tuple(dict.fromkeys(use for w in writes for use in w.indirect)),
        passthrough=tuple(dict.fromkeys(name for w in writes for name in w.passthrough)),
        all_sources=all(w.all_sources for w in writes),
        all_columns=all(w.all_columns for w in writes),
        assumed_columns=any(w.assumed_columns for w in writes),
        sourceless=tuple(dict.fromkeys(column for w in writes for column in w.sourceless)),
        windows=tuple(dict.fromkeys(use for w in writes for use in w.windows)),
        source_folders=shared_folders(each for w in writes for each in w.source_folders),
    )
    if not any(map(_has_fields, writes)):
        return whole
    finest = list(map(FieldsOf, writes))
    flows = (flow for each in finest for flow in each.all_flows())
    return with_fields(whole, flows, (use for each in finest for use in each.all_uses()))


def _has_fields(write: Write) -> bool:
    return bool(write.fields or write.field_uses)


def _with_targets(write: Write, named: Callable[[str], str | None]) -> Write:
    return with_names(write, lambda table, column: (table, column), named)


def altered_temp(temp: Write, change: AlterColumns, dialect: Dialect) -> Write:
    key = dialect.column_key
    dropped = {key(column) for column in change.dropped}
    renamed = {key(old): new for old, new in change.renamed}
    flows = list(temp.columns)
    if len(temp.passthrough) == 1:
        listed = {key(column) for column in temp.schema.columns} if temp.schema else set()
        flows += [
            ColumnFlow(temp.passthrough[0], old, old, Transformation.IDENTITY)
            for old, _ in change.renamed
            if key(old) not in listed
        ]
    known = temp.schema or TableSchema((), complete=False)
    schema = altered(known, change, exact_case=dialect.quotes_keep_case)
    return _with_targets(
        replace(temp, columns=tuple(flows), schema=schema),
        lambda column: None if key(column) in dropped else renamed.get(key(column), column),
    )


def overwritten(temp: Write, columns: tuple[str, ...], dialect: Dialect) -> Write:
    """The contents after an UPDATE of these columns in every row: their old sources are gone.

    The columns are added to the schema, so that a `*` source is not taken to supply them.
    """
    if not columns:
        return temp
    keys = set(map(dialect.column_key, columns))
    rest = _with_targets(
        temp, lambda column: None if dialect.column_key(column) in keys else column
    )
    return altered_temp(rest, AlterColumns(temp.target, columns), dialect)


def written_through(view: Write, write: Write, dialect: Dialect) -> Write:
    """The write to a view, as a write to the view's one source."""
    [table], key = view.sources, dialect.column_key
    beneath = {
        key(flow.target_column): flow.source_column
        for flow in view.columns
        if flow.transformation is Transformation.IDENTITY
    }
    declared = {key(column) for column in view.schema.columns} if view.schema else set()

    def named(column: str) -> str | None:
        is_passed = view.passthrough and key(column) not in declared
        return beneath.get(key(column), column if is_passed else None)

    moved = _with_targets(write, named)
    is_whole = table.is_location or len(moved.columns) == len(write.columns)
    return replace(moved, target=table, all_columns=write.all_columns and is_whole)


def distinct_flows(flows: Iterable[ColumnFlow]) -> tuple[ColumnFlow, ...]:
    """One flow for each pair of columns: the one that changes the value most."""
    flows = tuple(flows)
    if len(set(map(_COLUMNS, flows))) == len(flows):
        return flows
    best: dict[tuple[AssetName, str, str], ColumnFlow] = {}
    for flow in flows:
        pair = flow[:3]
        kept = best.setdefault(pair, flow)
        if (
            kept is not flow
            and kept.transformation.combined(flow.transformation) is not kept.transformation
        ):
            best[pair] = flow
    return tuple(best.values())


@dataclass(frozen=True, slots=True)
class _Held:
    """A temporary table's contents in terms of real tables, indexed by column."""

    write: Write
    by_column: dict[str, list[ColumnFlow]]
    fields: FieldsOf


class Bridge:
    """Rewrites one write so that it names no temporary source."""

    def __init__(
        self,
        temp: Callable[[AssetName], Write | None],
        is_never_permanent: Callable[[AssetName], bool],
        dialect: Dialect,
    ) -> None:
        self._is_never_permanent = is_never_permanent
        self._temp = temp
        self._dialect = dialect
        self._held: dict[AssetName, _Held | None] = {}
        self.crossed: list[AssetName] = []
        self.problems: list[Problem] = []

    def across(self, write: Write) -> Write:
        named = dict.fromkeys((*write.sources, *map(_SOURCE, write.columns), *write.passthrough))
        # `DELETE FROM tmp WHERE expired` has no source, but filters by what fed `expired`.
        for name in dict.fromkeys(map(_SOURCE, write.indirect)):
            if name not in named and self._temp(name):
                named[name] = None
        held = {name: found for name in named if (found := self._contents(name))}
        if not held:
            return write
        inner = [found.write for found in held.values()]
        problems_before = len(self.problems)
        finest, has_fields = FieldsOf(write), any(map(_has_fields, (write, *inner)))
        flows = [
            pair
            for flow in write.columns
            for pair in self._through(flow, finest.flows(flow) if has_fields else [], held)
        ]
        uses = [
            FieldUse(*used, use.kind)
            for use in finest.all_uses()
            for used in self._beneath(*use[:3], held)
        ]
        indirect = [IndirectUse(*use[:2], use.kind) for use in uses]
        indirect += chain.from_iterable(each.indirect for each in inner)
        columns = distinct_flows(flow for flow, _ in flows)
        fed = {flow.target_column for flow in columns}
        unfed = (flow.target_column for flow in write.columns if flow.target_column not in fed)
        bridged = amended(
            write,
            sources=_replaced(write.sources, {n: h.write.sources for n, h in held.items()}),
            passthrough=_replaced(
                write.passthrough, {n: h.write.passthrough for n, h in held.items()}
            ),
            columns=columns,
            indirect=tuple(dict.fromkeys(indirect)),
            sourceless=tuple(dict.fromkeys((*write.sourceless, *unfed))),
            windows=tuple(dict.fromkeys(self._windows(write, held))),
            source_folders=shared_folders(f for w in (write, *inner) for f in w.source_folders),
            all_sources=write.all_sources and all(w.all_sources for w in inner),
            all_columns=write.all_columns
            and all(w.all_columns for w in inner)
            and len(self.problems) == problems_before,
        )
        if not has_fields:
            return bridged
        uses += [use for contents in held.values() for use in contents.fields.all_uses()]
        return with_fields(bridged, (field for _, fields in flows for field in fields), uses)

    def _contents(self, name: AssetName) -> _Held | None:
        if name in self._held:
            return self._held[name]
        # While a temporary view is being read, its own name means the table that it hides.
        self._held[name] = None
        temp = self._temp(name)
        if temp is None and self._is_never_permanent(name):
            message = f"{name.name} is temporary, and the statement that filled it was not seen"
            self.problems.append(Problem(ProblemCode.UNKNOWN_TEMP, message))
            temp = Write(name, all_sources=False, all_columns=False)
        if temp is None:
            return None
        self.crossed.append(name)
        if is_lazy(temp):
            temp = self.across(temp)
        by_column: dict[str, list[ColumnFlow]] = {}
        for flow in temp.columns:
            by_column.setdefault(self._dialect.column_key(flow.target_column), []).append(flow)
        held = self._held[name] = _Held(temp, by_column, FieldsOf(temp))
        return held

    def _through(
        self, outer: ColumnFlow, fields: list[FieldFlow], held: dict[AssetName, _Held]
    ) -> Iterator[tuple[ColumnFlow, list[FieldFlow]]]:
        """The flows from real tables that take the place of `outer`, each with its fields.

        `fields` is empty where neither side has any, and none are then followed.
        """
        if outer.source not in held:
            yield outer, fields
            return
        copies = outer.transformation in (Transformation.IDENTITY, Transformation.UNKNOWN)
        for inner in self._sources_of(held[outer.source], outer.source_column):
            filling = held[outer.source].fields.flows(inner) if fields else []
            finest = filling and [both for a in filling for b in fields if (both := chained(a, b))]
            flow = ColumnFlow(
                inner.source,
                inner.source_column,
                outer.target_column,
                inner.transformation.combined(outer.transformation),
                inner.expression if copies else outer.expression,
            )
            if finest or not fields:
                yield flow, finest

    def _beneath(
        self, table: AssetName, column: str, path: FieldPath, held: dict[AssetName, _Held]
    ) -> Iterator[tuple[AssetName, str, FieldPath]]:
        """The columns and fields of real tables that this one was filled from."""
        read = [FieldFlow(table, column, path, "", ())]
        for _, fields in self._through(ColumnFlow(table, column, ""), read, held):
            yield from (field[:3] for field in fields)

    def _windows(self, write: Write, held: dict[AssetName, _Held]) -> Iterator[WindowUse]:
        """Its own, and those that made the temporary tables' columns that it takes."""
        for use in write.windows:
            yield from (WindowUse(*used, *use[3:]) for used in self._beneath(*use[:3], held))
        key, any_held = self._dialect.column_key, any(h.write.windows for h in held.values())
        for flow in write.columns if any_held else ():
            for use in held[flow.source].write.windows if flow.source in held else ():
                if key(use.target_column) == key(flow.source_column):
                    yield use._replace(target_column=flow.target_column)

    def _sources_of(self, held: _Held, column: str) -> list[ColumnFlow]:
        key, temp = self._dialect.column_key, held.write
        flows = held.by_column.get(key(column), [])
        declared = temp.schema.columns if temp.schema else ()
        if not temp.passthrough or any(key(name) == key(column) for name in declared):
            return flows
        # A stage and the path that it stands for hold the same files.
        copied = temp.passthrough
        if len(copied) == 1 or (len(copied) == 2 and copied[0].is_stage and copied[1].is_location):
            return flows + [ColumnFlow(n, column, column, Transformation.IDENTITY) for n in copied]
        tables = ", ".join(name.name for name in temp.passthrough)
        self.problems.append(
            Problem(ProblemCode.AMBIGUOUS_COLUMN, f"column {column} may come from any of {tables}")
        )
        return flows


def _replaced(
    names: Iterable[AssetName], by: dict[AssetName, tuple[AssetName, ...]]
) -> tuple[AssetName, ...]:
    return tuple(dict.fromkeys(real for name in names for real in by.get(name, (name,))))
