"""Just enough of PostgreSQL's lexing to split a message, and to see what each part is."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from collector.model.plugin import DIALECTS

POSTGRES = DIALECTS["postgres"]

_TOKEN = re.compile(
    r"""\s*+(?: (?P<skip> --[^\n]*+ ) | (?P<comment> /\* )
      | (?P<code> [eE]'(?:[^'\\]++|\\.|'')*+' | '(?:[^']++|'')*+' | "(?:[^"]++|"")*+"
                | (?P<tag>\$(?:[^\W\d]\w*+)?\$).*?(?:(?P=tag)|\Z) | \$?\w[\w$]*+ | \S ) )""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_QUERIES = frozenset({"select", "with", "table", "values", "(", "declare"})
_CHANGES = frozenset({"insert", "update", "delete", "merge", "into"})
_BEFORE_CTE = ("with", "recursive", ",")
_BEFORE_TEMP = ("create", "replace", "local", "global", "into")
_AFTER_TEMP = ("table", "view", "if", "not", "exists")
_HEAD_WORDS = 8
_LONGEST_CACHED = 2_000


def _tokens(text: str) -> Iterator[tuple[int, str]]:
    """Each token outside comments, with its start. Keywords and bare names are in lower case."""
    position = 0
    while found := _TOKEN.match(text, position):
        position = found.end()
        if code := found["code"]:
            yield found.start("code"), code if code[-1] in "'\"" or code[0] == "$" else code.lower()
        elif found["comment"]:
            position = _comment_end(text, position)


def _comment_end(text: str, position: int) -> int:
    depth = 1
    for mark in _COMMENT_MARK.finditer(text, position):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(text)


def unquoted(token: str) -> str:
    quote = token[:1]
    return token[1:-1].replace(quote * 2, quote) if quote in ("'", '"') else token


class Sql:
    """One statement, and where it starts in its message."""

    def __init__(self, text: str, start: int = 0) -> None:
        self.text = text
        self.start = start
        first = (word for _, (_, word) in zip(range(_HEAD_WORDS), _tokens(text), strict=False))
        # Padded, so that any of the first few can be asked for.
        self.head = (*(word for word in first if word != ";"), "", "", "", "")

    @cached_property
    def words(self) -> list[str]:
        return [word for _, word in _tokens(self.text) if word != ";"]

    @cached_property
    def is_query(self) -> bool:
        """Whether it changes nothing by its own words. FOR UPDATE only locks."""
        if self.head[0] not in _QUERIES and self.head[0] != "copy":
            return False
        words = self.words
        pairs = zip(["", *words], words, strict=False)
        changes = any(word in _CHANGES and before not in ("for", "key") for before, word in pairs)
        return not changes and (self.head[0] != "copy" or "stdout" in words)

    @cached_property
    def queried(self) -> list[str]:
        """The first part of each name after FROM or JOIN that is no function's."""
        words, found = [*self.words, "", "", "", ""], []
        for n, word in enumerate(self.words):
            if word in ("from", "join") or (n == 0 and word in ("table", "copy")):
                after = words[n + 4] if words[n + 2] == "." else words[n + 2]
                if words[n + 1] != "(" and (after != "(" or word == "copy"):
                    found.append(unquoted(words[n + 1]))
        return found

    @property
    def only_reads_tables(self) -> bool:
        """`SELECT f()` does not, as the function may write."""
        return self.is_query and bool(self.queried)

    @property
    def browses_catalog(self) -> bool:
        """Clients ask about the server all the time, and nobody asks who does."""
        return self.only_reads_tables and all(
            name.startswith("pg_") or name == "information_schema" for name in self.queried
        )

    @cached_property
    def temporary_table(self) -> str | None:
        """The name in CREATE TEMP TABLE or VIEW, or in SELECT … INTO TEMP."""
        may_make = self.head[0] in ("create", "select", "with") and "temp" in self.text.lower()
        words = self.words if may_make else []
        for n, word in enumerate(words):
            if word in ("temp", "temporary") and words[n - 1] in _BEFORE_TEMP:
                return unquoted(next((w for w in words[n + 1 :] if w not in _AFTER_TEMP), ""))
        return None

    def names_table(self, name: str) -> bool:
        """Whether the bare name stands where only a table can, and is no CTE's."""
        words = ["", "", "", *map(unquoted, self.words), ""]
        places = [n for n, word in enumerate(words) if word == name and words[n + 1] != "."]
        if any(words[n - 1] in _BEFORE_CTE and words[n + 1] in ("as", "(") for n in places):
            return False
        return any(
            words[n - 1] in ("from", "join", "into", "update")
            # Not `IS DISTINCT FROM x`, or `extract(day FROM x)`.
            and words[n - 2] != "distinct"
            and (words[n - 3] != "(" or words[n - 2] == "insert")
            for n in places
        )

    def after(self, keyword: str) -> str:
        """The text that follows the first such word."""
        starts = (start + len(word) for start, word in _tokens(self.text) if word == keyword)
        return self.text[next(starts, len(self.text)) :].strip()

    def name_at(self, position: int) -> list[str]:
        """The stored parts of the dotted name that starts at this word."""
        words = self.words
        parts = words[position : position + 1]
        while words[position + 1 : position + 2] == ["."]:
            position += 2
            parts += words[position : position + 1]
        return [unquoted(part) for part in parts]


def split(message: str) -> tuple[Sql, ...]:
    """The statements of a message, without the empty ones."""
    return _cached_split(message) if len(message) <= _LONGEST_CACHED else _split(message)


def _split(message: str) -> tuple[Sql, ...]:
    ends = [*_statement_ends(message)] if ";" in message.rstrip().removesuffix(";") else []
    spans = zip([0, *ends], [*ends, len(message)], strict=True)
    found = [sql for start, end in spans if (sql := Sql(message[start:end].strip(), start)).head[0]]
    # A comment after the last semicolon may name the job.
    return (Sql(message.strip()),) if ends and len(found) == 1 else tuple(found)


_cached_split = lru_cache(4096)(_split)


def _statement_ends(message: str) -> Iterator[int]:
    """A semicolon ends nothing in a rule's parentheses, or in a BEGIN ATOMIC … END body."""
    parentheses, blocks, before = 0, 0, ""
    for start, word in _tokens(message):
        if word in ("(", ")"):
            parentheses += 1 if word == "(" else -1
        elif (before, word) == ("begin", "atomic") or (blocks and word == "case"):
            blocks += 1
        elif blocks and word == "end":
            blocks -= 1
        elif word == ";" and not blocks and parentheses <= 0:
            yield start + 1
        before = word
