"""Matches the columns of rows, and the fields of structs, by position."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from collector.analysis.sql.resolve import nesting
from collector.analysis.sql.resolve.structs import fields_of
from collector.analysis.sql.resolve.values import (
    NOTHING,
    Row,
    Value,
    Wildcard,
    all_places,
    gaps,
    merged,
)
from collector.model.problems import Problem


def either(values: Sequence[Value], *, by_name: bool = False) -> Value:
    """A value that is one of these. Fields match by position, as in `IF(c, s1, s2)`, or by name."""
    whole = merged(values)
    listed = [value.fields for value in values if value.fields]
    if not listed:
        return whole
    values = [value for value in values if value.flows or value.fields]
    is_named = all(all(row.names) and not row.wildcards for row in listed)
    if by_name and is_named and len(values) > 1:
        names = list({name.lower(): name for row in listed for name in row.names}.values())
        rows = [_under_names(value, names) for value in values]
        row = by_position(rows, fields_by_name=True)
        return Value(whole.flows, row, is_struct=whole.is_struct, places=all_places(values))
    if whole.fields:
        return whole
    # The first one's names hold, so a stored struct there has the fields that are asked for.
    rows = [
        _under_names(value, listed[0].names)
        if is_named and not value.fields and (value is values[0] or values[0].is_stored_struct)
        else fields_of(value, partial(_all_fields, value))
        for value in values
    ]
    rows.sort(key=lambda row: not row.names and not any(w.tables for w in row.wildcards))
    return Value(whole.flows, by_position(rows), is_struct=whole.is_struct, places=whole.places)


def _under_names(struct: Value, names: Sequence[str]) -> Row:
    row = fields_of(struct, partial(_all_fields, struct))
    if row.wildcards:
        return Row(names, [nesting.field(row.wildcards[0].extra, name) for name in names])
    return Row(names, [row.find(name) or NOTHING for name in names])


def _all_fields(struct: Value) -> str | None:
    return next(
        (f"{origin[1]}.*" for origin in struct.flows if not isinstance(origin, Problem)), None
    )


def by_position(rows: Sequence[Row], *, fields_by_name: bool = False) -> Row:
    """The rows merged as UNION does, under the first one's names."""
    first = rows[0]
    if len(rows) == 1:
        return first
    alike: list[Row] = []
    others: list[Row] = []
    for row in rows:
        (alike if has_same_layout(first, row) or _struct_lines_up(first, row) else others).append(
            row
        )
    # Where the first query's positions are unknown, the others' columns cannot be matched.
    unmatched = merged([gaps(row.wildcards) for row in (first, *others)]) if others else NOTHING
    size, width = len(first.values), None if first.wildcards else len(first.values)

    def column(at: int) -> Value:
        if at < first.placed:
            return either([row.at(at, width) for row in rows], by_name=fields_by_name)
        from_end = size - at
        ends = (
            r.values[-from_end] if from_end <= min(r.tail, first.tail) else unmatched
            for r in others
        )
        return either([*(row.values[at] for row in alike), *ends], by_name=fields_by_name)

    values = [column(at) for at in range(size)]

    def extra(row: Row, at: int) -> Value:
        """Another struct's fields match by position, and may have other names."""
        own = row.wildcards[at].extra
        return own if own.flows.keys() == first.wildcards[at].extra.flows.keys() else own.flat()

    wildcards = [
        replace(w, extra=merged([*(extra(row, at) for row in alike), unmatched]))
        for at, w in enumerate(first.wildcards)
    ]
    return Row(first.names, values, wildcards, first.placed, first.tail)


def has_same_layout(first: Row, other: Row) -> bool:
    """Whether the unlisted columns of both are the same ones, in the same places."""
    if other is first:
        return True
    if not first.wildcards or (first.placed, len(first.names)) != (other.placed, len(other.names)):
        return False
    if [_identity(w) for w in first.wildcards] != [_identity(w) for w in other.wildcards]:
        return False
    # `* REPLACE (x AS a)` leaves `a` at its unknown position, so both must replace the same.
    excluded = {key for w in first.wildcards for key in w.excluded}
    pairs = zip(first.names[first.placed :], other.names[other.placed :], strict=True)
    return all(a.lower() == b.lower() or not {a.lower(), b.lower()} & excluded for a, b in pairs)


def _struct_lines_up(first: Row, other: Row) -> bool:
    """Whether a struct's fields, all of one origin, line up with the first row's `*`."""
    if len(first.wildcards) != 1 or len(other.wildcards) != 1 or other.wildcards[0].tables:
        return False
    shapes = {(row.placed, row.tail, len(row.names)) for row in (first, other)}
    return shapes == {(first.placed, first.tail, first.placed + first.tail)}


def _identity(wildcard: Wildcard) -> object:
    return wildcard.tables or wildcard.extra.columns, wildcard.excluded
