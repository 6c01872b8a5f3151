"""Repairs to expressions, which a dialect chooses by name."""

from sqlglot.tokenizer_core import TokenType

from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.marks import FILTER_ARGUMENT, GROUP_ARGUMENT, WITH_CALL, made
from collector.analysis.sql.syntax.repairs.common import AFTER_A_NAME, AFTER_A_TABLE, Repairs
from collector.analysis.sql.syntax.tokens import NAME, is_word

_FORMATTED_TYPES = ("STRING", "BYTES", "DATE", "DATETIME", "TIME", "TIMESTAMP")


class ExpressionRepairs(Repairs):
    def counting_from(self, at: int) -> None:
        """Snowflake's `NTH_VALUE(a, 2) FROM FIRST`."""
        is_window = self._word(at + 1) in ("OVER", "IGNORE", "RESPECT")
        if is_window and self._word(at - 1) == "FROM":
            self.replace_tokens(at - 1, at + 1, [])

    def prior(self, at: int) -> None:
        """PRIOR changes the row, not the column; sqlglot reads it only in CONNECT BY."""
        following = self._word(at + 1)
        is_operator = is_word(following) and following not in AFTER_A_NAME | AFTER_A_TABLE
        if is_operator and "CONNECT BY" in self._words[self._start : self._end]:
            self.replace_tokens(at, at + 1, [])

    def spread(self, at: int) -> None:
        """`** items` gives an array's elements as arguments."""
        if self._word(at + 1) == "*" and self._word(at - 1) in ("(", "[", ","):
            self.replace_tokens(at, at + 2, [])

    def safe(self, at: int) -> None:
        """The prefix SAFE changes only a function's errors."""
        end = at + 1
        while self._word(end) == ".":
            end += 2
        if end > at + 1 and self._word(end) == "(":
            self.replace_tokens(at, at + 2, [])

    def aggregate_clause(self, at: int) -> None:
        """`SUM(x WHERE c)` and `AVG(SUM(x) GROUP BY k HAVING c)` get named arguments instead."""
        word, start = self._words[at], self._start_of_arguments(at)
        if start is None:
            return
        earlier = Cursor(self._tokens, start, at)
        is_grouped = earlier.after("GROUP BY") is not None
        if word == "ORDER BY" and (is_grouped or earlier.after("WHERE")):
            # sqlglot takes no order after a named argument.
            self.replace_tokens(at, at, made(",", "NULL"))
        elif word in ("WHERE", "GROUP BY") or (word == "HAVING" and is_grouped):
            clause = Cursor(self._tokens, at + 1, self._tokens.closer[start - 1])
            for key in clause.until("HAVING", "ORDER BY").split()[1:]:
                self._items[key.at - 1].token_type = TokenType.DPIPE
            name = GROUP_ARGUMENT if word == "GROUP BY" else FILTER_ARGUMENT
            first = at - 2 if self._word(at - 1) == "NULLS" else at
            self.replace_tokens(first, at + 1, made(",", name, "=>"))

    def _start_of_arguments(self, at: int) -> int | None:
        """Where the bracket around this word starts, unless it holds a query."""
        opener = self._tokens.opener
        while (before := self._word(at - 1)) != "(":
            if before in ("", "SELECT", "|>", "UNION", "EXCEPT", "INTERSECT"):
                return None
            at = opener.get(at - 1, at - 1)
        return None if self._cursor(at).sees_query() else at

    def struct_type(self, at: int) -> None:
        """The fields of `STRUCT<offset INT64>` may be named like keywords, or be none."""
        if self._cursor(at + 1).sees("<>", "(", ")"):
            self.replace_tokens(at, at + 4, made("NULL"))
        depth = 0
        for inner in self._tokens.level(at + 1, self._end):
            depth += (self._words[inner] == "<") - (self._words[inner] == ">")
            if not depth:
                return
            is_field = self._words[inner - 1] in ("<", ",") and is_word(self._word(inner + 1))
            if is_field and self._words[inner] != NAME:
                self._tokens.make_name(inner)

    def cast_format(self, at: int) -> None:
        """sqlglot reads only a literal after a cast's FORMAT, so it becomes an operand."""
        if self._word(at - 2) == "AS" and self._word(at - 1) in _FORMATTED_TYPES:
            self.replace_tokens(at, at + 1, made(")", "||", "("))

    def with_(self, at: int) -> None:
        if self._word(at + 1) == "(" and self._word(at + 3) == "AS":
            self.replace_tokens(at, at + 1, made(WITH_CALL))
            self._with_expression(at + 1)
        elif self._word(at + 1) == "OFFSET":
            self._path_with_offset(at)
            if self._word(at + 2) == "LIMIT":
                # sqlglot would take it for the offset's alias.
                self.replace_tokens(at + 2, at + 2, made("offset"))
        elif self._word(at + 1) in ("AGGREGATION_THRESHOLD", "DIFFERENTIAL_PRIVACY"):
            self.replace_tokens(at, self._tokens.closer.get(at + 3, at + 1) + 1, [])

    def _path_with_offset(self, at: int) -> None:
        """`t.items AS item WITH OFFSET` is read only with its UNNEST spelt out."""
        end = at if self._word(at - 2) == "." else at - 1 - (self._word(at - 2) == "AS")
        start = end - 1
        while self._word(start - 1) == ".":
            start -= 2
        if self._done <= start < end - 1:
            self.replace_tokens(
                start, end, [*made("UNNEST", "("), *self._items[start:end], *made(")")]
            )

    def _with_expression(self, bracket: int) -> None:
        """`name AS value` becomes the named argument `name => value`."""
        for start, _ in self._tokens.split(bracket + 1, self._tokens.closer[bracket])[:-1]:
            token = self._items[start + 1]
            token.token_type, token.text = TokenType.FARROW, "=>"

    def quantifier(self, at: int) -> None:
        """`LIKE ALL UNNEST(patterns)`."""
        if self._word(at - 1) == "LIKE" and self._word(at + 1) == "UNNEST":
            self.replace_tokens(at, at + 2, [])

    def alias(self, at: int) -> None:
        """Databricks reserves no word after AS."""
        is_reserved = self._word(at + 1) in ("FROM", "SELECT", "CASE", "TABLE", "ALL", "WHERE")
        if is_reserved and self._word(at + 2) in (",", "FROM"):
            self._tokens.make_name(at + 1)

    def any_reference_system(self, at: int) -> None:
        if self._cursor(at + 1).sees("(", "ANY", ")"):
            self.replace_tokens(at + 1, at + 4, [])

    def tolerant_cast(self, at: int) -> None:
        """sqlglot reads no `?::` after a variant's path. `::` has the same origins."""
        self.replace_tokens(at, at + 1, made("::"))

    def unsigned_shift(self, at: int) -> None:
        """`a >>> b`, as against the end of three nested types."""
        if self._cursor(at).sees(">", ">", ">") and not self._tokens.is_in_type(at):
            self.replace_tokens(at, at + 1, [])

    def clustered_window(self, at: int) -> None:
        if self._word(at - 1) == "(" and self._word(at - 2) in ("OVER", "AS"):
            self._items[at].token_type = TokenType.PARTITION_BY
