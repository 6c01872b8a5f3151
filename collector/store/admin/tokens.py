"""API tokens, of which only digests are kept."""

import json
from typing import Any, NamedTuple

from sqlalchemy import select

from collector.store.db import Db
from collector.store.tables.people import tokens


class TokenRow(NamedTuple):
    id: int
    name: str
    role: str
    patterns: tuple[str, ...]
    created_at: int
    created_by: str
    revoked_at: int | None = None


_ROWS = select(*(tokens.c[name] for name in TokenRow._fields))


def _as_token(row: Any) -> TokenRow:
    return TokenRow(*row)._replace(patterns=tuple(json.loads(row.patterns)))


def new_token_id(db: Db) -> int:
    return db.new_ids(tokens.name, 1)[0]


def add_token(db: Db, token: TokenRow, digest: str) -> None:
    row = token._asdict() | {"digest": digest, "patterns": json.dumps(token.patterns)}
    db.insert_named(tokens, [row])


def any_token(db: Db) -> bool:
    return db.execute(select(tokens.c.id).limit(1)).first() is not None


def live_token(db: Db, digest: str) -> TokenRow | None:
    row = db.execute(_ROWS.where(tokens.c.digest == digest, tokens.c.revoked_at.is_(None))).first()
    return _as_token(row) if row else None


def all_tokens(db: Db) -> list[TokenRow]:
    return [_as_token(row) for row in db.execute(_ROWS.order_by(tokens.c.id))]


def mark_revoked(db: Db, token_id: int, now: int) -> None:
    db.update(tokens, [{"id": token_id, "revoked_at": now}])
