"""Finds literals and comments in SQL, many times faster than a full tokeniser.

It never fails: a string, comment or quoted name that never ends takes the rest. Every
repetition is atomic, so time is linear in the length of the text.
"""

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import NamedTuple, TypeAlias

from collector.dialects import DIALECTS
from collector.dialects.traits.lexing import Lexing

# Code, then at most one of: a string, a number, a comment, or the rest after an unclosed quote.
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
_TAG = r"(?:[^\W\d]\w*+)?\$"
_TAGGED_DOLLARS = rf"\$(?P<tag>{_TAG}).*?\$(?P=tag)"
_UNTAGGED_IN_CODE = rf"(?<=[\w$])\$|\$(?!{_TAG})"
_AFTER_E = r"(?<=(?<![\w$])[eE])"
_NOT_AFTER_E = r"(?<!(?<![\w$])[eE])"
_COPIED_ROWS = r"(?<=(?i:stdin);)\r?(?>(?:\n(?!\\\.)[^\n]*+(?<!(?i:stdin);))*)\n\\\."
_FLAT_COMMENT = r"/\*.*?\*/"
_AFTER_RAW = r"(?<=(?<!\w)[rR])"
_NOT_AFTER_RAW = r"(?<!(?<!\w)[rR])"
# A stage's path and a URL without quotes may hold what would otherwise open a comment.
_PATH_TAIL = r"""[^\s,;()'"]*+"""
_STAGE = "@" + _many(r"[\w$.~%]++", _doubled('"')) + f"(?:/{_PATH_TAIL})?"


def _string(quote: str, lexing: Lexing) -> str:
    if lexing.escape_strings:
        return f"{_AFTER_E}{_escaped(quote, quote * 2)}|{_NOT_AFTER_E}{_doubled(quote)}"
    if not lexing.backslash_in_strings:
        return _doubled(quote)
    string = _escaped(quote, quote * 2) if lexing.doubled_quotes else _escaped(quote)
    if lexing.triple_quotes:
        return f"{_tripled(quote)}|(?!{quote * 3}){string}"
    if lexing.raw_strings_end_at_any_quote:
        return f"{_AFTER_RAW}{quote}[^{quote}]*+{quote}|{_NOT_AFTER_RAW}{string}"
    return string


def _number(lexing: Lexing) -> str:
    number = f"(?:{_HEX}|{_DECIMAL})" if lexing.hex_numbers else _DECIMAL
    if lexing.underscores_in_numbers:
        number = number.replace("[0-9]++", "[0-9][0-9_]*+").replace("[0-9]*+", "[0-9_]*+")
    if lexing.number_suffixes:
        # The suffix is a type, and stays with the code.
        return rf"{number}(?=(?i:{'|'.join(lexing.number_suffixes)})?(?!\w))"
    return rf"{number}(?!\w)" if lexing.digits_start_names else number


def _quoted_name(dialect: str) -> str:
    rules = DIALECTS[dialect]
    return _escaped(rules.quote) if rules.lexing.backslash_in_names else _doubled(rules.quote)


@cache
def _cutter(dialect: str) -> re.Pattern[str]:
    lexing = DIALECTS[dialect].lexing
    number = _number(lexing)
    strings = [_string(quote, lexing) for quote in lexing.string_quotes]
    block = _nested_comment(_MAX_COMMENT_DEPTH) if lexing.nested_comments else _FLAT_COMMENT
    comments = [r"--[^\r\n]*+", block, r"\{#.*?#\}"]
    # The characters that may end a run of code, and the ways in which they do not.
    # Curly quotes come from pasted text. They make a statement fail, but they do hold data.
    stops = lexing.string_quotes + DIALECTS[dialect].quote + "0-9/{‘“"
    in_code = [r"""(?<=[\w$])[0-9]++|(?<=[\w`"]\.)[0-9]++""", "-(?!-)", _quoted_name(dialect)]
    in_code += ["/(?![*/])" if lexing.slash_comments else r"/(?!\*)", r"\{(?!#)"]
    if lexing.slash_comments:
        comments.append(r"//[^\r\n]*+")
    if lexing.hash_comments:
        stops += "#"
        comments.append(r"#[^\r\n]*+")
    if lexing.dollar_strings:
        stops += "$"
        strings.append(_TAGGED_DOLLARS if lexing.dollar_tags else _DOLLARS)
        in_code.append(_UNTAGGED_IN_CODE if lexing.dollar_tags else _DOLLAR_IN_CODE)
    if lexing.bare_paths:
        stops += "@"
        in_code += [_STAGE, rf"(?<=\w:)//{_PATH_TAIL}"]
    if lexing.version_suffixes:
        in_code.append(r"(?<=[\w`]@)[0-9]++")
    if lexing.digits_start_names:
        in_code.append(rf"(?!{number})[0-9]\w*+")
    plain = f"[^{stops}-]*+"
    if lexing.psql_lines:
        plain = rf"(?>(?={_COPIED_ROWS})|[^{stops};\\-]*+)"
        # Of psql's commands, only \copy moves rows.
        in_code += [";", r"\\(?=(?i:copy)\s)"]
        comments += [r"\\[^\r\n]*+", _COPIED_ROWS]
    code = plain + _many(f"(?:{'|'.join(in_code)}){plain}")
    string, comment = "|".join(strings), "|".join(comments)
    return re.compile(rf"(?=.)({code})(?:({string})|({number})|({comment})|(.*))", re.DOTALL)


@cache
def _code_tokens(dialect: str) -> re.Pattern[str]:
    word, path = r"\w[\w$]*+", ""
    if DIALECTS[dialect].lexing.bare_paths:
        word, path = f"{word}(?!://)", f"{_STAGE}|{word}://{_PATH_TAIL}|"
    return re.compile(
        rf"({word})|({_quoted_name(dialect)})|({path}:=|=>|\|\||\|>|::|[<>!]=|\S)", re.DOTALL
    )


@cache
def _prefix(dialect: str) -> re.Pattern[str]:
    prefixes = "|".join(DIALECTS[dialect].lexing.string_prefixes)
    return re.compile(rf"(?<![\w$])(?:{prefixes})\Z", re.IGNORECASE)


def cut(text: str, dialect: str) -> list[Piece]:
    """The whole text in pieces. The r of r'a' and the dot of .5 are left with the code."""
    cutter = _cutter(dialect)
    pieces = cutter.findall(text)
    # A dollar string's tag is a group of its own, after the string's.
    return [piece[:2] + piece[3:] for piece in pieces] if cutter.groupindex else pieces


def tokens(text: str, dialect: str) -> Iterator[Token]:
    """Everything but white space, in order."""
    in_code = _code_tokens(dialect).finditer
    for piece in _cutter(dialect).finditer(text):
        start, end = piece.span(1)
        _, string, *_, number, comment, _ = piece.groups()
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


_OPENING = re.compile(r"""([A-Za-z&]*)(\$\w*\$|'''|\"\"\"|['"])""")
_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[0-3][0-7]{2}|.)|''|\"\"", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "0": "\0"}


def content_span(literal: str, dialect: str) -> tuple[int, int]:
    """Where a string's content lies, between its prefix and quotes."""
    opening = _OPENING.match(literal)
    assert opening is not None
    width = (
        1
        if opening[2] in ("'''", '"""') and not DIALECTS[dialect].lexing.triple_quotes
        else len(opening[2])
    )
    return opening.end(1) + width, len(literal) - width


def value_of(literal: str, dialect: str) -> str:
    """A string's content, with its escapes undone."""
    lexing = DIALECTS[dialect].lexing

    def unescape(found: re.Match[str]) -> str:
        if found[0][0] != "\\":
            is_escape = found[0][0] == literal[-1] and lexing.doubled_quotes
            return literal[-1] if is_escape else found[0]
        code = found[0][1:]
        if len(code) == 1:
            return _CONTROLS.get(code, code)
        return chr(int(code[1:], 16) if code[0] in "xu" else int(code, 8))

    start, end = content_span(literal, dialect)
    is_raw = literal[0] == "$" or "r" in literal[:start].lower()
    if is_raw:
        return literal[start:end]
    if not lexing.backslash_in_strings and literal[0] not in "eE":
        return literal[start:end].replace(literal[-1] * 2, literal[-1])
    return _ESCAPE.sub(unescape, literal[start:end])


def with_value(literal: str, value: str, dialect: str) -> str:
    """A string literal for `value`, quoted like `literal` where that needs no escapes."""
    quote = literal[content_span(literal, dialect)[1] :]
    if "\\" not in value and quote not in value and not value.endswith(quote[0]):
        return quote + value + quote
    lexing = DIALECTS[dialect].lexing
    escaped = value.replace("\\", "\\\\") if lexing.backslash_in_strings else value
    escaped = escaped.replace("'", lexing.escaped_quote)
    if lexing.triple_quotes and "\n" in value:
        return f"'''{escaped}'''"
    return f"'{escaped}'"


class Words:
    """Finds runs of letters, digits, underscores and `signs`, faster than a regex alone."""

    def __init__(self, signs: str = "") -> None:
        self._run = re.compile(rf"[\w{re.escape(signs)}]++")
        self._breaks = bytes(code if self._run.match(chr(code)) else 32 for code in range(256))

    def of(self, text: str) -> set[str]:
        if text.isascii():
            return set(text.encode().translate(self._breaks).decode().split())
        return set(self._run.findall(text))
