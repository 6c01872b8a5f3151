"""The tables that SQL or an error message names, judged by a token's patterns alone."""

import re
from collections.abc import Iterator

from collector.dialects.dialect import fold_shard
from collector.graph.permissions.access import Access
from collector.model.names import AssetName, search_key

_WHOLE_NAME = 3
_PART = r"""(?:"[^"\n]{1,300}+"|`[^`\n]{1,300}+`|[\w$*]++(?:-[\w$]++)*+)"""
_NAME = rf"@?{_PART}(?:(?:\.\.?|:(?=\w++\.)){_PART})*+"
_NAMES = re.compile(
    r"(?P<uri>\b[a-z][a-z0-9]*+:/[^\s'\"`,;()]++)"
    # In EXTRACT(day FROM t) and IS DISTINCT FROM t, what follows is a column.
    rf"|\b(?:distinct|(?:extract|trim|substring)\s*+\([^()]{{0,80}}?)\s++from\b"
    rf"|(?P<lead>\b(?:from|join|into|update|table|view|object|relation|using|exists|truncate|clone)"
    rf"(?:\s++(?:table|if|not|exists|or|view))*+[\s:'(]++)?"
    rf"(?<![\w$.])(?!\w++:/)(?P<name>{_NAME})",
    re.IGNORECASE,
)
# What a stack trace names.
_CODE = re.compile(
    r"^(?:java|scala|org\.apache|com\.\w+|py4j|pyspark)\.|(?:error|exception)$|^[\d.]+$"
)
_DEFINED = re.compile(
    rf"(?<![\w$.])({_PART})\s++as\s*+\(|\btemp(?:orary)?\s++(?:table|view)\s++({_PART})", re.I
)


def names_outside(text: str, access: Access, *, is_sql: bool) -> Iterator[str]:
    """The search keys of the names that no pattern allows.

    A short name is allowed if a pattern's own database or schema would complete it.
    """
    found = list(_NAMES.finditer(text))
    aliases = {search_key(m["name"]) for m in found if m["name"]} if is_sql else set()
    defined = {search_key(cte or temp) for cte, temp in _DEFINED.findall(text)}
    for match in found:
        if match["uri"]:
            path = AssetName(match["uri"].rstrip(".")).within("")
            if path.namespace.partition(":")[0] not in ("http", "https") and not access.sees(path):
                yield search_key(path.label)
        elif name := search_key(match["name"] or "").replace(":", "."):
            parts, is_call = name.split("."), text.startswith("(", match.end())
            if match["lead"]:
                is_table = len(parts) > 1 or (name not in defined and _is_name(match, is_sql))
            else:
                is_column = len(parts) < _WHOLE_NAME or parts[0] in aliases
                is_table = not (is_column or is_call) or (
                    is_sql and name.startswith("@") and len(parts) > 1
                )
            if is_table and not _is_allowed(parts, access):
                yield name


def _is_name(match: re.Match[str], is_sql: bool) -> bool:
    """For a single word: whether it is neither a function or keyword, nor prose."""
    if not is_sql:
        return match["lead"].endswith("'") or match["name"][0] in '"`'
    is_call = match.string.startswith("(", match.end()) or "(" in match["lead"]
    return not is_call and match["name"].lower() not in ("set", "values", "lateral", "select")


def _is_allowed(parts: list[str], access: Access) -> bool:
    if parts[0] == "_session" or _CODE.search(".".join(parts)):
        return True
    sign = "@" if parts[0].startswith("@") else ""
    parts = [parts[0].removeprefix("@"), *(part or "public" for part in parts[1:])]
    missing = max(_WHOLE_NAME - len(parts), 0)
    for pattern in (pattern for pattern in access.patterns if "/" not in pattern):
        around = [*search_key(pattern).removeprefix("@").split("."), "*"][:missing]
        *qualifiers, table = [*around, *parts][:_WHOLE_NAME]
        spellings = (".".join([*qualifiers, each]) for each in (table, fold_shard(table)))
        if any(access.sees(AssetName(sign + name)) for name in spellings):
            return True
    return False
