"""From a line of a statement, as it was split off or rendered, to the line of its file."""

import re
from difflib import SequenceMatcher

from collector.diff.versions import File
from collector.model.fingerprints import Position
from collector.model.names import last_part


def line_in_file(file: File, position: Position, word: str) -> int | None:
    """`word` is the name at that position. None if the file has no such line, as in a macro."""
    if not file.written:
        return None
    source, text = file.written, file.texts[position.statement]
    if position.line and (start := _start(source, file.texts[: position.statement + 1])) >= 0:
        return source.count("\n", 0, start) + position.line
    written, lines = source.lower().split("\n"), text.lower().split("\n")
    if position.line:
        matcher = SequenceMatcher(None, [*map(str.strip, lines)], [*map(str.strip, written)])
        for at, there, size in matcher.get_matching_blocks():
            if at < position.line <= at + size:
                return there + position.line - at
    wanted = lines[position.line - 1] if 0 < position.line <= len(lines) else ""
    name = re.compile(rf"(?<!\w){re.escape(last_part(word))}(?!\w)")
    found = [(at, line) for at, line in enumerate(written, 1) if name.search(line)]
    likeness = {at: SequenceMatcher(None, line[:200], wanted[:200]).ratio() for at, line in found}
    return max(likeness, key=likeness.__getitem__, default=None)


def _start(source: str, statements: list[str]) -> int:
    """Where the last of these stands in the source, if all stand there as they are."""
    start = end = 0
    for statement in statements:
        start = source.find(statement, end)
        if start < 0:
            break
        end = start + len(statement)
    return start
