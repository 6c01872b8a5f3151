"""The repair for BigQuery's chained function calls."""

from typing import TypeAlias

from sqlglot.tokenizer_core import Token, TokenType

from collector.analysis.sql.syntax.marks import made, plain_call
from collector.analysis.sql.syntax.repairs.common import Repairs
from collector.analysis.sql.syntax.tokens import NAME, STRING, is_word

_Kinds: TypeAlias = tuple[TokenType, ...]

_OPENING = (TokenType.L_PAREN, TokenType.L_BRACKET)
_CLOSING = (TokenType.R_PAREN, TokenType.R_BRACKET)
# A bracket after one of these starts an expression. After any other word it holds arguments.
_BEFORE_AN_EXPRESSION = frozenset(
    {"SELECT", "DISTINCT", "ALL", "AND", "OR", "NOT", "CASE", "WHEN", "THEN", "ELSE", "WHERE"}
    | {"ON", "HAVING", "QUALIFY", "LIKE", "BETWEEN", "INTERVAL", "FROM", "AS", "ZONE", "LIMIT"}
    | {"GROUP BY", "ORDER BY", "PARTITION BY", "BY", "MEASURES"}
)
# These belong to the token after them, as in `DATE '2026-01-01'` and `@day`.
_PREFIXES = ("@", "DATE", "DATETIME", "TIME", "TIMESTAMP", "NUMERIC", "BIGNUMERIC", "JSON")
_MODIFIERS = (("AS", "STRUCT"), ("AS", "VALUE"), ("HAVING", "MAX"), ("HAVING", "MIN"))
_AFTER_ARGUMENTS = (")", "ORDER BY", "LIMIT", "IGNORE", "RESPECT", "HAVING", "WHERE", "GROUP BY")


class ChainedCallRepairs(Repairs):
    def chained_call(self, at: int) -> None:
        """`(a).LEFT(2)` and `(a).(SAFE.LEFT)(2)` become `LEFT((a), 2)`."""
        is_path = self._word(at + 1) == "("
        bracket = self._tokens.closer[at + 1] + 1 if is_path else at + 2
        if self._word(bracket) != "(" or not self._follows_an_input(at):
            return
        first, last = (at + 2, bracket - 2) if is_path else (at + 1, at + 1)
        first += 2 * (self._words[first] == "SAFE" and first < last)
        rest = bracket + 1 + (self._word(bracket + 1) == "DISTINCT")
        name = [*self._items[first:last], plain_call(self._items[last])]
        self.replace_tokens(at, rest, [])
        start = _start_of_input(self._out)
        self._out[start:start] = [*name, *self._items[bracket:rest]]
        if self._word(rest) not in _AFTER_ARGUMENTS:
            self._out += made(",")

    def _follows_an_input(self, dot: int) -> bool:
        """False in `dataset.function(a)`: a name needs brackets to be a chain's input."""
        while self._word(dot - 1) == NAME and self._word(dot - 2) == ".":
            dot -= 2
        return self._word(dot - 1) in (")", "]", STRING) or self._word(dot - 2) == "@"


def _start_of_input(tokens: list[Token]) -> int:
    """Where the operand that ends these tokens starts, with its calls, fields and subscripts."""
    at = len(tokens) - 1
    while at > 0:
        if tokens[at].token_type in _CLOSING:
            at = _opener(tokens, at, _OPENING, _CLOSING)
            if typed := _start_of_type(tokens, at):
                return typed
            if not _takes_bracket(tokens, at):
                break
            at -= 1
        elif tokens[at - 1].token_type is TokenType.DOT:
            at -= 2
        else:
            return at - (tokens[at - 1].text.upper() in _PREFIXES)
    return max(at, 0)


def _start_of_type(tokens: list[Token], bracket: int) -> int:
    """Where the type of `ARRAY<INT64>[1]` or `STRUCT<a INT64>(1)` starts, else 0."""
    if bracket < 1 or tokens[bracket - 1].token_type is not TokenType.GT:
        return 0
    at = _opener(tokens, bracket - 1, (TokenType.LT,), (TokenType.GT,)) - 1
    return at if at > 0 and tokens[at].text.upper() in ("ARRAY", "STRUCT") else 0


def _opener(tokens: list[Token], closer: int, opening: _Kinds, closing: _Kinds) -> int:
    depth = 0
    for at in range(closer, 0, -1):
        kind = tokens[at].token_type
        depth += (kind in closing) - (kind in opening)
        if not depth:
            return at
    return 0


def _takes_bracket(tokens: list[Token], opener: int) -> bool:
    """Whether the bracket holds the arguments or the subscript of what stands before it."""
    words = tuple(token.text.upper() for token in tokens[max(opener - 2, 0) : opener])
    if not words or words[-1] in _BEFORE_AN_EXPRESSION or words in _MODIFIERS:
        return False
    return is_word(words[-1]) or tokens[opener - 1].token_type in _CLOSING
