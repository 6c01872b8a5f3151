"""Replies as short text. Whatever is left out is counted, and the blind spots come last."""

from collections.abc import Iterable, Mapping, Sequence

from collector.cli.diff_text import diff_sections
from collector.cli.impact_text import how_affected
from collector.cli.lineage_text import dotted, edge_label, marks, path_label
from collector.cli.terminal import printable
from collector.diff.answer import Diff
from collector.graph.replies.lineage import Edge, Evidence
from collector.graph.replies.questions import Affected, BlindSpot, Cause, Impact, RootCause, Why
from collector.graph.replies.readers import Reader
from collector.graph.replies.search import Matches
from collector.graph.replies.tags import Tagged, TaggedPlace
from collector.graph.replies.usage import Usage
from collector.graph.words import counted

_MOST_CHARACTERS = 600
_MOST_EVIDENCE = 3


def answer(
    message: str,
    sections: Mapping[str, Sequence[str]],
    spots: Sequence[BlindSpot] | None,
    limit: int,
) -> str:
    """Each section has up to `limit` lines. `spots` is None for a question that has none."""
    lines = [message]
    for title, items in sections.items():
        if items:
            lines += [f"{title}:", *items[:limit]]
        if len(items) > limit:
            lines.append(f"Cut: {len(items) - limit:,} more not shown. Raise `limit`.")
    if spots is not None:
        lines.append("Blind spots:" if spots else "Blind spots: none known.")
        # A small limit must not hide why an answer may be wrong.
        shown = spots[: max(limit, 20)]
        lines += [f"{spot['code']}: {spot['message']}" for spot in shown]
        lines += [f"Cut: {len(spots) - len(shown):,} more blind spots."] * (shown != spots)
    return "\n".join(map(_short, lines))


def _short(line: str) -> str:
    cut = " … (cut)" * (len(line) > _MOST_CHARACTERS)
    return printable(line[:_MOST_CHARACTERS]) + cut


def _noted(name: str, *notes: str | None) -> str:
    return f"{name} ({'; '.join(filter(None, notes))})" if any(notes) else name


def _owner(owner: str | None) -> str | None:
    return owner and f"owner {owner}"


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def _readers(readers: Iterable[Reader]) -> list[str]:
    return [
        _noted(r["label"], r["kind"], counted(r["reads"], "read"), f"last {r['last_read'][:10]}")
        for r in readers
    ]


def of_search(found: Matches, limit: int) -> str:
    assets, columns, jobs = found["assets"], found["columns"], found["jobs"]
    tags = found["tags"]
    sections = {
        "Assets": [
            _noted(a["label"], a["kind"], a["namespace"], _owner(a["owner"]))
            for a in assets["items"]
        ],
        "Columns": [dotted(c["asset"]["label"], c["column"]) for c in columns["items"]],
        "Jobs": [_noted(job["label"], job["kind"], job["status"]) for job in jobs["items"]],
        "Tags": [
            f"{t['tag']} on {dotted(t['asset']['label'], t['column'])}" for t in tags["items"]
        ],
    }
    if assets["next"] or columns["next"] or jobs["next"] or tags["next"]:
        message = "Cut: more match than are shown. Give more words, or raise `limit`."
    elif any(sections.values()):
        message = "These are all the matches."
    else:
        message = "Nothing that has been collected matches. Try a part of the name."
    return answer(message, sections, None, limit)


def of_why(found: Why, limit: int) -> str:
    def marked(edge: Edge) -> str:
        return _noted(edge_label(edge), *marks(edge), f"last seen {edge['last_seen'][:10]}")

    edges = found["edges"]
    # On a path, the latest piece for each step is enough.
    most = _MOST_EVIDENCE if found["direct"] else 1
    evidence = [_evidence(edge, piece) for edge in edges for piece in edge["evidence"][:most]]
    message = "A direct edge." if found["direct"] else "No direct edge. This is the shortest path."
    if older := sum(len(e["evidence"][most:]) + e["evidence_left_out"] for e in edges):
        message += f" Cut: {counted(older, 'older piece')} of evidence not shown."
    sections = {
        "Edges": list(map(marked, edges)),
        "Evidence": evidence,
        "Columns": [_noted(edge_label(edge), *marks(edge)) for edge in found["column_edges"]],
    }
    return answer(message, sections, found["blind_spots"], limit)


def _evidence(edge: Edge, piece: Evidence) -> str:
    job = piece["job"] and f"job {piece['job']}"
    via = f"through {counted(len(piece['via']), 'earlier statement')}" if piece["via"] else None
    said = _noted(edge["target"]["name"], piece["kind"], f"source {piece['source']}", job, via)
    return ": ".join(filter(None, (said, _one_line(piece["sql"]))))


def of_impact(found: Impact, limit: int) -> str:
    def lines(items: Iterable[Affected]) -> list[str]:
        return [_noted(item["label"], how_affected(item), _owner(item["owner"])) for item in items]

    sections = {
        "Assets, nearest first": lines(found["assets"]),
        "Dashboards": lines(found["dashboards"]),
        "ML models": lines(found["ml_models"]),
        "Business definitions": lines(found["definitions"]),
        "Readers": _readers(found["readers"]),
        "Jobs that only read": [job["label"] for job in found["jobs"] if job["only_reads"]],
        "Only by superseded edges": lines(found["superseded"]),
    }
    return answer(found["message"], sections, found["blind_spots"], limit)


def of_usage(found: Usage, limit: int) -> str:
    sections = {
        "Readers": _readers(found["readers"]),
        "Columns": [_noted(c["name"], counted(c["reads"], "read")) for c in found["columns"]],
        "Through views": [_noted(v["label"], counted(v["reads"], "read")) for v in found["views"]],
    }
    return answer(found["message"], sections, found["blind_spots"], limit)


def of_root_cause(found: RootCause, limit: int) -> str:
    def line(cause: Cause) -> str:
        error = cause["error"] and f"error: {_one_line(cause['error'])}"
        owner = _owner(cause["job"]["owner"]) if cause["job"] else None
        return _noted(f"{cause['at']} {cause['message']}", owner, path_label(cause["path"]), error)

    sections = {"Causes, earliest first": list(map(line, found["causes"]))}
    return answer(found["message"], sections, found["blind_spots"], limit)


def of_tagged(found: Tagged, limit: int) -> str:
    def line(place: TaggedPlace) -> str:
        how = f"inherited, {place['how']}" if place["inherited"] else f"tagged {place['tag']}"
        stale = "superseded" * place["superseded"]
        return _noted(dotted(place["label"], place["column"]), how, stale, _owner(place["owner"]))

    sections = {
        "Places": list(map(line, found["items"])),
        "Dashboards": [node["label"] for node in found["dashboards"]],
        "Files": [node["label"] for node in found["files"]],
        "Readers": _readers(found["readers"]),
        "Stopped at": [dotted(stop["name"], stop["column"]) for stop in found["stops"]],
    }
    return answer(found["message"], sections, found["blind_spots"], limit)


def of_diff(found: Diff, compared: str, limit: int) -> str:
    message = f"{found['message']} Compared {compared}."
    return answer(message, diff_sections(found), found["blind_spots"], limit)
