"""Making, checking and revoking API tokens."""

import hashlib
import secrets
from collections.abc import Sequence

from collector.graph.errors import NotFound
from collector.graph.permissions.access import Access, Role
from collector.graph.permissions.transaction import Transaction
from collector.graph.replies.records import NewToken, Token
from collector.model.errors import UsageError
from collector.model.keys import storable
from collector.model.names import search_key
from collector.model.times import iso, iso_or_none
from collector.store.admin import tokens as stored
from collector.store.db import Db

MOST_PATTERNS = 100


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def access_for(db: Db, secret: str) -> Access | None:
    token = stored.live_token(db, _digest(secret))
    return Access(token.name, Role(token.role), token.patterns) if token else None


def create_token(
    tx: Transaction, role: Role, name: str | None, patterns: Sequence[str]
) -> NewToken:
    if patterns and role is Role.ADMIN:
        raise UsageError("an admin token cannot be limited to patterns: it could make a wider one")
    if not all(search_key(pattern).strip() for pattern in patterns):
        raise UsageError("a pattern is empty; use a name, with * for any text, such as SHOP.MART.*")
    if len(patterns) > MOST_PATTERNS:
        raise UsageError(f"a token takes at most {MOST_PATTERNS} patterns")
    secret = f"lin_{secrets.token_urlsafe(32)}"
    id_ = stored.new_token_id(tx.db)
    kept = tuple(storable(pattern.strip()) for pattern in patterns)
    name = storable(name or f"{role}-{id_}")
    token = stored.TokenRow(id_, name, role.value, kept, tx.now, tx.access.who)
    stored.add_token(tx.db, token, _digest(secret))
    tx.record("token_created", name, detail=" ".join((role, *kept)))
    return {**_described(token), "token": secret}


def list_tokens(tx: Transaction) -> list[Token]:
    return [_described(token) for token in stored.all_tokens(tx.db)]


def revoke_token(tx: Transaction, token_id: int) -> Token:
    token = next((t for t in stored.all_tokens(tx.db) if t.id == token_id), None)
    if token is None:
        raise NotFound(f"there is no token {token_id}")
    if token.revoked_at is None:
        token = token._replace(revoked_at=tx.now)
        stored.mark_revoked(tx.db, token_id, tx.now)
        tx.record("token_revoked", token.name)
    return _described(token)


def _described(token: stored.TokenRow) -> Token:
    return {
        "id": token.id,
        "name": token.name,
        "role": token.role,
        "patterns": list(token.patterns),
        "created_at": iso(token.created_at),
        "created_by": token.created_by,
        "revoked_at": iso_or_none(token.revoked_at),
    }
