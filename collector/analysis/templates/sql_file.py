"""From a SQL file as a repository holds it to plain SQL. Workers run this."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from collector.analysis.sql.lexer import Kind, tokens
from collector.analysis.sql.splitting import split
from collector.analysis.templates import sqlmesh
from collector.analysis.templates.jinja import Rendered, render, render_branches
from collector.analysis.templates.masks import code_only
from collector.analysis.templates.unset import UNSET_WORD, Unset
from collector.dialects import DIALECTS
from collector.model.problems import ProblemCode
from collector.model.templates import Template, Vars

_JINJA = re.compile(r"\{[{%]")
_NAME = r"[A-Za-z_][\w.:-]*+"
# Flyway and Spark, SnowSQL, and the Snowflake CLI.
_PLACEHOLDER = re.compile(rf"[$&]\{{ *+({_NAME}(?:\(\w*+\))?) *+\}}|<% *+({_NAME}) *+%>")
# Python's `format`. In a string it may as well be JSON or a regular expression.
_FIELD = re.compile(r"(?<![{$@])\{([A-Za-z_]\w*+)\}")
# There it is a field only in a path, unless that is an f-string in a routine's body.
_PATH = re.compile(r"""(?<![fF])['"](?:\w++:/|[/@])[^'"\s]*+""")
# These also have other meanings, so only a name that has a value is replaced.
_SNOWSQL = re.compile(r"&([A-Za-z_]\w*+)")
_WIDGET = re.compile(r"(?<![\w$])\$([A-Za-z_]\w*+)")
_MARKER = re.compile(r"(?<![\w:`)\]]):([A-Za-z_]\w*+)")

# `{% if … %}prod{% elif … %}dev{% endif %}_raw` may give a name that never exists.
_BRANCH_IN_NAME = re.compile(r"\w\{%-?\s*+if\b|\bendif\s*+-?%\}[\w.]")
_CHANGES_NAMES = re.compile(r"(?i)^\s*+USE\b|\b(?:search_path|RENAME\s++TO|SWAP\s++WITH)\b")

_CLAUSES = frozenset({"SELECT", "SET", "FROM", "JOIN", "VALUES", "INTO", "BY"})
_CONDITIONS = frozenset({"WHERE", "ON", "HAVING", "QUALIFY"})
_COMPARING = frozenset({"=", "<", ">", "<=", ">=", "!=", "BETWEEN", "LIKE", "ILIKE", "+", "-"})
_COUNTING = frozenset({"LIMIT", "OFFSET", "INTERVAL", "TOP"})


class SqlFile(NamedTuple):
    text: str
    dialect: str
    vars: Vars
    template: Template


def plain_sql(file: SqlFile) -> Rendered:
    text, dialect, unset = file.text, file.dialect, Unset()
    values = dict(file.template.defaults) | dict(file.vars)
    texts = [text]
    if _JINJA.search(text):
        rendered = _rendered(file, values)
        if not rendered.problem:
            texts, unset = [rendered.text, *rendered.alternatives], rendered.unset
        # Plain SQL may hold `LIKE '{%'`.
        elif rendered.problem.code != ProblemCode.TEMPLATE_ERROR or _JINJA.search(
            code_only(text, dialect)
        ):
            return rendered
    texts = [_filled(each, dialect, values, unset) for each in texts]
    texts = [sqlmesh.as_statements(each, dialect, values, unset) for each in texts]
    first, *others = (_with_constants(each, dialect) if unset else each for each in texts)
    return Rendered(first, unset, alternatives=tuple(others))


def _rendered(file: SqlFile, values: Mapping[str, object]) -> Rendered:
    includes = dict(file.template.includes)
    certain = render(file.text, values, includes)
    if not certain.problem or _BRANCH_IN_NAME.search(file.text):
        return certain
    every = render_branches(file.text, values, includes)
    if every is None:
        return certain
    texts = (every.text, *every.alternatives) if every.alternatives else ()
    return every if all(_can_run_again(text, file.dialect) for text in texts) else certain


def _can_run_again(text: str, dialect: str) -> bool:
    """The alternatives are read in turn, so a late USE would apply to the next one's start."""
    statements = (code_only(part, dialect) for _, part in split(text, dialect))
    changes = [_CHANGES_NAMES.search(each) is not None for each in statements]
    return changes == sorted(changes, reverse=True)


def _filled(text: str, dialect: str, values: Mapping[str, object], unset: Unset) -> str:
    def placeholder(found: re.Match[str]) -> str:
        name = (found[1] or found[2]).removeprefix("hivevar:").removeprefix("ctx.env.")
        return str(values[name]) if name in values else unset.word(name)

    def if_given(found: re.Match[str]) -> str:
        return str(values.get(found[1], found[0]))

    def field(found: re.Match[str]) -> str:
        return placeholder(found) if code[found.start()] == "{" else if_given(found)

    def in_path(found: re.Match[str]) -> str:
        return unset.word(found[1])

    def marker(found: re.Match[str]) -> str:
        if found[1] not in values or code[found.start()] != ":":
            return found[0]
        return "'" + re.sub(r"(['\\])", r"\\\1", str(values[found[1]])) + "'"

    text = _SNOWSQL.sub(if_given, _PLACEHOLDER.sub(placeholder, text))
    if _FIELD.search(text):
        code = code_only(text, dialect)
        text = _FIELD.sub(field, text)
        text = _PATH.sub(lambda path: _FIELD.sub(in_path, path[0]), text)
    if values and DIALECTS[dialect].lexing.notebook_cells:
        text = _WIDGET.sub(if_given, text)
        code = code_only(text, dialect)
        text = _MARKER.sub(marker, text)
    return text


def _with_constants(text: str, dialect: str) -> str:
    """In `WHERE day = {{ ds }}` and `LIMIT {{ n }}` the value makes no difference to lineage."""
    code = [token for token in tokens(text, dialect) if token.kind is not Kind.COMMENT]
    keys = [*(token.key for token in code), "", "", ""]
    pieces, start, in_condition = [], 0, [False]
    for at, token in enumerate(code):
        if token.key == "(":
            in_condition.append(in_condition[-1])
        elif token.key == ")" and len(in_condition) > 1:
            in_condition.pop()
        elif token.key in _CLAUSES or token.key in _CONDITIONS or token.key == ";":
            in_condition[-1] = token.key in _CONDITIONS
        elif UNSET_WORD.fullmatch(token.text) and keys[at + 1] not in (".", "("):
            before = keys[at - 1]
            is_compared = before in _COMPARING or (before == "AND" and keys[at - 3] == "BETWEEN")
            if before in _COUNTING or (is_compared and in_condition[-1]):
                pieces += [text[start : token.start], "0"]
                start = token.end
    return "".join([*pieces, text[start:]])
