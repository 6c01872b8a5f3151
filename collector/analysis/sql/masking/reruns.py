"""Knows a statement again without lexing it, when only the digits of its literals have changed.

That is how scheduled work repeats: with a new date, a new number, or a new id in a comment. Hex
digits neither open nor close a string or a comment, so each literal is where it was before.
"""

from collections.abc import Container, Sequence
from struct import Struct

from collector.analysis.sql.lexer import Piece

_DIGITS_ALIKE = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_MOST_BYTES = 32_000_000
_LONGEST_TEXT = 100_000
_ENTRY_BYTES, _PIECE_BYTES = 100, 70


class Reruns:
    """One dialect's statements. It starts afresh when it is full."""

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        # By a text with 0 for each hex digit: what cuts out the parts that must be as they were,
        # what cuts out its whole numbers, and the shape for each value of those parts.
        self._known: dict[bytes, tuple[Struct, Struct, dict[bytes, str]]] = {}
        self._seen_once: set[int] = set()
        self._bytes = 0

    def shape_of(self, text: str) -> str | None:
        raw = text.encode("utf-8", "surrogatepass")
        if (known := self._known.get(raw.translate(_DIGITS_ALIKE))) is None:
            return None
        code, numbers, shapes = known
        if b"0".join(numbers.unpack(raw)).isdigit():
            return shapes.get(b"".join(code.unpack(raw)))
        return None

    def remember(
        self, text: str, pieces: Sequence[Piece], kept: Container[int], shape: str
    ) -> None:
        """`kept` has the positions of the pieces whose literals are part of the shape."""
        if self._bytes > _MOST_BYTES:
            self._clear()
        raw = _encoded(text)
        blank = raw.translate(_DIGITS_ALIKE)
        self._bytes += _ENTRY_BYTES
        if hash(blank) not in self._seen_once or len(raw) > _LONGEST_TEXT:
            # Most texts that are seen once are never seen again.
            self._seen_once.add(hash(blank))
            return
        formats = _formats(pieces, kept)
        if blank not in self._known:
            self._known[blank] = Struct(formats[0]), Struct(formats[1]), {}
        code, numbers, shapes = self._known[blank]
        # The name `ab` and the number `12` are blanked alike, and only the first of them is learnt.
        if (code.format, numbers.format) == formats:
            shapes[b"".join(code.unpack(raw))] = shape
            self._bytes += 2 * len(raw) + _PIECE_BYTES * len(pieces)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _formats(pieces: Sequence[Piece], kept: Container[int]) -> tuple[str, str]:
    """In a struct's format, `3s` takes three bytes and `3x` passes over them."""
    # Two empty numbers come first, so that a text without any passes the test for digits.
    code, numbers = [], ["0s0s"]
    for position, (before, string, number, comment, _) in enumerate(pieces):
        following = pieces[position + 1][0][:1] if position + 1 < len(pieces) else ""
        # In `1e5`, `0x1` or `$a$…$a$`, another digit could make another token.
        is_whole = number.isdigit() and not following.isalnum()
        may_change = is_whole or (string or comment).startswith(("'", "/*", "--"))
        start, size = len(_encoded(before)), len(_encoded(string or number or comment))
        code.append(
            f"{start}s{size}x" if may_change and position not in kept else f"{start + size}s"
        )
        numbers.append(f"{start}x{size}s" if is_whole else f"{start + size}x")
    return "".join(code), "".join(numbers)
