"""Finds the procedures that no file calls. They are given a call, so that they are read."""

import re

from collector.analysis.sql.declarations import code_of, routines_in
from collector.analysis.sql.lexer import Kind, Token, value_of
from collector.dialects import Dialect
from collector.model.routines import RoutineKind

_CALL = re.compile(r"(?i)\bCALL\s")
_PROCEDURE = re.compile(r"(?i)\bPROCEDURE\s")
_MOST_NAME_TOKENS = 15
_MOST_NESTED_STRINGS = 2
_Name = tuple[str, ...]


class Calls:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        # The names that are called, by their last part.
        self._called: dict[str, set[_Name]] = {}

    def read(self, text: str, depth: int = 0, inside: _Name = ()) -> None:
        """Also looks into strings, which may be a procedure's body. Recursion is no call."""
        code = code_of(text, self._dialect) if _CALL.search(text) else []
        for at, token in enumerate(code):
            if token.key in ("CALL", "PROCEDURE"):
                name = self._name(code[at + 1 : at + _MOST_NAME_TOKENS])
                if token.key == "PROCEDURE":
                    # A body in a string ends with it; after any other, a call may follow.
                    inside = name
                elif name and not (depth and name[-1:] == inside[-1:]):
                    self._called.setdefault(name[-1], set()).add(name)
            elif token.kind is Kind.STRING and depth < _MOST_NESTED_STRINGS:
                self.read(value_of(token.text, self._dialect.name), depth + 1, inside)

    def missing_call(self, statement: str) -> str | None:
        """A CALL with unknown arguments, if the statement creates a procedure that has none."""
        if not _PROCEDURE.search(statement, 0, 200):
            return None
        declared = next(routines_in(statement, self._dialect, None, None), None)
        routine = declared and declared.routine
        if not (declared and routine and routine.text and routine.kind == RoutineKind.PROCEDURE):
            return None
        name = tuple(part.casefold() for part in routine.name)
        for called in self._called.get(name[-1], ()):
            if all(a == b for a, b in zip(reversed(name), reversed(called), strict=False)):
                return None
        head = declared.head
        written = re.split(r"(?i)\bPROCEDURE\s++(?:IF\s++NOT\s++EXISTS\s)?", head, maxsplit=1)[-1]
        # The types tell overloads apart.
        types = routine.signature.split(",") if routine.signature else [""] * declared.parameters
        arguments = (f"CAST(NULL AS {type_})" if type_ else "NULL" for type_ in types)
        return f"CALL {written.partition('(')[0]}({', '.join(arguments)})"

    def _name(self, code: list[Token]) -> _Name:
        keys = [token.key for token in code]
        written = "".join(token.text for token in code[: keys.index("(")]) if "(" in keys else ""
        parts = self._dialect.parts(self._dialect.parse(written)) if written else ()
        return tuple(part.casefold() for part in parts)
