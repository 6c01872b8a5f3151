"""What a cast does to a value's fields."""

from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve import nesting, structs
from collector.analysis.sql.resolve.values import Value
from collector.analysis.sql.syntax.cursor import Part
from collector.model.types import ColumnType, parse_type

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver

_Type = exp.DataType.Type
_BY_NAME = frozenset({_Type.JSON, _Type.JSONB, _Type.VARIANT, _Type.OBJECT, _Type.SUPER, _Type.MAP})
_WITH_FIELDS = _BY_NAME | exp.DataType.TEXT_TYPES | {_Type.STRUCT, _Type.ARRAY, _Type.USERDEFINED}


def may_keep_fields(kind: exp.Expr) -> bool:
    return kind.this in _WITH_FIELDS


def cast(resolver: "Resolver", value: Value, kind: exp.Expr) -> Value:
    """A struct's type names its fields, JSON keeps their names, and so does JSON as text."""
    listed = structs.type_of(kind)
    if listed.fields:
        return structs.cast(value, listed, by_name=resolver.dialect.fields.match_by_name)
    while kind.this is _Type.ARRAY and kind.expressions:
        kind = kind.expressions[0]
    if kind.this in _BY_NAME:
        return nesting.as_json(value)
    if value.fields is None:
        return value if kind.this in _WITH_FIELDS else value.flat()
    if kind.this is not _Type.USERDEFINED:
        return value.flat()
    named = row_type(resolver, kind)
    return structs.cast(value, named) if named.fields else structs.of_unknown_type(value)


def row_type(resolver: "Resolver", kind: exp.Expr) -> ColumnType:
    """The fields of a type that the text has created, or that is named after a known table."""
    name, session = kind.args.get("kind"), resolver.session
    found = name.find_all(exp.Identifier, bfs=False) if isinstance(name, exp.Expr) else ()
    parts = [Part(part.name, part.quoted) for part in found]
    if parts and (created := session.types.get(parts[-1].text.lower())):
        return parse_type(created)
    known = session.columns_of(session.existing(parts)) if parts else None
    if known is None or not known.complete:
        return ColumnType()
    types = dict(known.types)
    return ColumnType(tuple((name, parse_type(types.get(name, ""))) for name in known.columns))
