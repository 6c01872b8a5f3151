"""The report of a tag, for people."""

from collections.abc import Iterator

from collector.cli.lineage_text import dotted, path_label, print_blind_spots
from collector.cli.terminal import print_table, say, say_wrapped
from collector.cli.usage_text import print_readers
from collector.graph.replies.tags import Tagged, TaggedPlace
from collector.graph.words import listed


def print_tagged(report: Tagged) -> None:
    say_wrapped(report["message"])
    for item in report["items"]:
        say()
        how = item["how"] + ", superseded" * item["superseded"]
        say(f"{dotted(item['label'], item['column'])}  ({how})")
        for name, value in _facts(report["tag"], item):
            say(f"  {name:<11}{value}")
    for heading, nodes in (("DASHBOARD", report["dashboards"]), ("FILE", report["files"])):
        if nodes:
            say()
            print_table((heading, "NAMESPACE"), ((n["label"], n["namespace"]) for n in nodes))
    print_readers(report["readers"])
    if stops := report["stops"]:
        say()
        rows = ((dotted(s["name"], s["column"]), s["tag"], s["set_by"], s["set_at"]) for s in stops)
        print_table(("STOPPED AT", "TAG", "BY", "WHEN"), rows)
    print_blind_spots([s for s in report["blind_spots"] if s["message"] != report["message"]])


def _facts(asked: str, item: TaggedPlace) -> Iterator[tuple[str, str]]:
    if item["inherited"]:
        yield "path", path_label(item["path"])
    else:
        yield "set by", item["set_by"] or "-"
    if item["tag"] != asked:
        yield "tag", item["tag"]
    yield "owner", item["owner"] or "unowned"
    if item["read_by"]:
        yield "read by", listed(item["read_by"])
    if item["warehouse_tag"] == "missing":
        yield "warehouse", "its own tag is missing"
