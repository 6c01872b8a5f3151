"""How sqlglot is set up to parse a dialect."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class Grammar:
    # sqlglot's name for the dialect. Empty for its generic one.
    sqlglot: str = ""
    # Keywords to sqlglot that are ordinary names here.
    non_keywords: tuple[str, ...] = ()
    # The opening and closing of raw strings that sqlglot does not know.
    raw_strings: tuple[tuple[str, str], ...] = ()
    # The token repair to try at each word: a method's name in `analysis.sql.syntax.repairs`.
    # That of ".." is tried at each dot of a text that has two in a row.
    repairs: Mapping[str, str] = field(default_factory=dict)
    # t VERSION AS OF 3 alias
    alias_after_time_travel: bool = False
