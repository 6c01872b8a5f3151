"""Tokens, roles, and what a limited caller may see."""
