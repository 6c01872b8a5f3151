"""The settings and grants with which a source starts.

`starters/` links to the examples in the repository's `config/`, so a wheel holds a copy of each.
"""

import json
import re
from importlib.metadata import entry_points
from pathlib import Path

from collector.model.connector import ENTRY_POINT_GROUP
from collector.model.errors import UsageError

_STARTERS = Path(__file__).with_name("starters")


def source_types() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


def settings_of(type_: str, store: str | None) -> str:
    example = _STARTERS / f"{type_}.yaml"
    text = example.read_text("utf-8") if example.is_file() else _outline(type_)
    if store is None:
        return text
    return re.sub("(?m)^store: .*", lambda _: f"store: {json.dumps(store)}", text)


def grants_of(type_: str) -> str | None:
    return next((path.read_text("utf-8") for path in _STARTERS.glob(f"{type_}-*")), None)


def _outline(type_: str) -> str:
    """For another package's connector, which brings no example: the keys that it declares."""
    try:
        fields = entry_points(group=ENTRY_POINT_GROUP)[type_].load().Settings.model_fields
    except Exception as error:
        raise UsageError(f"cannot load {type_}: {error}") from error
    lines = [f"# A {type_} source. Commented keys are optional.", "store: sqlite:///lineage.db"]
    lines += ["sources:", f"  {type_}:", f"    type: {type_}"]
    for name, field in fields.items():
        lines += [f"    # {line}" for line in (field.description or "").splitlines()]
        lines.append(f"    {'' if field.is_required() else '# '}{field.alias or name}:")
    return "\n".join(lines) + "\n"
