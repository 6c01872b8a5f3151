"""Removes text that has no lineage and would slow or mislead sqlglot's tokeniser."""

import re
from functools import cache
from itertools import pairwise

from collector.analysis.sql import lexer
from collector.analysis.sql.masking.credentials import edited
from collector.analysis.sql.splitting import CELL_BREAK
from collector.dialects import DIALECTS

_MIN_LENGTH = 2000
_MAX_NESTING = 3
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_COMMENT_IN_A_PATH = re.compile(r"@[^\s@]{0,1000}?(?:/\*|//|--)")


def _many(*choices: str) -> str:
    return f"(?>(?:{'|'.join(choices)})*)"


def _string(quote: str, has_escapes: bool) -> str:
    content = _many(rf"[^{quote}\\]++", r"\\.") if has_escapes else f"[^{quote}]*+"
    return f"(?!{quote * 3}[^,)]){quote}{content}{quote}"


@cache
def _rows(dialect: str) -> re.Pattern[str]:
    """Matches a first row and then, as group 1, further rows that can name no column."""
    lexing = DIALECTS[dialect].lexing
    atoms = [
        r"[\s,+]++|-(?!-)|[0-9.][0-9.eE]*+(?!\w)",
        *(_string(quote, lexing.backslash_in_strings) for quote in lexing.string_quotes),
        r"(?:NULL|TRUE|FALSE|DEFAULT|CURRENT_DATE|CURRENT_TIMESTAMP)\b",
        r"(?:DATE|TIME|DATETIME|TIMESTAMP|NUMERIC|JSON)(?=\s*+')",
        r"(?:::|AS\s)\s*+\w++",
        r"(?!SELECT|IDENTIFIER|TABLE)[A-Z_][\w]*+(?=\()",
    ]
    row = rf"\({_many(*atoms)}\)"
    for _ in range(_MAX_NESTING):
        row = rf"\({_many(*atoms, row)}\)"
    return re.compile(rf"VALUES\s*+{row}((?>(?:\s*+,\s*+{row})+))", re.IGNORECASE | re.DOTALL)


def shorten_values(text: str, dialect: str) -> tuple[str, list[int]]:
    """Drops the constant rows of long VALUES lists.

    Gives the shorter text, and the offset in it of the bracket before each cut.

    The caller must check that each such bracket is a token, and not inside a string or comment.
    """
    if len(text) < _MIN_LENGTH or "values" not in text.lower():
        return text, []
    pieces, cuts, done, length = [], [], 0, 0
    for found in _rows(dialect).finditer(text):
        kept, lines = text[done : found.start(1)], "\n" * found[1].count("\n")
        pieces += [kept, lines]
        cuts.append(length + len(kept) - 1)
        done, length = found.end(), length + len(kept) + len(lines)
    return "".join([*pieces, text[done:]]), cuts


def before_unclosed(text: str, dialect: str) -> str:
    """The text up to where a string, quoted name or comment may have been left open.

    A missing quote turns later code into strings, so the first of them that holds a semicolon
    may be the one at fault.
    """
    found = list(lexer.tokens(text, dialect))
    if not found or found[-1].kind is not lexer.Kind.UNFINISHED:
        return ""
    *closed, rest = found
    suspects = (token for token in closed if ";" in token.text and token.text[-1] == rest.text[0])
    return text[: next((t for t in suspects if t.kind is not lexer.Kind.COMMENT), rest).start]


def prepared(text: str, dialect: str) -> str:
    text = _without_controls(text, dialect)
    lexing = DIALECTS[dialect].lexing
    if lexing.bare_paths:
        text = _with_plain_paths(text, dialect)
    if lexing.hash_names and "#" in text:
        text = _with_quoted_hash_names(text, dialect)
    if lexing.psql_lines and "\\" in text:
        text = _without_psql_lines(text, dialect)
    return _with_cells_ended(text, dialect) if lexing.notebook_cells else text


def _with_quoted_hash_names(text: str, dialect: str) -> str:
    edits = {
        sign.start: (name.end, f'"#{name.text}"')
        for sign, name in pairwise(lexer.tokens(text, dialect))
        if sign.key == "#" and name.kind is lexer.Kind.WORD and sign.end == name.start
    }
    return edited(text, edits)


def _without_psql_lines(text: str, dialect: str) -> str:
    """Line numbers stay. `\\g` and its kin end a statement, and `\\copy` is a COPY of one line."""
    edits = {}
    for token in lexer.tokens(text, dialect):
        if token.key == "\\":
            edits[token.start] = token.end, ";"
            if (end := text.find("\n", token.end)) > 0:
                edits[end] = end + 1, "\n;"
        elif token.kind is lexer.Kind.COMMENT and token.text[0] in "\\\r\n":
            ending = ";" * token.text.startswith("\\g")
            edits[token.start] = token.end, ending + "\n" * token.text.count("\n")
    return edited(text, edits)


def _with_cells_ended(text: str, dialect: str) -> str:
    """A notebook's cell ends its last statement."""
    if "COMMAND" not in text:
        return text
    pieces, done = [], 0
    for token in lexer.tokens(text, dialect):
        if token.kind is lexer.Kind.COMMENT and CELL_BREAK.fullmatch(token.text):
            pieces.append(text[done : token.start])
            done = token.start
    return ";".join([*pieces, text[done:]])


def _without_controls(text: str, dialect: str) -> str:
    """Padding and byte order marks would otherwise join the name beside them."""
    if not _CONTROLS.search(text):
        return text
    pieces, done = [], 0
    for token in lexer.tokens(text, dialect):
        if token.kind is lexer.Kind.QUOTED and "\0" not in token.text:
            pieces += [_CONTROLS.sub(" ", text[done : token.start]), token.text]
            done = token.end
    return "".join([*pieces, _CONTROLS.sub(" ", text[done:])])


def _with_plain_paths(text: str, dialect: str) -> str:
    """Quotes a bare URL and a stage with a path: in neither does a comment open."""
    if "://" not in text and not _COMMENT_IN_A_PATH.search(text):
        return text
    pieces, done = [], 0
    for token in lexer.tokens(text, dialect):
        slash = token.text.find("/", token.text.rfind('"') + 1)
        if token.kind is lexer.Kind.SYMBOL and slash > 0:
            plain = lexer.with_value("''", token.text, dialect)
            pieces += [text[done : token.start], plain]
            done = token.end
    return "".join([*pieces, text[done:]])
