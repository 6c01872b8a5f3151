"""The text of an expression, with `?` for its literals, cut from the tokens."""

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from collector.analysis.sql.syntax.tokens import LITERALS, NAME, NUMBER, Tokens, is_word
from collector.dialects import DIALECTS

MAX_LENGTH = 300

_AFTER_A_SELECT_LIST = frozenset(
    {"FROM", "WHERE", "GROUP BY", "HAVING", "QUALIFY", "ORDER BY", "LIMIT", "INTO"}
    | {"UNION", "INTERSECT", "EXCEPT", "MINUS", "|>", ")", ";"}
)
_BEFORE_AN_ITEM = frozenset({",", "(", "SELECT", "MEASURES"})
_NO_SPACE_AFTER = frozenset({"(", "[", "{", ".", "::", ":", "@", "$"})
_NO_SPACE_BEFORE = frozenset({")", "]", "}", ".", ",", "::", ":"})
_SPACED_BEFORE_BRACKET = frozenset(
    {"AND", "OR", "NOT", "IN", "AS", "OVER", "WHEN", "THEN", "ELSE", "CASE", "FROM", "SELECT"}
    | {"WHERE", "ON", "JOIN", "GROUP", "EXISTS", "DISTINCT", "BETWEEN"}
)
_RESERVED = _SPACED_BEFORE_BRACKET | {
    *("END", "NULL", "IS", "LIKE", "TRUE", "FALSE", "INTERVAL", "DESC", "ASC", "LIMIT"),
    *("ORDER BY", "PARTITION BY", "GROUP BY"),
}


class ExpressionText:
    """Slicing tokens costs a fraction of what sqlglot's generator does."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._upper = DIALECTS[tokens.grammar.name].table_case == "upper"
        # Where the select lists that were parsed on their own end, by their place.
        self.ends: dict[int, int] = {}
        self._lists: dict[int, list[tuple[int, int]]] = {}

    def item(self, place: int | None, position: int, count: int, aliased: bool) -> str | None:
        """One of the `count` items of the select list that starts after `place`."""
        if place is None:
            return None
        if place not in self._lists:
            self._lists[place] = self._items_after(place)
        items = self._lists[place]
        if len(items) < count:
            return None
        start, end = items[position]
        return self.span(start, self._before_alias(end - 1) if aliased else end)

    def _items_after(self, place: int) -> list[tuple[int, int]]:
        tokens, start = self._tokens, place + 1
        if tokens.words[start] in ("DISTINCT", "ALL"):
            start += 1
        if tokens.words[start] == "ON":
            start = tokens.closer.get(start + 1, start) + 1
        if tokens.words[start] in ("AS", "TOP"):
            start += 2
        end = self.ends.get(place, len(tokens.words))
        return tokens.split(start, tokens.find(_AFTER_A_SELECT_LIST, start, end))

    def _before_alias(self, alias: int) -> int:
        alias = self._tokens.opener.get(alias, alias)
        return alias - 1 if self._tokens.words[alias - 1] == "AS" else alias

    def aliased(self, node: exp.Expr) -> str | None:
        """The expression before an alias, in any list."""
        alias = self._index(node.args.get("alias"))
        if alias is None:
            return None
        tokens, start = self._tokens, alias
        while start and tokens.words[start - 1] not in _BEFORE_AN_ITEM:
            start = tokens.opener.get(start - 1, start - 1)
        return self.span(start, self._before_alias(alias))

    def call(self, node: exp.Expr) -> str | None:
        """A function call, or an UNNEST."""
        words, at = self._tokens.words, self._index(node)
        if isinstance(node, exp.Unnest):
            if node.expressions and isinstance(path := node.expressions[0], exp.Column):
                # The text may have the path alone.
                return f"UNNEST({'.'.join(part.name for part in path.parts)})"
            at = next(filter(None, map(self._index, node.find_all(exp.Identifier))), None)
            while at and words[at] != "UNNEST":
                at -= 1
        end = self._tokens.closer.get(at + 1) if at else None
        return self.span(at, end + 1) if at and end else None

    def _index(self, node: exp.Expr | None) -> int | None:
        offset = node.meta.get("start") if node else None
        return self._tokens.at_offset(offset) if offset else None

    def span(self, start: int, end: int) -> str:
        words, pieces, length = self._tokens.words, [], 0
        for at in range(start, end):
            before, word = words[at - 1], words[at]
            if before == NUMBER and at > start and self._ends_number(at):
                continue
            # The dot of `.5` is a token of its own.
            is_fraction = word == "." and words[at + 1 : at + 2] == [NUMBER]
            piece = "" if is_fraction else self._spelling(at)
            if at > start and _is_spaced(before, NUMBER if is_fraction else word):
                piece = " " + piece
            length += len(piece)
            if length >= MAX_LENGTH:
                pieces.append("…")
                break
            pieces.append(piece)
        return "".join(pieces)

    def _ends_number(self, at: int) -> bool:
        """Whether this is the `_000` of `1_000`, which must be masked with it."""
        return is_word(self._tokens.words[at]) and self._tokens.continues_number(at)

    def _spelling(self, at: int) -> str:
        tokens = self._tokens
        word, token = tokens.words[at], tokens.items[at]
        if word in LITERALS:
            is_position = self._upper and tokens.words[at - 1] == "$"
            return token.text if is_position and token.text.isdigit() else "?"
        if token.token_type is TokenType.IDENTIFIER:
            return tokens.source(at)
        if self._upper:
            return token.text.upper()
        is_call = at + 1 in tokens.closer and tokens.words[at + 1] == "(" and word != NAME
        return word if is_call or word in _RESERVED else token.text


def _is_spaced(before: str, word: str) -> bool:
    if before in _NO_SPACE_AFTER or word in _NO_SPACE_BEFORE:
        return False
    if word in ("(", "["):
        return before in _SPACED_BEFORE_BRACKET or not (is_word(before) or before in ")]")
    return True
