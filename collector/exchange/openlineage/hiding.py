"""Keeping secrets out of an event's SQL, whose dialect is told by clues."""

from collections.abc import Callable, Iterable
from functools import lru_cache, reduce

from collector.analysis.sql.masking import mask, shape_of, without_credentials
from collector.dialects import DIALECTS, dialect_of

_LONGEST_SHOWN = 100_000
_LONGEST_EXPRESSION = 2_000
_QUOTING_LIKE = {
    engine: name for name, dialect in DIALECTS.items() for engine in dialect.interop.quotes_like
} | {name: name for name in DIALECTS}
# The first dialect with each set of string quotes.
_QUOTING_STYLES: dict[str, str] = {}
for _name, _dialect in DIALECTS.items():
    _QUOTING_STYLES.setdefault(_dialect.lexing.string_quotes, _name)


def dialect_from(clues: Iterable[str]) -> str | None:
    """By the first clue that tells: the name of a dialect or an engine, or a namespace."""
    for clue in clues:
        if warehouse := dialect_of(clue):
            return warehouse.name
        if like := _QUOTING_LIKE.get(clue.partition(":")[0].lower()):
            return like
    return None


def _applied(hide: Callable[[str, str], str], sql: str, dialect: str | None) -> str:
    """Without a dialect, what any way of quoting takes for a string is hidden."""
    return hide(sql, dialect) if dialect else reduce(hide, _QUOTING_STYLES.values(), sql)


def shape(sql: str, dialect: str | None) -> str:
    return _applied(shape_of, sql, dialect)


def shown(sql: str, dialect: str | None, keep_literals: bool) -> str:
    text = _applied(without_credentials if keep_literals else mask, sql, dialect)
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + " …"


def shown_expression(text: str, dialect: str | None) -> str:
    if not text or text.isidentifier():
        return text[:_LONGEST_EXPRESSION]
    return _expression(text[: 2 * _LONGEST_EXPRESSION], dialect)


@lru_cache(maxsize=4096)
def _expression(text: str, dialect: str | None) -> str:
    return _applied(mask, text, dialect)[:_LONGEST_EXPRESSION]
