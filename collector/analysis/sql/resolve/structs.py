"""Traces each field of a struct separately: `STRUCT(a AS x, b AS y).x` comes from `a` alone."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

from sqlglot import exp

from collector.analysis.sql.resolve import nesting
from collector.analysis.sql.resolve.values import (
    AS_IS,
    MOVED,
    NOTHING,
    Flows,
    Form,
    Row,
    Text,
    Value,
    Wildcard,
    WildcardKind,
    add_flows,
    all_places,
    merged,
    unresolved,
)
from collector.model.problems import Problem, ProblemCode
from collector.model.types import ANY_TYPE, ColumnType, parse_type

UNKNOWN_FIELDS = Problem(ProblemCode.UNKNOWN_COLUMNS, "the fields of a struct are not known")
_IN_A_MAP = Problem(ProblemCode.AMBIGUOUS_COLUMN, "a field is taken from a struct inside a map")
_UNKNOWN_TYPE = Problem(ProblemCode.AMBIGUOUS_COLUMN, "a field is taken from an unknown type")

# The functions that hand on structs, or arrays of them, with the arguments that hold those.
PASSED_ON = {
    **dict.fromkeys(
        (
            *("ARRAY_AGG", "ANY_VALUE", "COLLECT_LIST", "COLLECT_SET", "ARRAY_CONCAT_AGG"),
            *("MAX", "MIN", "MAX_BY", "MIN_BY", "MODE", "FIRST", "LAST", "FIRST_VALUE"),
            *("LAST_VALUE", "NTH_VALUE", "NULLIF", "EXPLODE", "ARRAY_FIRST", "ARRAY_LAST"),
            *("ARRAY_MAX", "ARRAY_MIN", "GET", "ELEMENT_AT", "TRY_ELEMENT_AT", "REVERSE"),
            *("ARRAY_REVERSE", "SORT_ARRAY", "ARRAY_SORT", "SHUFFLE", "FLATTEN"),
            *("ARRAY_REPEAT", "FILTER", "ARRAY_FILTER", "SLICE", "ARRAY_SLICE"),
            *("ARRAY_DISTINCT", "ARRAY_COMPACT", "UNNEST", "ARBITRARY", "ARG_MAX"),
            *("ARG_MIN", "LIST_EXTRACT", "LIST_ELEMENT", "LIST_SORT", "LIST_REVERSE_SORT"),
            *("LIST_REVERSE", "LIST_DISTINCT", "LIST_SLICE", "LIST_FILTER"),
            *("ARRAYAGG", "ARRAY_UNIQUE_AGG", "ARRAY_UNION_AGG", "ARRAY_FLATTEN"),
        ),
        slice(1),
    ),
    **dict.fromkeys(
        (
            *("COALESCE", "IFNULL", "NVL", "IFERROR", "GREATEST", "LEAST", "CONCAT"),
            *("ARRAY_CONCAT", "ARRAY_APPEND", "ARRAY_PREPEND", "ARRAY_UNION"),
            *("ARRAY_INTERSECT", "ARRAY_EXCEPT", "ARRAY_REMOVE", "ARRAY_CAT"),
        ),
        slice(None),
    ),
    **dict.fromkeys(("IF", "IFF", "NVL2"), slice(1, None)),
    # The first and the third, as in LAG(s, 1, fallback).
    **dict.fromkeys(("LAG", "LEAD", "ARRAY_INSERT"), slice(0, None, 2)),
}
# These work on text too, so they hand on only the fields that are listed.
ALSO_ON_TEXT = frozenset({"CONCAT", "REVERSE"})
GIVE_ARRAYS = frozenset({"ARRAY_AGG", "ARRAY_REPEAT", "COLLECT_LIST", "COLLECT_SET"})
GIVE_ELEMENTS = frozenset(
    {"ARRAY_FIRST", "ARRAY_LAST", "ARRAY_MAX", "ARRAY_MIN", "LIST_EXTRACT", "LIST_ELEMENT"}
    | {"UNNEST", "EXPLODE"}
)
# These apply a lambda, their last argument, to the elements of the others.
MAPPINGS = frozenset({"TRANSFORM", "ARRAY_TRANSFORM", "LIST_TRANSFORM", "LIST_APPLY", "ZIP_WITH"})
FOLDS = frozenset({"AGGREGATE", "REDUCE"})
# These build, change or take apart a map.
OF_MAPS = frozenset(
    {
        *("MAP", "VAR_MAP", "MAP_FROM_ARRAYS", "MAP_FROM_ENTRIES", "MAP_CONCAT", "MAP_FILTER"),
        *("MAP_VALUES", "MAP_ENTRIES", "MAP_ZIP_WITH", "TRANSFORM_KEYS", "TRANSFORM_VALUES"),
    }
)
TESTS = frozenset({"EXISTS", "FORALL"})
WITH_LAMBDAS = MAPPINGS | FOLDS | TESTS | OF_MAPS


def map_of(parts: Sequence[Value]) -> Value:
    """A map has the origins of all its parts, which is too many for one field of a struct in it."""
    whole = merged(parts)
    return (
        _with_unknown_fields(whole, _IN_A_MAP)
        if any(p.fields and not p.is_stored_struct for p in parts)
        else whole.flat()
    )


def of_unknown_type(struct: Value) -> Value:
    """`ROW(a, b)::t`, where only the type t says which of them a field is."""
    is_one = struct.fields is None or len({frozenset(v.flows) for v in struct.fields.values}) < 2
    return struct.flat() if is_one else _with_unknown_fields(struct, _UNKNOWN_TYPE)


def _with_unknown_fields(value: Value, problem: Problem) -> Value:
    row = Row.unlisted(Wildcard(extra=Value({problem: AS_IS}), gap=problem))
    return Value(value.flows, row)


def is_from_map(value: Value) -> bool:
    return bool(value.fields and any(w.gap is _IN_A_MAP for w in value.fields.wildcards))


def fields_of(
    struct: Value,
    text: Text = None,
    kind: WildcardKind = WildcardKind.FIELDS,
    struct_type: Hashable = None,
) -> Row:
    """A struct's fields as a row. Those of a stored column of unknown type are unlisted."""
    row = struct.fields
    if row is None:
        extra = struct.transformed((MOVED, text)) if struct.is_copy else struct
        return Row.unlisted(
            Wildcard(extra=extra, gap=UNKNOWN_FIELDS, kind=kind, struct=struct_type, of_struct=True)
        )
    transform = struct.transform
    wildcards = [
        replace(w, transform=max(transform, w.transform, key=lambda m: m[0])) for w in row.wildcards
    ]
    return Row(
        row.names,
        [value.taken_from(struct, text) for value in row.values],
        wildcards,
        row.placed,
        row.tail,
    )


def any_field(struct: Value) -> Value:
    """`s[0]` or `s[name]`. Sync masks numbers, so the field that is meant is unknown."""
    row = struct.fields
    if row is None or is_from_map(struct):
        return struct
    if row.wildcards or any(value.columns != struct.columns for value in row.values):
        return unresolved(ProblemCode.AMBIGUOUS_COLUMN, "a struct's field is picked by a literal")
    return struct.flat()


def without_field(row: Row, path: Sequence[str], text: Text) -> Row:
    """Databricks' `* EXCEPT (column.field)`, which leaves the rest of the column."""
    if len(path) == 1:
        return row.without(path)
    at = row.position(path[0])
    if at is None:
        return row
    values, struct = list(row.values), row.values[at]
    if struct.fields is None:
        values[at] = nesting.without(struct, tuple(path[1:]))
    else:
        rest = without_field(fields_of(struct, text), path[1:], text).whole()
        values[at] = rest if struct.is_struct else rest.as_array()
    return row.with_values(values)


def type_of(kind: exp.Expr) -> ColumnType:
    """A parsed type."""
    kinds = exp.DataType.Type
    if kind.this is kinds.ARRAY and kind.expressions:
        return type_of(kind.expressions[0])._replace(is_array=True)
    if kind.this is not kinds.STRUCT or not kind.expressions:
        return ANY_TYPE
    return ColumnType(
        tuple(
            (field.name, type_of(field.args.get("kind") or field))
            if isinstance(field, exp.ColumnDef)
            else ("", type_of(field))
            for field in kind.expressions
        )
    )


def schema_type(schema: str) -> ColumnType:
    """A schema that is given as a string: `'STRUCT<a: INT>'` or `'a INT, b INT'`."""
    is_type = re.match(r"\s*+(?:STRUCT|ARRAY|MAP)\s*+<", schema, re.IGNORECASE)
    kind = parse_type(schema if is_type else f"STRUCT<{schema}>")
    return kind if all(name for name, _ in kind.fields or ()) else ANY_TYPE


def cast(struct: Value, kind: ColumnType, *, by_name: bool = False) -> Value:
    """Names the fields, at any depth, after a type: `CAST(s AS STRUCT<a INT64>)`."""
    if not kind.fields:
        return struct
    names, row = [name for name, _ in kind.fields], struct.fields
    if row is None and (by_name or any(p.form is Form.NESTED for p in struct.places or ())):
        # JSON has no order.
        return nesting.as_struct(struct, kind)
    if by_name and row and not row.wildcards and any(map(row.find, names)):
        row = fields_of(struct)
        row = Row(names, [row.find(name) or NOTHING for name in names])
    else:
        row = fields_of(typed(struct, names))
    values = [
        cast(v, of, by_name=by_name) for v, (_, of) in zip(row.values, kind.fields, strict=True)
    ]
    whole = row.with_values(values).whole()
    return whole.as_array() if kind.is_array else whole


def typed(struct: Value, names: Sequence[str]) -> Value:
    """Names the fields by position. If they do not match, each has all the struct's origins."""
    row = struct.fields
    if row is None or row.wildcards or len(row.values) != len(names):
        return Value(struct.flows, Row(names, [struct.flat()] * len(names)))
    return Value(struct.flows, row.with_names(names), struct.transform)


def decided_by(struct: Value, others: Sequence[Value]) -> Value:
    """Adds origins, such as those of a condition, to a value and to each of its fields."""
    others = [other.flat() for other in others if other.flows]
    if not others:
        return struct
    flows: Flows = {}
    for value in (struct, *others):
        add_flows(flows, value.flows)
    row = struct.fields
    if row is None and struct.places is None and not struct.is_copy:
        return Value(flows).flat()
    if row is not None:
        values = [decided_by(field, others) for field in row.values]
        wildcards = [replace(w, extra=decided_by(w.extra, others)) for w in row.wildcards]
        row = Row(row.names, values, wildcards, row.placed, row.tail)
    return Value(flows, row, struct.transform, struct.is_struct, all_places([struct, *others]))


def mapped(result: Value, arrays: Sequence[Value]) -> Value:
    """What a lambda makes of the elements. A stored array that it ignores still sets the length."""
    stored = [array for array in arrays if array.is_stored_struct or not array.fields]
    result = decided_by(result, [array for array in stored if not array.columns <= result.columns])
    if not (result.fields and stored):
        return result
    row = result.fields.with_values([mapped(field, stored) for field in result.fields.values])
    return Value(result.flows, row, result.transform, result.is_struct, result.placed())
