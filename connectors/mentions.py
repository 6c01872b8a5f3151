"""Which names a text spells out, found without parsing it.

This never makes an edge by itself. It decides whether a lookup is worth its call, and which of
the tables that a warehouse lists the statement named directly.
"""

import re

_COMMENT_OR_STRING = re.compile(
    r"""(`[^`]*+`) | --[^\n]*+ | \#[^\n]*+ | /\*.*?\*/ | '{3}.*?'{3} | "{3}.*?"{3}
      | '(?:[^'\\\n]++|\\.)*+' | "(?:[^"\\\n]++|\\.)*+" """,
    re.VERBOSE | re.DOTALL,
)
_PART = r"[\w$*]++(?:[-:][\w$*]++)*+"
_PATH = re.compile(rf"{_PART}(?:\.{_PART})*+")
_TABLE = re.compile(
    r"\b(?:FROM|JOIN|INTO|INSERT|OVERWRITE|UPDATE|DELETE|MERGE|USING|TABLE|VIEW|EXISTS|CLONE|COPY)"
    r"\s++(?!(?:FROM|INTO|OVERWRITE|TABLE|IF|SET|WHEN|ROW|VALUES|UNNEST|LATERAL|SELECT|WITH)\b)"
    rf"({_PART}(?:\.{_PART})*+)",
    re.IGNORECASE,
)
_CALL = re.compile(rf"({_PART}(?:\.{_PART})*+)(\s*+\()?")
_AFTER_A_COMMA = re.compile(rf",\s*+({_PART}(?:\.{_PART})++)")
_FROM = re.compile(r"\bFROM\b", re.IGNORECASE)
_CTE = re.compile(r"\b(\w++)\s++AS\s*+\(", re.IGNORECASE)
_CREATED = re.compile(r"\b(?:TABLE|VIEW|EXISTS)\s++(\w++)\s++AS\b", re.IGNORECASE)
_FROM_A_VALUE = re.compile(
    r"\b(?:EXTRACT|TRIM|SUBSTRING)\s*+\([^()]{0,80}?\bFROM\b|\bDISTINCT\s++FROM\b", re.IGNORECASE
)


def _code(text: str) -> str:
    return _COMMENT_OR_STRING.sub(lambda found: found[1][1:-1] if found[1] else " ", text)


def paths_in(text: str) -> set[str]:
    """Every word and dotted name outside comments and strings, without its backticks."""
    return set(_PATH.findall(_code(text)))


def tables_in(text: str) -> set[str]:
    """The names that stand where a table would. Those after a comma are missed."""
    code = _FROM_A_VALUE.sub(" ", _code(text))
    ctes = {name.lower() for name in set(_CTE.findall(code)) - set(_CREATED.findall(code))}
    return {name for name in _TABLE.findall(code) if name.lower() not in ctes}


def calls_in(text: str) -> set[str]:
    """The dotted names that stand before a parenthesis."""
    return {path for path, opens in _CALL.findall(_code(text)) if opens and "." in path}


def listed_after_from(text: str) -> set[str]:
    """Dotted names that may be tables after a comma: `b.t` in `FROM a.t AS x, b.t, x.items`."""
    code = _code(text)
    start = _FROM.search(code)
    paths = _AFTER_A_COMMA.findall(code, start.end()) if start else []
    aliases = {path.rpartition(".")[2].lower() for path in _PATH.findall(code)} if paths else ()
    return {path for path in paths if path.partition(".")[0].lower() not in aliases}
