"""An impact for people: the summary and the direct dependants first, and the rest folded."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from collector.cli.lineage_text import path_label, print_blind_spots
from collector.cli.terminal import print_fitted, say, say_wrapped
from collector.cli.usage_text import print_readers
from collector.graph.replies.questions import Affected, AffectedJob, Impact
from collector.graph.words import counted, listed

T = TypeVar("T")

# An answer with no more assets than this is printed whole.
_FEW = 8
_MOST_DIRECT, _MOST_OTHERS = 15, 5
_USAGES = {
    "column": "derived from it",
    "indirect": "only through a join, filter or grouping",
    "possible": "possibly, where columns are not known",
}


def print_impact(found: Impact, *, unfolded: bool) -> None:
    say_wrapped(found["message"])
    leaving = {
        "DASHBOARD": found["dashboards"],
        "ML MODEL": found["ml_models"],
        "BUSINESS DEFINITION": found["definitions"],
    }
    reached = [*found["assets"], *(item for items in leaving.values() for item in items)]
    whole = unfolded or (
        len(reached) + len(found["superseded"]) <= _FEW and len(found["readers"]) <= _MOST_DIRECT
    )
    if not whole:
        _print_usages(reached)
    direct = [item for item in found["assets"] if item["distance"] == 1]
    further = [item for item in found["assets"] if item["distance"] > 1]
    fold = _Fold(whole)
    _print_affected("DIRECT DEPENDANT", fold(direct, _MOST_DIRECT, "direct dependant"), unfolded)
    _print_affected("FURTHER DOWNSTREAM", fold(further, 0, "further asset"), unfolded)
    for heading, items in leaving.items():
        noun = heading.lower().replace("ml ", "ML ")
        _print_affected(heading, fold(items, _MOST_OTHERS, noun), unfolded)
    print_readers(fold(found["readers"], _MOST_OTHERS if reached else _MOST_DIRECT, "reader"))
    _print_jobs(fold(found["jobs"], 0, "job"))
    superseded = fold(found["superseded"], 0 if reached else _MOST_OTHERS, "superseded path")
    _print_affected("ONLY BY SUPERSEDED EDGES", superseded, unfolded)
    if fold.left_out:
        say()
        say_wrapped(f"Not shown: {listed(fold.left_out, 9)}. --all lists everything, with paths.")
    print_blind_spots(found["blind_spots"])


class _Fold:
    """Cuts lists short, and remembers in words what it left out."""

    def __init__(self, whole: bool) -> None:
        self._whole = whole
        self.left_out: list[str] = []

    def __call__(self, items: Sequence[T], most: int, noun: str) -> Sequence[T]:
        if self._whole or len(items) <= most:
            return items
        self.left_out.append(counted(len(items) - most, f"more {noun}" if most else noun))
        return items[:most]


def _print_usages(reached: Sequence[Affected]) -> None:
    distances = [item["distance"] for item in reached]
    if distances:
        say_wrapped(
            f"{distances.count(1):,} directly; the furthest {counted(max(distances), 'step')} away",
            "  ",
        )
    usages = Counter[str](item["usage"] for item in reached)
    for usage, words in _USAGES.items():
        if number := usages[usage]:
            say_wrapped(f"{number:,} {words}", "  ")


def _print_affected(heading: str, items: Sequence[Affected], with_paths: bool) -> None:
    if not items:
        return
    say()
    header = [heading, "OWNER", "HOW"]
    rows = [[item["label"], item["owner"] or "unowned", how_affected(item)] for item in items]
    if with_paths and any(item["distance"] > 1 for item in items):
        header.append("PATH")
        rows = [[*row, path_label(item["path"])] for row, item in zip(rows, items, strict=True)]
    print_fitted(header, rows)


def _print_jobs(jobs: Sequence[AffectedJob]) -> None:
    if jobs:
        say()
        print_fitted(
            ("JOB", "KIND", "OWNER", "READS", "WRITES"),
            [(job["label"], job["kind"], job["owner"] or "-", *_ends(job)) for job in jobs],
        )


def _ends(job: AffectedJob) -> list[str]:
    labels = [step["label"] for step in job["path"]]
    return [labels[-1], "-"] if job["only_reads"] else labels[-2:]


def how_affected(item: Affected) -> str:
    if item["usage"] == "table":
        return "reads it" if item["distance"] == 1 else f"{item['distance']} steps away"
    if item["usage"] == "possible":
        return "possibly (columns unknown)"
    uses = [f"used to {use.replace('_by', '')}" for use in item["used_for"]]
    if how := "; ".join(filter(None, (listed(item["columns"], 4), *uses))):
        return how
    # The column decides which rows a table has, and this asset lies beyond that table.
    return f"may get other rows from {item['path'][-2]['label']}"
