"""Cuts a Dataform `.sqlx` file into its blocks, its SQL and the JavaScript within that."""

import re
from typing import NamedTuple

# A comment holds no other `/*`, so that 'gs://lake/*' does not start one.
_IN_SQL = re.compile(
    r"(?P<comment>--[^\n]*+|/\*(?:(?!/\*).)*?\*/)|\$\{"
    r"|^[ \t]*+(?P<block>config|js|pre_operations|post_operations|incremental_where"
    r"|input +\"[^\n{]*+)"
    r"\s*+\{",
    re.MULTILINE | re.DOTALL,
)
_IN_SCRIPT = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)|'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|[`{}]""", re.S
)
_IN_TEMPLATE = re.compile(r"\\.|`|\$\{", re.DOTALL)
_IN_SQL_BLOCK = re.compile(r"""--[^\n]*+|\$\{|[{}]""")
_SCRIPTS = ("config", "js")


class Sqlx(NamedTuple):
    # SQL and JavaScript by turns, beginning with SQL.
    pieces: list[str]
    # The contents of the blocks, by their names.
    blocks: dict[str, list[str]]


def cut(text: str) -> Sqlx:
    """Raises ValueError for a brace that is not closed."""
    found, at = Sqlx([""], {}), 0
    while mark := _IN_SQL.search(text, at):
        found.pieces[-1] += text[at : mark.start()]
        if comment := mark["comment"]:
            # A comment's `${…}` is not worked out, and `---` parts statements.
            found.pieces[-1] += ";" if comment.strip() == "---" else comment.replace("${", "$ {")
            at = mark.end()
            continue
        name = mark["block"]
        end = _closing(text, mark.end(), _IN_SQL_BLOCK if name and name not in _SCRIPTS else None)
        if name:
            found.blocks.setdefault(name, []).append(text[mark.end() : end])
            found.pieces[-1] += "\n" * text.count("\n", mark.start(), end)
        else:
            found.pieces.extend((text[mark.end() : end], ""))
        at = end + 1
    found.pieces[-1] += text[at:]
    return found


def _closing(text: str, start: int, pattern: re.Pattern[str] | None) -> int:
    at, inside = start, [pattern or _IN_SCRIPT]
    while found := inside[-1].search(text, at):
        at, sign = found.end(), found[0]
        if sign == "}" or (sign == "`" and inside[-1] is _IN_TEMPLATE):
            inside.pop()
            if not inside:
                return found.start()
        elif sign in ("`", "${", "{"):
            inside.append({"`": _IN_TEMPLATE, "${": _IN_SCRIPT, "{": inside[-1]}[sign])
    line = text.count("\n", 0, start) + 1
    raise ValueError(f"the brace at line {line} is not closed")
