"""Finds the literals whose place in a statement makes them name a table, path or column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from collector.analysis.sql.lexer import Kind, Token
from collector.analysis.sql.masking.keys import Keys, may_have_keys
from collector.dialects import DIALECTS


class Role(Enum):
    # A table, a path or a part of one.
    NAME = "name"
    # A value that names or counts columns.
    COLUMN = "column"
    # A position in the select list, if it is a small whole number.
    ORDINAL = "ordinal"
    # A field's name, or a path of them.
    KEY = "key"
    # A field's name if it is one word, and otherwise a value.
    PLAIN_KEY = "plain key"
    # The format of files, which says whether their columns have names.
    FORMAT = "format"


_BEFORE_TABLE = frozenset(
    {"FROM", "JOIN", "INTO", "TABLE", "VIEW", "UPDATE", "MERGE", "INSERT", "DELETE", "USING"}
    | {"CLONE", "COPY", "EXISTS", "DIRECTORY", "OVERWRITE", "STREAM", "USE", "CATALOG"}
    | {"SCHEMA", "DATABASE", "MODEL", "CALL", "INPATH"}
)
_FROM_A_VALUE = frozenset(
    {"EXTRACT", "DATE_PART", "TRIM", "BTRIM", "SUBSTRING", "SUBSTR", "OVERLAY", "POSITION"}
)
_NAMING_FUNCTIONS = frozenset(
    {"READ_FILES", "CLOUD_FILES", "TABLE_CHANGES", "EVENT_LOG", "READ_STATESTORE"}
)
_SCHEMA_FUNCTIONS = frozenset({"FROM_JSON", "FROM_CSV", "FROM_XML"})
_PATH_OPTIONS = frozenset({"URI", "URIS", "PATH"})
_ENDS_DEFINITION = frozenset(
    {"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "WHERE", "BEGIN", "RETURN", "RETURNS"}
)
_ENDS_KEYS = frozenset(
    {"SELECT", "FROM", "WHERE", "HAVING", "QUALIFY", "LIMIT", "OFFSET", "FETCH", "VALUES", "|>"}
    | {"MEASURES"}
)
_BEFORE_KEYS = frozenset({"GROUP", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE"})
_GROUPING = frozenset({"BY", ",", "(", "ROLLUP", "CUBE", "SETS"})
_OPERATORS = frozenset(
    {*"+-*/%<>=&|^", "||", "::", "<=", ">=", "!=", "IN", "NOT", "BETWEEN", "IS", "LIKE"}
)
_GENERIC_TYPES = ("STRUCT", "MAP", "ARRAY")

_TRIGGER_WORDS = frozenset(
    {"PIVOT", "UNPIVOT", "ILIKE", "STACK", "NAMED_STRUCT", "OPTIONS", "FILES", "LOCATION", "URL"}
    | {"RANGE_SESSIONIZE", "REFERENCE"}
    | _NAMING_FUNCTIONS
    | _SCHEMA_FUNCTIONS
)
_BEFORE_NAME = (*_BEFORE_TABLE, ".")
_CHANGES = ("DELETE", "UPDATE")
_CONSTANT_FILTER = re.compile(r"WHERE\s++0\s*+=\s*+0\s*+(?:;|\Z)")
_PICKS_COLUMNS = re.compile(r"COLUMNS|[{#]|\*\s*+(?:NOT|LIKE|SIMILAR)|,\s*+'")
_ORDINAL = re.compile(r"[Y,(]\s*+0")


@dataclass(slots=True)
class _Frame:
    """What is known inside one pair of brackets."""

    opener: str = ""
    argument: int = 0
    # How deep in the angle brackets of a type, whose commas do not separate arguments.
    angles: int = 0
    option: str = ""
    # Directly in a GROUP BY or ORDER BY list.
    keys: bool = False
    defining: bool = False
    # Directly in a FROM clause, in `PIVOT t ON …`, or in a select item that has COLUMNS(…).
    tables: bool = False
    pivoting: bool = False
    patterned: bool = False
    # In the brackets of `v #> ARRAY['a', 'b']`.
    is_path: bool = False
    # The role of every literal in here.
    role: Role | None = None


class _Walk:
    def __init__(self, tokens: Sequence[Token], dialect: str) -> None:
        self._tokens = tokens
        self._lexing = DIALECTS[dialect].lexing
        self._queries = DIALECTS[dialect].queries
        self._keys = Keys(tokens, dialect)
        self._frames = [_Frame()]
        self._executing = False
        self._changes = any(token.key in _CHANGES for token in tokens)
        self.roles: dict[int, Role] = {}

    def key(self, index: int) -> str:
        return self._tokens[index].key if 0 <= index < len(self._tokens) else ";"

    def run(self) -> None:
        for index, token in enumerate(self._tokens):
            frame = self._frames[-1]
            if token.kind is Kind.STRING:
                role = frame.role or self._string(index, frame)
            elif token.kind is Kind.NUMBER:
                role = frame.role or self._number(index, frame)
            else:
                self._code(index, token.key, frame)
                continue
            if role:
                self.roles[index] = role

    def _code(self, index: int, key: str, frame: _Frame) -> None:
        if self._queries.column_patterns:
            is_from = key == "FROM" and self.key(index - 1) != "DISTINCT"
            frame.tables = is_from or (frame.tables and key not in (*_ENDS_KEYS, "BY", "SET"))
            frame.pivoting = key == "PIVOT" or (frame.pivoting and key != "USING")
            for around in self._frames if key == "COLUMNS" else ():
                around.patterned = True
        if key in ("(", "[", "{"):
            self._frames.append(self._opened(index, frame))
        elif key in (")", "]", "}"):
            if len(self._frames) > 1:
                self._frames.pop()
        elif key == "<":
            frame.angles += self.key(index - 1) in _GENERIC_TYPES
        elif key == ">":
            frame.angles -= frame.angles > 0
        elif key == ",":
            frame.argument += not frame.angles
            frame.option = ""
        elif key in ("=", "=>"):
            frame.option = self.key(index - 1)
        elif key == ";":
            self._frames, self._executing = [_Frame()], False
        elif key == "FOR":
            frame.option = key
        elif key == "BY":
            frame.keys = self.key(index - 1) in _BEFORE_KEYS and frame.opener != "OVER"
        elif key in ("CREATE", "ALTER"):
            frame.defining = True
        elif key in ("IMMEDIATE", "EXECUTE"):
            self._executing = True
        elif key == "-" and self._lexing.hyphens_in_names:
            self._hyphenated(index)
        elif self.key(index - 1) != ".":
            frame.keys &= key not in _ENDS_KEYS
            frame.defining &= key not in _ENDS_DEFINITION
            if key == "SELECT":
                frame.role, frame.opener = None, ""

    def _opened(self, index: int, outer: _Frame) -> _Frame:
        before = self.key(index - 1)
        is_round = self.key(index) == "("
        frame = _Frame(before if is_round else "", role=outer.role)
        frame.keys = outer.keys and is_round and before in _GROUPING
        if self.key(index) == "{":
            frame.opener = "MAP" if before == "MAP" else "{"
        frame.is_path = self._keys.lists_keys(index)
        if (self._queries.column_patterns and before == "COLUMNS") or (
            before == "IN" and outer.pivoting
        ):
            frame.role = Role.COLUMN
        elif before == "NULLS":
            frame.opener = self.key(index - 3)
        elif before == "IN" and outer.opener in ("PIVOT", "UNPIVOT") and outer.option == "FOR":
            frame.role = Role.COLUMN
        elif outer.opener in ("OPTIONS", "FILES") and outer.option in ("URI", "URIS"):
            frame.role = None if is_round else Role.NAME
        return frame

    def _string(self, index: int, frame: _Frame) -> Role | None:
        before = self.key(index - 1)
        if frame.is_path or self._keys.is_key(index, frame.opener, frame.argument, frame.option):
            return Role.KEY
        if self._keys.is_subtracted(index):
            return Role.PLAIN_KEY
        if self._follows_table_word(index, frame) or before == ".":
            return Role.NAME
        if frame.tables and before == "," and frame.opener not in _FROM_A_VALUE:
            return Role.NAME
        if frame.opener == "SYSTEM$REFERENCE":
            return Role.NAME if frame.argument == 1 else None
        option = self._option(index)
        is_read = frame.opener == "OPTIONS" and self._frames[0].defining
        if option == "FORMAT" and (is_read or frame.opener in ("FILES", *_NAMING_FUNCTIONS)):
            return Role.FORMAT
        if frame.opener in ("OPTIONS", "FILES") and not self._is_option_key(index):
            return Role.NAME if option in _PATH_OPTIONS else None
        if frame.opener == "OPTIONS":
            return Role.COLUMN if self._tokens[index].text[1:-1].upper() == "PATH" else None
        if frame.defining and option in ("LOCATION", "URL"):
            return Role.NAME
        if frame.opener == "READ_KAFKA":
            return Role.NAME if option in ("BOOTSTRAPSERVERS", "SUBSCRIBE") else None
        if frame.opener in _NAMING_FUNCTIONS:
            if option == "PATH" or (frame.argument == 0 and not frame.option):
                return Role.NAME
            return Role.COLUMN if option == "SCHEMA" else None
        return Role.COLUMN if self._names_columns(index, frame) else None

    def _names_columns(self, index: int, frame: _Frame) -> bool:
        before = self.key(index - 1)
        if self._queries.column_patterns:
            star = self.key(index - 2 - (before == "TO") - (self.key(index - 2) == "NOT"))
            is_pattern = star == "*" and before in ("LIKE", "ILIKE", "TO")
            return is_pattern or (frame.patterned and before == "AS")
        if frame.opener == "RANGE_SESSIONIZE":
            return frame.argument < 2
        if frame.opener in _SCHEMA_FUNCTIONS:
            return frame.argument == 1
        return before == "ILIKE" and self.key(index - 2) == "*"

    def _option(self, index: int) -> str:
        """The key of which this literal is the value, written with or without a sign."""
        index -= 2 if self.key(index - 1) in ("=", "=>") else 1
        token = self._tokens[max(index, 0)]
        return token.key or token.text[1:-1].upper()

    def _is_option_key(self, index: int) -> bool:
        return self.key(index - 1) in ("(", ",")

    def _follows_table_word(self, index: int, frame: _Frame) -> bool:
        before = self.key(index - 1)
        if before == "FROM":
            return frame.opener not in _FROM_A_VALUE and self.key(index - 2) != "DISTINCT"
        return before in _BEFORE_TABLE and not (before == "USING" and self._executing)

    def _number(self, index: int, frame: _Frame) -> Role | None:
        before = self.key(index - 1)
        if (frame.opener == "STACK" and before == "(") or (
            before == "#" and self._queries.column_patterns
        ):
            return Role.ORDINAL
        if frame.keys and before in ("BY", ",", "(") and self.key(index + 1) not in _OPERATORS:
            return Role.ORDINAL
        # Whether `WHERE 1 = 1` holds decides what a DELETE or UPDATE leaves.
        first = index - 2 * (before == "=")
        around = self.key(first - 1), self.key(first + 1), self.key(first + 3)
        if self._changes and around == ("WHERE", "=", ";"):
            both = {token.kind for token in self._tokens[first : first + 3 : 2]}
            return Role.ORDINAL if both == {Kind.NUMBER} else None
        return None

    def _hyphenated(self, dash: int) -> None:
        """Keeps the numbers of a name such as my-project-42, which is no subtraction."""
        tokens, first = self._tokens, dash - 1
        if first < 0 or tokens[first].kind is not Kind.WORD or self.key(first - 1) == "-":
            return
        last = first
        while (
            last + 2 < len(tokens)
            and tokens[last + 1].key == "-"
            and tokens[last + 2].kind in (Kind.WORD, Kind.NUMBER)
            and tokens[last].end + 1 == tokens[last + 2].start
        ):
            last += 2
        head = first - 2 if self.key(first - 1) in (".", ":") else first
        head -= 2 if self.key(head - 1) == "." else 0
        dotted = self.key(last + 1) == "." and (
            tokens[last].kind is Kind.NUMBER or self.key(last + 3) == "."
        )
        if dotted or self._follows_table_word(head, self._frames[-1]):
            for index in range(first, last + 1):
                if tokens[index].kind is Kind.NUMBER:
                    self.roles[index] = Role.NAME


def find_roles(tokens: Sequence[Token], dialect: str) -> dict[int, Role]:
    """Roles by position in `tokens`, which holds no comments."""
    walk = _Walk(tokens, dialect)
    walk.run()
    return walk.roles


def may_have_roles(outline: str, words: set[str], dialect: str) -> bool:
    """A quick test of upper-case text whose strings are '?' and whose numbers are 0."""
    lexing = DIALECTS[dialect].lexing
    if not _TRIGGER_WORDS.isdisjoint(words) or (lexing.hyphens_in_names and "-0" in outline):
        return True
    if may_have_keys(outline, words, dialect):
        return True
    if DIALECTS[dialect].queries.column_patterns and _PICKS_COLUMNS.search(outline):
        return True
    if "BY" in words and _ORDINAL.search(outline, outline.find("BY")):
        return True
    if not words.isdisjoint(_CHANGES) and _CONSTANT_FILTER.search(outline):
        return True
    return any(code.rstrip().endswith(_BEFORE_NAME) for code in outline.split("'?'")[:-1])
