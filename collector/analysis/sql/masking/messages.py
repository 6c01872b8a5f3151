"""Hides the values that warehouses and schedulers quote in their error messages."""

import re

from collector.analysis.sql.masking.credentials import scrubbed

_MAX_LENGTH = 4000
_OBJECTS = (
    "object|table|view|schema|database|catalog|dataset|identifier|column|function|procedure"
    "|warehouse|role|stage|stream|task|pipe|named"
)
_PARTS = re.compile(
    # What tells where and on which object it failed.
    rf"""(?P<kept>(?<!got\ )(?<!unexpected\ )
        \b(?:{_OBJECTS}):?\ (?:'[\w$."-]{{1,300}}+'|"[\w$.-]{{1,300}}+")(?!\w)
      | `[\w$.*-]{{1,300}}+`
      | (?-i:(?!LINE\ [0-9]++:))
        \b(?:line|position|pos|column|sqlstate|code|status|http|errno):?\ [0-9]\w{{0,6}}+\b
      | \bat\ \[[0-9]++:[0-9]++\] | \A[0-9]{{6}}\ \(\w{{5}}\) | \A[45][0-9][0-9](?=\ ))
    # Values that are shown without quotes, and the statement itself.
    | (?P<lead>\b(?:row\ values|values?|input|string|literal|record|date|timestamp|datetime
        |time|parse|json|key|got)(?::\ ?|\ (?=[\[(])) | ==\ ?SQL[^\n=]{{0,80}}+==\s*+
        | (?-i:LINE\ [0-9]++:\ ) | \[(?:SQL|parameters):\ | \b(?:query|statement|sql):\ ).++
    | (?P<cast>\b(?:cast|convert|parse)\ (?:variant\ )?(?:value\ )?)
        (?!['"]|(?:from|to|of|the|a|an|error|failed)\b)[^\n]{{1,300}}?(?=\ (?:to|as)\ )
    | (?<!\w)[rb]?'(?:.*?'(?=[\s.,;:)\]]|\Z)|.*+)
    | (?<!\w)"(?:.*?(?<!\\)"(?=[\s.,;:)\]]|\Z)|.*+)
    | `[^`]*+`? | (?P<tag>\$(?:[a-z_]\w*+)?\$)(?:.*?(?P=tag)|.*+) | [‘“][^’”]*+.? | \{{.*+
    | (?<![\w.+-])[\w.+-]++@[\w.-]++
    | (?<![\w$])(?<!\w-)[0-9](?:[\w.:+-]*\w)?
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)

_LEFT_OVER = re.compile(r"\A[^?]*+\?(?:[^']++|(?<=\w)'(?=\w)|(?<!\w)'[^']*+')*+'")


def mask_message(text: str, keep_literals: bool = False) -> str:
    """An error message without credentials and, unless they are kept, without values."""
    clean = scrubbed(text[: 2 * _MAX_LENGTH])[:_MAX_LENGTH]
    if keep_literals:
        return clean
    masked = _PARTS.sub(_masked, clean)
    # A closing quote is left over when a value ended early, as in 'the dogs' bowl'.
    return masked[: masked.index("?") + 1] if _LEFT_OVER.search(masked) else masked


def _masked(part: re.Match[str]) -> str:
    return part["kept"] or (part["lead"] or part["cast"] or "") + "?"
