"""Upstream or downstream lineage as a tree."""

import sys
from collections import Counter
from io import StringIO
from typing import TypeAlias

import rich.tree
from rich.console import Console
from rich.text import Text

from collector.cli.lineage_text import dotted, marks
from collector.cli.terminal import printable
from collector.graph.replies.lineage import Graph, GraphEdge, GraphNode

_Place: TypeAlias = tuple[str, str | None]


class Tree:
    """A one-way graph as a tree. Each place is opened once, where it is nearest to the root."""

    def __init__(self, graph: Graph, *, upstream: bool, depth: int) -> None:
        self._nodes = {node["id"]: node for node in (*graph["nodes"], *graph["external_nodes"])}
        self._succeeded = {job["id"] for job in graph["jobs"] if job["status"] == "succeeded"}
        self._labels = Counter(node["label"] for node in self._nodes.values())
        self._root: _Place = (graph["root"] or "", graph["column"])
        self._upstream, self._depth = upstream, depth
        self._children: dict[_Place, list[tuple[_Place, GraphEdge]]] = {}
        for edge in (*graph["edges"], *graph["external_edges"]):
            source = edge["source_node_id"], edge["source"].get("column")
            target = edge["target_node_id"], edge["target"].get("column")
            near, far = (target, source) if upstream else (source, target)
            self._children.setdefault(near, []).append((far, edge))
        for children in self._children.values():
            children.sort(key=lambda child: self._label(child[0]))
        self._opened_under: dict[_Place, _Place] = {}
        waiting = [self._root]
        for place in waiting:
            for child, _ in self._children.get(place, ()):
                if child != self._root and child not in self._opened_under:
                    self._opened_under[child] = place
                    waiting.append(child)

    def lines(self) -> list[str]:
        tree = rich.tree.Tree(self._line(self._root, []))
        self._add_below(tree, [self._root])
        # So wide that no name is wrapped, and each can be copied whole.
        console = Console(file=StringIO(), width=sys.maxsize, legacy_windows=False)
        return "".join(segment.text for segment in console.render(tree)).splitlines()

    def _add_below(self, branch: rich.tree.Tree, path: list[_Place]) -> None:
        for child, edge in self._children.get(path[-1], []):
            opens = self._opened_under.get(child) == path[-1] and len(path) < self._depth
            notes = self._marks(edge)
            if child in path:
                notes.append("cycle")
            elif not opens and self._leads_on(child):
                notes.append("..." if len(path) == self._depth else "shown elsewhere")
            twig = branch.add(self._line(child, notes))
            if opens:
                self._add_below(twig, [*path, child])

    def _marks(self, edge: GraphEdge) -> list[str]:
        """Beside a model that dbt has just built, `derived` would read as "never ran"."""
        if "code" not in edge["origins"]:
            return marks(edge)
        said = "from code" if self._succeeded.isdisjoint(edge["job_ids"]) else "built"
        return [said if mark == "derived" else mark for mark in marks(edge)]

    def _leads_on(self, place: _Place) -> bool:
        node = self._nodes[place[0]]
        more = node["more_upstream"] if self._upstream else node["more_downstream"]
        return place in self._children or more > 0

    def _label(self, place: _Place) -> str:
        return dotted(self._nodes[place[0]]["label"], place[1])

    def _line(self, place: _Place, notes: list[str]) -> Text:
        node = self._nodes[place[0]]
        where = [f"in {node['namespace']}"] if self._labels[node["label"]] > 1 else []
        notes = [*where, *_node_marks(node), *notes]
        return Text(printable(self._label(place) + (f"  ({', '.join(notes)})" if notes else "")))


def _node_marks(node: GraphNode) -> list[str]:
    kind = [] if node["kind"] == "table" else [node["kind"].replace("_", " ")]
    return kind + (["external"] if node["external"] else [])
