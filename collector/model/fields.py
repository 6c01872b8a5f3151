"""Field paths, and the flows between them that refine a write's column flows."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace

from collector.model.names import AssetName
from collector.model.stage_folders import folders_overlap, split_folder
from collector.model.steps import (
    ColumnFlow,
    FieldFlow,
    FieldPath,
    FieldUse,
    IndirectUse,
    Transformation,
    Write,
)
from collector.model.types import parse_type

# A job that wraps a column in itself on each run would otherwise give paths without end.
MOST_PATH_PARTS = 12
# What Spark's events call the step into an array.
ARRAY_ELEMENT = "_element"
# The one column of a file whose records are the values of a JSON column. The file's other columns,
# which loads name, are its fields.
WHOLE_RECORD = "$1"


def nested_types(types: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """Of (column, type), those that a parse needs. With numbers, dates and text among them, each
    change from VARCHAR(10) to VARCHAR(20) would need a new parse."""
    return tuple(t for t in types if t[1] and ((k := parse_type(t[1])).is_array or not k.is_scalar))


def is_within(inner: FieldPath, outer: FieldPath) -> bool:
    """Whether `inner` is `outer` or lies in it. Case is ignored, as engines fold it differently."""
    if not outer:
        return True
    (inner, first), (outer, second) = split_folder(inner), split_folder(outer)
    if first and second and not folders_overlap(first, second):
        return False
    return len(outer) <= len(inner) and all(
        a.casefold() == b.casefold() for a, b in zip(inner, outer, strict=False)
    )


def paths_overlap(first: FieldPath, second: FieldPath) -> bool:
    return is_within(first, second) or is_within(second, first)


def case_twins(paths: Iterable[FieldPath]) -> set[FieldPath]:
    """Those of the paths and their parents that differ from another only in letter case."""
    spellings: dict[FieldPath, set[FieldPath]] = {}
    for path in {whole[:end] for whole in paths for end in range(1, len(whole) + 1)}:
        spellings.setdefault((*path[:-1], path[-1].casefold()), set()).add(path)
    return {path for own in spellings.values() if len(own) > 1 for path in own}


def are_twins(first: FieldPath, second: FieldPath, twins: Container[FieldPath]) -> bool:
    """Whether they lie in two different ones of the `case_twins`, as `email` and `EMAIL` do."""
    ends = range(1, min(len(first), len(second)) + 1)
    return any(
        a != b and a in twins and b in twins for a, b in ((first[:n], second[:n]) for n in ends)
    )


def followed(path: FieldPath, near: FieldPath, far: FieldPath, carries: bool) -> FieldPath | None:
    """Where a flow from `near` to `far` takes the field at `path`. None: it does not touch it.

    A copy of `device` into `d` takes `device.os` to `d.os`, and a hash takes it to all of `d`.
    """
    if is_within(path, near):
        return (far + path[len(near) :])[:MOST_PATH_PARTS] if carries else far
    return far if is_within(near, path) else None


def is_omitted(path: FieldPath, near: FieldPath, omitted: Iterable[FieldPath]) -> bool:
    """Whether a flow from `near` leaves out the field at `path`.

    Case counts here, since removing the key `EMAIL` leaves `email` in place.
    """
    below = path[len(near) :]
    return any(below and below[: len(left)] == left and is_within(path, near) for left in omitted)


def chained(first: FieldFlow, second: FieldFlow) -> FieldFlow | None:
    """The two as one flow, or None if the second reads no field that the first writes."""
    read, written = second.source_path, first.target_path
    source = followed(read, written, first.source_path, first.carries_fields)
    target = followed(written, read, second.target_path, second.carries_fields)
    if source is None or target is None:
        return None
    if is_omitted(read, written, first.omitted) or (
        first.carries_fields and is_omitted(written, read, second.omitted)
    ):
        return None
    how = first.transformation.combined(second.transformation)
    carries = first.carries_fields and second.carries_fields
    omitted = _omitted_by_both(first, second)
    return FieldFlow(*first[:2], source, second.target_column, target, how, carries, omitted)


def _omitted_by_both(first: FieldFlow, second: FieldFlow) -> tuple[FieldPath, ...]:
    if not first.carries_fields:
        return first.omitted
    read, written = second.source_path, first.target_path
    if not second.carries_fields:
        return second.omitted if is_within(read, written) else ()
    shared = max(read, written, key=len)
    paths = {written + left for left in first.omitted} | {read + left for left in second.omitted}
    return tuple(sorted(path[len(shared) :] for path in paths if is_within(path, shared)))


def whole_flow(flow: ColumnFlow) -> FieldFlow:
    how = flow.transformation
    return FieldFlow(*flow[:2], (), flow.target_column, (), how, how is Transformation.IDENTITY)


def path_below(dotted: str, column: str) -> FieldPath:
    """The field that another tool's `device.os` names in the column that it was matched to."""
    return tuple(n for n in dotted.split(".")[column.count(".") + 1 :] if n != ARRAY_ELEMENT)


def dotted_flow(flow: ColumnFlow, source: str, target: str) -> tuple[ColumnFlow, FieldFlow]:
    """The flow between the columns that these dotted names lie in, and that between the fields."""
    read, written = path_below(source, flow.source_column), path_below(target, flow.target_column)
    field = whole_flow(flow)._replace(source_path=read, target_path=written)
    if read or written:
        # A copy of one field is no copy of its column.
        flow = flow._replace(transformation=flow.transformation.combined(Transformation.UNKNOWN))
    return flow, field


class FieldsOf:
    """The fields that a write's column flows and indirect uses go through. None goes without."""

    def __init__(self, write: Write) -> None:
        self._write = write
        self._flows: dict[tuple[AssetName, str, str], list[FieldFlow]] = {}
        self._paths: dict[IndirectUse, list[FieldPath]] = {}
        for flow in write.fields:
            self._flows.setdefault((*flow[:2], flow.target_column), []).append(flow)
        for source, column, path, kind in write.field_uses:
            self._paths.setdefault(IndirectUse(source, column, kind), []).append(path)

    def flows(self, flow: ColumnFlow) -> list[FieldFlow]:
        return self._flows.get(flow[:3]) or [whole_flow(flow)]

    def paths(self, use: IndirectUse) -> list[FieldPath]:
        return self._paths.get(use) or [()]

    def all_flows(self) -> Iterator[FieldFlow]:
        return (field for flow in self._write.columns for field in self.flows(flow))

    def all_uses(self) -> Iterator[FieldUse]:
        for use in self._write.indirect:
            yield from (FieldUse(*use[:2], path, use.kind) for path in self.paths(use))


def moves(write: Write) -> list[FieldFlow]:
    """The values that stay in their column but get another name: those of a renamed column, and
    those of `email` in `SET v = {'contact': v:email}`."""
    table, copy = write.target, Transformation.IDENTITY
    found = [whole_flow(ColumnFlow(table, *names, copy)) for names in write.renamed]
    return found + [
        flow
        for flow in write.fields
        if flow.source == table
        and flow.source_column.casefold() == flow.target_column.casefold()
        and flow.source_path != flow.target_path
    ]


def with_fields(write: Write, flows: Iterable[FieldFlow], uses: Iterable[FieldUse]) -> Write:
    """The write with these as its `fields` and `field_uses`, less those that say nothing more."""
    by_columns: dict[tuple[AssetName, str, str], dict[FieldFlow, None]] = {}
    for flow in flows:
        by_columns.setdefault((*flow[:2], flow.target_column), {})[flow] = None
    fields = dict.fromkeys(
        field
        for flow in write.columns
        if list(own := by_columns.get(flow[:3], {})) != [whole_flow(flow)]
        for field in own
    )
    listed = dict.fromkeys(uses)
    in_part = (use for use in listed if use._replace(path=()) not in listed)
    return replace(write, fields=tuple(fields), field_uses=tuple(in_part))


def with_names(
    write: Write,
    source: Callable[[AssetName, str], tuple[AssetName, str] | None],
    target: Callable[[str], str | None] = lambda column: column,
) -> Write:
    """The write with other names for the columns that it reads and writes, at every level.

    Whatever is given None for a name is left out.
    """
    return replace(
        write,
        columns=tuple(
            ColumnFlow(*read, written, *flow[3:])
            for flow in write.columns
            if (read := source(*flow[:2])) and (written := target(flow.target_column))
        ),
        indirect=tuple(
            IndirectUse(*read, use.kind) for use in write.indirect if (read := source(*use[:2]))
        ),
        fields=tuple(
            flow._replace(source=read[0], source_column=read[1], target_column=written)
            for flow in write.fields
            if (read := source(*flow[:2])) and (written := target(flow.target_column))
        ),
        field_uses=tuple(
            FieldUse(*read, *use[2:]) for use in write.field_uses if (read := source(*use[:2]))
        ),
        sourceless=tuple(filter(None, map(target, write.sourceless))),
        windows=tuple(
            use._replace(source=read[0], column=read[1], target_column=written)
            for use in write.windows
            if (read := source(*use[:2])) and (written := target(use.target_column))
        ),
    )
