"""Edges as Mermaid and Graphviz diagrams. Names stand only in labels, and are escaped there."""

import re
from collections.abc import Callable, Iterator

from collector.graph.questions.edges import Selection
from collector.model.edges import Edge, End

# Labels are read as Markdown, so emphasis, list marks and addresses are special too.
_MERMAID_SPECIAL = re.compile(r"[^\w ./@-]|(?<!\w)_+|_+(?!\w)|(?<=\w)@|^[ -]|\.(?= |$)")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def mermaid_node(id_: str, label: str) -> str:
    escaped = _MERMAID_SPECIAL.sub(lambda f: f"#{ord(f[0][0])};" * len(f[0]), label)
    return f'{id_}["{escaped}"]'


def as_mermaid(selection: Selection) -> Iterator[str]:
    def link(source: str, target: str, edge: Edge) -> str:
        arrow = "-->" if edge.observed else "-.->"
        return f"{source} {arrow}{'|superseded|' if edge.superseded else ''} {target}"

    yield "flowchart LR\n"
    yield from _body(selection, "%%", mermaid_node, link)


def as_dot(selection: Selection) -> Iterator[str]:
    def node(id_: str, label: str) -> str:
        escaped = label.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        return f'{id_} [label="{escaped}"];'

    def link(source: str, target: str, edge: Edge) -> str:
        looks = [] if edge.observed else ["style=dashed"]
        looks += ['color=gray, label="superseded"'] if edge.superseded else []
        return f"{source} -> {target}" + (f" [{', '.join(looks)}];" if looks else ";")

    yield "digraph lineage {\n  rankdir=LR;\n  node [shape=box];\n"
    yield from _body(selection, "//", node, link)
    yield "}\n"


def _body(
    selection: Selection,
    comment: str,
    node: Callable[[str, str], str],
    link: Callable[[str, str, Edge], str],
) -> Iterator[str]:
    if selection.hidden:
        yield f"  {comment} Edges hidden by access rules: {selection.hidden}\n"
    if selection.left_out:
        yield f"  {comment} Edges left out by the limit: {selection.left_out}\n"
    drawn = set()
    for edge in selection.edges():
        for end in (edge.source, edge.target):
            if _id(end) not in drawn:
                drawn.add(_id(end))
                label = _CONTROL.sub(lambda f: f[0].encode("unicode_escape").decode(), end.label)
                yield f"  {node(_id(end), label)}\n"
        yield f"  {link(_id(edge.source), _id(edge.target), edge)}\n"


def _id(end: End) -> str:
    return f"c{end.column_id}" if end.column_id else f"t{end.asset_id}"
