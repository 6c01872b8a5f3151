"""SQLMesh's files as plain SQL: `MODEL (name s.t); SELECT …` becomes a CREATE of s.t."""

import re
from collections.abc import Iterator, Mapping

from collector.analysis.sql.splitting import split
from collector.analysis.templates.masks import blank, code_only
from collector.analysis.templates.unset import Unset

_HEADER = re.compile(r"(?i)\s*+(MODEL|AUDIT|METRIC)\s*+\(")
_JINJA_MARK = re.compile(r"(?i)\bJINJA_(?:QUERY_BEGIN|STATEMENT_BEGIN|END)\b")
_VIRTUAL_MARK = re.compile(r"(?i)\bON_VIRTUAL_UPDATE_(?:BEGIN|END)\b")
_QUERY = re.compile(r"(?i)[\s(]*+(?:SELECT|WITH|FROM|VALUES)\b")
_DEFINITION = re.compile(r"(?is)@DEF\s*+\(\s*+(\w++)\s*+,(.*)\)")
_MACRO = re.compile(r"(?<!@)@(?:\{(\w++)\}|([A-Za-z_]\w*+)(\()?)")
_TIME = re.compile(r"(?i)(?:start|end|execution|latest)_(?:dt|date|ds|ts|tstz|hour|epoch|millis)")
_PROPERTY = re.compile(r"(?s)\s*+(\w++)(.*)")
_BRACKET_OR_COMMA = re.compile(r"[()\[\],]")
_LIST_MARK = re.compile(r"(?i)[()\[\],]|\b(?:SELECT(?:\s++DISTINCT)?|FROM)\b")
_COLUMN = r"""(?:[\w"`]++\.)*+([A-Za-z_]\w*+|"[^"]++"|`[^`]++`)"""
_CAST = re.compile(
    rf"(?is)\s*+(?:{_COLUMN}\s*+::\s*+\w++(?:\s*+\([\d\s,]*+\))?"
    rf"|(?:TRY_|SAFE_)?CAST\s*+\(\s*+{_COLUMN}\s++AS\s++\w++(?:\s*+\([\d\s,]*+\))?\s*+\))(\s*+)"
)
_VIEWS = ("VIEW", "EMBEDDED")
# Built-in macros that compute one value from all of their arguments.
_FUNCTIONS = frozenset(
    {"GENERATE_SURROGATE_KEY", "SAFE_ADD", "SAFE_SUB", "SAFE_DIV", "HAVERSINE_DISTANCE"}
    | {"AND", "OR"}
)


def as_statements(text: str, dialect: str, values: Mapping[str, object], unset: Unset) -> str:
    """Any other file's text is returned as it is. Statements stay on their lines."""
    code = code_only(text, dialect)
    header = _HEADER.match(code)
    if not header:
        return text
    if header[1].upper() != "MODEL":
        return ""
    spans = list(_arguments(code, header.end()))
    end = spans[-1][1] + 1
    properties = {
        found[1].lower(): text[found.start(2) : found.end(2)].strip()
        for span in spans
        if (found := _PROPERTY.match(code, *span))
    }
    macros = _Macros(dialect, values, unset)
    _, written = next(split(properties.get("name", ""), dialect), (0, ""))
    name = macros.values["this_model"] = macros.expanded(written.strip("'"))
    is_view = properties.get("kind", "VIEW").upper().startswith(_VIEWS)
    create = f"CREATE OR REPLACE {'VIEW' if is_view else 'TABLE'} {name} AS " if name else ""
    body = blank(text[:end]) + _VIRTUAL_MARK.sub(" ", _JINJA_MARK.sub(" ", text[end:]))

    pieces, at_line, is_audit = [], 1, False
    for line, statement in split(body, dialect):
        follows_audit, is_audit = is_audit, _HEADER.match(statement) is not None
        if defined := _DEFINITION.fullmatch(statement):
            macros.values[defined[1].lower()] = macros.expanded(defined[2].strip())
        elif not (is_audit or follows_audit):
            statement = macros.expanded(statement)
            if _QUERY.match(statement):
                statement, create = create + _with_cast_names(statement, dialect), ""
            pieces += ["\n" * (line - at_line), statement, ";"]
            at_line = max(line, at_line) + statement.count("\n")
    return "".join(pieces)


def _with_cast_names(query: str, dialect: str) -> str:
    """SQLMesh calls the column `id::INT` id, as few warehouses do."""
    code, pieces, done, depth = code_only(query, dialect), [], 0, 0
    item: int | None = None
    for mark in _LIST_MARK.finditer(code):
        sign = mark[0].upper()
        depth += (sign in ("(", "[")) - (sign in (")", "]"))
        if depth or sign in (")", "]"):
            continue
        if item is not None and (cast := _CAST.fullmatch(code, item, mark.start())):
            pieces += [query[done : cast.start(3)], f" AS {cast[1] or cast[2]}"]
            done = cast.start(3)
        goes_on = sign.startswith("SELECT") or (sign == "," and item is not None)
        item = mark.end() if goes_on else None
    return "".join([*pieces, query[done:]])


def _arguments(code: str, start: int) -> Iterator[tuple[int, int]]:
    """Where each item lies, from just after a bracket up to the one that closes it."""
    depth = 0
    for found in _BRACKET_OR_COMMA.finditer(code, start):
        depth += (found[0] in "([") - (found[0] in ")]")
        if depth < 0 or (found[0] == "," and not depth):
            yield start, found.start()
            start = found.end()
        if depth < 0:
            return
    yield start, len(code)


class _Macros:
    def __init__(self, dialect: str, values: Mapping[str, object], unset: Unset) -> None:
        self._dialect, self._unset = dialect, unset
        self._variables = {name.lower(): value for name, value in values.items()}
        # What @DEF has defined, as SQL.
        self.values: dict[str, str] = {}

    def expanded(self, text: str) -> str:
        code, pieces, at = code_only(text, self._dialect), [], 0
        while found := _MACRO.search(code, at):
            pieces.append(text[at : found.start()])
            name, at = found[1] or found[2], found.end()
            if not found[3]:
                is_part = "." in (code[at : at + 1], code[found.start() - 1 : found.start()])
                pieces.append(self._value(name, as_name=bool(found[1]) or is_part))
            elif name.upper() in _FUNCTIONS:
                pieces.append(f"sqlmesh_{name}(")
            else:
                spans = list(_arguments(code, at))
                pieces.append(self._call(name, [text[a:b].strip() for a, b in spans]))
                at = spans[-1][1] + 1
        return "".join([*pieces, text[at:]])

    def _value(self, name: str, *, as_name: bool) -> str:
        key = name.lower()
        if key in self.values:
            return self.values[key].strip("'") if as_name else self.values[key]
        if key in self._variables:
            value = self._variables[key]
            is_string = isinstance(value, str) and not as_name
            return "'" + str(value).replace("'", "") + "'" if is_string else str(value)
        return "NULL" if _TIME.fullmatch(name) and not as_name else self._unset.word(name)

    def _call(self, name: str, arguments: list[str]) -> str:
        if name.upper() == "VAR":
            variable = arguments[0].strip("'\"")
            if variable.lower() in self._variables or len(arguments) == 1:
                return self._value(variable, as_name=False)
            return arguments[1]
        return self._unset.word(f"@{name}()", " ".join(arguments))
