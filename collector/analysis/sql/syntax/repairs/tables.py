"""Repairs to tables and their clauses, which a dialect chooses by name."""

from functools import cached_property

from sqlglot.tokenizer_core import Token, TokenType

from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.marks import made
from collector.analysis.sql.syntax.repairs.common import AFTER_A_TABLE, Repairs
from collector.analysis.sql.syntax.tokens import NAME, NUMBER, is_word
from collector.dialects import DIALECTS

_SET_OPERATORS = ("UNION", "INTERSECT", "EXCEPT", "MINUS", "ALL", "DISTINCT")
_AFTER_FROM = (")", "SELECT", "WHERE", "GROUP BY", "ORDER BY", "QUALIFY")
_JOIN_KINDS = ("INNER", "LEFT", "RIGHT", "FULL", "OUTER")


class TableRepairs(Repairs):
    def stage(self, at: int) -> None:
        """A stage's path may hold keywords, which end it for sqlglot unless it is quoted."""
        path = self._cursor(at)
        text = path.unspaced()
        self.replace_tokens(at, path.at, [Token(TokenType.STRING, text)])

    def changes(self, at: int) -> None:
        """Snowflake's CHANGES clause, which sqlglot reads only before an alias."""
        clause = self._cursor(at)
        if clause.sees("CHANGES", "(", "INFORMATION") or clause.sees("CHANGES", "(", ")"):
            while clause.peek(1) == "(" and clause.take_any(("CHANGES", "AT", "BEFORE", "END")):
                clause.bracket()
            self.replace_tokens(at, clause.at, [])

    def empty_schema(self, at: int) -> None:
        """`db..t.a` names a column of a table in the dialect's omitted schema."""
        if self._word(at + 1) != ".":
            return
        if schema := DIALECTS[self._tokens.grammar.name].tables.omitted_schema:
            self.replace_tokens(at + 1, at + 1, made(schema))

    def refresh_boundary(self, at: int) -> None:
        """`DYNAMIC_TABLE_REFRESH_BOUNDARY(t)` changes when `t` is read, not what it gives."""
        if self._word(at + 1) == "(":
            end = self._tokens.closer[at + 1]
            self.replace_tokens(at, end + 1, self._repaired(at + 2, end))

    def resample(self, at: int) -> None:
        """RESAMPLE adds rows between those of its table."""
        clause = self._cursor(at + 1)
        if clause.sees("(", "USING") and clause.bracket().after("METADATA_COLUMNS") is None:
            self.replace_tokens(at, clause.at, [])

    def table(self, at: int) -> None:
        """`TABLE t` as a query, or as a table function's argument."""
        before = self._word(at - 1)
        if not is_word(self._word(at + 1)) or self._word(at + 1) in ("AS", "FROM"):
            return
        if before in ("(", ",", "=>") and not self._opens_subquery(at - 1):
            name = self._cursor(at + 1)
            end = self._argument_end(name)
            query = [*made("(", "SELECT", "*", "FROM"), *self._items[at + 1 : end], *made(")")]
            self.replace_tokens(at, end, query)
        elif before in ("", "(", *_SET_OPERATORS) or (before == ")" and self._word(self._start)):
            self.replace_tokens(at, at + 1, made("SELECT", "*", "FROM"))

    def _opens_subquery(self, at: int) -> bool:
        before = self._word(at - 1)
        keywords = ("AS", "FROM", "JOIN", "IN", "EXISTS", *_SET_OPERATORS)
        return self._words[at] == "(" and (not is_word(before) or before in keywords)

    @staticmethod
    def _argument_end(name: Cursor) -> int:
        name.until(",", ")")
        return name.at

    def model(self, at: int) -> None:
        """A model or a connection, given to a table function, is no table."""
        named = is_word(self._word(at + 1)) and self._word(at + 1) not in ("AS", "IS", "IN")
        dotted = self._word(at + 1) == NAME or self._word(at + 2) in (".", "-")
        in_call = self._word(at - 1) == "(" and self._word(at - 3) == "."
        if named and (in_call or (dotted and self._word(at - 1) in ("(", "=>"))):
            self.replace_tokens(at, self._argument_end(self._cursor(at + 1)), made("NULL"))

    def join_method(self, at: int) -> None:
        if self._word(at + 1) == "JOIN" and self._word(at - 1) in _JOIN_KINDS:
            self.replace_tokens(at, at + 1, [])

    def match_options(self, at: int) -> None:
        if self._cursor(at).sees("OPTIONS", "(", "USE_LONGEST_MATCH"):
            self.replace_tokens(at, self._tokens.closer[at + 1] + 1, [])

    def options(self, at: int) -> None:
        """Databricks' `t WITH ('key' = 'value')`."""
        if self._word(at + 1) == "(":
            self.replace_tokens(at, self._tokens.closer[at + 1] + 1, [])

    def watermark(self, at: int) -> None:
        """Databricks' `WATERMARK ts DELAY OF INTERVAL 5 MINUTES`."""
        delay = self._tokens.find(("DELAY", ",", ")"), at, self._end)
        if self._cursor(delay).sees("DELAY", "OF", "INTERVAL"):
            has_unit = self._word(delay + 3) == NUMBER or " " not in self._items[delay + 3].text
            self.replace_tokens(at, delay + 4 + has_unit, [])

    def version(self, at: int) -> None:
        """Databricks' `t@v7` and `t@20260101000000000`."""
        if is_word(self._word(at - 1)) and self._tokens.touches(at) and self._word(at + 1):
            self.replace_tokens(at, at + 2, [])

    def system_version(self, at: int) -> None:
        """Databricks' `[FOR] SYSTEM_VERSION AS OF 3`."""
        if self._cursor(at + 1).sees("AS", "OF"):
            self.replace_tokens(at - (self._word(at - 1) == "FOR"), at + 4, [])

    def lateral_view(self, at: int) -> None:
        """The AS before the columns of `LATERAL VIEW f(x) t a, b` may be left out."""
        view = self._cursor(at + 1)
        view.take("OUTER")
        if self._word(at - 1) != "LATERAL" or view.peek(1) != "(":
            return
        end = self._tokens.closer[view.at + 1] + 2
        kinds = {token.token_type for token in self._items[end - 1 : end + 1]}
        if self._word(end) and kinds <= {TokenType.VAR, TokenType.IDENTIFIER}:
            self.replace_tokens(view.at, end, [*self._repaired(view.at, end), *made("AS")])

    def recursion_limit(self, at: int) -> None:
        if self._word(at + 1) == "RECURSION" and self._word(at + 2) == "LEVEL":
            self.replace_tokens(at, at + 4, [])

    def stream(self, at: int) -> None:
        """Databricks reads `STREAM t` and `STREAM(t)` as it reads `t`."""
        if self._word(at - 1) not in ("", "FROM", "JOIN", ",", "USING"):
            return
        following = self._word(at + 1)
        if following == "(":
            end = self._tokens.closer[at + 1]
            if self._cursor(at + 1).sees_query() or "(" in self._words[at + 2 : end]:
                self.replace_tokens(at, at + 1, [])
            else:
                self.replace_tokens(at, end + 1, self._items[at + 2 : end])
        elif is_word(following) and following not in AFTER_A_TABLE:
            self.replace_tokens(at, at + 1, [])

    def excluded_list(self, at: int) -> None:
        """In Redshift's `* EXCLUDE a, b FROM t`, b is left out too."""
        end = at + 2
        while self._word(end) == "," and is_word(self._word(end + 1)):
            end += 2
        if self._word(at - 1) == "*" and is_word(self._word(at + 1)) and self._word(end) == "FROM":
            self._wrap(Cursor(self._tokens, at + 1, end))

    def with_offset(self, at: int) -> None:
        """`UNNEST(a) WITH OFFSET AS u(value, position)`."""
        has_columns = "(" in (self._word(at + 3), self._word(at + 4))
        if self._word(at - 1) == ")" and self._word(at + 1) == "OFFSET" and has_columns:
            self.replace_tokens(at + 1, at + 2, [Token(TokenType.ORDINALITY, "ORDINALITY")])

    def subscript_in_from(self, at: int) -> None:
        """`JOIN t.a[0].b AS x` has the lineage of `JOIN t.a.b AS x`."""
        start = at - 1
        while self._word(start - 1) == "." or self._word(start) == "]":
            start = self._tokens.opener.get(start, start - 1) - 1
        if start < at - 1 and start in self._table_starts:
            self.replace_tokens(at, self._tokens.closer[at] + 1, [])

    @cached_property
    def _table_starts(self) -> set[int]:
        """Where the items of each FROM clause start."""
        starts = set()
        for at in range(self._start, self._end):
            if self._words[at] == "FROM":
                end = self._tokens.find(_AFTER_FROM, at + 1, self._end)
                items = self._tokens.level(at, end)
                starts |= {i + 1 for i in items if self._words[i] in ("FROM", "JOIN", ",")}
        return starts

    def into(self, at: int) -> None:
        """A script's `SELECT … INTO :a, :b`."""
        end = self._tokens.find(("FROM", ")"), at, self._end)
        self.replace_tokens(at, end, [])
