"""The answer of `lineage diff`, for a terminal."""

from collector.cli.terminal import say, say_wrapped
from collector.diff.answer import Dependant, Diff
from collector.diff.markdown import place, summarised
from collector.graph.words import listed

_MOST_DOWNSTREAM = 30


def print_diff(diff: Diff) -> None:
    _section("Blind spots", [spot["message"] for spot in diff["blind_spots"]])
    _section("Changes", [f"{name}: {said}" for name, said in summarised(diff["changes"])])
    broken = [f"{_named(b, place(b['file'], b['line']))} {b['message']}" for b in diff["broken"]]
    _section("Broken", broken)
    blocked = [f"{_named(each)} reads {listed(each['via'])}" for each in diff["blocked"]]
    _section("Held up by what breaks", blocked, _MOST_DOWNSTREAM)
    affected = [
        f"{_named(each)}: {'rows may change' if each['rows'] else listed(each['columns'], 12)}"
        for each in diff["affected"]
    ]
    _section("Still works, with other values", affected, _MOST_DOWNSTREAM)
    say_wrapped(diff["message"])


def _named(dependant: Dependant, where: str = "") -> str:
    kind, owner = dependant["kind"].replace("_", " "), dependant["owner"]
    facts = [
        where,
        "" if kind in ("table", "view") else kind,
        "outside the repository" if dependant["outside"] else "",
        f"owner {owner}" if owner and owner != dependant["name"] else "",
    ]
    return dependant["name"] + (f" ({', '.join(filter(None, facts))})" if any(facts) else "")


def _section(title: str, lines: list[str], most: int | None = None) -> None:
    if not lines:
        return
    say(f"{title}:")
    for line in lines[:most]:
        say_wrapped(line, "  - ", "    ")
    if most and len(lines) > most:
        say(f"  and {len(lines) - most:,} more, which --format json lists")
    say()
