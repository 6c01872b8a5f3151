"""A routine's CREATE statement, put together from the parts that a catalog lists."""

from collections.abc import Sequence

from collector.model.plugin import Dialect
from connectors.warehouse import quoted


def create_statement(
    dialect: Dialect,
    kind: str,
    name: Sequence[str],
    parameters: str | None,
    returns: str | None,
    language: str | None,
    body: str | None,
) -> str:
    """`name` is the stored parts, and `parameters` is such as `(day DATE)`.

    Without a `body`, as when the catalog hides it, each call of the routine is a problem.
    """
    language = (language or "SQL").upper()
    kind = "PROCEDURE" if "PROCEDURE" in kind.upper() else "FUNCTION"
    head = f"CREATE {kind} {quoted(*name, quote=dialect.quote)}{parameters or '()'}"
    head += f" RETURNS {returns}" if returns else ""
    head += f" LANGUAGE {language}"
    if not body or not body.strip() or body.strip().upper() == "<REDACTED>":
        return head
    if language != "SQL" or dialect.statements.quoted_function_bodies:
        escaped = body.replace("\\", "\\\\").replace("'", dialect.lexing.escaped_quote)
        return f"{head} AS '{escaped}'"
    return f"{head} {'AS' if kind == 'PROCEDURE' else 'RETURN'} {body}"
