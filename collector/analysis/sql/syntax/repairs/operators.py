"""Repairs for the syntax of PostgreSQL and of the dialects that derive from it."""

from collections.abc import Collection

from sqlglot.tokenizer_core import Token, TokenType

from collector.analysis.sql.syntax.marks import arrow, made, placed_select, plain_call
from collector.analysis.sql.syntax.repairs.common import Repairs
from collector.analysis.sql.syntax.tokens import LITERALS, NUMBER, STRING, is_word
from collector.dialects import DIALECTS

_TYPED_LITERALS = frozenset({"DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "INTERVAL", "NUMERIC"})
_SIGNS = frozenset("+-*/<>=~!@#%^&|?")
# Operators that may also stand where there is no left operand, or that sqlglot reads well.
_READ_WELL = frozenset({"+", "-", "*", "=", "<", ">", "<=", ">=", "<>", "!=", "=>", "?", "%", "||"})
_BEFORE_AN_OPERAND = frozenset(
    {"", "(", ",", "SELECT", "WHERE", "AND", "OR", "THEN", "ELSE", "WHEN"}
)


class OperatorRepairs(Repairs):
    def operator(self, at: int) -> None:
        """Anybody can define an operator, such as `<@>`, and all have the lineage of `||`.

        sqlglot would also read `f(a -> 'b')` as a lambda.
        """
        end = at + 1
        while self._is_sign(end) and self._tokens.touches(end):
            end += 1
        while (
            end > at + 1
            and self._words[end - 1] in ("+", "-", "%", "?")
            and "".join(self._words[at:end]) not in self._arrows
        ):
            end -= 1
        if self._word(at - 1) == "." or (end == at + 1 and self._words[at] in _READ_WELL):
            return
        if self._word(at - 1) in _BEFORE_AN_OPERAND:
            self.replace_tokens(at, end, [])
        elif self._word(end) in ("ANY", "ALL", "SOME"):
            self.replace_tokens(at, end, [Token(TokenType.EQ, "=")])
        elif (sign := "".join(self._words[at:end])) in self._arrows:
            self.replace_tokens(at, end, arrow(sign))
        else:
            self.replace_tokens(at, end, made("||"))

    @property
    def _arrows(self) -> Collection[str]:
        traits = DIALECTS[self._tokens.grammar.name].fields
        return (*traits.arrows, "#-") if traits.minus_removes else traits.arrows

    def _is_sign(self, at: int) -> bool:
        word = self._word(at)
        return bool(word) and _SIGNS.issuperset(word)

    def json_arrow(self, at: int) -> None:
        """Before a literal, `->` picks a key and makes no lambda."""
        is_key = self._word(at + 1) in LITERALS and self._word(at + 2) != "||"
        if is_key or self._words[at] == "->>":
            self.replace_tokens(at, at + 1, arrow(self._words[at]))

    def parameter(self, at: int) -> None:
        """pg_stat_statements writes `date $1` and `extract($2 FROM a)`."""
        if self._word(at + 1) != NUMBER:
            return
        is_field = self._word(at - 2) == "EXTRACT" and self._word(at - 1) == "("
        if is_field or self._word(at - 1) in _TYPED_LITERALS or self._word(at - 3) == "WITH":
            self.replace_tokens(at, at + 2, [Token(TokenType.STRING, "1 day")])

    def quoted_variable(self, at: int) -> None:
        """psql's `:'name'`."""
        if self._word(at + 1) == STRING and self._word(at - 1) != STRING:
            is_key = is_word(self._word(at - 1)) and self._tokens.touches(at)
            if self._tokens.touches(at + 1) and not is_key:
                self.replace_tokens(at, at + 1, [])

    def empty_select(self, at: int) -> None:
        """`EXISTS (SELECT FROM t)` needs no columns."""
        if self._word(at + 1) in ("FROM", "WHERE", ")"):
            self.replace_tokens(at, at + 1, [placed_select(at), *made("NULL")])
        else:
            self.select(at)

    def into_clause(self, at: int) -> None:
        """The table or the variables of SELECT INTO, which the statement's reader takes."""
        clause = self._cursor(at + 1)
        if clause.peek() == "NAME" and clause.peek(2) == "VALUE":
            return
        while is_word(clause.peek(1)) and clause.peek(1) != "FROM":
            if not clause.take_any(INTO_MODIFIERS):
                break
        clause.path()
        while clause.take(","):
            clause.path()
        self.replace_tokens(at, clause.at, [])

    def unpacked(self, at: int) -> None:
        """`f(*COLUMNS(…))` means `f(UNPACK(COLUMNS(…)))`."""
        is_unpacked = self._word(at - 1) == "*" and self._word(at - 2) in ("(", ",", "[")
        if is_unpacked and at + 1 in self._tokens.closer:
            end = self._tokens.closer[at + 1] + 1
            self.replace_tokens(
                at - 1, end, [*made("UNPACK", "("), *self._repaired(at, end), *made(")")]
            )

    def pivot_value(self, at: int) -> None:
        """In `PIVOT t ON k IN (1 AS one)`, only the alias matters: it names a column."""
        if self._word(at + 1) != "(" or self._word(at - 2) not in ("ON", ","):
            return
        items = self._cursor(at + 1).bracket().split()
        if any(item.peek() in LITERALS and item.peek(1) == "AS" for item in items):
            names = [Token(TokenType.STRING, self._items[item.end - 1].text) for item in items]
            listed = [token for name in names for token in (name, *made(","))]
            self.replace_tokens(at + 2, self._tokens.closer[at + 1], listed[:-1])

    def approximate(self, at: int) -> None:
        """`APPROXIMATE count(DISTINCT a)`."""
        if is_word(self._word(at + 1)) and self._word(at + 2) == "(":
            self.replace_tokens(at, at + 1, [])

    def array_type(self, at: int) -> None:
        """sqlglot knows no arrays of system types, such as `oid[]`."""
        is_array = (self._word(at + 2), self._word(at + 3)) == ("[", "]")
        if is_array and self._word(at + 1).startswith(("OID", "REG", "ACLITEM")):
            self.replace_tokens(at + 1, at + 2, [Token(TokenType.TEXT, "TEXT")])

    def plain_unnest(self, at: int) -> None:
        """sqlglot reads no join after an UNNEST in brackets, but does after any other call."""
        if self._word(at + 1) == "(":
            self.replace_tokens(at, at + 1, [plain_call(self._items[at])])

    def null_test(self, at: int) -> None:
        """`a NOTNULL`."""
        self.replace_tokens(at, at + 1, made("||", "NULL"))

    def kind_test(self, at: int) -> None:
        """`a IS NORMALIZED` and `a IS DOCUMENT`."""
        if self._word(at - 1) in ("IS", "NOT") and "IS" in self._words[at - 2 : at]:
            self.replace_tokens(at, at + 1, made("NULL"))

    def using_clause(self, at: int) -> None:
        """`ORDER BY a USING >`."""
        if self._is_sign(at + 1):
            self.replace_tokens(at, at + 2, [])


INTO_MODIFIERS = ("STRICT", "LOCAL", "GLOBAL", "TEMP", "TEMPORARY", "UNLOGGED", "TABLE")
