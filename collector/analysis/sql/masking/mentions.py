"""Which tables a text could refer to, without parsing it."""

import re

from collector.analysis.sql.lexer import Words
from collector.analysis.sql.masking.dynamic_sql import DYNAMIC_WORDS
from collector.analysis.sql.masking.masker import SHAPE, Masker
from collector.dialects import DIALECTS
from collector.dialects.dialect import fold_shard
from collector.model.names import last_part, search_key
from collector.model.per_run import may_have_serial

_MAX_NAME = 1100
_WORDS = Words("$")
_JOINED_WORDS = Words("*%~-")
# A `*` alone, or after a dot, is far commoner than in a name.
_WILDCARD = re.compile(r"\*(?:(?<=\w.)|\w)")
_DYNAMIC_WORDS = frozenset(word.lower() for word in (*DYNAMIC_WORDS, "EXECUTE"))
_HASH_NAME = re.compile(r"#[\w$]++")
_TABLE_CALL = re.compile(r"table\s*+\(")


def mentioned_names(shape: str, dialect: str | None = None) -> set[str]:
    """A superset of the `last_part` of every table that the text could refer to."""
    names = _names_in(shape)
    if not _DYNAMIC_WORDS.isdisjoint(names) or (
        "table" in names and _TABLE_CALL.search(shape.casefold())
    ):
        for each in [dialect] if dialect else DIALECTS:
            names.update(*map(_names_in, Masker.of(shape, each, SHAPE).built))
    return names


def _names_in(text: str) -> set[str]:
    folded = text.casefold()
    if not text.isascii():
        folded += " " + text.upper().casefold()
    names = _WORDS.of(folded)
    has_signs = "-" in folded or "%" in folded or "~" in folded or "$" in folded
    may_be_dated = has_signs or _WILDCARD.search(folded) is not None
    if may_be_dated:
        names |= _JOINED_WORDS.of(folded)
    elif "*" in folded:
        names.add("*")
    if "#" in folded:
        names.update(_HASH_NAME.findall(folded))
    for quote in "\"`'":
        # A masked string holds no name.
        if quote in (folded.replace("'?'", "") if quote == "'" else folded):
            # Both sides of each quote are taken, because the dialect decides which is inside.
            stretches = {*folded.split(quote), *folded.replace(quote * 2, "").split(quote)}
            names.update(last_part(s) for s in stretches if len(s) < _MAX_NAME)
            may_be_dated = True
    if may_be_dated or may_have_serial(folded):
        dated = [n for n in names if len(n) > 3 and (n[-8:].isdigit() or "*" in n or "$" in n)]
        names.update(search_key(fold_shard(name)) for name in dated)
    return names
