"""The auditor's report: every place that a tag has reached."""

import difflib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal

from collector.graph.permissions.transaction import RESTRICTED, Transaction
from collector.graph.questions.assets import owners
from collector.graph.questions.blind_spots import blind_spots, cut_short_by
from collector.graph.questions.readers import (
    READABLE,
    count_readers,
    reader_labels,
    readers_of,
    reads_not_collected,
)
from collector.graph.questions.sources import collecting_sources
from collector.graph.replies.lineage import Node
from collector.graph.replies.questions import BlindSpot, Step
from collector.graph.replies.tags import Tagged, TaggedPlace
from collector.graph.tags.listing import tags_in_use
from collector.graph.tags.places import Placed, Places, holds, set_tags, typed_tag
from collector.graph.tags.spread import Arrival, Spread, Stops, StoredEdges
from collector.graph.walking.walks import WHOLE_WAY
from collector.graph.words import counted, listed
from collector.model.names import AssetKind
from collector.model.tags import TAGS_NOT_READ, means
from collector.store.reads.annotations import tag_names, tags_named, warehouse_tag_feeds
from collector.store.reads.links import Point
from collector.store.reads.sources import SourceRow
from collector.store.state.progress import recent_syncs

USUAL_PLACES = 20_000
MOST_PLACES = 100_000
_FILES = (AssetKind.PATH, AssetKind.STAGE)

# The way to a point, and the tag at the start of that way.
_Found = dict[Point, tuple[Arrival, Placed]]


def tagged(tx: Transaction, typed: str, limit: int = USUAL_PLACES) -> Tagged:
    asked = typed_tag(typed)
    places = _places(tx, asked)
    found, spread = _follow(tx, places, limit)
    nodes = tx.nodes(point[0] for point in found)
    shown = [point for point in found if not nodes[point[0]]["restricted"]]
    unread = _unread_tags(tx)
    items = _items(tx, places, found, shown, nodes, unread.keys())
    reached = sorted(nodes.values(), key=lambda node: node["label"])
    answer: Tagged = {
        "tag": asked,
        "message": "",
        "items": items,
        "readers": readers_of(tx, shown),
        "dashboards": [node for node in reached if node["kind"] == AssetKind.DASHBOARD],
        "files": [node for node in reached if node["kind"] in _FILES],
        "stops": set_tags(tx, [stop.row for stop in places.stops]),
        "hidden": len(found) - len(shown),
        "truncated": spread.left_out > 0,
        "left_out": spread.left_out,
        "blind_spots": [
            {"code": "source_behind", "message": f"{source.name}: {message}"}
            for source, message in unread.items()
        ],
    }
    if not items and not spread.left_out:
        # A tag that is only on hidden assets is answered exactly like one that is nowhere.
        answer["hidden"], answer["message"] = 0, _unknown_tag(tx, asked)
        answer["blind_spots"].append({"code": "unknown_tag", "message": answer["message"]})
        return answer
    cut = cut_short_by(limit if spread.left_out else None, spread.goes_deeper * WHOLE_WAY or None)
    answer["message"] = _summary(answer)
    answer["blind_spots"] += [
        *_unlisted(answer),
        *reads_not_collected(tx, nodes),
        *blind_spots(tx, nodes, of_columns=True, cut_short=cut),
    ]
    return answer


def assets_reached(tx: Transaction, typed: str) -> list[int]:
    """Those that the report's items and their paths name, nearest to a tag first."""
    found, _ = _follow(tx, _places(tx, typed_tag(typed)), USUAL_PLACES)
    nodes = tx.nodes(point[0] for point in found)
    on_paths: dict[Point, int] = {}
    for point, (last, _) in found.items():
        arrival = None if nodes[point[0]]["restricted"] else last
        while arrival and arrival.point not in on_paths:
            on_paths[arrival.point] = arrival.distance
            arrival = arrival.previous
    return list(dict.fromkeys(point[0] for point in sorted(on_paths, key=on_paths.__getitem__)))


def _places(tx: Transaction, asked: str) -> Places:
    names = tag_names(tx.db)
    meant = [name for name in names if means(asked, name)]
    # A stop of `pii` also stops `pii=email`.
    words = {word for name in meant for word in (name, *name.split("=", 1))}.intersection(names)
    return Places(tx, [r for r in tags_named(tx.db, words) if r.stops or means(asked, r.tag)])


def _follow(tx: Transaction, places: Places, limit: int) -> tuple[_Found, Spread]:
    """Tags with the same stops are followed together."""
    stops_of = {
        tag: frozenset(stop.point for stop in places.stops if means(stop.row.tag, tag))
        for tag in {each.row.tag for each in places.tags}
    }
    groups: dict[frozenset[Point], list[Placed]] = {}
    for each in places.tags:
        groups.setdefault(stops_of[each.row.tag], []).append(each)
    origins = {stops: places.origins(tags, stops) for stops, tags in groups.items()}
    shared = frozenset.intersection(*groups) if groups else frozenset()
    starts = {point: None for own in origins.values() for point in own}
    spread = Spread(StoredEdges(tx), starts, Stops(shared), limit)
    found: _Found = {}
    for stops, own in origins.items():
        for point, arrival in spread.of(own, Stops(stops)).items():
            if point not in found or arrival[:3] < found[point][0][:3]:
                found[point] = arrival, own[arrival.origin]
    return found, spread


def _items(
    tx: Transaction,
    places: Places,
    found: _Found,
    shown: Sequence[Point],
    nodes: Mapping[int, Node],
    unread: Collection[SourceRow],
) -> list[TaggedPlace]:
    labels, owned = places.labels(found), owners(tx, nodes)
    read_by, warehouse = reader_labels(tx, shown), _WarehouseTags(tx, places, unread)
    tags = {tag: tx.allowed(tag) or RESTRICTED for tag in {each.row.tag for each in places.tags}}
    paths: dict[int, list[Step]] = {}

    def path_to(arrival: Arrival | None) -> list[Step]:
        way = []
        while arrival and id(arrival) not in paths:
            way.append(arrival)
            arrival = arrival.previous
        path = paths[id(arrival)] if arrival else []
        for each in reversed(way):
            node, column = nodes[each.point[0]], labels.get(each.point)
            step = Step(
                node_id=node["id"], label=node["label"], column=column, edge_id=each.edge_id
            )
            path = paths[id(each)] = [*path, step]
        return path

    items: list[TaggedPlace] = []
    for point in shown:
        (arrival, origin), node = found[point], nodes[point[0]]
        items.append(
            {
                "namespace": node["namespace"],
                "name": node["name"],
                "column": labels.get(point),
                "inherited": arrival.distance > 0,
                "how": arrival.how,
                "node_id": node["id"],
                "label": node["label"],
                "kind": node["kind"],
                "tag": tags[origin.row.tag],
                "set_by": None if nodes[origin.point[0]]["restricted"] else origin.row.set_by,
                "superseded": arrival.superseded,
                "owner": owned[point[0]][0] if point[0] in owned else None,
                "read_by": read_by.get(point, []),
                "warehouse_tag": warehouse.state(point, node),
                "path": path_to(arrival),
            }
        )
    return sorted(items, key=lambda i: (i["inherited"], i["label"], i["column"] or ""))


class _WarehouseTags:
    def __init__(self, tx: Transaction, places: Places, unread: Collection[SourceRow]) -> None:
        reading = {source_id for source_id, _ in warehouse_tag_feeds(tx.db)}
        self._namespaces = {
            s.namespace for s in collecting_sources(tx) if s.id in reading and s not in unread
        }
        self._held: dict[int, list[Point]] = {}
        for point, row in places.tags:
            if row.in_warehouse:
                self._held.setdefault(point[0], []).append(point)

    def state(self, point: Point, node: Node) -> Literal["present", "missing", "unknown"] | None:
        if any(holds(tagged, point) for tagged in self._held.get(point[0], ())):
            return "present"
        if node["kind"] not in READABLE:
            return None
        return "missing" if node["namespace"] in self._namespaces else "unknown"


def _unread_tags(tx: Transaction) -> dict[SourceRow, str]:
    """The sources whose last sync could not read all tags, each with the cause and remedy."""
    found = {}
    for source in collecting_sources(tx):
        syncs = recent_syncs(tx.db, source=source.name, limit=2)
        last = next((sync.report for sync in syncs if sync.status != "running"), {})
        for notice in last.get("notices", ()):
            if notice["code"] == TAGS_NOT_READ:
                vague = "Its last sync could not read all tags. An admin can see why."
                found[source] = vague if tx.access.is_limited else notice["message"]
    return found


def _unknown_tag(tx: Transaction, asked: str) -> str:
    known = {word for each in tags_in_use(tx) for word in (each["tag"], *each["tag"].split("="))}
    close = difflib.get_close_matches(asked, known - {asked}, 5)
    hint = f" Did you mean {', '.join(close)}?" if close else ""
    return (
        f"Nothing is tagged {asked}, so this says nothing about where such data is.{hint} "
        "`lineage tag list` shows the tags in use, and `lineage tag add` sets one."
    )


def _unlisted(answer: Tagged) -> Iterator[BlindSpot]:
    vague = [item["label"] for item in answer["items"] if item["inherited"] and not item["column"]]
    if vague:
        yield {
            "code": "unread_statements",
            "message": f"It is not known which columns reach {listed(vague, 3)}, so any of them "
            "may hold this data. `lineage edge add` declares a column edge, and `lineage tag "
            "stop` ends the tag at a table that does not hold it.",
        }
    if hidden := answer["hidden"]:
        yield {
            "code": "cut_short",
            "message": f"The token's patterns hide {counted(hidden, 'place')}. Ask with a token "
            "that sees every name.",
        }


def _summary(answer: Tagged) -> str:
    items = answer["items"]
    at_least = "at least " * answer["truncated"]
    inherited = sum(item["inherited"] for item in items)
    assets = counted(len({item["node_id"] for item in items}), "asset")
    sentences = [
        f"{answer['tag']} is at {at_least}{counted(len(items), 'place')} in {assets}: "
        f"{len(items) - inherited:,} tagged and {inherited:,} inherited."
    ]
    ends = {"dashboard": answer["dashboards"], "file": answer["files"]}
    if reached := listed(counted(len(own), noun) for noun, own in ends.items() if own):
        sentences.append(f"It reaches {reached}.")
    if answer["readers"]:
        sentences.append(f"It was read by {count_readers(answer['readers'])}.")
    if missing := sum(item["warehouse_tag"] == "missing" for item in items):
        sentences.append(f"The warehouse's own tag is missing at {counted(missing, 'place')}.")
    return " ".join(sentences)
