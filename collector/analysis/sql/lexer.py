"""Finds literals and comments in SQL, many times faster than a full tokeniser.

Any text can be cut: a string, comment or quoted name that never ends takes the rest. Every
repetition is atomic, so time is linear in the length of the text.
"""

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import NamedTuple, TypeAlias

# Code, then at most one of: a string, a number, a comment, or a rest that never ends.
Piece: TypeAlias = tuple[str, str, str, str, str]

_MAX_COMMENT_DEPTH = 12


class Kind(Enum):
    WORD = "word"
    QUOTED = "quoted"
    SYMBOL = "symbol"
    STRING = "string"
    NUMBER = "number"
    COMMENT = "comment"
    UNFINISHED = "unfinished"


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int
    # A word in upper case or a symbol, to compare with. Empty for the other kinds.
    key: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def _many(*choices: str) -> str:
    # Possessive groups match wrongly before Python 3.11.5; atomic ones do not.
    return f"(?>(?:{'|'.join(choices)})*)"


def _escaped(quote: str, *more: str) -> str:
    return quote + _many(rf"[^{quote}\\]++", r"\\.", *more) + quote


def _doubled(quote: str) -> str:
    return quote + _many(f"[^{quote}]++", quote * 2) + quote


def _tripled(quote: str) -> str:
    three = quote * 3
    return three + _many(rf"[^{quote}\\]++", r"\\.", f"(?!{three}){quote}") + three


def _nested_comment(depth: int) -> str:
    inner = [_nested_comment(depth - 1)] if depth else []
    return r"/\*" + _many("[^*/]++", r"\*(?!/)", r"/(?!\*)", *inner) + r"\*/"


_DECIMAL = r"[0-9]++(?:\.[0-9]*+)?(?:[eE][-+]?[0-9]++)?"
_HEX = "0[xX][0-9a-fA-F]++"
_DOLLARS = r"\$\$.*?\$\$"
_DOLLAR_IN_CODE = r"(?<=[\w$])\$|\$(?!\$)"
_FLAT_COMMENT = r"/\*.*?\*/"
_AFTER_RAW = r"(?<=(?<!\w)[rR])"
_NOT_AFTER_RAW = r"(?<!(?<!\w)[rR])"
# The suffix of 1.5BD is a type, and stays with the code.
_SPARK_NUMBER = rf"{_DECIMAL}(?=(?i:bd|[lsydf])?(?!\w))"
_BIGQUERY_NUMBER = rf"(?:{_HEX}|{_DECIMAL})(?!\w)"
# A stage's path and a URL without quotes may hold what would otherwise open a comment.
_PATH_TAIL = r"""[^\s,;()'"]*+"""
_STAGE = "@" + _many(r"[\w$.~%]++", _doubled('"')) + f"(?:/{_PATH_TAIL})?"


class _Syntax(NamedTuple):
    # Characters that may end a run of code, and the ways in which they do not.
    stops: str
    code: str
    quoted: str
    string: str
    number: str
    comment: str
    prefix: str


_SYNTAX = {
    "snowflake": _Syntax(
        stops="'\"$@",
        code=rf"{_DOLLAR_IN_CODE}|/(?![*/])|{_STAGE}|(?<=\w:)//{_PATH_TAIL}",
        quoted=_doubled('"'),
        string=_escaped("'", "''") + "|" + _DOLLARS,
        number=f"{_HEX}|{_DECIMAL}",
        comment=rf"//[^\r\n]*+|{_FLAT_COMMENT}",
        prefix="[xn]",
    ),
    "bigquery": _Syntax(
        stops="'\"`#",
        code=rf"/(?!\*)|(?!{_BIGQUERY_NUMBER})[0-9]\w*+",
        quoted=_escaped("`"),
        string="|".join(f"{_tripled(q)}|(?!{q * 3}){_escaped(q)}" for q in "'\""),
        number=_BIGQUERY_NUMBER,
        comment=rf"#[^\r\n]*+|{_FLAT_COMMENT}",
        prefix="rb|br|[rb]",
    ),
    "databricks": _Syntax(
        stops="'\"`$",
        code=rf"{_DOLLAR_IN_CODE}|/(?!\*)|(?<=[\w`]@)[0-9]++|(?!{_SPARK_NUMBER})[0-9]\w*+",
        quoted=_doubled("`"),
        string="|".join(
            [
                *(
                    f"{_AFTER_RAW}{q}[^{q}]*+{q}|{_NOT_AFTER_RAW}{_escaped(q, q * 2)}"
                    for q in "'\""
                ),
                _DOLLARS,
            ]
        ),
        number=_SPARK_NUMBER,
        comment=_nested_comment(_MAX_COMMENT_DEPTH),
        prefix="[rxn]",
    ),
}


@cache
def _cutter(dialect: str) -> re.Pattern[str]:
    syntax = _SYNTAX[dialect]
    # Curly quotes come from pasted text. They make a statement fail, but they do hold data.
    plain = rf"[^{syntax.stops}0-9/{{‘“-]*+"
    in_name = r"""(?<=[\w$])[0-9]++|(?<=[\w`"]\.)[0-9]++"""
    other = rf"{in_name}|-(?!-)|{syntax.quoted}|{syntax.code}|\{{(?!#)"
    code = plain + _many(f"(?:{other}){plain}")
    comment = rf"--[^\r\n]*+|{syntax.comment}|\{{#.*?#\}}"
    return re.compile(
        rf"(?=.)({code})(?:({syntax.string})|({syntax.number})|({comment})|(.*))", re.DOTALL
    )


@cache
def _code_tokens(dialect: str) -> re.Pattern[str]:
    word, path = r"\w[\w$]*+", ""
    if dialect == "snowflake":
        word, path = f"{word}(?!://)", f"{_STAGE}|{word}://{_PATH_TAIL}|"
    return re.compile(
        rf"({word})|({_SYNTAX[dialect].quoted})|({path}:=|=>|\|\||\|>|::|[<>!]=|\S)", re.DOTALL
    )


@cache
def _prefix(dialect: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$])(?:{_SYNTAX[dialect].prefix})\Z", re.IGNORECASE)


def cut(text: str, dialect: str) -> list[Piece]:
    """The whole text in pieces. The r of r'a' and the dot of .5 are left with the code."""
    return _cutter(dialect).findall(text)


def tokens(text: str, dialect: str) -> Iterator[Token]:
    """Everything but white space, in order."""
    in_code = _code_tokens(dialect).finditer
    for piece in _cutter(dialect).finditer(text):
        start, end = piece.span(1)
        string, number, comment, _ = piece.groups()[1:]
        if string and (prefix := _prefix(dialect).search(text, max(start, end - 2), end)):
            end = prefix.start()
        elif number and end > start and text[end - 1] == ".":
            end -= 1
        for found in in_code(text, start, end):
            if found.lastindex == 2:
                yield Token(Kind.QUOTED, found[0], found.start())
            else:
                kind = Kind.WORD if found.lastindex == 1 else Kind.SYMBOL
                yield Token(kind, found[0], found.start(), found[0].upper())
        if end < piece.end():
            kind = Kind.STRING if string else Kind.NUMBER if number else Kind.UNFINISHED
            yield Token(Kind.COMMENT if comment else kind, text[end : piece.end()], end)


_OPENING = re.compile(r"""([A-Za-z]*)(\$\$|'''|\"\"\"|['"])""")
_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[0-3][0-7]{2}|.)|''|\"\"", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "0": "\0"}


def content_span(literal: str, dialect: str) -> tuple[int, int]:
    """Where a string's content lies, between its prefix and quotes."""
    opening = _OPENING.match(literal)
    assert opening is not None
    width = 1 if len(opening[2]) == 3 and dialect != "bigquery" else len(opening[2])
    return opening.end(1) + width, len(literal) - width


def value_of(literal: str, dialect: str) -> str:
    """What a string stands for."""

    def unescape(found: re.Match[str]) -> str:
        if found[0][0] != "\\":
            # Older Databricks runtimes join 'a''b' as two strings; an escape is the safer reading.
            is_escape = found[0][0] == literal[-1] and dialect != "bigquery"
            return literal[-1] if is_escape else found[0]
        code = found[0][1:]
        if len(code) == 1:
            return _CONTROLS.get(code, code)
        return chr(int(code[1:], 16) if code[0] in "xu" else int(code, 8))

    start, end = content_span(literal, dialect)
    is_raw = literal[0] == "$" or "r" in literal[:start].lower()
    return literal[start:end] if is_raw else _ESCAPE.sub(unescape, literal[start:end])


def with_value(literal: str, value: str, dialect: str) -> str:
    """A string that stands for `value`, quoted like `literal` where that needs no escapes."""
    quote = literal[content_span(literal, dialect)[1] :]
    if "\\" not in value and quote not in value and not value.endswith(quote[0]):
        return quote + value + quote
    escaped = value.replace("\\", "\\\\").replace("'", "''" if dialect == "snowflake" else "\\'")
    if dialect == "bigquery" and "\n" in value:
        return f"'''{escaped}'''"
    return f"'{escaped}'"
