"""Splits a script into its top-level statements."""

import re
from collections.abc import Iterator, Sequence

from collector.analysis.sql.lexer import Kind, Token, tokens
from collector.dialects import DIALECTS

CELL_BREAK = re.compile(r"--\s*COMMAND\s+-{3,}\s*")
_TRANSACTION = frozenset({";", "TRANSACTION", "TRAN", "WORK", "NAME", "ISOLATION", "READ"})
# Blocks whose first word is followed by a condition, and words that go on with another one.
_CONDITIONAL = frozenset({"IF", "WHILE", "FOR", "CASE"})
_CONTINUING = frozenset({"ELSEIF", "WHEN", "EXCEPTION"})
_AFTER_END = frozenset({";", "IF", "WHILE", "FOR", "CASE", "LOOP", "REPEAT"})
_WITH_BODY = frozenset({"PROCEDURE", "TASK", "HANDLER", "ALERT"})
_NO_BODY = frozenset({"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "DROP", "GRANT", "SHOW"})
_BEFORE_NAME = frozenset({".", ",", ":", "AS", "BY", "SELECT", "=", "<", ">", "+", "-"})


class _Blocks:
    """Finds the semicolons that are outside every BEGIN … END or other block."""

    def __init__(self, code: Sequence[Token], dialect: str) -> None:
        self._keys = [*(token.key for token in code), ";", ";"]
        self._size = len(code)
        self._declares_blocks = DIALECTS[dialect].statements.declare_sections
        self._atomic_functions = DIALECTS[dialect].statements.plpgsql
        self._depth = 0
        # A DECLARE section has opened the block that the next BEGIN belongs to.
        self._declaring = False

    def ends(self) -> Iterator[int]:
        index = 0
        while index < self._size:
            if self._keys[index] != ";":
                index = self._statement(index)
                continue
            if not self._depth:
                yield index
            index += 1
        yield self._size

    def _statement(self, index: int) -> int:
        """Reads from a statement's first word to its semicolon, or to a statement inside it."""
        key, following = self._keys[index : index + 2]
        if key == "BEGIN" and following not in _TRANSACTION:
            self._depth += not self._declaring
            self._declaring = False
            return index + 1 + (following == "ATOMIC")
        if key == "DECLARE" and self._declares_blocks:
            self._depth += not self._declaring
            self._declaring = True
            return index + 1
        if self._declaring:
            return self._keys.index(";", index)
        if key == "END":
            self._depth = max(self._depth - 1, 0)
            return self._keys.index(";", index)
        if key in ("LOOP", "REPEAT", "ELSE"):
            self._depth += key != "ELSE"
            return index + 1
        if following == ":":
            return index + 2
        if key in _CONDITIONAL or (key in _CONTINUING and self._depth):
            self._depth += key in _CONDITIONAL
            return self._condition(index + 1)
        return self._ordinary(index)

    def _condition(self, start: int) -> int:
        cases = 0
        for index in range(start, self._size):
            key = self._keys[index]
            cases += (key == "CASE") - (key == "END" and cases > 0)
            if key == ";":
                return index
            if key in ("THEN", "DO", "LOOP") and not cases:
                return index + 1
        return self._size

    def _ordinary(self, start: int) -> int:
        keys, nesting, has_body, may_have_body = self._keys, 0, False, True
        for index in range(start, self._size):
            key = keys[index]
            if key == ";":
                return index
            if key in ("(", "CASE"):
                nesting += 1
            elif nesting:
                nesting -= key in (")", "END")
            elif key in _WITH_BODY or (key == "FUNCTION" and self._atomic_functions):
                has_body = may_have_body
            elif key in _NO_BODY:
                has_body = may_have_body = False
            elif (has_body and key in ("BEGIN", "DECLARE") and keys[index - 1] != ".") or (
                key == "END" and self._closes_block(index)
            ):
                return index
        return self._size

    def _closes_block(self, index: int) -> bool:
        """Whether END follows a last statement that has no semicolon, and is no column."""
        before, after = self._keys[index - 1], self._keys[index + 1]
        return self._depth > 0 and before not in _BEFORE_NAME and after in _AFTER_END


def statement_ends(code: Sequence[Token], dialect: str) -> Iterator[int]:
    """Among tokens without comments: each semicolon outside all blocks, and then the end."""
    return _Blocks(code, dialect).ends()


def _cells(text: str, dialect: str) -> Iterator[list[Token]]:
    code: list[Token] = []
    for token in tokens(text, dialect):
        if token.kind is not Kind.COMMENT:
            code.append(token)
        elif DIALECTS[dialect].lexing.notebook_cells and CELL_BREAK.fullmatch(token.text):
            yield code
            code = []
    yield code


def split(text: str, dialect: str) -> Iterator[tuple[int, str]]:
    """Each top-level statement and its first line, without the comments and ; around it."""
    line, counted = 1, 0
    for code in _cells(text, dialect):
        first = 0
        for end in statement_ends(code, dialect):
            if first < end:
                start = code[first].start
                line += text.count("\n", counted, start)
                counted = start
                yield line, text[start : code[end - 1].end]
            first = end + 1
