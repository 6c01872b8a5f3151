"""A statement's text as it was sent, from the padded and escaped pieces that Redshift keeps."""

import re
from collections.abc import Mapping
from itertools import pairwise

PIECE = 4000
# Text that was cut at a piece's end comes shorter, if it ended in blanks or a wide character.
_LONGEST_LOST_PADDING = 40

_ESCAPE = re.compile(r"\\[\\nrt]")
_BREAKS = {r"\n": "\n", r"\r": "\r", r"\t": "\t"}
_BARE_QUOTE = re.compile(r'(?<!\\)"')
# Reads up to a line comment, an unclosed quote or the end.
_CODE = r"""(?: [^'"/$-]++ | '(?:[^'\\]++|\\.)*+' | "[^"]*+" | /\*.*?\*/ | \$(\w*)\$.*?\$\1\$
              | [/$] | -(?!-) {} )*+"""
_UP_TO_COMMENT = re.compile(_CODE.format(""), re.VERBOSE | re.DOTALL)
_CLOSED = re.compile(_CODE.format(r"| --[^\n]*+"), re.VERBOSE | re.DOTALL)


def joined(pieces: Mapping[int, str]) -> str | None:
    """The pieces by their number, as one text. None if one is missing."""
    if not pieces or sorted(pieces) != list(range(len(pieces))):
        return None
    ordered = [pieces[number].rstrip(" ") for number in range(len(pieces))]
    return "".join(_padded(*pair) for pair in pairwise(ordered)) + ordered[-1]


def _padded(piece: str, following: str) -> str:
    """Blanks that ended a piece are lost with its padding, and two words would fuse."""
    size = len(piece.encode())
    if size > PIECE:
        return piece.ljust(PIECE)
    # Counted in bytes, a piece also ends early where the next character does not fit.
    room = PIECE - size
    return piece if room < len(following[:1].encode()) else piece + " " * room


def looks_cut(text: str) -> bool:
    """Whether the text fills one piece, counted in characters or in bytes."""
    sizes = (len(text), len(text.encode(errors="replace")))
    return any(PIECE - _LONGEST_LOST_PADDING <= size <= PIECE for size in sizes)


def unescaped(text: str) -> str:
    """Redshift may write a line break as a backslash and a letter. Real ones show it has not."""
    text = text.strip()
    if "\\" not in text or "\n" in text:
        return text
    if not _BARE_QUOTE.search(text):
        text = text.replace('\\"', '"')
    restored = _ESCAPE.sub(lambda found: _BREAKS.get(found[0], found[0]), text)
    if "\\\\" not in text or _CLOSED.fullmatch(restored):
        return restored
    # A string is left open, so backslashes were doubled too: 'it\\'s' was 'it\'s'.
    return _ESCAPE.sub(lambda found: _BREAKS.get(found[0], "\\"), text)


def split_at_comment(text: str) -> tuple[str, str]:
    """Of text on one line: its code, and the `--` comment that may have swallowed more."""
    if "--" not in text or "\n" in text or "\r" in text:
        return text, ""
    code = _UP_TO_COMMENT.match(text)
    end = code.end() if code else 0
    return (text[:end], text[end:]) if text.startswith("--", end) else (text, "")
