"""A text's tokens, with its brackets paired so that readers can step over them."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import compress, count
from operator import attrgetter

from sqlglot import exp
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import TokenType

from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.syntax.grammar import Grammar
from collector.analysis.sql.syntax.preprocessing import before_unclosed, prepared, shorten_values
from collector.analysis.sql.syntax.project_ids import with_quoted_project_ids
from collector.dialects import DIALECTS
from collector.model.problems import ProblemCode

MAX_DEPTH = 250

# The placeholders in `Tokens.words` for a token that can never be a keyword.
STRING, NUMBER, NAME = "'", "0", '"'
LITERALS = (STRING, NUMBER)

_NOT_CLOSED = "a string, quoted name or comment is not closed"
_PLACEHOLDERS = {
    TokenType.STRING: STRING,
    TokenType.RAW_STRING: STRING,
    TokenType.BYTE_STRING: STRING,
    TokenType.NATIONAL_STRING: STRING,
    TokenType.HEREDOC_STRING: STRING,
    TokenType.UNICODE_STRING: STRING,
    TokenType.HEX_STRING: NUMBER,
    TokenType.BIT_STRING: NUMBER,
    TokenType.NUMBER: NUMBER,
    TokenType.IDENTIFIER: NAME,
}
_CLOSER_OF = {"(": ")", "[": "]", "{": "}"}
_STRUCTURE = frozenset("()[]{};:@")
# After a colon that they touch, these are a variant's field: none can start a value or a block.
_FIELDS_AFTER_COLON = frozenset(
    {"FROM", "END", "WHEN", "THEN", "ELSE", "SET", "WHERE", "ON", "USING", "INTO", "KEYS"}
    | {"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "JOIN", "UNION", "LIMIT"}
)
_GENERIC_TYPES = frozenset({"STRUCT", "ARRAY", "MAP", "TABLE", "RANGE"})
_REST_OF_A_NUMBER = re.compile(r"[_BO][\d_]+")
_TYPE, _TEXT = attrgetter("token_type"), attrgetter("text")
_IS_DOT, _VAR = {"."}.__contains__, TokenType.VAR
_NESTING = frozenset({*_CLOSER_OF, "CASE", "END"})


def is_word(word: str) -> bool:
    """Whether an entry of `Tokens.words` is a keyword or a name."""
    return word == NAME or word[:1].isalpha() or word[:1] == "_" or word[1:2].isalnum()


class Tokens:
    """`items` are sqlglot's tokens, and `words` their upper-case texts or placeholders."""

    def __init__(self, text: str, grammar: Grammar) -> None:
        self.grammar = grammar
        text = prepared(text, grammar.name)
        if DIALECTS[grammar.name].lexing.hyphens_in_names:
            text = with_quoted_project_ids(text, grammar.name)
        self.text, cuts = shorten_values(text, grammar.name)
        is_closed = self._tokenize(cuts)
        if not is_closed:
            self.text = text
            is_closed = bool(cuts) and self._tokenize([])
        if not is_closed:
            # NULL replaces the rest, so that the broken statement is not empty and is reported.
            self.text = before_unclosed(text, grammar.name) + " NULL"
            if not self._tokenize([]):
                raise Unreadable(_NOT_CLOSED)
        texts = map(str.upper, map(_TEXT, self.items))
        self.words: list[str] = list(map(_PLACEHOLDERS.get, map(_TYPE, self.items), texts))
        self.closer: dict[int, int] = {}
        # The trees of queries that were parsed ahead, by their range.
        self.parsed: dict[tuple[int, int], exp.Expr] = {}
        self._faults: dict[int, Unreadable] = {}
        self._ends: list[int] = []
        # Whether some name lacks a part, as `db..t` does.
        self.has_two_dots = False
        self._name_members()
        self._pair_brackets()
        if not is_closed:
            self._faults[len(self._ends) - 1] = self.error(len(self.items), _NOT_CLOSED)

    def _tokenize(self, brackets: list[int]) -> bool:
        """False if tokenising fails, or if no token starts at one of these offsets."""
        try:
            self.items = self.grammar.tokenize(self.text)
        except TokenError:
            return False
        if not brackets:
            return True
        found = [
            token.start for at in map(self.at_offset, brackets) for token in self.items[at : at + 1]
        ]
        return found == brackets

    def _name_members(self) -> None:
        """Any word after a dot is a name."""
        words, items = self.words, self.items
        for at in compress(range(1, len(words)), map(_IS_DOT, words)):
            if items[at].token_type is _VAR and words[at][:1].isalpha():
                words[at] = NAME
            elif words[at][:1].isalpha():
                self.make_name(at)
            elif words[at] == ".":
                self.has_two_dots = True

    def _pair_brackets(self) -> None:
        words, size = self.words, len(self.words)
        opened: list[int] = []
        for at in self.positions(_STRUCTURE, 0, size):
            word = words[at]
            if word in _CLOSER_OF:
                opened.append(at)
                if len(opened) > MAX_DEPTH:
                    self._fault(at, f"brackets nest over {MAX_DEPTH} deep", ProblemCode.TOO_DEEP)
            elif word in ":@":
                if at + 1 < size and self._is_member(at):
                    self.make_name(at + 1)
            elif word == ";":
                self._end_statement(at, opened)
            elif opened and _CLOSER_OF[words[opened[-1]]] == word:
                self.closer[opened.pop()] = at
            else:
                self._fault(at, "a bracket closes that was not opened")
        self._end_statement(size, opened)

    def _is_member(self, at: int) -> bool:
        """Whether the word after this colon or at sign is a name, however it is spelt."""
        following = self.words[at + 1]
        if not following[:1].isalpha():
            return False
        is_field = following in _FIELDS_AFTER_COLON or self.words[at] == "@"
        is_field |= following == "CASE" and self.words[at - 1] != STRING
        return is_field and self.touches(at + 1)

    def make_name(self, at: int) -> None:
        """Takes an unquoted word for a name, though it may be spelt like a keyword."""
        token = self.items[at]
        self.words[at] = NAME
        if token.text.isidentifier():
            token.token_type = TokenType.VAR

    def _end_statement(self, at: int, opened: list[int]) -> None:
        if opened:
            self._fault(opened[-1], "a bracket is not closed")
            opened.clear()
        self._ends.append(at)

    def _fault(self, at: int, cause: str, code: ProblemCode = ProblemCode.PARSE_ERROR) -> None:
        if len(self._ends) not in self._faults:
            self._faults[len(self._ends)] = self.error(at, cause, code)

    def statement_end(self, at: int) -> int:
        """The index of the next semicolon, or of the end of the text."""
        return self._ends[min(bisect_left(self._ends, at), len(self._ends) - 1)]

    def fault(self, at: int) -> Unreadable | None:
        """The error, if the statement that holds `at` has unbalanced brackets or quotes."""
        return self._faults.get(bisect_left(self._ends, at))

    def error(self, at: int, cause: str, code: ProblemCode = ProblemCode.PARSE_ERROR) -> Unreadable:
        line = self.items[min(at, len(self.items) - 1)].line
        return Unreadable(f"{cause} at line {line}", code)

    def touches(self, at: int) -> bool:
        """Whether no space separates this token from the one before it."""
        return self.items[at].start <= self.items[at - 1].end + 1

    def continues_number(self, at: int) -> bool:
        """Whether this may be the rest of the number before it, as `_000` is in `1_000`."""
        word = self.words[at]
        is_rest = word in (".", NUMBER) or _REST_OF_A_NUMBER.fullmatch(word) is not None
        return is_rest and self.touches(at)

    def source(self, at: int) -> str:
        token = self.items[at]
        return self.text[token.start : token.end + 1]

    def at_offset(self, offset: int) -> int:
        """The index of the token that starts at this character."""
        return bisect_left(self.items, offset, key=lambda token: token.start)

    def positions(self, wanted: Collection[str], start: int, end: int) -> Iterator[int]:
        """The indexes of the wanted words in a range, inside its brackets too."""
        return compress(count(start), map(wanted.__contains__, self.words[start:end]))

    def level(self, start: int, end: int) -> Iterator[int]:
        """The indexes in a range that are outside its brackets, with those that open one."""
        closer = self.closer.get
        while start < end:
            yield start
            start = closer(start, start) + 1

    def find(self, wanted: Collection[str], start: int, end: int) -> int:
        """The first wanted word outside brackets and CASE expressions, else `end`."""
        words, closer, cases, at = self.words, self.closer, 0, start
        while at < end:
            word = words[at]
            if word in wanted and not cases and not self._is_operator_part(at):
                return at
            if word in _NESTING:
                at = closer.get(at, at)
                cases = max(cases + (word == "CASE") - (word == "END"), 0)
            at += 1
        return end

    def _is_operator_part(self, at: int) -> bool:
        words = self.words
        if words[at] == "FROM":
            counts = words[at + 2 : at + 3] in (["OVER"], ["IGNORE"], ["RESPECT"])
            return counts or (words[at - 1] == "DISTINCT" and words[at - 2] in ("IS", "NOT"))
        if words[at] == "INSERT":
            return words[at + 1 : at + 2] == ["("]
        return words[at] == "EXCEPT" and words[at - 1] == "*"

    def is_in_type(self, at: int) -> bool:
        """Whether this token stands within the angle brackets of a type, such as `ARRAY<INT>`."""
        words, closed = self.words, 0
        while at and words[at - 1] not in ("(", ";"):
            at = self.opener.get(at - 1, at - 1)
            if words[at] == ">":
                closed += 1
            elif words[at] == "<" and words[at - 1] in _GENERIC_TYPES:
                if not closed:
                    return True
                closed -= 1
        return False

    def split(self, start: int, end: int, separator: str = ",") -> list[tuple[int, int]]:
        """The ranges between separators, without empty ones."""
        words, closer, angles, closes_at = self.words, self.closer, 0, -1
        ranges = []
        for at in self.positions({separator, "(", "[", "{", "<", ">"}, start, end):
            if at < closes_at:
                continue
            word = words[at]
            if word == separator and not angles:
                if start < at:
                    ranges.append((start, at))
                start = at + 1
            elif at in closer:
                closes_at = closer[at]
            elif word == "<" and words[at - 1] in _GENERIC_TYPES:
                angles += 1
            elif word == ">" and angles:
                angles -= 1
        return [*ranges, (start, end)] if start < end else ranges

    @cached_property
    def opener(self) -> dict[int, int]:
        return {closing: opening for opening, closing in self.closer.items()}
