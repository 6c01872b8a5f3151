"""Finds the strings that name a field: the 'a' of `v['a']`, `v -> 'a'` and `GET(v, 'a')`."""

import re
from collections.abc import Sequence

from collector.analysis.sql.lexer import Kind, Token
from collector.dialects import DIALECTS
from collector.dialects.traits.fields import PathSyntax

# A bracket after one of these opens an array of values, even with no space before it.
_BEFORE_AN_ARRAY = frozenset(
    {"ARRAY", "LIST", "SELECT", "DISTINCT", "ALL", "ANY", "SOME", "IN", "CASE", "WHEN", "THEN"}
    | {"ELSE", "AND", "OR", "NOT", "LIKE", "ILIKE", "BETWEEN", "WHERE", "HAVING", "QUALIFY", "ON"}
    | {"BY", "AS", "FROM", "VALUES", "RETURN", "RETURNING", "DEFAULT", "USING", "TO", "VARIADIC"}
)
_SUBSCRIPT = re.compile(r"\[(?<=[\w\])\"`:]\[)\s*+R?'")
_AFTER_ARROW = re.compile(r">(?<=[-#]>)>?\s*+(?:'|ARRAY)")
_TAKES_A_LAMBDA = re.compile(r"(?:LIST_|ARRAY_)?(?:TRANSFORM|APPLY|FILTER|REDUCE)")
_ENDS_ARGUMENT = frozenset(
    {",", ")", "::", "PASSING", "RETURNING", "WITH", "WITHOUT", "KEEP", "OMIT", "DEFAULT", "EMPTY"}
    | {"NULL", "ERROR", "TRUE", "FALSE", "UNKNOWN"}
)
_FLATTEN_PATH = re.compile(r"(?:PATH\s*+=>|,)\s*+'")
_AFTER_MINUS = re.compile(r"-\s*+'")
_MAPS = ("MAP", "MAP_FROM_ARRAYS")
_TRIGGER_WORDS = {
    name: dialect.fields.builders.union(dialect.fields.with_paths, ["JSON_TABLE"], _MAPS)
    for name, dialect in DIALECTS.items()
}


def may_have_keys(outline: str, words: set[str], dialect: str) -> bool:
    """A quick test of upper-case text whose strings are '?'."""
    traits = DIALECTS[dialect].fields
    return "'" in outline and bool(
        not _TRIGGER_WORDS[dialect].isdisjoint(words)
        or (traits.flatten_has_path and "FLATTEN" in words and _FLATTEN_PATH.search(outline))
        or ("[" in outline and _SUBSCRIPT.search(outline))
        or (traits.arrows and _AFTER_ARROW.search(outline))
        or (traits.minus_removes and _AFTER_MINUS.search(outline))
        or (traits.brace_literals and "{" in outline)
    )


class Keys:
    def __init__(self, tokens: Sequence[Token], dialect: str) -> None:
        self._tokens = tokens
        self._traits = DIALECTS[dialect].fields

    def _key(self, index: int) -> str:
        return self._tokens[index].key if 0 <= index < len(self._tokens) else ";"

    def is_key(self, index: int, function: str, argument: int, option: str) -> bool:
        """Whether the string at `index`, in this argument of a call or in braces, names a field."""
        before, after, traits = self._key(index - 1), self._key(index + 1), self._traits
        if before == "[" and after == "]" and self._is_subscript(index - 1):
            return True
        if self._follows_arrow(index):
            # In DuckDB's `list_transform(a, x -> 'b')`, the string is a value.
            is_lambda = _TAKES_A_LAMBDA.fullmatch(function) is not None and (
                argument > 0 or self._is_method(function, index)
            )
            return not (is_lambda and self._sign(index) == "->")
        if traits.minus_removes and self._sign(index) == "#-":
            return True
        if function == "JSON_TABLE":
            return argument == 1 and before == ","
        if function == "COLUMNS" and before in ("PATH", "NESTED"):
            return True
        if function == "{":
            return traits.brace_literals and before in ("{", ",") and after == ":"
        if function == "MAP":
            is_first = after == ":" or (after == "," and argument % 2 == 0)
            return is_first and before in ("(", "{", ",") and not self._is_literal(index + 2)
        if function in traits.builders or function == "NAMED_STRUCT":
            if after in (":", "VALUE"):
                return before in ("(", ",", "KEY")
            return argument % 2 == 0 and before in ("(", ",") and after in (",", "::")
        if before not in (",", "=>") or after not in _ENDS_ARGUMENT:
            return False
        if function == "FLATTEN" and traits.flatten_has_path:
            return option == "PATH" or (argument == 1 and not option)
        if function in traits.setters:
            return argument % 2 == 1
        is_list = function in traits.removers or function in traits.selectors
        syntax = traits.with_paths.get(function)
        return syntax is not None and (argument == 1 or is_list or syntax is PathSyntax.KEYS)

    def is_subtracted(self, index: int) -> bool:
        return self._traits.minus_removes and self._sign(index) == "-"

    def lists_keys(self, bracket: int) -> bool:
        """Whether it is that of `v #> ARRAY['a', 'b']`, or the first of `MAP(ARRAY['a'], …)`."""
        start = bracket - (self._key(bracket - 1) == "ARRAY")
        if self._key(start - 1) == "(" and self._key(start - 2) in _MAPS:
            return (start < bracket or self._key(bracket) == "[") and self._has_named_values(
                bracket
            )
        is_array = self._key(bracket) == "[" and self._key(bracket - 1) == "ARRAY"
        return (
            is_array and self._traits.arrows.get(self._sign(bracket - 1)) is PathSyntax.TEXT_ARRAY
        )

    def _has_named_values(self, bracket: int) -> bool:
        """Whether the array that follows these keys starts with no literal."""
        at = bracket + 1
        while self._is_literal(at) or self._key(at) == ",":
            at += 1
        at += 2 + (self._key(at + 2) == "ARRAY")
        return self._key(at) in ("[", "(") and not self._is_literal(at + 1)

    def _is_literal(self, index: int) -> bool:
        """A map to literals is a lookup table, whose keys are values too."""
        return index < len(self._tokens) and self._tokens[index].kind in (Kind.STRING, Kind.NUMBER)

    def _is_subscript(self, bracket: int) -> bool:
        owner = self._tokens[bracket - 1]
        if not bracket or owner.end < self._tokens[bracket].start:
            return False
        if owner.key == ":":
            # `v:['a']`, and not the value in `JSON_OBJECT('k':['a'])`.
            return self._traits.colon_ignores_case
        is_name = owner.kind is Kind.QUOTED or (
            owner.kind is Kind.WORD
            and (owner.key not in _BEFORE_AN_ARRAY or self._key(bracket - 2) in (".", ":"))
        )
        return is_name or owner.key in (")", "]") or self._key(bracket - 2) == "$"

    def _is_method(self, function: str, inside: int) -> bool:
        """Whether the call is written as in `a.list_filter(…)`, without its first argument."""
        called = next((at for at in range(inside, 0, -1) if self._key(at) == function), 0)
        return self._key(called - 1) == "."

    def _follows_arrow(self, index: int) -> bool:
        return bool(self._traits.arrows) and self._sign(index) in self._traits.arrows

    def _sign(self, index: int) -> str:
        """The operator before a token, which may be in several tokens."""
        sign = ""
        while len(sign) < 4 and self._key(index - 1) and not self._key(index - 1).strip("-#><"):
            index -= 1
            sign = self._key(index) + sign
        return sign
