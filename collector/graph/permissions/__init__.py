"""Tokens, roles, and the transaction through which a caller sees only what it may."""
