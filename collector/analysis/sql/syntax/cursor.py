"""Reads statement heads word by word, where sqlglot's parser gives up or guesses."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlglot.tokenizer_core import TokenType

from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.syntax.grammar import Grammar
from collector.analysis.sql.syntax.tokens import NUMBER, STRING, Tokens, is_word
from collector.dialects import DIALECTS


class Part(NamedTuple):
    """One identifier of a dotted name, as written."""

    text: str
    quoted: bool = False


class Cursor:
    """A position in a range of tokens."""

    __slots__ = ("at", "end", "tokens")

    def __init__(self, tokens: Tokens, at: int, end: int) -> None:
        self.tokens = tokens
        self.at = at
        self.end = end

    @classmethod
    def first_statement(cls, text: str, grammar: Grammar) -> "Cursor":
        tokens = Tokens(text, grammar)
        if not tokens.words:
            raise Unreadable("a string that should hold SQL is empty")
        if fault := tokens.fault(0):
            raise fault
        return cls(tokens, 0, tokens.statement_end(0))

    def __bool__(self) -> bool:
        return self.at < self.end

    def copy(self) -> "Cursor":
        return Cursor(self.tokens, self.at, self.end)

    def peek(self, ahead: int = 0) -> str:
        at = self.at + ahead
        return self.tokens.words[at] if at < self.end else ""

    def sees(self, *words: str) -> bool:
        end, held = self.at + len(words), self.tokens.words
        return end <= self.end and held[self.at] == words[0] and tuple(held[self.at : end]) == words

    def take(self, *words: str) -> bool:
        """Steps over this sequence of words if it comes next."""
        is_next = self.at < self.end and self.tokens.words[self.at] == words[0]
        if is_next and (len(words) == 1 or self.sees(*words)):
            self.at += len(words)
            return True
        return False

    def take_any(self, words: Collection[str]) -> str:
        word = self.peek()
        if not word or word not in words:
            return ""
        self.at += 1
        return word

    def expect(self, *words: str) -> None:
        if not self.take(*words):
            raise self.error(f"expected {' '.join(words)}")

    def expect_any(self, words: Sequence[str]) -> None:
        if not self.take_any(words):
            raise self.error(f"expected {' or '.join(words)}")

    def expect_end(self) -> None:
        if self:
            raise self.error("unexpected text")

    def error(self, cause: str) -> Unreadable:
        return self.tokens.error(self.at, cause)

    def skip(self) -> None:
        """Steps over one token, or one whole bracket."""
        self.at = self.tokens.closer.get(self.at, self.at) + 1

    def until(self, *words: str) -> "Cursor":
        """Takes all before the first of these words outside brackets, or else the rest."""
        start, self.at = self.at, self.tokens.find(words, self.at, self.end)
        return Cursor(self.tokens, start, self.at)

    def rest(self) -> "Cursor":
        start, self.at = self.at, self.end
        return Cursor(self.tokens, start, self.end)

    def after(self, *words: str) -> "Cursor | None":
        """What follows this sequence of words, wherever it stands outside brackets."""
        if words[0] not in self.tokens.words[self.at : self.end]:
            return None
        for at in self.tokens.level(self.at, self.end):
            if self.tokens.words[at] == words[0]:
                found = Cursor(self.tokens, at, self.end)
                if found.take(*words):
                    return found
        return None

    def bracket(self) -> "Cursor":
        """Takes a bracket and gives its inside."""
        closing = self.tokens.closer.get(self.at) if self else None
        if closing is None:
            raise self.error("expected a bracket")
        start, self.at = self.at + 1, closing + 1
        return Cursor(self.tokens, start, closing)

    def is_one_bracket(self) -> bool:
        return self.peek() == "(" and self.tokens.closer.get(self.at) == self.end - 1

    def split(self, separator: str = ",") -> list["Cursor"]:
        ranges = self.tokens.split(self.at, self.end, separator)
        return [Cursor(self.tokens, start, end) for start, end in ranges]

    def string(self) -> str:
        self.expect(STRING)
        return self.tokens.items[self.at - 1].text

    def strings(self) -> list[str]:
        """Every string in the range."""
        words, items = self.tokens.words, self.tokens.items
        return [items[at].text for at in range(self.at, self.end) if words[at] == STRING]

    def identifier(self) -> Part:
        if not is_word(self.peek()):
            raise self.error("expected a name")
        token = self.tokens.items[self.at]
        self.at += 1
        if token.token_type is TokenType.IDENTIFIER:
            return Part(token.text, quoted=True)
        return Part(token.text)

    def path(self) -> list[Part]:
        """A dotted name. The gap in `db..t` is an empty part."""
        parts = [self.identifier()]
        while self.take("."):
            parts.append(Part("") if self.peek() == "." else self.identifier())
        return parts

    def joined_name(self) -> str:
        """A BigQuery name, whose dashes, digits and wildcard are tokens of their own."""
        tokens, start = self.tokens, self.at
        pieces = [self.identifier().text]
        while self:
            word = self.peek()
            dotted = word == "." or pieces[-1].endswith(".")
            fits = is_word(word) or word in (NUMBER, ".", "-", "*", ":", "$")
            adjoins = tokens.touches(self.at) and tokens.source(self.at - 1)[-1] != "`"
            if not fits or not (dotted or adjoins):
                break
            pieces.append(tokens.source(self.at).strip("`"))
            self.at += 1
        if pieces[-1].endswith((".", "-")):
            raise tokens.error(start, "a name is incomplete")
        return "".join(pieces)

    def unspaced(self) -> str:
        """Takes the text up to the next space, comma or bracket, such as a stage's path."""
        tokens, start = self.tokens, self.at
        self.at += 1
        while self and tokens.touches(self.at) and self.peek() not in ("(", ")", ","):
            self.at += 1
        return tokens.text[tokens.items[start].start : tokens.items[self.at - 1].end + 1]

    def sees_query(self) -> bool:
        ahead = 0
        while (word := self.peek(ahead)) == "(":
            ahead += 1
        if word in ("SELECT", "WITH", "FROM"):
            return True
        if word == "VALUES":
            return self.peek(ahead + 1) in ("(", "-", "NULL", "TRUE", "FALSE", NUMBER, STRING)
        if word == "TABLE":
            return is_word(self.peek(ahead + 1))
        is_pivot = word in ("PIVOT", "UNPIVOT")
        return is_pivot and DIALECTS[self.tokens.grammar.name].queries.pivot_statements
