"""A text's shape and its masked form, by the quick path where there is one.

An outline is a text without its literals and comments. Texts with the same outline share a
template, so a repeated statement is not tokenised again.
"""

from collections import defaultdict
from typing import NamedTuple

from collector.analysis.sql.lexer import Kind, Piece, cut
from collector.analysis.sql.masking.doubt import may_be_in_doubt
from collector.analysis.sql.masking.lists import collapsed
from collector.analysis.sql.masking.masker import MASK, SHAPE, Masker, is_plain, kept
from collector.analysis.sql.masking.reruns import Reruns
from collector.analysis.sql.masking.roles import Role

_MAX_REMEMBERED_CHARACTERS = 8_000_000
_ENTRY_CHARACTERS = 200


class _Template(NamedTuple):
    """The shape of every text with one outline, given the literals that stay."""

    start: str
    # Which piece holds the literal, its role, and the text that follows it.
    slots: tuple[tuple[int, Role, str], ...] = ()
    # Every literal can simply be masked.
    is_plain: bool = False


class _Templates(dict[tuple[str, str], _Template]):
    """Templates by dialect and outline. Starts afresh when it is full."""

    _characters = 0

    def remember(self, dialect: str, outline: str, template: _Template) -> None:
        size = len(outline) + _ENTRY_CHARACTERS * (1 + len(template.slots))
        if size > _MAX_REMEMBERED_CHARACTERS // 16:
            return
        if self._characters + size > _MAX_REMEMBERED_CHARACTERS:
            self.clear()
            self._characters = 0
        self._characters += size
        self[dialect, outline] = template


_templates = _Templates()
_reruns = defaultdict[str, Reruns](Reruns)


def shape_of(text: str, dialect: str) -> str:
    """SQL with the same lineage as `text`, and with no literal but those that name things."""
    reruns = _reruns[dialect]
    if (shape := reruns.shape_of(text)) is not None:
        return shape
    pieces = cut(text, dialect)
    if not pieces or pieces[-1][4] or "\0" in text:
        return _by_tokens(text, dialect)
    outline = _outline(pieces)
    template = _templates.get((dialect, outline))
    if template is None:
        return _learn(text, dialect, pieces, outline)
    shape = _filled(template, pieces, dialect) if template.slots else template.start
    reruns.remember(text, pieces, {index for index, _, _ in template.slots}, shape)
    return shape


def _filled(template: _Template, pieces: list[Piece], dialect: str) -> str:
    parts = [template.start]
    for index, role, rest in template.slots:
        _, string, number, _, _ = pieces[index]
        parts += kept(string or number, role, dialect, SHAPE), rest
    return "".join(parts).strip()


def mask(text: str, dialect: str) -> str:
    """The text as it may be shown: no comments, and ? for each literal but a table's or path's."""
    pieces = cut(text, dialect)
    if pieces and not pieces[-1][4] and _has_plain_outline(pieces, dialect):
        parts = [code + ("?" if s or n else " " if c else "") for code, s, n, c, _ in pieces]
        return "".join(parts).strip()
    return "".join(Masker.of(text, dialect, MASK).chunks()).strip()


def _has_plain_outline(pieces: list[Piece], dialect: str) -> bool:
    outline = _outline(pieces)
    template = _templates.get((dialect, outline))
    return template.is_plain if template else _is_plain(_with_placeholders(outline), dialect)


def _is_plain(outline: str, dialect: str) -> bool:
    return is_plain(outline, dialect) and not may_be_in_doubt(outline)


def _outline(pieces: list[Piece]) -> str:
    """The code, with marks that tell where each string, number and comment stood."""
    return "".join(
        [code + ("\0s" if s else "\0n" if n else "\0c" if c else "") for code, s, n, c, _ in pieces]
    )


def _with_placeholders(outline: str) -> str:
    return outline.replace("\0s", SHAPE.string).replace("\0n", SHAPE.number).replace("\0c", " ")


def _by_tokens(text: str, dialect: str) -> str:
    return "".join(Masker.of(text, dialect, SHAPE).chunks()).strip()


def _learn(text: str, dialect: str, pieces: list[Piece], outline: str) -> str:
    plain = _with_placeholders(outline)
    if _is_plain(plain, dialect):
        shape = collapsed(plain).strip()
        _templates.remember(dialect, outline, _Template(shape, is_plain=True))
        return shape
    masker = Masker.of(text, dialect, SHAPE)
    chunks = list(masker.chunks())
    shape = "".join(chunks).strip()
    held = [t for t in masker.tokens if t.kind in (Kind.STRING, Kind.NUMBER, Kind.COMMENT)]
    places = [(index, token) for index, token in enumerate(held) if token.start in masker.roles]
    # A prefix, such as the r of a raw string, is not in the piece that a slot would be filled from.
    whole = all(token.text in pieces[index][1:3] for index, token in places)
    if masker.is_reusable and whole:
        slots = tuple(
            (index, masker.roles[token.start], rest)
            for (index, token), rest in zip(places, chunks[2::2], strict=True)
        )
        _templates.remember(dialect, outline, _Template(chunks[0] if slots else shape, slots))
    return shape
