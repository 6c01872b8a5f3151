"""Reads the strings that name a field: keys, JSON paths, JSON pointers and text arrays."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from collector.analysis.sql.unknown_parts import UNKNOWN_TEXT, has_unknown_name
from collector.dialects.traits.fields import PathSyntax
from collector.model.steps import FieldPath


class Steps(NamedTuple):
    """The keys that are certain. Unless `is_whole`, the path goes on from there to unknown ones."""

    keys: FieldPath = ()
    is_whole: bool = True


UNKNOWN_STEPS = Steps((), is_whole=False)

_ROOT = re.compile(r"\s*+(?:(?:lax|strict)\s++)?\$", re.IGNORECASE)
_STEP = re.compile(
    r"""[.:](?:"(?P<quoted>[^"\\]++)"|(?P<bare>[^\s.:\[\]"'*?()=<>!,]++)(?!\())"""
    r"""|\.?\[\s*+(?:'(?P<single>[^'\\]++)'|"(?P<double>[^"\\]++)")\s*+\]"""
    r"|\.?\[(?:[-\d\s*:,#]|last|to|\$\w++)*+\]"
)


def steps_of(text: str, syntax: PathSyntax) -> Steps:
    """Steps into arrays are left out: '$.items[0].sku' gives `items`, `sku`."""
    if syntax is PathSyntax.TEXT_ARRAY:
        items = re.findall(r'"[^"]*"|[^,]+', text.strip()[1:-1])
        is_array = text.lstrip().startswith("{")
        return _listed(item.strip().strip('"') for item in items) if is_array else UNKNOWN_STEPS
    if syntax is PathSyntax.BARE_PATH:
        return _walked(text if text.startswith("[") else "." + text)[0]
    if syntax in (PathSyntax.JSON_PATH, PathSyntax.PATH_OR_KEY) and (root := _ROOT.match(text)):
        return _walked(text[root.end() :].rstrip())[0]
    if syntax is PathSyntax.PATH_OR_KEY and text.startswith("/"):
        return _listed(key.replace("~1", "/").replace("~0", "~") for key in text[1:].split("/"))
    if syntax is PathSyntax.KEYS:
        return _listed([text])
    return (
        Steps((text,)) if is_known(text) and syntax is not PathSyntax.JSON_PATH else UNKNOWN_STEPS
    )


def without_values(text: str) -> str:
    """Cuts a JSON path where a value may start: '$.a ? (@.b == "x")' gives '$.a?'."""
    root = _ROOT.match(text)
    if root is None:
        return text
    steps, end = _walked(text[root.end() :].rstrip())
    return text if steps.is_whole else text[: root.end() + end] + "?"


def is_plain_key(text: str) -> bool:
    """Tells the key in `v - 'email'` from the values in `at - '1 day'` and `v - 'a@b.example'`."""
    return text.isidentifier()


def is_known(key: str) -> bool:
    """False for a masked literal, and for one with a part that is filled in as a job runs."""
    is_filled_in = UNKNOWN_TEXT in key or has_unknown_name(key) or "{" in key
    return key not in ("", "?") and key.isprintable() and not is_filled_in


def _walked(text: str) -> tuple[Steps, int]:
    """The steps at the start of a text, and where they end."""
    keys: list[str] = []
    at = 0
    while step := _STEP.match(text, at):
        if step.lastgroup:
            if not is_known(step[step.lastgroup]):
                break
            keys.append(step[step.lastgroup])
        at = step.end()
    return Steps(tuple(keys), at == len(text)), at


def _listed(items: Iterable[str]) -> Steps:
    keys: list[str] = []
    for item in items:
        if not is_known(item):
            return Steps(tuple(keys), is_whole=False)
        if not item.removeprefix("-").isdecimal():
            keys.append(item)
    return Steps(tuple(keys))
