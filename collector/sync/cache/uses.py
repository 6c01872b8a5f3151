"""What a text may declare, or use of earlier ones, as far as its words tell."""

import re
from collections.abc import Set
from functools import lru_cache
from typing import NamedTuple

_CALLED = re.compile(r"""(?<![\w$])([\w$]++)["`]?\s*+\(""")
_QUERY = re.compile(r"(?i)[\s(]*+(?:SELECT|WITH)\b[^;]*+[;\s]*+$")
_ASSIGNING_WORDS = "set", "unset", "declare", "begin", "call", "execute"
_ASSIGNING = re.compile(rf"(?i)(?:^|;)\s*+(?:{'|'.join(_ASSIGNING_WORDS)})\b")
_NAMING = re.compile(
    r"(?i)\b(?:IDENTIFIER|IMMEDIATE|TO_QUERY|RESULT_SCAN|TABLE_CHANGES|READ_FILES|CLOUD_FILES|URIS?"
    r"|PYTHON)\b|\bTABLE\s*+\(\s*+[$:']"
)


class Uses(NamedTuple):
    defines_routine: bool
    sets_variable: bool
    calls_procedure: bool
    scans_result: bool
    is_query: bool
    # Nearly every statement does none of the first four.
    is_plain: bool


def uses_of(text: str, words: Set[str]) -> Uses:
    flags = (
        "function" in words or "procedure" in words,
        not words.isdisjoint(_ASSIGNING_WORDS) and _ASSIGNING.search(text) is not None,
        "call" in words,
        "result_scan" in words,
    )
    return Uses(*flags, is_query=_QUERY.match(text) is not None, is_plain=not any(flags))


@lru_cache(maxsize=4096)
def called_words(text: str) -> frozenset[str]:
    return frozenset(_CALLED.findall(text.casefold()))


@lru_cache(maxsize=4096)
def builds_names(text: str) -> bool:
    """Whether a literal or a variable's value may decide which tables it means."""
    return _NAMING.search(text) is not None
