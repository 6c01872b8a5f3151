"""Where tagged data goes after a change, and did not go before.

Tags are followed through each version by the rules of `lineage tagged`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from collector.diff.answer import Diff, NewlyTagged
from collector.diff.comparison import Comparison
from collector.diff.edges import Ids, VersionEdges, is_stored
from collector.diff.versions import Version
from collector.graph.permissions.transaction import Transaction
from collector.graph.tags.places import TagPoints
from collector.graph.tags.spread import Arrival, Spread, Stops
from collector.graph.walking.walks import Visit, walk
from collector.model.names import AssetName
from collector.model.tags import means, tag_text
from collector.store.reads.annotations import TagRow, has_tags, tag_names, tags_named, tags_on
from collector.store.reads.assets import ColumnRow
from collector.store.reads.filters import EVERY_EDGE
from collector.store.reads.inventory import columns_of_all
from collector.store.reads.links import Direction, Point

MOST_PLACES = 100_000


def add_newly_tagged(diff: Diff, comparison: Comparison, tx: Transaction | None) -> None:
    versions = comparison.base.version, comparison.head.version
    if not (versions[1].tags or (tx and has_tags(tx.db))):
        return
    ids = Ids(versions, tx)
    base, head = (VersionEdges(version, ids, tx) for version in versions)
    above = _upstream({asset for asset, _ in head.ways() - base.ways()}, head, tx)
    old, new = (list(_declared(version, ids)) for version in versions)
    wanted = {row.tag for row in new if row.asset_id in above}
    if tx and above:
        wanted.update(
            row.tag for row in tags_on(tx.db, list(filter(is_stored, above))) if not row.stops
        )
        words = [word for word in tag_names(tx.db) if any(means(word, tag) for tag in wanted)]
        new += (stored := tags_named(tx.db, words))
        ids.columns |= {c.id: c for c in columns_of_all(tx.db, {row.asset_id for row in stored})}
    if not wanted:
        return
    # Both versions get the new tags, as tagging a column sends it nowhere.
    before, was_cut = _reached(base, TagPoints(old + new, ids.columns.values()), wanted)
    after, is_cut = _reached(head, TagPoints(new, ids.columns.values()), wanted)
    found = [(tag, way) for tag in wanted for way in _beyond(after[tag], before[tag])]
    diff["newly_tagged"] = _described(found, new, ids, versions[1], tx)
    if was_cut or is_cut:
        message = f"Tags were followed to {MOST_PLACES:,} places at most. Use `lineage tagged`."
        diff["blind_spots"].append({"code": "cut_short", "message": message})


def _declared(version: Version, ids: Ids) -> Iterator[TagRow]:
    """The repository's own tags. A table's tag is also on each column that it lists."""
    for tag in version.tags:
        if text := tag_text(tag.name, tag.value):
            id_, listed = ids.assets[tag.asset], version.catalog.get(tag.asset)
            for column in listed.columns if listed else ():
                ids.column(id_, column)
            yield TagRow(0, id_, tag.column or "", text, False, None, "", 0, False)


def _upstream(assets: set[int], edges: VersionEdges, tx: Transaction | None) -> set[int]:
    """Only a tag on these assets, or upstream of them, can go anywhere new."""
    sources = defaultdict(set)
    for source, readers in edges.readers.items():
        for reader in readers:
            sources[reader].add(source)
    found, level = set(assets), set(assets)
    while level:
        above = {source for id_ in level for source in sources[id_]}
        if tx:
            starts = [Visit((id_, 0)) for id_ in level if is_stored(id_)]
            above.update(p[0] for p in walk(tx, starts, Direction.UPSTREAM, EVERY_EDGE).reached)
        level = above - found
        found |= level
    return found


def _reached(
    edges: VersionEdges, places: TagPoints, tags: Collection[str]
) -> tuple[dict[str, dict[Point, Arrival]], bool]:
    stops = {tag: {s.point for s in places.stops if means(s.row.tag, tag)} for tag in tags}
    origins = {
        tag: places.origins((each for each in places.tags if each.row.tag == tag), stops[tag])
        for tag in tags
    }
    starts = {point: None for own in origins.values() for point in own}
    spread = Spread(edges, starts, Stops(()), MOST_PLACES)
    reached = {tag: spread.of(origins[tag], Stops(stops[tag])) for tag in tags}
    return reached, bool(spread.left_out or spread.goes_deeper)


def _beyond(after: Mapping[Point, Arrival], before: Collection[Point]) -> Iterator[Arrival]:
    """A field is no new place if the tag is on all of its column, before or after."""
    had, has = ({(*p[:2], *map(str.casefold, p[2:])) for p in own} for own in (before, after))
    for point, way in after.items():
        key = (*point[:2], *map(str.casefold, point[2:]))
        parents = {key[:end] for end in range(2, len(key))}
        is_known = key in had or not (parents.isdisjoint(had) and parents.isdisjoint(has))
        if way.distance and not (is_known or way.superseded):
            yield way


def _described(
    found: list[tuple[str, Arrival]],
    rows: list[TagRow],
    ids: Ids,
    head: Version,
    tx: Transaction | None,
) -> list[NewlyTagged]:
    names: dict[int, AssetName] = {id_: name for name, id_ in ids.assets.items()}
    kinds: dict[int, str] = {
        id_: head.kinds.get(name, name.implied_kind) for id_, name in names.items()
    }
    columns: dict[int, ColumnRow] = ids.columns
    titles: dict[str, str | None] = {}
    if tx:
        outside = {p[0] for _, way in found for p in (way.point, way.origin)} - names.keys()
        columns = columns | {column.id: column for column in columns_of_all(tx.db, outside)}
        for id_, row in tx.assets(outside).items():
            names[id_], kinds[id_] = row.name, row.kind
            titles[row.name.label] = row.title

    def column(point: Point) -> str | None:
        return ".".join((columns[point[1]].name, *point[2:])) if point[1] > 0 else None

    described: list[NewlyTagged] = [
        {
            "name": names[way.point[0]].label,
            "column": column(way.point),
            "kind": kinds[way.point[0]],
            "tag": tag,
            "how": way.how,
            "origin": ".".join(filter(None, (names[way.origin[0]].label, column(way.origin)))),
            "outside": way.point[0] not in ids.written,
        }
        for tag, way in found
    ]
    for each in described:
        if title := titles.get(each["name"]):
            each["label"] = title
    # A tag on a column says more than one on a whole table, such as `nightly`, so it comes first.
    on_columns = {row.tag for row in rows if row.column and not row.stops}
    return sorted(
        described,
        key=lambda t: (t["tag"] not in on_columns, t["tag"], t["name"], t["column"] or ""),
    )
