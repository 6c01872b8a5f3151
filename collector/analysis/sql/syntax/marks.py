"""Synthetic tokens that repairs insert, and the markers by which the resolver finds them."""

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

# Added to a function's name, so that sqlglot leaves the call and its arguments as written.
CALL_SUFFIX = "\0"
# A BigQuery `WITH(a AS 1, a + 1)` expression becomes a call of this name.
WITH_CALL = "WITH" + CALL_SUFFIX
# Starts the string that stands for `->` or another such operator.
ARROW_PREFIX = "\0"
# Holds an expression where sqlglot insists on a call.
PLAIN_CALL = "VALUE" + CALL_SUFFIX
# A clause inside a BigQuery aggregate becomes an argument with one of these names.
FILTER_ARGUMENT, GROUP_ARGUMENT = "filter" + CALL_SUFFIX, "group" + CALL_SUFFIX
_PLACE = "\0place "
_TYPES = {
    "AS": TokenType.ALIAS,
    "CROSS": TokenType.CROSS,
    "(": TokenType.L_PAREN,
    ")": TokenType.R_PAREN,
    ",": TokenType.COMMA,
    "=>": TokenType.FARROW,
    "::": TokenType.DCOLON,
    "*": TokenType.STAR,
    "||": TokenType.DPIPE,
    "SELECT": TokenType.SELECT,
    "FROM": TokenType.FROM,
    "NULL": TokenType.NULL,
    "UNNEST": TokenType.UNNEST,
    "WHERE": TokenType.WHERE,
}


def made(*words: str) -> list[Token]:
    return [Token(_TYPES.get(word, TokenType.VAR), word) for word in words]


def plain_call(name: Token) -> Token:
    """A function's name, marked so that sqlglot leaves the call as written."""
    kind = TokenType.IDENTIFIER if name.token_type is TokenType.IDENTIFIER else TokenType.VAR
    return Token(kind, name.text + CALL_SUFFIX, name.line, name.col, name.start, name.end)


def placed_select(at: int) -> Token:
    """A SELECT whose tree will remember this index, as sqlglot keeps a keyword's comments."""
    return Token(TokenType.SELECT, "SELECT", comments=[f"{_PLACE}{at}"])


def place_of(select: exp.Expr) -> int | None:
    """The index of the token after which a SELECT's list starts."""
    for comment in select.comments or ():
        if comment.startswith(_PLACE):
            return int(comment[len(_PLACE) :])
    return None


def arrow(operator: str) -> list[Token]:
    """`a -> b` is parsed as `a || mark || b`, which has the same precedence."""
    return [*made("||"), Token(TokenType.STRING, ARROW_PREFIX + operator), *made("||")]
