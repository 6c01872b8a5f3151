"""The answer of `lineage diff`, for a terminal."""

from collector.cli.terminal import say, say_wrapped
from collector.diff.answer import Dependant, Diff, shown
from collector.diff.markdown import finest, place, reached, summarised
from collector.graph.words import listed

_MOST_DOWNSTREAM = 30


def print_diff(diff: Diff) -> None:
    _section("Blind spots", [spot["message"] for spot in diff["blind_spots"]])
    for title, lines in diff_sections(diff).items():
        _section(title, lines, None if title in ("Changes", "Broken") else _MOST_DOWNSTREAM)
    say_wrapped(diff["message"])


def diff_sections(diff: Diff) -> dict[str, list[str]]:
    """The lines under each heading."""
    return {
        "Changes": [f"{name}: {said}" for name, said in summarised(diff)],
        "Broken": [
            f"{_named(b, place(b['file'], b['line']))} {b['message']}" for b in diff["broken"]
        ],
        "Tagged data in new places": [
            f"{reached(t)}{' (outside the repository)' * t['outside']} gets {t['tag']} "
            f"from {t['origin']}: {t['how']}"
            for t in diff["newly_tagged"]
        ],
        "Held up by what breaks": [
            f"{_named(each)} reads {listed(each['via'])}" for each in diff["blocked"]
        ],
        "Still works, with other values": [
            f"{_named(a)}: {'rows may change' if a['rows'] else listed(finest(a), 12)}"
            for a in diff["affected"]
        ],
    }


def _named(dependant: Dependant, where: str = "") -> str:
    kind, owner = dependant["kind"].replace("_", " "), dependant["owner"]
    facts = [
        where,
        "" if kind in ("table", "view") else kind,
        "outside the repository" if dependant["outside"] else "",
        f"owner {owner}" if owner and owner != dependant["name"] else "",
    ]
    return shown(dependant) + (f" ({', '.join(filter(None, facts))})" if any(facts) else "")


def _section(title: str, lines: list[str], most: int | None = None) -> None:
    if not lines:
        return
    say(f"{title}:")
    for line in lines[:most]:
        say_wrapped(line, "  - ", "    ")
    if most and len(lines) > most:
        say(f"  and {len(lines) - most:,} more, which --format json lists")
    say()
