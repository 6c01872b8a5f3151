"""Copies of a text with parts blanked, in which every place and line stays where it was."""

import re

from collector.analysis.sql.lexer import cut

_NOT_A_LINE_END = re.compile(r"[^\n]")


def blank(text: str) -> str:
    return _NOT_A_LINE_END.sub(" ", text)


def code_only(text: str, dialect: str) -> str:
    """Without strings and comments."""
    return "".join(
        code + blank(string) + number + blank(comment) + rest
        for code, string, number, comment, rest in cut(text, dialect)
    )
