"""Repairs for the SQL standard's JSON functions, table functions and literals."""

from collections.abc import Iterator

from sqlglot.tokenizer_core import Token, TokenType

from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.marks import made, plain_call
from collector.analysis.sql.syntax.repairs.common import Repairs
from collector.analysis.sql.syntax.tokens import is_word

_BEFORE_A_JSON_ARGUMENT = (",", ":", "VALUE", "PASSING", "DEFAULT")
_JSON_OPTIONS = ("AS", "FORMAT", "RETURNING", "WITH", "WITHOUT", "KEEP", "OMIT", "EMPTY", "ON")
_JSON_OUTCOMES = ("NULL", "ERROR", "ABSENT", "TRUE", "FALSE", "UNKNOWN")
_BEFORE_A_QUERY = ("", "(", ")", "UNION", "ALL", "DISTINCT", "EXCEPT", "INTERSECT")


class StandardFunctionRepairs(Repairs):
    def whole_number(self, at: int) -> None:
        """sqlglot ends `1_000` and `0b11` at the first character that is no digit."""
        end = at + 1
        while self._word(end) and self._tokens.continues_number(end):
            end += 1
        if end > at + 1:
            self.replace_tokens(at + 1, end, [])

    def json_function(self, at: int) -> None:
        """`JSON_VALUE(a, '$.b' RETURNING int DEFAULT c ON EMPTY)` becomes a call of a and c."""
        if self._word(at + 1) != "(":
            return
        arguments: list[Token] = []
        for start, end in self._json_arguments(self._cursor(at + 1).bracket()):
            arguments += [*made(","), *self._repaired(start, end)]
        call = [plain_call(self._items[at]), *made("("), *arguments[1:], *made(")")]
        self.replace_tokens(at, self._tokens.closer[at + 1] + 1, call)

    def _json_arguments(self, inside: Cursor) -> Iterator[tuple[int, int]]:
        while inside:
            if inside.peek(1) not in ("", ".", "||", *_BEFORE_A_JSON_ARGUMENT):
                inside.take("KEY")
            start = inside.at
            # The first word is a name, even if it is spelt `value` or `format`.
            if inside.peek() != "CASE":
                inside.skip()
            inside.until(*_BEFORE_A_JSON_ARGUMENT, *_JSON_OPTIONS)
            has_outcome = inside.peek() == "ON" and self._words[inside.at - 1] in _JSON_OUTCOMES
            if start < inside.at - has_outcome:
                yield start, inside.at - has_outcome
            inside.until(*_BEFORE_A_JSON_ARGUMENT)
            inside.take_any(_BEFORE_A_JSON_ARGUMENT)

    def table_function(self, at: int) -> None:
        """`TABLE(f(…))` becomes the query that a built-in f stands for, or else `f(…)`."""
        if self._word(at + 1) != "(":
            if self._word(at - 1) in _BEFORE_A_QUERY and is_word(self._word(at + 1)):
                self.replace_tokens(at, at + 1, made("SELECT", "*", "FROM"))
            return
        call = self._cursor(at + 1).bracket()
        if call.peek() == "SEQUENCE":
            query = made("(", "SELECT", "NULL", "AS", "sequential_number", ")")
        elif call.take("EXCLUDE_COLUMNS"):
            query = self._without_columns(call.bracket())
        else:
            query = self._repaired(call.at, call.end)
        self.replace_tokens(at, call.end + 1, query)

    def _without_columns(self, arguments: Cursor) -> list[Token]:
        after_table, after_descriptor = arguments.after("TABLE"), arguments.after("DESCRIPTOR")
        if after_table is None or after_descriptor is None:
            raise arguments.error("expected TABLE and DESCRIPTOR")
        table, columns = after_table.bracket(), after_descriptor.bracket()
        around = table.sees_query()
        return [
            *made("(", "SELECT", "*"),
            Token(TokenType.EXCEPT, "EXCEPT"),
            *self._items[columns.at - 1 : columns.end + 1],
            *made("FROM"),
            *self._repaired(table.at - around, table.end + around),
            *made(")"),
        ]
