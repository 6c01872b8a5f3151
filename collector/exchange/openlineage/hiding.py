"""Keeping secrets out of an event's SQL, whose dialect is told by clues."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from collector.analysis.sql.masking import mask, shape_of, without_credentials
from collector.model.names import BIGQUERY, DATABRICKS, SNOWFLAKE, dialect_of

_LONGEST_SHOWN = 100_000
_LONGEST_EXPRESSION = 2_000
# Other engines are read as the warehouse that quotes names and strings as they do.
_QUOTING_LIKE = dict.fromkeys(
    ("spark", "sparksql", "hive", "mysql", "mariadb", "unity-catalog"), DATABRICKS.name
) | dict.fromkeys(
    ("ansi", "postgres", "postgresql", "redshift", "trino", "presto", "duckdb", "oracle", "sqlite"),
    SNOWFLAKE.name,
)


def dialect_from(clues: Iterable[str]) -> str | None:
    """By the first clue that tells: the name of a dialect or an engine, or a namespace."""
    for clue in clues:
        if warehouse := dialect_of(clue):
            return warehouse.name
        if like := _QUOTING_LIKE.get(clue.partition(":")[0].lower()):
            return like
    return None


def _applied(hide: Callable[[str, str], str], sql: str, dialect: str | None) -> str:
    """Without a dialect, what either way of quoting takes for a string is hidden."""
    return hide(sql, dialect) if dialect else hide(hide(sql, SNOWFLAKE.name), BIGQUERY.name)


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
