"""The answer as a pull request's comment. Names and messages come from users, and stay text."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from collector.diff.answer import Affected, Dependant, Diff, NewlyTagged, shown
from collector.exchange.diagrams import mermaid_node

# Bitbucket allows 32,768 characters in a comment, and GitHub 65,536.
MOST_BYTES = 30_000
# A CI job finds its earlier comment by this.
MARKER = "<!-- lineage diff -->"
_MOST_ROWS = 20
_MOST_NODES = 16
_LONGEST_CELL = 400
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = {
    "changed": "fill:#ddf4ff,stroke:#0969da,color:#000",
    "broken": "fill:#ffebe9,stroke:#cf222e,color:#000",
    "affected": "fill:#fff8c5,stroke:#9a6700,color:#000",
}


def as_markdown(diff: Diff) -> str:
    for most in (_MOST_ROWS, 10, 5, 2):
        text = "\n".join(_lines(diff, most)) + "\n"
        if len(text.encode()) <= MOST_BYTES:
            return text
    return "\n".join(_lines(diff, 0)) + "\n"


def _lines(diff: Diff, most: int) -> Iterator[str]:
    verdict, _, details = diff["message"].partition(". ")
    yield from (MARKER, f"### Lineage: {verdict.removesuffix('.')}", "", details)
    spots = [[_text(spot["message"])] for spot in diff["blind_spots"]]
    yield from _table("Blind spots", ["What could not be checked"], spots, most)
    broken = [
        [
            _text(shown(b)),
            _text(b["message"]),
            _text(place(b["file"], b["line"])),
            _text(b["owner"]),
        ]
        for b in diff["broken"]
    ]
    yield from _table("Broken", ["Name", "Why", "Where", "Owner"], broken, most)
    changes = [[_text(name), _text(said)] for name, said in summarised(diff)]
    yield from _table("Changes", ["Table", "Change"], changes, most)
    tagged = [
        [_text(reached(t)), _text(t["tag"]), _text(t["origin"]), _text(t["how"])]
        for t in diff["newly_tagged"]
    ]
    yield from _table("Tagged data in new places", ["Place", "Tag", "From", "How"], tagged, most)
    blocked = [
        [_text(shown(b)), _text(", ".join(b["via"])), _text(b["owner"])] for b in diff["blocked"]
    ]
    yield from _table("Held up by what breaks", ["Name", "Reads", "Owner"], blocked, most)
    affected = [
        [
            _text(shown(a)),
            "any, as rows change" if a["rows"] else _text(", ".join(finest(a))),
            _text(a["owner"]),
        ]
        for a in diff["affected"]
    ]
    yield from _table(
        "Still works, with other values", ["Name", "Columns", "Owner"], affected, most
    )
    yield from _diagram(diff, min(_MOST_NODES, 2 * most))


def place(file: str | None, line: int | None) -> str:
    return f"{file}:{line}" if file and line else file or ""


def reached(tagged: NewlyTagged) -> str:
    return ".".join(filter(None, (shown(tagged), tagged["column"])))


def finest(affected: Affected) -> list[str]:
    """Its columns, or their fields where only those get other values."""
    return [
        name
        for column in affected["columns"]
        for name in [f for f in affected["fields"] if f.startswith(f"{column}.")] or [column]
    ]


def summarised(diff: Diff) -> Iterator[tuple[str, str]]:
    """Each table with its changes in a few words. Changed fields stand for their column."""
    fields = {name: [*own] for name, own in groupby(diff["field_changes"], itemgetter("name"))}
    for name, own in groupby(diff["changes"], itemgetter("name")):
        by_kind: dict[str, list[str]] = {}
        for change in own:
            column = change["column"]
            inner: list[tuple[str, str]] = [
                (each["change"], each["field"])
                for each in fields.get(name, ())
                if f"{each['field']}.".startswith(f"{column}.")
            ]
            for kind, label in inner or [(change["change"], column or "")]:
                by_kind.setdefault(kind, []).append(label)
        parts = []
        for kind in (k for k in ("removed", "added", "changed", "rows") if k in by_kind):
            columns = ", ".join(by_kind[kind])
            if kind == "rows":
                parts.append("rows may change")
            else:
                parts.append(f"{kind}: {columns}" if columns else f"table {kind}")
        yield name, "; ".join(parts)


def _cut(text: str, longest: int) -> str:
    text = _UNPRINTABLE.sub(" ", text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _text(text: str | None) -> str:
    """A code span: in plain text, a host makes links of @name and #1, however they are escaped."""
    if not text:
        return ""
    # A backslash before a bar would undo the bar's escape.
    text = re.sub(r"(\\*)\|", lambda f: f[1] + " " * bool(f[1]) + r"\|", _cut(text, _LONGEST_CELL))
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _table(title: str, header: list[str], rows: list[list[str]], most: int) -> Iterator[str]:
    if not rows:
        return
    yield from ("", f"**{title}**", "")
    used = [at for at in range(len(header)) if any(row[at] for row in rows[:most])]
    for row in [header, ["---"] * len(header), *rows[:most]] if used else ():
        yield f"| {' | '.join(row[at] for at in used)} |"
    if len(rows) > most:
        yield from ("", f"{len(rows) - most:,} more. `lineage diff --format json` lists them all.")


def _diagram(diff: Diff, most: int) -> Iterator[str]:
    """The dependants nearest to the change, the broken ones first."""
    styles = {change["name"]: "changed" for change in diff["changes"]}
    changed = set(styles)
    dependants: list[Dependant] = [*diff["broken"], *diff["affected"]]
    styles |= {a["name"]: "affected" for a in diff["affected"] if a["name"] not in changed}
    styles |= {b["name"]: "broken" for b in diff["broken"]}
    labels = {dependant["name"]: shown(dependant) for dependant in dependants}
    ids: dict[str, str] = {}
    links: dict[tuple[str, str], None] = {}
    for _ in range(most):
        for dependant in dependants:
            for source in dependant["via"]:
                pair = source, dependant["name"]
                is_reached = source in changed or source in ids
                if is_reached and len({*ids, *pair}) <= most and len(links) < 2 * most:
                    links[pair] = None
                    for name in pair:
                        ids.setdefault(name, f"n{len(ids)}")
    if not links:
        return
    yield from ("", "```mermaid", "flowchart LR")
    for name, id_ in ids.items():
        label = _cut(labels.get(name, name), 80)
        yield f"  {mermaid_node(id_, label)}:::{styles.get(name, 'changed')}"
    yield from (f"  {ids[source]} --> {ids[target]}" for source, target in links)
    yield from (f"  classDef {name} {style}" for name, style in _STYLES.items())
    yield from ("```", "", "Blue is changed, red is broken, and yellow gets other values.")
