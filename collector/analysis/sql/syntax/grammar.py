"""sqlglot's tokeniser and parser for each warehouse."""

import logging
import threading
from dataclasses import dataclass
from functools import cache
from itertools import compress, count
from operator import attrgetter
from typing import Any

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.tokenizer_core import Token, TokenType
from sqlglot.tokens import Tokenizer

from collector.dialects import DIALECTS

# Calls that sqlglot's parser recognises by their text in the middle of other syntax.
_STRUCTURAL_CALLS = frozenset(
    {"IDENTIFIER", "ARRAY", "GROUPING", "UNNEST", "STREAM", "IF", "COLLATE"}
)
# Calls with a parser of their own in sqlglot, though plain arguments are all they take.
_PLAIN_CALLS = frozenset(
    {
        *("PREDICT", "FORECAST", "VECTOR_SEARCH", "FEATURES_AT_TIME", "GENERATE_EMBEDDING"),
        *("GENERATE_TEXT_EMBEDDING", "GENERATE_TEXT", "GENERATE_TABLE", "GENERATE_BOOL"),
        *("GENERATE_INT", "GENERATE_DOUBLE", "TRANSLATE", "GAP_FILL", "DECODE", "NORMALIZE"),
        *("MAKE_INTERVAL", "MAX_BY", "MIN_BY", "ARG_MAX", "ARG_MIN", "JSON_ARRAY", "MATCH"),
        *("OBJECT_CONSTRUCT_KEEP_NULL", "JSON_OBJECT", "DIRECTORY", "CHR", "CHAR", "INITCAP"),
        *("STRUCT", "STRING"),
    }
)

# Keywords to sqlglot that may be names in a query; statement heads are read by their text.
_NAMES_IN_QUERIES = frozenset(
    {"ALTER", "CREATE", "DESCRIBE", "DROP", "GLOB", "GRANT", "INSERT", "LOCK", "NOTNULL", "XOR"}
    | {"PARTITIONED_BY", "RETURNING", "REVOKE", "ROLLBACK", "STRAIGHT_JOIN", "UNCACHE", "UNDROP"}
    | {"SEMANTIC VIEW"}
)


class _Tools(threading.local):
    """Made once in each thread: they hold state, and cost as much as a short statement."""

    def __init__(self, dialect: Dialect, tokenizer: type[Tokenizer]) -> None:
        self.tokenizer = tokenizer(dialect)
        self.parser = dialect.parser()


@dataclass(frozen=True, slots=True)
class Grammar:
    name: str
    _tools: _Tools
    # Functions that sqlglot turns into nodes of their own, at times dropping or refusing arguments.
    rebuilt_calls: frozenset[str]
    # The first words of keywords that have several.
    _phrase_starts: frozenset[str]

    def tokenize(self, text: str) -> list[Token]:
        tokens = self._tools.tokenizer.tokenize(text)
        has_comments = "--" in text or "/*" in text or "#" in text or "//" in text
        return self._rejoined(tokens) if has_comments else tokens

    def _rejoined(self, tokens: list[Token]) -> list[Token]:
        """A comment between the words of GROUP BY or the like hides the keyword from sqlglot."""
        keywords, absorbed = self._tools.tokenizer.KEYWORDS, set[int]()
        commented = compress(count(), map(attrgetter("comments"), tokens))
        for start in (near for at in commented for near in range(max(at - 1, 0), at + 1)):
            if tokens[start].text.upper().partition(" ")[0] not in self._phrase_starts:
                continue
            for size in (3, 2):
                words = tokens[start : start + size]
                phrase = " ".join(word.text for word in words).upper()
                if len(words) == size and start not in absorbed and phrase in keywords:
                    if any(word.end - word.start >= len(word.text) for word in words):
                        continue  # One of them is quoted.
                    words[0].token_type, words[0].text = keywords[phrase], phrase
                    absorbed.update(range(start + 1, start + size))
        return (
            [token for at, token in enumerate(tokens) if at not in absorbed] if absorbed else tokens
        )

    def parse(self, tokens: list[Token], text: str) -> list[exp.Expr | None]:
        return self._tools.parser.parse(tokens, text)


@cache
def grammar_of(name: str) -> Grammar:
    # sqlglot's warnings quote SQL with its literals.
    logging.getLogger("sqlglot").disabled = True
    traits = DIALECTS[name].grammar
    dialect = Dialect.get_or_raise(traits.sqlglot)
    base, parser = dialect.tokenizer_class, dialect.parser_class
    names = _NAMES_IN_QUERIES.union(traits.non_keywords)
    keywords = {
        word: kind
        for word, kind in base.KEYWORDS.items()
        if kind not in (TokenType.COMMAND, TokenType.HINT) and word not in names
    }
    # By default the tokeniser swallows what follows BEGIN, CALL or EXECUTE as one string.
    settings: dict[str, Any] = {"COMMANDS": set(), "KEYWORDS": keywords}
    keywords["MATCH_RECOGNIZE"] = TokenType.MATCH_RECOGNIZE
    settings["RAW_STRINGS"] = [*base.RAW_STRINGS, *traits.raw_strings]
    special = {*parser.FUNCTION_PARSERS, *parser.NO_PAREN_FUNCTION_PARSERS, *_STRUCTURAL_CALLS}
    rebuilt = frozenset(parser.FUNCTIONS.keys() - special) | _PLAIN_CALLS
    queries = DIALECTS[name].queries
    if "STRUCT" not in queries.struct_constructors:
        # There, `STRUCT(a INT)` is a type.
        rebuilt -= {"STRUCT"}
    if "JSON_TABLE" in (queries.row_functions or ()):
        # There, `COLUMNS (…)` is a clause.
        rebuilt -= {"COLUMNS"}
    tools = _Tools(dialect, type("ScriptTokenizer", (base,), settings))
    return Grammar(name, tools, rebuilt, frozenset(k.split()[0] for k in keywords if " " in k))
