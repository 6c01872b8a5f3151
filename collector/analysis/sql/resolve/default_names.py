"""The names that PostgreSQL and DuckDB give to columns that have no alias, or the same one."""

import re
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve.functions import name_of
from collector.analysis.sql.resolve.values import Row

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver

# What PostgreSQL calls a column such as `a + b`.
ANY_COLUMN = "?column?"
PLAIN_CALL_TEXT = re.compile(r"\w+\(\w+(?:, \w+)*\)")

_NAMED_BY_FIRST_PART = (
    *(exp.Paren, exp.Subquery, exp.Bracket, exp.Collate, exp.Window, exp.Filter, exp.WithinGroup),
    *(exp.IgnoreNulls, exp.RespectNulls, exp.SetOperation),
)
_FIXED: dict[type[exp.Expr], str] = {
    exp.Array: "array",
    exp.Tuple: "row",
    exp.Exists: "exists",
    exp.AtTimeZone: "timezone",
}
_NAME_WITHIN = 20
_SPELLINGS: dict[type[exp.Expr], tuple[str, ...]] = {
    exp.Extract: ("DATE_PART",),
    exp.GroupConcat: ("STRING_AGG", "LISTAGG"),
    exp.JSONArrayAgg: ("JSON_AGG", "JSON_ARRAYAGG"),
    exp.StrPosition: ("POSITION",),
    exp.JSONTable: ("JSON_TABLE",),
    exp.XMLTable: ("XMLTABLE",),
    exp.XMLElement: ("XMLELEMENT",),
}
_TRIMS = {"LEADING": "ltrim", "TRAILING": "rtrim"}
_TYPES = {
    **{"SMALLINT": "int2", "INT": "int4", "BIGINT": "int8", "FLOAT": "float4", "DOUBLE": "float8"},
    **{"DECIMAL": "numeric", "BOOLEAN": "bool", "CHAR": "bpchar", "VARBINARY": "bytea"},
}


def from_calls(resolver: "Resolver", item: exp.Expr) -> str:
    """`sum` for `sum(a)::int`, `int4` for `(a + b)::int`. Empty if it cannot be told."""
    name = _firm_name(resolver, item)
    if name is not None:
        return name
    item = item.unnest()
    if isinstance(item, exp.Cast):
        kind = item.to
        while kind.is_type("array") and kind.expressions:
            kind = kind.expressions[0]
        own = kind.args.get("kind")
        written = own.name if own else getattr(kind.this, "name", kind.this)
        return _TYPES.get(written, written).lower()
    return "case" if isinstance(item, exp.Case) else ANY_COLUMN


def _firm_name(resolver: "Resolver", node: exp.Expr) -> str | None:
    """A name that outranks that of a cast or a CASE around it."""
    if name := resolver.own_name(node):
        return name
    if isinstance(node, (*_NAMED_BY_FIRST_PART, exp.Cast)):
        return _firm_name(resolver, node.this)
    if isinstance(node, exp.Case):
        return _firm_name(resolver, node.args["default"]) if node.args.get("default") else None
    if isinstance(node, exp.Select):
        first = node.expressions[0]
        return "" if first.is_star else from_calls(resolver, first)
    if isinstance(node, exp.Dot):
        return _firm_name(resolver, node.expression)
    name = _FIXED.get(type(node)) or as_called(resolver, node).lower()
    return (_TRIMS.get(node.text("position"), "btrim") if name == "trim" else name) or None


def as_called(resolver: "Resolver", node: exp.Expr) -> str:
    """A call's name as written, in upper case. sqlglot has one node for several spellings."""
    if isinstance(node, exp.Anonymous | exp.Unnest):
        return name_of(node)
    tokens, offset = resolver.trees.tokens, node.meta.get("start")
    if not isinstance(node, exp.Func) or (isinstance(node, exp.Binary) and not offset):
        return ""
    if offset:
        return tokens.items[tokens.at_offset(offset)].text.upper()
    # A call with syntax of its own keeps no position, so its name is sought before its arguments.
    spellings = (*node.sql_names(), *_SPELLINGS.get(type(node), ()))
    first = tokens.at_offset(
        min(filter(None, (n.meta.get("start") for n in node.walk())), default=0)
    )
    before = (tokens.words[at] for at in range(first, max(first - _NAME_WITHIN, -1), -1))
    return next((word for word in before if word in spellings), "")


def told_apart(row: Row) -> Row:
    """`id, id` becomes `id, id_1`."""
    if row.has_unique_names:
        return row
    names: dict[str, str] = {}
    for at, name in enumerate(row.names):
        own, number = name, 0
        while own and own.lower() in names:
            number += 1
            own = f"{name}_{number}"
        names[own.lower() or f"\0{at}"] = own
    return row.with_names(list(names.values()))
