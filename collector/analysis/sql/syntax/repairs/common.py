"""The mechanics of a token repair, and the repairs that every dialect gets."""

from collections.abc import Callable
from typing import Any, ClassVar

from sqlglot.tokenizer_core import Token, TokenType

from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.marks import PLAIN_CALL, made, placed_select, plain_call
from collector.analysis.sql.syntax.tokens import LITERALS, NAME, NUMBER, STRING, Tokens, is_word
from collector.dialects import DIALECTS

_JOINS_AHEAD = 24
_NAMES = (TokenType.VAR, TokenType.IDENTIFIER)
_CONSTANTS = frozenset({*LITERALS, ",", "-", "+", "NULL", "TRUE", "FALSE", "(", ")"})
_KEYWORD_CALLS = frozenset(
    {"LEFT", "RIGHT", "INSERT", "GET", "DATE", "TIME", "DATETIME", "TIMESTAMP", "RANGE"}
    | {"STRUCT", "STRING"}
)
_NEVER_CALLED = frozenset({"(", ",", "AND", "OR", "IN", "AS", "FROM", "OVER", "=", "ON", "JOIN"})
_UNITS = frozenset(
    {"YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND"}
    | {"MILLISECOND", "MICROSECOND", "NANOSECOND"}
)
_ARITHMETIC = ("+", "-", "*", "/", "||")
_PIVOTS = ("PIVOT", "UNPIVOT")
_IN_JOINS = ("JOIN", "ON", "USING", ")")
_SOFT_KEYWORDS = ("OFFSET", "TOP", "FETCH", "VALUES", "LIMIT", "QUALIFY")
AFTER_A_NAME = frozenset(
    {"", ",", ")", ".", "::", "=", "<", ">", "<=", ">=", "<>", "!=", "*", "/", "||", "AS", "FROM"}
    | {"IS", "IN", "AND", "OR", "ASC", "DESC", "THEN", "ELSE", "END", "WHERE", "ORDER BY"}
    | {"GROUP BY", "HAVING", "JOIN", "INNER", "CROSS", "ON", "UNION"}
)
AFTER_A_TABLE = frozenset(
    {"AS", "FROM", "WHERE", "JOIN", "LEFT", "RIGHT", "INNER", "FULL", "CROSS", "ON", "UNION"}
    | {"GROUP BY", "ORDER BY", "LIMIT", "IS", "IN"}
)


class Repairs:
    """Copies a range of tokens for the parser, and applies the rule for each word that has one."""

    # The method to call at each of these words.
    rules: ClassVar[dict[str, Callable[[Any, int], None]]]

    def __init__(self, cursor: Cursor, pipes: dict[int, Cursor]) -> None:
        self._tokens: Tokens = cursor.tokens
        self._words = cursor.tokens.words
        self._items = cursor.tokens.items
        self._start, self._end = cursor.at, cursor.end
        self._pipes = pipes
        present = self._words[cursor.at : cursor.end]
        self._has_pipes, self._has_match = "|>" in present, "MATCH_RECOGNIZE" in present
        self._out: list[Token] = []
        self._done = cursor.at

    def apply(self) -> list[Token]:
        words, rules = self._words, self.rules
        if self._tokens.has_two_dots and ".." in rules:
            # Dots are too many to stop at each of them in every statement.
            rules = rules | {".": rules[".."]}
        for at in self._tokens.positions(rules, self._start, self._end):
            if at >= self._done and (rule := rules.get(words[at])):
                rule(self, at)
        return self._out + self._items[self._done : self._end]

    def replace_tokens(self, start: int, end: int, tokens: list[Token]) -> None:
        self._out += self._items[self._done : start]
        self._out += tokens
        self._done = end

    def _repaired(self, start: int, end: int) -> list[Token]:
        return type(self)(Cursor(self._tokens, start, end), self._pipes).apply()

    def _word(self, at: int) -> str:
        return self._words[at] if self._start <= at < self._end else ""

    def _cursor(self, at: int) -> Cursor:
        return Cursor(self._tokens, at, self._end)

    def select(self, at: int) -> None:
        self.replace_tokens(at - self._ends_ctes(at - 1), at + 1, [placed_select(at)])

    def _ends_ctes(self, at: int) -> bool:
        """Whether this is a comma after the last CTE, which Snowflake allows."""
        return self._word(at) == "," and self._word(self._tokens.opener.get(at - 1, 0) - 1) == "AS"

    def soft_keyword(self, at: int) -> None:
        """A keyword that needs something after it is a name when nothing follows."""
        if self._word(at + 1) in AFTER_A_NAME and self._word(at - 1) != "WITH":
            token = self._items[at]
            token.token_type = TokenType.VAR

    def interval(self, at: int) -> None:
        """After a masked `INTERVAL '1 day'`, sqlglot would take an alias for the unit."""
        following = self._word(at + 2)
        is_unit = following.removesuffix("S") in _UNITS
        if self._word(at + 1) == STRING and is_word(following) and not is_unit:
            self.replace_tokens(at, at + 1, [])
        self.soft_keyword(at)

    def window(self, at: int) -> None:
        """A clause has a name after WINDOW; Databricks has a function of that name."""
        if self._word(at + 1) == "(" and self._word(at - 1) != "|>":
            self._items[at].token_type = TokenType.VAR
        self.soft_keyword(at)

    def bracket(self, at: int) -> None:
        end = self._tokens.closer[at]
        if at > self._done and self._words[at - 1] not in _NEVER_CALLED:
            self._keep_call_plain(at - 1)
        if self._has_pipes and self._tokens.find(("|>",), at + 1, end) < end:
            # sqlglot rewrites pipes into CTEs and loses names, so they are read separately.
            self._pipes[at] = Cursor(self._tokens, at + 1, end)
            self.replace_tokens(at + 1, end, [placed_select(at), *made("NULL")])
        elif self._words[at - 1] == "IN" and end - at > 2:
            self.shorten_list(at, end)

    def _keep_call_plain(self, at: int) -> None:
        token, word = self._items[at], self._words[at]
        is_member = word == NAME and self._word(at - 1) == "."
        is_name = token.token_type in _NAMES or (word in _KEYWORD_CALLS and not self._is_type(at))
        if is_member or (is_name and token.text.upper() in self._tokens.grammar.rebuilt_calls):
            self.replace_tokens(at, at + 1, [plain_call(token)])

    def _is_type(self, at: int) -> bool:
        is_sized = self._word(at + 2) == NUMBER and self._word(at + 3) == ")"
        return self._words[at] != "STRUCT" and (is_sized or self._word(at - 1) == "::")

    def shorten_list(self, at: int, end: int) -> None:
        """A list of constants has no lineage, however long; but a pivot's names columns."""
        if _CONSTANTS.issuperset(self._words[at:end]) and not self._in_pivot(at):
            self.replace_tokens(at + 1, end, made("NULL"))

    def _in_pivot(self, at: int) -> bool:
        before = self._tokens.opener.get(at - 2, at - 2) - 1
        while self._word(before) == ".":
            before -= 2
        has_statement = DIALECTS[self._tokens.grammar.name].queries.pivot_statements
        return self._word(before) in (("FOR", "ON", ",") if has_statement else ("FOR",))

    def join(self, at: int) -> None:
        """sqlglot takes exponential time over joins without ON, unless they are CROSS."""
        find, words = self._tokens.find, self._words
        self.matched_table(at)
        if self._done > at:
            return
        following = find(_IN_JOINS, at + 1, self._end)
        if self._word(following) != "JOIN":
            return
        start = at
        while self._word(start - 1) in ("LEFT", "RIGHT", "FULL", "INNER", "OUTER"):
            start -= 1
        if self._word(start - 1) in ("CROSS", "NATURAL", "ASOF", "SEMI", "ANTI"):
            return
        # A later join with two conditions means that this one's comes after it.
        for _ in range(_JOINS_AHEAD):
            previous, following = following, find(_IN_JOINS, following + 1, self._end)
            if self._word(following) in ("", ")"):
                break
            if "JOIN" not in (words[previous], words[following]):
                return
        self.replace_tokens(start, at, made("CROSS"))

    def matched_table(self, at: int) -> None:
        """sqlglot reads MATCH_RECOGNIZE only at the end of FROM, so it goes into a subquery."""
        if not self._has_match:
            return
        start = at + 1
        clause = self._tokens.find((*_IN_JOINS, ",", "FROM", "MATCH_RECOGNIZE"), start, self._end)
        if self._word(clause) != "MATCH_RECOGNIZE" or clause + 1 not in self._tokens.closer:
            return
        end = self._tokens.closer[clause + 1] + 1
        table = self._repaired(start, end)
        self.replace_tokens(start, end, [*made("(", "SELECT", "*", "FROM"), *table, *made(")")])

    def sample(self, at: int) -> None:
        """sqlglot reads no pivot after a sample, which has no lineage."""
        clause = self._cursor(at + 1)
        clause.take_any(("BERNOULLI", "ROW", "SYSTEM", "BLOCK"))
        while clause.peek() == "(":
            clause.skip()
            clause.take_any(("SEED", "REPEATABLE"))
        if clause.at > at + 2 and clause.peek() in _PIVOTS:
            self.replace_tokens(at, clause.at, [])

    def as_of(self, at: int) -> None:
        """sqlglot reads no pivot straight after time travel, which has no lineage."""
        end = self._tokens.find((*_PIVOTS, *_IN_JOINS, ",", "SELECT"), at, self._end)
        if self._word(at - 1) != "AS" or self._word(end) not in _PIVOTS:
            return
        has_alias = DIALECTS[self._tokens.grammar.name].grammar.alias_after_time_travel and is_word(
            self._words[end - 1]
        )
        start = at - 2 - (self._word(at - 3) == "FOR")
        if start >= self._done and not has_alias and "SELECT" not in self._words[at:end]:
            self.replace_tokens(start, end, [])

    def pivot(self, at: int) -> None:
        """sqlglot reads only calls as a pivot's values, and only one name as its key."""
        if self._word(at + 1) != "(":
            return
        clause = self._cursor(at + 1).bracket()
        values = clause.until("FOR").split()
        if not clause.take("FOR"):
            return
        key = clause.until("IN")
        for value in (item.until("AS") for item in values):
            if any(self._words[i] in _ARITHMETIC for i in self._tokens.level(value.at, value.end)):
                self._wrap(value, PLAIN_CALL)
        if len(key.split()) > 1:
            self._wrap(key)
        elif any(self._words[i] in _ARITHMETIC for i in self._tokens.level(key.at, key.end)):
            self._wrap(key, PLAIN_CALL)

    def _wrap(self, part: Cursor, *function: str) -> None:
        inner = self._repaired(part.at, part.end)
        self.replace_tokens(part.at, part.end, [*made(*function, "("), *inner, *made(")")])


COMMON_RULES = {
    "PIVOT": Repairs.pivot,
    "SELECT": Repairs.select,
    "(": Repairs.bracket,
    "JOIN": Repairs.join,
    "FROM": Repairs.matched_table,
    "OF": Repairs.as_of,
    "SAMPLE": Repairs.sample,
    "TABLESAMPLE": Repairs.sample,
    **dict.fromkeys(_SOFT_KEYWORDS, Repairs.soft_keyword),
    "INTERVAL": Repairs.interval,
    "WINDOW": Repairs.window,
}
