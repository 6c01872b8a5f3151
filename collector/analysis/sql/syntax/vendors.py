"""The repairs that each warehouse's own syntax needs."""

from collections.abc import Callable
from typing import Any, ClassVar

from sqlglot.tokenizer_core import Token, TokenType

from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.marks import FILTER_ARGUMENT, GROUP_ARGUMENT, WITH_CALL, made
from collector.analysis.sql.syntax.repairs import AFTER_A_NAME, COMMON_RULES, Repairs
from collector.analysis.sql.syntax.tokens import NAME, NUMBER, is_word

_Rules = dict[str, Callable[[Any, int], None]]

_SET_OPERATORS = ("UNION", "INTERSECT", "EXCEPT", "MINUS", "ALL", "DISTINCT")
_JOIN_KINDS = ("INNER", "LEFT", "RIGHT", "FULL", "OUTER")
_FORMATTED_TYPES = ("STRING", "BYTES", "DATE", "DATETIME", "TIME", "TIMESTAMP")
_AFTER_A_TABLE = frozenset(
    {"AS", "FROM", "WHERE", "JOIN", "LEFT", "RIGHT", "INNER", "FULL", "CROSS", "ON", "UNION"}
    | {"GROUP BY", "ORDER BY", "LIMIT", "IS", "IN"}
)


class _Snowflake(Repairs):
    def stage(self, at: int) -> None:
        """A stage's path may hold keywords, which end it for sqlglot unless it is quoted."""
        path = self._cursor(at)
        text = path.unspaced()
        self._replace(at, path.at, [Token(TokenType.STRING, text)])

    def counting_from(self, at: int) -> None:
        """Snowflake's `NTH_VALUE(a, 2) FROM FIRST`."""
        is_window = self._word(at + 1) in ("OVER", "IGNORE", "RESPECT")
        if is_window and self._word(at - 1) == "FROM":
            self._replace(at - 1, at + 1, [])

    def changes(self, at: int) -> None:
        """Snowflake's CHANGES clause, which sqlglot reads only before an alias."""
        clause = self._cursor(at)
        if clause.sees("CHANGES", "(", "INFORMATION") or clause.sees("CHANGES", "(", ")"):
            while clause.peek(1) == "(" and clause.take_any(("CHANGES", "AT", "BEFORE", "END")):
                clause.bracket()
            self._replace(at, clause.at, [])

    def prior(self, at: int) -> None:
        """PRIOR changes the row, not the column; sqlglot reads it only in CONNECT BY."""
        following = self._word(at + 1)
        is_operator = is_word(following) and following not in AFTER_A_NAME | _AFTER_A_TABLE
        if is_operator and "CONNECT BY" in self._words[self._start : self._end]:
            self._replace(at, at + 1, [])

    def empty_schema(self, at: int) -> None:
        if self._word(at + 1) == ".":
            self._replace(at + 1, at + 1, made("PUBLIC"))

    def spread(self, at: int) -> None:
        """`** items` gives an array's elements as arguments."""
        if self._word(at + 1) == "*" and self._word(at - 1) in ("(", "[", ","):
            self._replace(at, at + 2, [])

    def resample(self, at: int) -> None:
        """RESAMPLE adds rows between those of its table."""
        clause = self._cursor(at + 1)
        if clause.sees("(", "USING") and clause.bracket().after("METADATA_COLUMNS") is None:
            self._replace(at, clause.at, [])

    def into(self, at: int) -> None:
        """A script's `SELECT … INTO :a, :b`."""
        end = self._tokens.find(("FROM", ")"), at, self._end)
        self._replace(at, end, [])

    rules: ClassVar[_Rules] = {
        **COMMON_RULES,
        "@": stage,
        "FIRST": counting_from,
        "LAST": counting_from,
        "CHANGES": changes,
        "PRIOR": prior,
        ".": empty_schema,
        "INTO": into,
        "*": spread,
        "RESAMPLE": resample,
    }


class _WithTableQueries(Repairs):
    def table(self, at: int) -> None:
        """`TABLE t` as a query, or as a table function's argument."""
        before = self._word(at - 1)
        if not is_word(self._word(at + 1)) or self._word(at + 1) in ("AS", "FROM"):
            return
        if before in ("(", ",", "=>") and not self._opens_subquery(at - 1):
            name = self._cursor(at + 1)
            end = self._argument_end(name)
            query = [*made("(", "SELECT", "*", "FROM"), *self._items[at + 1 : end], *made(")")]
            self._replace(at, end, query)
        elif before in ("", "(", *_SET_OPERATORS) or (before == ")" and self._word(self._start)):
            self._replace(at, at + 1, made("SELECT", "*", "FROM"))

    def _opens_subquery(self, at: int) -> bool:
        before = self._word(at - 1)
        keywords = ("AS", "FROM", "JOIN", "IN", "EXISTS", *_SET_OPERATORS)
        return self._words[at] == "(" and (not is_word(before) or before in keywords)

    @staticmethod
    def _argument_end(name: Cursor) -> int:
        name.until(",", ")")
        return name.at


class _BigQuery(_WithTableQueries):
    def chained_call(self, at: int) -> None:
        """sqlglot forgets that `(a).UPPER()` reads a column. Any operator has the same origins."""
        if self._word(at - 1) == ")" and self._word(at + 2) == "(":
            self._replace(at, at + 1, made("||"))

    def safe(self, at: int) -> None:
        """The prefix SAFE changes only a function's errors."""
        end = at + 1
        while self._word(end) == ".":
            end += 2
        if end > at + 1 and self._word(end) == "(":
            self._replace(at, at + 2, [])

    def aggregate_clause(self, at: int) -> None:
        """`SUM(x WHERE c)` and `AVG(SUM(x) GROUP BY k HAVING c)` get named arguments instead."""
        word, start = self._words[at], self._start_of_arguments(at)
        if start is None:
            return
        earlier = Cursor(self._tokens, start, at)
        is_grouped = earlier.after("GROUP BY") is not None
        if word == "ORDER BY" and (is_grouped or earlier.after("WHERE")):
            # sqlglot takes no order after a named argument.
            self._replace(at, at, made(",", "NULL"))
        elif word in ("WHERE", "GROUP BY") or (word == "HAVING" and is_grouped):
            clause = Cursor(self._tokens, at + 1, self._tokens.closer[start - 1])
            for key in clause.until("HAVING", "ORDER BY").split()[1:]:
                self._items[key.at - 1].token_type = TokenType.DPIPE
            name = GROUP_ARGUMENT if word == "GROUP BY" else FILTER_ARGUMENT
            first = at - 2 if self._word(at - 1) == "NULLS" else at
            self._replace(first, at + 1, made(",", name, "=>"))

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
            self._replace(at, at + 4, made("NULL"))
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
            self._replace(at, at + 1, made(")", "||", "("))

    def model(self, at: int) -> None:
        """A model or a connection, given to a table function, is no table."""
        named = is_word(self._word(at + 1)) and self._word(at + 1) not in ("AS", "IS", "IN")
        dotted = self._word(at + 1) == NAME or self._word(at + 2) in (".", "-")
        in_call = self._word(at - 1) == "(" and self._word(at - 3) == "."
        if named and (in_call or (dotted and self._word(at - 1) in ("(", "=>"))):
            self._replace(at, self._argument_end(self._cursor(at + 1)), made("NULL"))

    def with_(self, at: int) -> None:
        if self._word(at + 1) == "(" and self._word(at + 3) == "AS":
            self._replace(at, at + 1, made(WITH_CALL))
            self._with_expression(at + 1)
        elif self._word(at + 1) == "OFFSET":
            self._path_with_offset(at)
            if self._word(at + 2) == "LIMIT":
                # sqlglot would take it for the offset's alias.
                self._replace(at + 2, at + 2, made("offset"))
        elif self._word(at + 1) in ("AGGREGATION_THRESHOLD", "DIFFERENTIAL_PRIVACY"):
            self._replace(at, self._tokens.closer.get(at + 3, at + 1) + 1, [])

    def _path_with_offset(self, at: int) -> None:
        """`t.items AS item WITH OFFSET` is read only with its UNNEST spelt out."""
        end = at if self._word(at - 2) == "." else at - 1 - (self._word(at - 2) == "AS")
        start = end - 1
        while self._word(start - 1) == ".":
            start -= 2
        if self._done <= start < end - 1:
            self._replace(start, end, [*made("UNNEST", "("), *self._items[start:end], *made(")")])

    def _with_expression(self, bracket: int) -> None:
        """`name AS value` becomes the named argument `name => value`."""
        for start, _ in self._tokens.split(bracket + 1, self._tokens.closer[bracket])[:-1]:
            token = self._items[start + 1]
            token.token_type, token.text = TokenType.FARROW, "=>"

    def join_method(self, at: int) -> None:
        if self._word(at + 1) == "JOIN" and self._word(at - 1) in _JOIN_KINDS:
            self._replace(at, at + 1, [])

    def quantifier(self, at: int) -> None:
        """`LIKE ALL UNNEST(patterns)`."""
        if self._word(at - 1) == "LIKE" and self._word(at + 1) == "UNNEST":
            self._replace(at, at + 2, [])

    def match_options(self, at: int) -> None:
        if self._cursor(at).sees("OPTIONS", "(", "USE_LONGEST_MATCH"):
            self._replace(at, self._tokens.closer[at + 1] + 1, [])

    rules: ClassVar[_Rules] = {
        **COMMON_RULES,
        "TABLE": _WithTableQueries.table,
        ".": chained_call,
        "SAFE": safe,
        "STRUCT": struct_type,
        **dict.fromkeys(("WHERE", "GROUP BY", "HAVING", "ORDER BY"), aggregate_clause),
        "FORMAT": cast_format,
        "MODEL": model,
        "CONNECTION": model,
        "WITH": with_,
        "OPTIONS": match_options,
        "HASH": join_method,
        **dict.fromkeys(("ALL", "ANY", "SOME"), quantifier),
    }


class _Databricks(_WithTableQueries):
    def options(self, at: int) -> None:
        """Databricks' `t WITH ('key' = 'value')`."""
        if self._word(at + 1) == "(":
            self._replace(at, self._tokens.closer[at + 1] + 1, [])

    def watermark(self, at: int) -> None:
        """Databricks' `WATERMARK ts DELAY OF INTERVAL 5 MINUTES`."""
        delay = self._tokens.find(("DELAY", ",", ")"), at, self._end)
        if self._cursor(delay).sees("DELAY", "OF", "INTERVAL"):
            has_unit = self._word(delay + 3) == NUMBER or " " not in self._items[delay + 3].text
            self._replace(at, delay + 4 + has_unit, [])

    def version(self, at: int) -> None:
        """Databricks' `t@v7` and `t@20260101000000000`."""
        if is_word(self._word(at - 1)) and self._tokens.touches(at) and self._word(at + 1):
            self._replace(at, at + 2, [])

    def system_version(self, at: int) -> None:
        """Databricks' `[FOR] SYSTEM_VERSION AS OF 3`."""
        if self._cursor(at + 1).sees("AS", "OF"):
            self._replace(at - (self._word(at - 1) == "FOR"), at + 4, [])

    def alias(self, at: int) -> None:
        """Databricks reserves no word after AS."""
        is_reserved = self._word(at + 1) in ("FROM", "SELECT", "CASE", "TABLE", "ALL", "WHERE")
        if is_reserved and self._word(at + 2) in (",", "FROM"):
            self._tokens.make_name(at + 1)

    def lateral_view(self, at: int) -> None:
        """The AS before the columns of `LATERAL VIEW f(x) t a, b` may be left out."""
        view = self._cursor(at + 1)
        view.take("OUTER")
        if self._word(at - 1) != "LATERAL" or view.peek(1) != "(":
            return
        end = self._tokens.closer[view.at + 1] + 2
        kinds = {token.token_type for token in self._items[end - 1 : end + 1]}
        if self._word(end) and kinds <= {TokenType.VAR, TokenType.IDENTIFIER}:
            self._replace(view.at, end, [*self._repaired(view.at, end), *made("AS")])

    def any_reference_system(self, at: int) -> None:
        if self._cursor(at + 1).sees("(", "ANY", ")"):
            self._replace(at + 1, at + 4, [])

    def recursion_limit(self, at: int) -> None:
        if self._word(at + 1) == "RECURSION" and self._word(at + 2) == "LEVEL":
            self._replace(at, at + 4, [])

    def tolerant_cast(self, at: int) -> None:
        """sqlglot reads no `?::` after a variant's path. `::` has the same origins."""
        self._replace(at, at + 1, made("::"))

    def unsigned_shift(self, at: int) -> None:
        """`a >>> b`, as against the end of three nested types."""
        if self._cursor(at).sees(">", ">", ">") and not self._tokens.is_in_type(at):
            self._replace(at, at + 1, [])

    def clustered_window(self, at: int) -> None:
        if self._word(at - 1) == "(" and self._word(at - 2) in ("OVER", "AS"):
            self._items[at].token_type = TokenType.PARTITION_BY

    def stream(self, at: int) -> None:
        """Databricks reads `STREAM t` and `STREAM(t)` as it reads `t`."""
        if self._word(at - 1) not in ("", "FROM", "JOIN", ",", "USING"):
            return
        following = self._word(at + 1)
        if following == "(":
            end = self._tokens.closer[at + 1]
            if self._cursor(at + 1).sees_query() or "(" in self._words[at + 2 : end]:
                self._replace(at, at + 1, [])
            else:
                self._replace(at, end + 1, self._items[at + 2 : end])
        elif is_word(following) and following not in _AFTER_A_TABLE:
            self._replace(at, at + 1, [])

    rules: ClassVar[_Rules] = {
        **COMMON_RULES,
        "TABLE": _WithTableQueries.table,
        "WITH": options,
        "WATERMARK": watermark,
        "@": version,
        "SYSTEM_VERSION": system_version,
        "STREAM": stream,
        "?::": tolerant_cast,
        ">": unsigned_shift,
        "CLUSTER BY": clustered_window,
        "MAX": recursion_limit,
        "AS": alias,
        "VIEW": lateral_view,
        **dict.fromkeys(("GEOGRAPHY", "GEOMETRY"), any_reference_system),
    }


REPAIRS: dict[str, type[Repairs]] = {
    "snowflake": _Snowflake,
    "bigquery": _BigQuery,
    "databricks": _Databricks,
}
