"""The edges that a version of the repository would give, joined to the store's other edges."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count

from collector.diff.outside import stored_ids
from collector.diff.versions import Version
from collector.graph.permissions.transaction import Transaction
from collector.graph.tags.spread import StoredEdges
from collector.model.fields import FieldsOf
from collector.model.names import search_key
from collector.model.steps import FieldPath, Transformation, Write
from collector.store.reads.assets import ColumnRow
from collector.store.reads.fields import EdgeField, FlowLink, along_fields
from collector.store.reads.inventory import columns_of_all
from collector.store.reads.links import Direction, Link, Point

# The ids of what the store does not have lie above all of its own.
_FIRST_NEW_ID = 2**40
_COPY = EdgeField((), (), Transformation.IDENTITY, carries_fields=True)


def writes_of(version: Version) -> Iterator[Write]:
    return (write for file in version.files for write in file.writes)


class Ids:
    """Ids for the tables and columns of both versions: the store's, where it has them."""

    def __init__(self, versions: Sequence[Version], tx: Transaction | None) -> None:
        writes = [write for version in versions for write in writes_of(version)]
        names = {name for write in writes for name in (write.target, *write.sources)}
        names.update(tag.asset for version in versions for tag in version.tags)
        self.new = count(_FIRST_NEW_ID + 1)
        stored = stored_ids(tx, versions[0].namespace, names) if tx else {}
        self.assets = {name: stored.get(name) or next(self.new) for name in sorted(names)}
        # The repository says better than the store what fills these.
        self.written = {self.assets[write.target] for write in writes}
        rows = columns_of_all(tx.db, stored.values()) if tx else ()
        self.columns = {row.id: row for row in rows}
        self._by_name = {(row.asset_id, search_key(row.name)): row.id for row in rows}

    def column(self, asset_id: int, name: str) -> Point:
        key = asset_id, search_key(name)
        if key not in self._by_name:
            self._by_name[key] = id_ = next(self.new)
            self.columns[id_] = ColumnRow(id_, asset_id, name)
        return asset_id, self._by_name[key]


def is_stored(id_: int) -> bool:
    return id_ < _FIRST_NEW_ID


class VersionEdges:
    def __init__(self, version: Version, ids: Ids, tx: Transaction | None) -> None:
        self._ids, self._stored = ids, StoredEdges(tx) if tx else None
        # By a column: each column that it fills, with the edge's id.
        self._links: dict[Point, dict[Point, int]] = defaultdict(dict)
        self._fields: dict[int, list[EdgeField]] = defaultdict(list)
        # By an asset: all its readers, those that copy it by name, and those with unknown columns.
        self.readers: dict[int, set[int]] = defaultdict(set)
        self._by_name: dict[int, set[int]] = defaultdict(set)
        self._unknown: dict[int, set[int]] = defaultdict(set)
        for write in writes_of(version):
            self._add(write, version)

    def _add(self, write: Write, version: Version) -> None:
        ids, target = self._ids, self._ids.assets[write.target]
        for flow in FieldsOf(write).all_flows():
            if source := ids.assets.get(version.local(flow.source)):
                near, far = (
                    ids.column(source, flow.source_column),
                    ids.column(target, flow.target_column),
                )
                way = EdgeField(
                    flow.source_path,
                    flow.target_path,
                    flow.transformation,
                    flow.carries_fields,
                    omitted=flow.omitted,
                )
                self._fields[self._edge(near, far)].append(way)
        by_name = {
            ids.assets[version.local(n)]
            for n in write.passthrough
            if version.local(n) in write.sources
        }
        names_none = not (write.columns or write.indirect or write.sourceless)
        read = {version.local(flow.source) for flow in write.columns}
        for name in set(write.sources) - {write.target}:
            source = ids.assets[name]
            self.readers[source].add(target)
            is_positional = (name.is_file or write.target.is_file) and name not in read
            if source in by_name:
                self._by_name[source].add(target)
            elif names_none or is_positional or not write.all_columns:
                self._unknown[source].add(target)

    def _edge(self, near: Point, far: Point) -> int:
        return self._links[near].get(far) or self._links[near].setdefault(far, next(self._ids.new))

    def ways(self) -> set[tuple[int, object]]:
        """All that it holds, each after the asset that it starts at, to compare two versions."""
        found: set[tuple[int, object]] = {
            (near[0], (near, far, way))
            for near, own in self._links.items()
            for far, id_ in own.items()
            for way in self._fields[id_]
        }
        for kind, edges in enumerate((self.readers, self._by_name, self._unknown)):
            found.update((near, (kind, far)) for near, own in edges.items() for far in own)
        return found

    def leaving(self, points: Collection[Point]) -> list[FlowLink]:
        found = [link for point in points for link in self._leaving(point)]
        if self._stored and (stored := [p for p in points if is_stored(p[0])]):
            links = self._stored.leaving([p for p in stored if is_stored(p[1])])
            # Only a `*`, or a statement that was not understood, can take on a new column.
            new = [point for point in stored if not is_stored(point[1])]
            unknown = self._stored.with_unknown_columns({p[0] for p in new}) if new else ()
            links += (
                FlowLink(link._replace(near=point), Transformation.UNKNOWN, False)
                for point in new
                for link in unknown
                if link.near[0] == point[0]
            )
            found += (each for each in links if each.link.far[0] not in self._ids.written)
        return found

    def _leaving(self, point: Point) -> Iterator[FlowLink]:
        asset, near = point[0], point[:2]
        if not point[1]:
            yield from _to_wholes(point, self.readers.get(asset, ()))
            return
        for target in self._by_name.get(asset, ()):
            far = self._ids.column(target, self._ids.columns[point[1]].name)
            self._fields.setdefault(self._edge(near, far), [_COPY])
        reached = set()
        for far, id_ in self._links.get(near, {}).items():
            starts: dict[Point, list[tuple[Point, FieldPath]]] = {near: [(point, point[2:])]}
            for link in along_fields(
                Link(id_, near, far), starts, self._fields[id_], Direction.DOWNSTREAM
            ):
                reached.add(far[0])
                yield link
        yield from _to_wholes(point, self._unknown.get(asset, set()) - reached)

    def with_unknown_columns(self, asset_ids: Collection[int]) -> list[Link]:
        found = [
            each.link
            for id_ in asset_ids
            for edges in (self._unknown, self._by_name)
            for each in _to_wholes((id_, 0), edges.get(id_, ()))
        ]
        if self._stored and (stored := list(filter(is_stored, asset_ids))):
            links = self._stored.with_unknown_columns(stored)
            found += (link for link in links if link.far[0] not in self._ids.written)
        return found

    def fields(self, edge_ids: Collection[int]) -> Mapping[int, Sequence[EdgeField]]:
        stored = self._stored.fields(list(filter(is_stored, edge_ids))) if self._stored else {}
        return {id_: stored.get(id_) or self._fields.get(id_, ()) for id_ in edge_ids}

    def current(self, edge_ids: Collection[int]) -> Collection[int]:
        stored = set(filter(is_stored, edge_ids))
        return {*edge_ids} - stored | {*(self._stored.current(stored) if self._stored else ())}


def _to_wholes(point: Point, targets: Iterable[int]) -> Iterator[FlowLink]:
    for target in sorted(targets):
        yield FlowLink(Link(_FIRST_NEW_ID, point, (target, 0)), Transformation.UNKNOWN, False)
