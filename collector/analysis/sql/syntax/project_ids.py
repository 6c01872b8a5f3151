"""Quotes the BigQuery project ids that a tokeniser would take apart."""

import re

from collector.analysis.sql import lexer

_RESERVED = frozenset(
    {"ALL", "AND", "ANY", "ARRAY", "AS", "ASC", "AT", "BETWEEN", "BY", "CASE", "CAST"}
    | {"COLLATE", "CONTAINS", "CREATE", "CROSS", "CUBE", "CURRENT", "DEFAULT", "DEFINE"}
    | {"DESC", "DISTINCT", "ELSE", "END", "ENUM", "ESCAPE", "EXCEPT", "EXCLUDE", "EXISTS"}
    | {"EXTRACT", "FALSE", "FETCH", "FOLLOWING", "FOR", "FROM", "FULL", "GROUP", "GROUPING"}
    | {"GROUPS", "HASH", "HAVING", "IF", "IGNORE", "IN", "INNER", "INTERSECT", "INTERVAL"}
    | {"INTO", "IS", "JOIN", "LATERAL", "LEFT", "LIKE", "LIMIT", "LOOKUP", "MERGE", "NATURAL"}
    | {"NEW", "NO", "NOT", "NULL", "NULLS", "OF", "ON", "OR", "ORDER", "OUTER", "OVER"}
    | {"PARTITION", "PRECEDING", "PROTO", "QUALIFY", "RANGE", "RECURSIVE", "RESPECT", "RIGHT"}
    | {"ROLLUP", "ROWS", "SELECT", "SET", "SOME", "STRUCT", "TABLESAMPLE", "THEN", "TO"}
    | {"TREAT", "TRUE", "UNBOUNDED", "UNION", "UNNEST", "USING", "WHEN", "WHERE", "WINDOW"}
    | {"WITH", "WITHIN"}
)
# These may stand before a minus sign, as in `THEN-t.amount`.
_BEFORE_MINUS = frozenset(
    {"SELECT", "DISTINCT", "ALL", "CASE", "WHEN", "THEN", "ELSE", "END", "AND", "OR", "NOT"}
    | {"BETWEEN", "BY", "WHERE", "ON", "HAVING", "QUALIFY", "INTERVAL", "NULL"}
)
_BEFORE_TABLE = re.compile(r"(?i)\b(?:FROM|JOIN|INTO|TABLE|VIEW|EXISTS|UPDATE|MERGE|USING)\s++\Z")
_LOOK_BACK = 200
_MAY_HAVE_ID = re.compile(r"[-:]\w++\.")
# A quoted name, which is passed over, or an id with its domain before `.dataset`.
_ID = re.compile(
    r"`[^`]*+`|(?<![\w.@-])((?:[A-Za-z][\w-]*+\.)++[A-Za-z]++:)?([A-Za-z]\w*+(?:-\w++)*+)(?=\.[\w`])"
)


def with_quoted_project_ids(text: str, dialect: str) -> str:
    """`example.com:shop.d.t` and `data-in-motion.d.t` get backticks around their first part."""
    if not _MAY_HAVE_ID.search(text) or not any(map(_needs_quotes, _ID.finditer(text))):
        return text
    pieces, done = [], 0
    for token in lexer.tokens(text, dialect):
        found = _ID.match(text, token.start) if token.kind is lexer.Kind.WORD else None
        if found and token.start >= done and _needs_quotes(found):
            pieces += [text[done : token.start], f"`{found[0]}`"]
            done = found.end()
    return "".join([*pieces, text[done:]])


def _needs_quotes(found: re.Match[str]) -> bool:
    domain, name = found.groups()
    if domain or not name or "-" not in name:
        return bool(domain)
    first, *others = name.upper().split("-")
    if first in _BEFORE_MINUS:
        start = found.start()
        return bool(_BEFORE_TABLE.search(found.string, max(start - _LOOK_BACK, 0), start))
    return first in _RESERVED or not _RESERVED.isdisjoint(others)
