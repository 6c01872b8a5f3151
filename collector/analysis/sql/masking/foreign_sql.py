"""Whether a query for another database can be masked without knowing which kind that is."""

from collector.analysis.sql.lexer import Kind, tokens

_BEFORE_A_NAME = frozenset({".", "FROM", "JOIN", "AS", "SELECT", "DISTINCT", "WHERE", "ON", "BY"})
_CALLS_ON_COLUMNS = frozenset({"CAST", "SUM", "AVG", "MIN", "MAX", "COUNT", "COALESCE"})


def is_safe_to_keep(text: str, dialect: str) -> bool:
    """False if MySQL or Spanner may see a string or a comment where `dialect` sees none."""
    if "\\" in text or "`" in text or '"""' in text or "'''" in text:
        return False
    code = [token for token in tokens(text, dialect) if token.kind is not Kind.COMMENT]
    keys, depth = [*(token.key for token in code), "", ""], 0
    for at, token in enumerate(code):
        depth += (token.key == "(") - (token.key == ")")
        if token.key == "#" and keys[at + 1] != ">":
            return False
        if token.kind is Kind.QUOTED and not (
            keys[at - 1] in _BEFORE_A_NAME
            or keys[at + 1] in (".", "::")
            or (keys[at - 1] == "," and not depth)
            or (keys[at - 1] == "(" and keys[at - 2] in _CALLS_ON_COLUMNS)
        ):
            return False
    return True
