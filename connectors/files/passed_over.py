"""What the report says of the files in a folder that were not read."""

import os
from collections.abc import Mapping
from pathlib import Path

_MOST_REASONS = 5
_MOST_NAMES = 3


def passed_over_text(causes: Mapping[str, str], folder: Path) -> str:
    """A line for each reason. `causes` has a sentence for each file, by its path in `folder`."""
    by_reason: dict[str, list[str]] = {}
    for name, cause in causes.items():
        reason = cause.removeprefix(str(folder / name))
        by_reason.setdefault(reason.replace(f"{folder}{os.sep}", ""), []).append(name)
    groups = list(by_reason.items())
    lines = [_line(names, reason) for reason, names in groups[:_MOST_REASONS]]
    if more := sum(len(names) for _, names in groups[_MOST_REASONS:]):
        lines.append(f"and {more:,} more")
    if len(causes) == 1:
        return f"Passed over: {lines[0]}."
    return "\n  ".join([f"Passed over {len(causes):,} files:", *lines])


def _line(names: list[str], reason: str) -> str:
    """`reason` is what follows a file's name in its sentence, such as " is data for tests"."""
    if len(names) == 1 and reason.startswith((" ", ",", ":")):
        return names[0] + reason
    more = len(names) - _MOST_NAMES
    listed = ", ".join(names[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")
    return f"{listed}: {reason.lstrip(':, ').removeprefix('is ')}"
