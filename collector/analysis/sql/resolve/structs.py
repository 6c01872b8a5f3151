"""Traces each field of a struct separately: `STRUCT(a AS x, b AS y).x` comes from `a` alone."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace

from sqlglot import exp
from sqlglot.errors import SqlglotError

from collector.analysis.sql.resolve.values import (
    AS_IS,
    COMPUTED,
    Row,
    Text,
    Value,
    Wildcard,
    WildcardKind,
    merged,
    unresolved,
)
from collector.dialects import Dialect
from collector.model.problems import Problem, ProblemCode

UNKNOWN_FIELDS = Problem(ProblemCode.UNKNOWN_COLUMNS, "the fields of a struct are not known")
_IN_A_MAP = Problem(ProblemCode.AMBIGUOUS_COLUMN, "a field is taken from a struct inside a map")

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
        ),
        slice(1),
    ),
    **dict.fromkeys(
        (
            *("COALESCE", "IFNULL", "NVL", "IFERROR", "GREATEST", "LEAST", "CONCAT"),
            *("ARRAY_CONCAT", "ARRAY_APPEND", "ARRAY_PREPEND", "ARRAY_UNION"),
            *("ARRAY_INTERSECT", "ARRAY_EXCEPT", "ARRAY_REMOVE"),
        ),
        slice(None),
    ),
    **dict.fromkeys(("IF", "IFF", "NVL2"), slice(1, None)),
    # The first and the third, as in LAG(s, 1, fallback).
    **dict.fromkeys(("LAG", "LEAD", "ARRAY_INSERT"), slice(0, None, 2)),
}
GIVE_ARRAYS = frozenset({"ARRAY_AGG", "ARRAY_REPEAT"})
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
    flows = merged(parts).flows
    if not any(part.fields for part in parts):
        return Value(flows)
    return Value(flows, Row.unlisted(Wildcard(extra=Value({_IN_A_MAP: AS_IS}), gap=_IN_A_MAP)))


def is_from_map(value: Value) -> bool:
    return bool(value.fields and any(w.gap is _IN_A_MAP for w in value.fields.wildcards))


def fields_of(
    struct: Value,
    text: Text = None,
    kind: WildcardKind = WildcardKind.FIELDS,
    struct_type: Hashable = None,
) -> Row:
    """A struct's fields as a row. Each field of a stored column comes from that column."""
    row = struct.fields
    if row is None:
        extra = struct.transformed((COMPUTED, text)) if struct.is_copy else struct
        return Row.unlisted(
            Wildcard(extra=extra, gap=UNKNOWN_FIELDS, kind=kind, struct=struct_type)
        )
    transform = struct.transform
    wildcards = [
        replace(w, transform=max(transform, w.transform, key=lambda m: m[0])) for w in row.wildcards
    ]
    return Row(
        row.names,
        [value.transformed(transform) for value in row.values],
        wildcards,
        row.placed,
        row.tail,
    )


def any_field(struct: Value) -> Value:
    """`s['field']` or `s[0]`. Sync masks literals, so the field that is meant is unknown."""
    row = struct.fields
    if row is None or is_from_map(struct):
        return struct
    if row.wildcards or any(value.flows.keys() != struct.flows.keys() for value in row.values):
        return unresolved(ProblemCode.AMBIGUOUS_COLUMN, "a struct's field is picked by a literal")
    return Value(struct.flows)


def without_field(row: Row, path: Sequence[str]) -> Row:
    """Databricks' `* EXCEPT (column.field)`, which leaves the rest of the column."""
    if len(path) == 1:
        return row.without(path)
    at = row.position(path[0])
    if at is None or (struct := row.values[at]).fields is None:
        return row
    values = list(row.values)
    values[at] = without_field(struct.fields, path[1:]).whole().transformed(struct.transform)
    return row.with_values(values)


def fields_in(kind: exp.Expr) -> list[exp.Expr]:
    """The fields of a struct type, or of an array of such."""
    if kind.this is exp.DataType.Type.ARRAY and kind.expressions:
        kind = kind.expressions[0]
    return kind.expressions if kind.this is exp.DataType.Type.STRUCT else []


def _names_in(kind: exp.Expr) -> list[str]:
    return [field.name if isinstance(field, exp.ColumnDef) else "" for field in fields_in(kind)]


def cast(struct: Value, kind: exp.Expr) -> Value:
    """Names the fields, at any depth, after a type: `CAST(s AS STRUCT<a INT64>)`."""
    fields = fields_in(kind)
    if not fields:
        return struct
    struct = typed(struct, _names_in(kind))
    row = fields_of(struct)
    kinds = (field.args.get("kind") or field for field in fields)
    row = row.with_values(list(map(cast, row.values, kinds)))
    return Value(struct.flows, row, is_struct=kind.this is exp.DataType.Type.STRUCT)


def schema_names(schema: str, dialect: Dialect) -> list[str]:
    """The fields of a schema given as a string: `'STRUCT<a: INT>'` or `'a INT, b INT'`."""
    for text in (schema, f"STRUCT<{schema}>"):
        with suppress(SqlglotError, ValueError):
            names = _names_in(exp.DataType.build(text, dialect=dialect.grammar.sqlglot))
            return names if all(names) else []
    return []


def typed(struct: Value, names: Sequence[str]) -> Value:
    """Names the fields by position. If they do not match, each has all the struct's origins."""
    row = struct.fields
    if row is None or row.wildcards or len(row.values) != len(names):
        return Value(struct.flows, Row(names, [Value(struct.flows)] * len(names)))
    return Value(struct.flows, row.with_names(names), struct.transform)


def decided_by(struct: Value, others: Sequence[Value]) -> Value:
    """Adds origins, such as those of a condition, to a value and to each of its fields."""
    others = [Value(other.flows) for other in others if other.flows]
    if not others:
        return struct
    flows, row = merged([struct, *others]).flows, struct.fields
    if row is None:
        return Value(flows)
    values = [decided_by(field, others) for field in row.values]
    wildcards = [replace(w, extra=merged([w.extra, *others])) for w in row.wildcards]
    row = Row(row.names, values, wildcards, row.placed, row.tail)
    return Value(flows, row, struct.transform, struct.is_struct)
