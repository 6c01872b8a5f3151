"""A sync's report, for people."""

from collections.abc import Mapping
from typing import Any

from collector.cli.terminal import say
from collector.model.remedies import remedy_for

_EXAMPLE_WIDTH = 160


def one_line(sql: str | None) -> str:
    text = " ".join((sql or "").split())
    return text if len(text) <= _EXAMPLE_WIDTH else text[: _EXAMPLE_WIDTH - 1] + "…"


def print_report(report: Mapping[str, Any]) -> None:
    rows, edges = report["rows"], report["edges"]
    reasons = ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in report["skipped"].items())
    partial = f"{report['partial_rows']:,} in part" if report["partial_rows"] else ""
    outcome = f"{report['status']} in {report['seconds']:.1f} s"
    say(f"Sync {report['id']} of {report['source']}: {outcome}")
    _count("rows read", rows["read"])
    _count("  with lineage", rows["lineage"], partial)
    _count("  moving no data", rows["no_data"])
    _count("  skipped", rows["skipped"], reasons)
    _count("  problems", rows["problem"])
    if report.get("reads"):
        _count("reads counted", report["reads"])
    _count("edges new", edges["new"])
    _count("edges refreshed", edges["refreshed"])
    if edges["bridged"]:
        _count(
            "edges bridged",
            edges["bridged"],
            "a table proved temporary, or a write was rolled back",
        )
    if report["assets"]:
        _count("catalog entries", report["assets"])
    if report.get("unchanged_files"):
        _count("files unchanged", report["unchanged_files"], "not read again; --reread does that")
    _print_problems(report["problems"])
    still_open = report.get("open_problems", [])
    if _rows_of(still_open) > _rows_of(report["problems"]):
        print_open_problems(report["source"], still_open)
    _print_disagreements(report["disagreements"])
    for notice in report["notices"]:
        first, *others = notice["message"].split("\n  ")
        say(f"Notice ({notice['code']}, {notice['relation']}): {first}")
        for line in others:
            say(f"  {line}")
    failed = [relation for relation in report["relations"] if relation["error"]]
    for relation in failed:
        say(f"Could not read {relation['relation']}: {relation['error']}")
        for line in (relation["remedy"] or "").splitlines():
            say(f"  To mend it: {line}")
    if report["error"] and all(report["error"] != relation["error"] for relation in failed):
        say(f"Error: {report['error']}")
    if variables := report.get("variables"):
        costs = ", ".join(f"{each['name']} ({each['edges']:,})" for each in variables)
        say(f"Variables without a value, and the edges that each costs at least: {costs}")
    for step in report.get("next_steps", ()):
        say(f"Next: {step}")


def _count(label: str, number: int, remark: str = "") -> None:
    say(f"  {label:<17}{number:>10,}" + (f"  ({remark})" if remark else ""))


def _print_problems(problems: list[dict[str, Any]]) -> None:
    if problems:
        say("Problems by reason (`lineage problems` lists them all):")
    for problem in problems:
        say(f"  {problem['code']}: {problem['rows']:,}, such as {problem['statement_id']}")
        say(f"    {one_line(problem['message'])}")
        if problem["sql"]:
            say(f"    {one_line(problem['sql'])}")
        say(f"    To mend it: {remedy_for(problem['code'])}")


def _rows_of(problems: list[dict[str, Any]]) -> int:
    return sum(problem["rows"] for problem in problems)


def print_open_problems(source: str, problems: list[dict[str, Any]]) -> None:
    if problems:
        say(f"Open problems of {source} (`lineage problems --source {source}` lists them):")
    for problem in problems:
        say(f"  {problem['code']}: {problem['rows']:,}. {problem['remedy']}")


def _print_disagreements(found: Mapping[str, Any]) -> None:
    if found["executions"]:
        say(
            f"The warehouse's lineage and our parse disagree on {found['executions']:,} executions:"
        )
    for example in found["examples"]:
        for side, key in (("the warehouse", "only_warehouse"), ("our parse", "only_parsed")):
            if example[key]:
                edges = one_line(", ".join(example[key]))
                say(f"  {example['statement_id']}: only {side} has {edges}")
