"""The tags that some assets hold: their own, and those that reach them from upstream."""

from collections.abc import Collection, Mapping

from collector.graph.permissions.transaction import Transaction
from collector.graph.replies.lineage import HeldTag
from collector.graph.replies.tags import AssetTags, TagsOfAssets
from collector.graph.tags.places import Placed, Places
from collector.graph.tags.spread import Arrival, Spread, Stops, StoredEdges
from collector.graph.walking.walks import WHOLE_WAY, Visit, walk
from collector.model.stage_folders import split_folder
from collector.model.tags import means
from collector.store.reads.annotations import has_tags, tags_on
from collector.store.reads.filters import EVERY_EDGE
from collector.store.reads.links import Direction, Point

_MOST_LOADED = 30_000
# Over all tags. The rarest are followed first, so that `nightly` cannot crowd out `pii`.
_MOST_FOLLOWED = 150_000

# A point, with the way by which a tag reaches it (None for a stop), and where that was put.
_Held = tuple[Point, Arrival | None, Placed]


def tags_of_assets(tx: Transaction, asset_ids: Collection[int]) -> TagsOfAssets:
    """The caller must be allowed to see them."""
    if not has_tags(tx.db):
        return {"items": [], "truncated": False}
    asked = set(asset_ids)
    above = walk(tx, [Visit((id_, 0)) for id_ in asked], Direction.UPSTREAM, EVERY_EDGE)
    within = {point[0] for point in above.reached}
    places = Places(tx, tags_on(tx.db, within))
    held, is_cut = _follow(tx, places, asked, within)
    held += [(stop.point, None, stop) for stop in places.stops if stop.point[0] in asked]
    is_cut = is_cut or bool(above.cut or above.points_at(WHOLE_WAY))
    return {"items": _replies(tx, places, held), "truncated": is_cut}


def _follow(
    tx: Transaction, places: Places, asked: set[int], within: set[int]
) -> tuple[list[_Held], bool]:
    by_tag: dict[str, list[Placed]] = {}
    for each in places.tags:
        by_tag.setdefault(each.row.tag, []).append(each)
    stops = {tag: {s.point for s in places.stops if means(s.row.tag, tag)} for tag in by_tag}
    origins = {tag: places.origins(own, stops[tag]) for tag, own in by_tag.items()}
    rarest_first = sorted(origins, key=lambda tag: (len(origins[tag]), tag))
    starts = {point: None for tag in rarest_first for point in origins[tag]}
    spread = Spread(StoredEdges(tx), starts, Stops(()), _MOST_LOADED, within)
    held: list[_Held] = []
    left, is_cut = _MOST_FOLLOWED, bool(spread.left_out or spread.goes_deeper)
    for tag in rarest_first:
        own, is_cut = origins[tag], is_cut or left <= 0
        reached = spread.of(own, Stops(stops[tag])) if left > 0 else {}
        left -= len(reached)
        # Whatever the limits cut, an asset's own tags are shown.
        reached |= {at: Arrival(False, 0, 0, at, at) for at in own if at[0] in asked}
        held += [(at, way, own[way.origin]) for at, way in reached.items() if at[0] in asked]
    return held, is_cut


def _replies(tx: Transaction, places: Places, held: list[_Held]) -> list[AssetTags]:
    points = {at for point, _, origin in held for at in (point, point[:2], origin.point)}
    labels, nodes = places.labels(points), tx.nodes(point[0] for point in points)
    shown = {tag for tag in {origin.row.tag for _, _, origin in held} if tx.allowed(tag)}
    found: dict[int, AssetTags] = {}
    for each in sorted(held, key=lambda each: (each[2].row.tag, each[0])):
        point, _, origin = each
        if origin.row.tag in shown:
            blank = AssetTags(node_id=nodes[point[0]]["id"], tags=[], columns={})
            reply = found.setdefault(point[0], blank)
            own = reply["columns"].setdefault(labels[point[:2]], []) if point[1] else reply["tags"]
            own.append(_held_tag(tx, each, labels))
    return [found[id_] for id_ in sorted(found)]


def _held_tag(tx: Transaction, held: _Held, labels: Mapping[Point, str]) -> HeldTag:
    point, way, (put_at, row) = held
    origin = tx.node(put_at[0])
    return {
        "tag": row.tag,
        "field": labels[point] if split_folder(point[2:])[0] else None,
        "inherited": bool(way and way.distance),
        "how": way.how if way else "stopped",
        "superseded": bool(way and way.superseded),
        "origin": {"node_id": origin["id"], "label": origin["label"], "column": labels.get(put_at)},
        "set_by": None if origin["restricted"] else row.set_by,
    }
