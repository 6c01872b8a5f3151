"""Keeping secrets out of an event's SQL, whose dialect is told by clues."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, reduce

from collector.analysis.sql.masking import mask, shape_of, without_credentials
from collector.dialects import DIALECTS, dialect_of
from collector.exchange.openlineage.facts import Facts, Topic
from collector.store.naming.directory import path_in

_LONGEST_SHOWN = 100_000
_LONGEST_EXPRESSION = 2_000
_QUOTING_LIKE = {
    engine: name for name, dialect in DIALECTS.items() for engine in dialect.interop.quotes_like
} | {name: name for name in DIALECTS}
_SPARK = ("spark", "sparksql", "unity-catalog")
# Plain strings, names and comments. A named group is quoting that varies, or is never closed.
_PORTABLE = re.compile(
    r"""(?P<odd>\$\w*+\$|\#|//|\b[nN]?[qQ]'|(?<!')'{3}(?!')|"{3}|\[[^][']*+'[^][']*+\])"""
    r"""|'[^']*+'|"[^"']*+"|`[^`']*+`|--[^\r\n]*+|/\*(?:(?!/\*).)*?\*/|(?P<open>['"`]|/\*)""",
    re.DOTALL,
)
# The first dialect with each set of string quotes.
_QUOTING_STYLES: dict[str, str] = {}
for _name, _dialect in DIALECTS.items():
    _QUOTING_STYLES.setdefault(_dialect.lexing.string_quotes, _name)


def engine_of(facts: Facts) -> str:
    """The tool, unless it only hands SQL to another system."""
    tool = facts.text(Topic.TOOL) or ""
    return tool if tool in _QUOTING_LIKE else ""


def clues_in(facts: Facts, stated: str) -> list[str]:
    """What the run says of the dialect, which may be nothing, and then its namespaces."""
    source = facts.value(Topic.QUERY_ID)[1:]
    said = stated or engine_of(facts) or next(filter(dialect_of, source), "")
    named = (d.namespace for side in (Topic.INPUT, Topic.OUTPUT) for d in facts.datasets(side))
    return [said, engine_of(facts), *source, *named]


def dialect_from(clues: Iterable[str]) -> str | None:
    """By the first clue that tells: the name of a dialect or an engine, or a namespace."""
    for clue in clues:
        if warehouse := dialect_of(clue):
            return warehouse.name
        if like := _QUOTING_LIKE.get(clue.partition(":")[0].lower()):
            return like
    return None


def is_lexed(clues: Sequence[str]) -> bool:
    """Whether the text is surely in a dialect of ours, and not one that only quotes like it.

    The first clue decides if it is given. Otherwise every system but a file store must be ours.
    """
    systems = [clues[0]] if clues[0] else [c for c in clues if c and not path_in(c, "")]
    return bool(systems) and all(
        name in DIALECTS or dialect_of(name) or name.partition(":")[0] in _SPARK for name in systems
    )


def reads_alike(sql: str) -> bool:
    """Whether engines agree on where its strings and comments end. `'a\\'` and `$x$` vary."""
    return "\\" not in sql and not any(m.lastgroup for m in _PORTABLE.finditer(sql))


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
