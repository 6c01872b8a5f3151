"""Finds the literals that a script turns into names or runs as SQL."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from collector.analysis.sql.lexer import Kind, Token
from collector.analysis.sql.masking.string_values import Strings, Variables, Variant
from collector.analysis.sql.splitting import statement_ends
from collector.dialects import DIALECTS

_NAMING_CALLS = frozenset({"IDENTIFIER", "TABLE_CHANGES", "READ_FILES", "CLOUD_FILES"})
_NAMING_VARIABLES = frozenset({"DATASET_ID", "DATASET_PROJECT_ID"})
_PATH_OPTIONS = frozenset({"URI", "URIS", "PATH"})
_ROUTINES = frozenset({"PROCEDURE", "FUNCTION", "TASK"})
_DEFINING = frozenset({"CREATE", "DEFINE", "ALTER", "WITH"})
# Without one of these words or TABLE(, a text builds no name and runs no string.
DYNAMIC_WORDS = (
    _NAMING_CALLS | _NAMING_VARIABLES | _ROUTINES | {"IMMEDIATE", "TO_QUERY", "URI", "URIS"}
)

_BREAKS = frozenset({"BEGIN", "ATOMIC", "THEN", "ELSE", "DO", "LOOP", "REPEAT"})
_DECLARING = frozenset({"SET", "LET", "DECLARE", "VAR", "VARIABLE", "OR", "REPLACE", "@"})
_NOT_ASSIGNING = frozenset({"CREATE", "ALTER", "INSERT", "UPDATE", "MERGE", "SELECT", "WITH"})
_MAX_CALL_DEPTH = 8
# Procedures are read again at each call, up to this many times the text's length in all.
_MAX_WORK = 200


@cache
def dynamic_words(dialect: str) -> frozenset[str]:
    return DYNAMIC_WORDS | DIALECTS[dialect].statements.naming_words


class EmbeddedSql(NamedTuple):
    """SQL in a string, and the variables that it can see."""

    sql: Variant
    variables: Variables


class _Procedure(NamedTuple):
    # With the values of each one's default.
    parameters: Variables
    body: range | int


class DynamicSql:
    """Collects a script's built `names` and the SQL that it `runs`. `code` holds no comments."""

    def __init__(self, code: Sequence[Token], strings: Strings, dialect: str) -> None:
        self._code, self._strings = code, strings
        self._traits = DIALECTS[dialect].statements
        self._file_readers = DIALECTS[dialect].queries.file_readers
        self._procedures: dict[str, _Procedure] = {}
        has_procedures = any(token.key == "PROCEDURE" for token in code)
        self._ends = list(statement_ends(code, dialect)) if has_procedures else []
        self._work, self._depth = _MAX_WORK * len(code), 0
        self.names: list[Variant] = []
        self.runs: list[EmbeddedSql] = []
        # Queries that run on another database.
        self.external: list[Variant] = []
        self._read(range(len(code)))

    def _key(self, index: int) -> str:
        return self._code[index].key if 0 <= index < len(self._code) else ";"

    def _read(self, span: range) -> None:
        start = span.start
        for end in (*(i for i in self._strings.outermost(span) if self._key(i) == ";"), span.stop):
            self._statement(range(start, end))
            start = end + 1

    def _statement(self, span: range) -> None:
        top = list(self._strings.outermost(span))
        keys = [self._key(index) for index in top]
        for index in span[1:]:
            if self._code[index].key == "(":
                self._bracket(index)
        if not _ROUTINES.isdisjoint(keys) and not _DEFINING.isdisjoint(keys):
            self._routine(top, keys)
        if "IMMEDIATE" in keys:
            self._immediate(range(top[keys.index("IMMEDIATE")] + 1, span.stop))
        if not self._traits.naming_words.isdisjoint(keys):
            self._own_statement(top, keys, span.stop)
        if "CALL" in keys:
            self._call(top[keys.index("CALL") :])
        self._assignment(top, keys, span.stop)

    def _own_statement(self, top: list[int], keys: list[str], end: int) -> None:
        """DO, EXECUTE, UNLOAD, the path of COPY … TO, and the schemas of a search path."""
        in_path = False
        for index, key in zip(top, keys, strict=True):
            before, own = self._key(index - 1), range(index, index + 1)
            if key in ("SEARCH_PATH", "SCHEMA") and before in ("SET", "LOCAL", "SESSION"):
                in_path = "UPDATE" not in keys
            elif key == "EXECUTE" and self._traits.plpgsql:
                self._immediate(range(index + 1, end))
            elif key == "(" and before == "UNLOAD":
                self._run(self._strings.inside(index))
            elif self._code[index].kind is not Kind.STRING:
                continue
            elif "DO" in (keys[0], before) and before != "LANGUAGE":
                self._run(own)
            elif (
                before in ("LANGUAGE", "ATTACH")
                or (in_path and before in ("=", "TO", ","))
                or (before == "TO" and ("COPY" in keys or "UNLOAD" in keys))
            ) and "=" not in self._code[index].text.partition("/")[0]:
                self.names += self._strings.evaluate(own)

    def _immediate(self, span: range) -> None:
        """What follows EXECUTE IMMEDIATE."""
        top = list(self._strings.outermost(span))
        sql = self._strings.split(span, ("USING", "INTO", "END"))[0]
        using = next((i for i in top if self._key(i) == "USING"), span.stop)
        self._run(sql, self._bound(range(using + 1, span.stop)))

    def _bound(self, using: range) -> Variables:
        """The values of a USING clause: by position, as `?1`, and by alias or variable name."""
        strings, bound = self._strings, {}
        if (
            using
            and self._key(using.start) == "("
            and strings.inside(using.start).stop == using.stop - 1
        ):
            using = strings.inside(using.start)
        for position, given in enumerate(filter(None, strings.arguments(using)), 1):
            value = given[:-2] if self._key(given[-1] - 1) == "AS" else given
            bound[f"?{position}"] = bound[self._key(given[-1])] = strings.evaluate(value)
        return bound

    def _run(self, span: range, bound: Variables | None = None) -> None:
        variables = {**self._strings.variables, **bound} if bound else self._strings.variables
        self.runs += (EmbeddedSql(sql, variables) for sql in self._strings.evaluate(span))

    def _bracket(self, opening: int) -> None:
        strings, name = self._strings, self._key(opening - 1)
        if (self._key(opening + 1), self._key(opening + 2)) == ("EXECUTE", "IMMEDIATE"):
            self._immediate(strings.inside(opening)[2:])
        elif name in _NAMING_CALLS or name in ("TABLE", "TO_QUERY"):
            first = strings.arguments(strings.inside(opening))[0]
            if self._key(first.start + 1) == "=>":
                first = first[2:]
            if name == "TO_QUERY":
                self._run(first)
            else:
                self.names += strings.evaluate(first)
        elif name == "EXTERNAL_QUERY" and self._traits.external_queries:
            connection, *others = map(strings.evaluate, strings.arguments(strings.inside(opening)))
            self.names += connection
            self.external += others[0] if others else ()
        elif name in self._file_readers:
            self._paths(strings.arguments(strings.inside(opening))[0])
        elif name == "SET_CONFIG" and name in self._traits.naming_words:
            setting, *values = map(strings.evaluate, strings.arguments(strings.inside(opening)))
            if values and list(map(strings.text, setting)) == ["search_path"]:
                self.names += setting + values[0]
        elif name in ("OPTIONS", "FILES"):
            for option in strings.arguments(strings.inside(opening)):
                if self._key(option.start) in _PATH_OPTIONS:
                    self._paths(option[2:] if self._key(option.start + 1) == "=" else option[1:])

    def _paths(self, value: range) -> None:
        strings = self._strings
        listed = next((index for index in value[:2] if self._key(index) == "["), None)
        for path in [value] if listed is None else strings.arguments(strings.inside(listed)):
            self.names += strings.evaluate(path)

    def _signature(self, top: list[int]) -> tuple[str, list[range]]:
        """The name before the first bracket, and what is in the bracket."""
        opening = next((index for index in top[1:] if self._key(index) == "("), None)
        if opening is None:
            return "", []
        name = self._code[opening - 1].text.strip('`"').rpartition(".")[2].upper()
        return name, self._strings.arguments(self._strings.inside(opening))

    def _routine(self, top: list[int], keys: list[str]) -> None:
        if "LANGUAGE" in keys:
            named = top[keys.index("LANGUAGE") :][1:2]
            language = "".join(self._code[index].text for index in named).upper()
            if language.strip("'") not in ("SQL", "PLPGSQL"):
                return
            if language.startswith("'"):
                self.names += self._strings.evaluate(range(named[0], named[0] + 1))
        body: range | int | None = None
        for index in top:
            if self._key(index) in ("BEGIN", "DECLARE", "SELECT") and self._ends:
                body = range(index, self._ends[bisect_left(self._ends, index)])
            elif self._code[index].kind is Kind.STRING and self._key(index - 1) == "AS":
                body = index
                self._run(range(index, index + 1))
            if body is not None and "PROCEDURE" in keys and index < top[keys.index("PROCEDURE")]:
                body = None
            elif body is not None:
                break
        if body is not None and "PROCEDURE" in keys:
            name, given = self._signature(top[keys.index("PROCEDURE") :])
            self._procedures[name] = _Procedure(dict(map(self._parameter, given)), body)

    def _parameter(self, span: range) -> tuple[str, list[Variant]]:
        name = self._key(span.start + (self._key(span.start) in ("IN", "OUT", "INOUT")))
        start = next((i + 1 for i in span if self._key(i) == "DEFAULT"), span.stop)
        stop = next((i for i in span[1:] if self._key(i) == "COMMENT"), span.stop)
        return name, self._strings.evaluate(range(start, stop))

    def _call(self, top: list[int]) -> None:
        name, arguments = self._signature(top)
        if name not in self._procedures:
            return
        parameters, body = self._procedures[name]
        values = dict(parameters)
        for parameter, argument in zip(parameters, filter(None, arguments), strict=False):
            if self._key(argument.start + 1) == "=>":
                parameter, argument = self._key(argument.start), argument[2:]
            values[parameter] = self._strings.evaluate(argument)
        for parameter, variants in values.items():
            self._strings.assign(parameter, variants)
        if isinstance(body, int):
            self._run(range(body, body + 1))
        elif self._depth < _MAX_CALL_DEPTH and self._work > 0:
            self._work -= len(body)
            self._depth += 1
            self._read(body)
            self._depth -= 1

    def _assignment(self, top: list[int], keys: list[str], end: int) -> None:
        start = 0
        for place, key in enumerate(keys):
            if key in _BREAKS or key == "DECLARE":
                start = place + (key != "DECLARE")
            elif key in (":=", "DEFAULT", "=") and start < place:
                declares = keys[start] in _DECLARING
                assigns = key != "=" or (self._traits.plpgsql and place == start + 1)
                if declares or (assigns and keys[start] not in _NOT_ASSIGNING):
                    targets = [i for i in top[start:place] if self._key(i) not in _DECLARING]
                    self._assign(targets, range(top[place] + 1, end))
                    return

    def _assign(self, targets: list[int], value: range) -> None:
        strings = self._strings
        if not targets or not value:
            return
        names, values = [], []
        if self._key(targets[0]) == self._key(value.start) == "(":
            names = [
                self._key(name.start) for name in strings.arguments(strings.inside(targets[0]))
            ]
            values = [strings.evaluate(v) for v in strings.arguments(strings.inside(value.start))]
        else:
            # Databricks has SET VAR a = 'x', b = 'y'.
            first, *others = strings.arguments(value)
            listed = (i for i in targets if i == targets[0] or self._key(i - 1) in (",", "."))
            names = [self._key(index) for index in listed]
            values = [strings.evaluate(first)] * len(names)
            for other in others:
                names.append(self._key(other.start))
                values.append(strings.evaluate(other[2:]))
        for name, variants in zip(names, values, strict=False):
            strings.assign(name, variants)
            if name in _NAMING_VARIABLES and self._key(targets[0] - 1) == "@":
                self.names += variants
