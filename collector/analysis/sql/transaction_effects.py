"""What statements do to their session's transaction, told from their words without parsing."""

import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import islice

from collector.analysis.sql.lexer import Kind, tokens
from collector.analysis.sql.splitting import split
from collector.dialects import Dialect


class Effect(StrEnum):
    """Stores hold these values."""

    BEGIN = "begin"
    COMMIT = "commit"
    ROLLBACK = "rollback"
    AUTOCOMMIT_ON = "autocommit_on"
    AUTOCOMMIT_OFF = "autocommit_off"
    # It changes rows, which a ROLLBACK takes back.
    WRITE = "write"
    # It makes something that later statements need even after a ROLLBACK.
    DEFINE = "define"
    FAILURE = "failure"


_AFTER_BEGIN = ("", ";", "TRANSACTION", "WORK", "NAME", "TRAN", "ISOLATION", "READ")
_DDL = frozenset({"CREATE", "ALTER", "DROP", "UNDROP", "GRANT", "REVOKE", "COMMENT"})
_WRITES = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "COPY", "LOAD"})
_SYNONYMS = {"END": "COMMIT", "ABORT": "ROLLBACK"}
_SETTINGS = frozenset({"USE", "SET", "UNSET"})
_MAY_HOLD_OTHERS = frozenset({"BEGIN", "DECLARE", "IF", "FOR", "WHILE", "WITH", "FROM"})
_HEAD_WORDS = 40
_CONTROL = (
    r"(?:\s++|(?:--|//|#)[^\n]*+|/\*.*?\*/)*+"
    r"(?:BEGIN|START|COMMIT|ROLLBACK|END|ABORT|ALTER\s++SESSION[^;]{0,2000}AUTOCOMMIT)\b"
)
_STARTS_WITH_CONTROL = re.compile(_CONTROL, re.IGNORECASE | re.DOTALL).match
_HAS_LATER_CONTROL = re.compile(";" + _CONTROL, re.IGNORECASE | re.DOTALL).search


def may_control(text: str) -> bool:
    """A quick test that is true of every text that begins or ends a transaction."""
    return bool(_STARTS_WITH_CONTROL(text) or (";" in text and _HAS_LATER_CONTROL(text)))


def begins(words: Sequence[str]) -> bool:
    """BEGIN also opens a block."""
    first, second = (*words, "", "")[:2]
    return first in ("BEGIN", "START") and second in _AFTER_BEGIN


def effect_of(words: Sequence[str], dialect: Dialect) -> Effect | None:
    """For the first words of one simple statement, in upper case."""
    first, second, third = (*words, "", "", "")[:3]
    if begins(words):
        return Effect.BEGIN
    if first == "TRUNCATE" and dialect.statements.truncate_commits:
        return Effect.COMMIT
    if dialect.statements.transactional_ddl:
        first = _SYNONYMS.get(first, first)
        if first in _DDL or first in ("DO", "CALL") or (first == "SELECT" and "INTO" in words):
            return Effect.WRITE
    if first in ("COMMIT", "ROLLBACK"):
        return None if "TO" in (second, third) else Effect(first.lower())
    if (first, second) == ("ALTER", "SESSION"):
        if "AUTOCOMMIT" not in words:
            return None
        is_off = "FALSE" in words[words.index("AUTOCOMMIT") :][:3]
        return Effect.AUTOCOMMIT_OFF if is_off else Effect.AUTOCOMMIT_ON
    if first in _DDL:
        return Effect.COMMIT if dialect.statements.ddl_commits else Effect.DEFINE
    # Files that were unloaded stay.
    is_unload = first == "COPY" and (
        "TO" in words if second != "INTO" else third.startswith("@") or "/" in third
    )
    return Effect.WRITE if first in _WRITES and not is_unload else None


def effects_of(text: str, dialect: Dialect) -> tuple[Effect, ...]:
    """For a row of history, which may hold several statements and blocks."""
    if ";" not in text.rstrip().removesuffix(";"):
        return _effects(text, dialect, alone=True)
    parts = [part for _, part in split(text, dialect.name)]
    return tuple(e for part in parts for e in _effects(part, dialect, alone=len(parts) == 1))


def _effects(statement: str, dialect: Dialect, *, alone: bool) -> tuple[Effect, ...]:
    code = (token for token in tokens(statement, dialect.name) if token.kind is not Kind.COMMENT)
    words = (token.key or token.text.strip("'").upper() for token in code)
    head = list(islice(words, _HEAD_WORDS))
    if effect := effect_of(head, dialect):
        return (effect,)
    if not head or head[0] not in _MAY_HOLD_OTHERS:
        return (Effect.DEFINE,) if head and head[0] in _SETTINGS and not alone else ()
    inside = {*head, *words}
    has_ddl = head[0] not in ("WITH", "FROM") and not inside.isdisjoint(_DDL - {"COMMENT"})
    # Which branch of a block ran is not known, so one that may commit is taken to.
    if "COMMIT" in inside or (has_ddl and dialect.statements.ddl_commits):
        return (Effect.COMMIT,)
    return () if has_ddl or inside.isdisjoint(_WRITES) else (Effect.WRITE,)
