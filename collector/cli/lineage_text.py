"""Edges and paths as text."""

from collections.abc import Sequence

from collector.cli.terminal import printable, say, say_wrapped
from collector.graph.replies.fields import ColumnOf, Join, Window
from collector.graph.replies.lineage import Edge, End, Evidence
from collector.graph.replies.questions import BlindSpot, Step
from collector.graph.words import counted
from collector.model.names import AssetName

_MOST_EXPRESSION = 80


def dotted(label: str, column: str | None) -> str:
    return label if column is None else f"{label}.{column}"


def end_label(end: End) -> str:
    return dotted(AssetName(end["name"], end["namespace"]).label, end.get("column"))


def edge_label(edge: Edge) -> str:
    return f"{end_label(edge['source'])} -> {end_label(edge['target'])}"


def path_label(path: Sequence[Step]) -> str:
    labels = []
    for step in path:
        if gap := step.get("steps_left_out"):
            labels.append(f"({counted(gap, 'more step')})")
        labels.append(dotted(step["label"], step["column"]))
    return " -> ".join(labels)


def print_blind_spots(spots: Sequence[BlindSpot]) -> None:
    if spots:
        say()
        say("This answer may be incomplete:")
    for spot in spots:
        say_wrapped(spot["message"], "  - ", "    ")


def column_label(column: ColumnOf) -> str:
    return dotted(column["label"], column["column"])


def print_windows(windows: Sequence[Window]) -> None:
    sources: dict[str, dict[str, None]] = {}
    for window in windows:
        sources.setdefault(column_label(window["target"]), {})[column_label(window["source"])] = (
            None
        )
    for target, by in sources.items():
        say(f"{target} is ordered or partitioned by {', '.join(by)}.")


def print_joins(joins: Sequence[Join]) -> None:
    for join in joins:
        others = ", ".join(map(column_label, join["joined_with"]))
        beside = f", with {others}" if others else ""
        say(f"{column_label(join['key'])} is a join key for {join['target']}{beside}.")


def field_lines(edge: Edge) -> list[str]:
    return [
        f"field {flow['source']} -> {flow['target']}" + " (superseded)" * flow["superseded"]
        for flow in edge.get("fields", ())
    ]


def how_made(edge: Edge) -> str:
    if edge["transformation"] == "identity":
        return "renamed" if edge["renamed"] else "copied"
    expression = " ".join((edge["expression"] or "").split())
    if len(expression) > _MOST_EXPRESSION:
        expression = expression[: _MOST_EXPRESSION - 3] + "..."
    return ": ".join(filter(None, (edge["transformation"], expression)))


def marks(edge: Edge) -> list[str]:
    found = [how_made(edge)] if edge["transformation"] else []
    found += [origin for origin in edge["origins"] if origin in ("manual", "managed")]
    found += [] if edge["observed"] else ["derived"]
    return found + (["superseded"] if edge["superseded"] else [])


def say_indented(text: str, indent: str) -> None:
    for line in printable(text.replace("\r\n", "\n"), keep_lines=True).strip().splitlines():
        print(indent + line)


def print_edge(edge: Edge) -> None:
    say(edge_label(edge))
    seen = f"first seen {edge['first_seen']}, last {edge['last_seen']}"
    ran = f"observed in {counted(edge['count'], 'run')}" if edge["observed"] else "not yet observed"
    say(f"  edge {edge['id']}: {', '.join(edge['origins'])}; {ran}; {seen}")
    if edge["superseded"]:
        say("  superseded: its target was replaced, an end was dropped, or its code withdrew it")
    if edge["transformation"]:
        expression = f": {edge['expression']}" if edge["expression"] else ""
        renamed = " (renamed)" if edge["renamed"] else ""
        say_indented(f"{edge['transformation']}{renamed}{expression}", "  ")
    for line in field_lines(edge):
        say(f"  {line}")
    if uses := edge.get("indirect"):
        say("  also uses " + ", ".join(f"{use['column']} ({use['kind']})" for use in uses))
    if edge["note"]:
        say_indented(f"note: {edge['note']}", "  ")
    for evidence in edge["evidence"]:
        print_evidence(evidence)
    if edge["evidence_left_out"]:
        say()
        say(f"  Not shown: {counted(edge['evidence_left_out'], 'older piece')} of evidence.")
        say(f"  lineage edge evidence {edge['id']} --cursor {edge['evidence_next']}")


def print_evidence(evidence: Evidence) -> None:
    say()
    computed = f"computed by the {evidence['computed_by']}"
    say(f"  {evidence['kind']} from {evidence['provider']}, {computed}")
    syncs = f", syncs {evidence['first_sync']} to {evidence['last_sync']}"
    is_repeated = evidence["first_seen"] != evidence["last_seen"]
    facts = {
        "read from": f"{evidence['relation']} of source {evidence['source']}",
        "seen": f"{evidence['first_seen']} to {evidence['last_seen']}"
        + (syncs if evidence["last_sync"] else ""),
        "job": evidence["job"],
        "last user" if is_repeated else "user": evidence["user"],
        "fallback": "the text could not be read; this account is coarser" * evidence["fallback"],
    }
    for name, value in facts.items():
        if value:
            say(f"    {name:<10} {value}")
    statements = [("via", passed["statement_id"], passed["sql"]) for passed in evidence["via"]]
    for name, id_, sql in (*statements, ("statement", evidence["statement_id"], evidence["sql"])):
        if id_ or sql:
            say(f"    {name:<10} {id_ or ''}")
            say_indented(sql or "", "      ")
