"""Where a text's data may have been taken for code, as after the apostrophe in 'O'Brien'."""

import re
from collections.abc import Iterator, Sequence

from collector.analysis.sql.lexer import Kind, Token, tokens

# What valid SQL may have right after a string, with no space.
_AFTER_A_STRING = frozenset(
    {"AND", "OR", "AS", "FROM", "WHERE", "WHEN", "THEN", "ELSE", "END", "IN", "IS", "NOT", "ON"}
    | {"LIKE", "ILIKE", "ESCAPE", "BETWEEN", "GROUP", "ORDER", "HAVING", "QUALIFY", "LIMIT"}
    | {"UNION", "EXCEPT", "INTERSECT", "MINUS", "JOIN", "LEFT", "RIGHT", "INNER", "FULL", "CROSS"}
    | {"USING", "AT", "COLLATE", "SET", "SELECT", "INTO", "WITH", "TO", "FOR", "DESC", "ASC"}
    | {"YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND"}
)
_AFTER_AN_ALIAS = frozenset({",", ")", ";", "FROM", "="})
_BEFORE_A_STAGE = frozenset({"FROM", "INTO", "JOIN", "LIST", "LS", "REMOVE", "RM", "GET"})
_ADDRESS = re.compile(r"(?<![\w.+%/@-])([\w.+%-]++)@[\w-]++\.[^\W\d]")
_SIGNS_IN_OUTLINE = re.compile(r"'\?'\w|@(?<=\w@)[\w-]++\.")
_BEFORE_A_TABLE = re.compile(r"\b(?:from|join|into|using|update|table)\s", re.IGNORECASE)
_LOOKAHEAD = 200


def may_be_in_doubt(outline: str) -> bool:
    """A quick test of a text with '?' and 0 for its literals, whose quotes are all closed."""
    return _SIGNS_IN_OUTLINE.search(outline) is not None


def sure_tokens(text: str, dialect: str) -> list[Token]:
    """The tokens that are surely what they seem, then one unfinished token for all the rest."""
    found = list(tokens(text, dialect))
    doubted = min((*_inverted(found), *_addresses(text, found)), default=None)
    if doubted is None:
        return found
    start = found[doubted].start
    return [*found[:doubted], Token(Kind.UNFINISHED, text[start:], start)]


def may_mask_tables(text: str, dialect: str) -> bool:
    """Whether the part in doubt, which is masked whole, may name a table."""
    return any(
        token.kind is Kind.UNFINISHED and _BEFORE_A_TABLE.search(token.text)
        for token in sure_tokens(text, dialect)[-1:]
    )


def _inverted(found: Sequence[Token]) -> Iterator[int]:
    """The first string of the first statement in which a string may have ended too early."""
    is_unclosed = bool(found) and found[-1].kind is Kind.UNFINISHED
    first = None
    for index, token in enumerate(found):
        if token.key == ";":
            first = None
        elif token.kind in (Kind.STRING, Kind.UNFINISHED) and not _is_a_name(found, index):
            first = index if first is None else first
            # With a quote too many, a string that holds a semicolon may be the code between two.
            may_be_code = is_unclosed and (";" in token.text or token.kind is Kind.UNFINISHED)
            if may_be_code or _runs_into_word(found, index, is_unclosed=is_unclosed):
                yield first
                return


def _is_a_name(found: Sequence[Token], index: int) -> bool:
    around = [token.key for token in found[max(index - 2, 0) : index + 2]]
    return around == ["IDENTIFIER", "(", "", ")"]


def _runs_into_word(found: Sequence[Token], index: int, *, is_unclosed: bool) -> bool:
    """True for the 'O' of 'O'Brien'. False for 'a'AS b, and for the alias in 'a'b, 'c'."""
    word, *after = found[index + 1 : index + 3] or [found[index]]
    if word.kind is not Kind.WORD or not (is_unclosed or word.start == found[index].end):
        return False
    if found[index].text.endswith("$") or word.key in _AFTER_A_STRING:
        return False
    if is_unclosed or (after and after[0].key not in _AFTER_AN_ALIAS):
        return True
    # The other half of a second such name, D'Arcy, looks like a word before a string.
    return any(
        found[n].kind is Kind.STRING
        and found[n - 1].end == found[n].start
        and found[n - 1].kind is Kind.WORD
        and found[n - 1].key not in _AFTER_A_STRING
        for n in range(index + 2, min(len(found), index + _LOOKAHEAD))
    )


def _addresses(text: str, found: Sequence[Token]) -> Iterator[int]:
    """Where a mail address stands without quotes."""
    starts = {m.start() for m in _ADDRESS.finditer(text) if m[1].upper() not in _BEFORE_A_STAGE}
    for index, token in enumerate(found if starts else ()):
        if token.start in starts and token.kind in (Kind.WORD, Kind.NUMBER):
            yield index
