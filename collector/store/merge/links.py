"""The rows that tie a new flow to its edges, their fields, and the columns that it uses."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from operator import itemgetter

from collector.model.fields import FieldsOf, moves, with_names
from collector.model.flows import Flow, loaded_by_name
from collector.model.keys import asset_key, key_of, storable_json
from collector.model.names import AssetKind, AssetName
from collector.model.records import ComputedBy
from collector.model.steps import FieldFlow, FieldPath, Transformation, Write
from collector.store.db import Db
from collector.store.merge.interning import EdgeEnds, asset_ids, column_ids, edge_ids
from collector.store.merge.paths import join_paths
from collector.store.tables.lineage import (
    NO_EDGE,
    flow_edges,
    indirect_uses,
    supersessions,
    written_columns,
)

# The tables that hold these rows, each under a `flow_id`.
LINK_TABLES = (flow_edges, indirect_uses, supersessions, written_columns)

_StoredField = tuple[FieldPath, FieldPath, str, bool, *tuple[object, ...]]
# An edge and the id of a flow that holds it.
_Link = tuple[EdgeEnds, int]
_NO_PATHS, _WHOLE = frozenset[FieldPath](), frozenset[FieldPath]({()})


def link_flows(db: Db, new: Mapping[int, Flow]) -> list[int]:
    """Store the edges of new flows, by their ids. Returns the ids of edges that did not exist."""
    writes = [(i, _through_paths(w)) for i, flow in new.items() for w in flow.writes]
    writes = [
        (i, w)
        for i, w in writes
        if w.sources or w.columns or w.own_uses or w.fills_alone or moves(w)
    ]
    kinds, named = _named_in(write for _, write in writes)
    asset = asset_ids(db, kinds)
    rows = _Rows(asset, column_ids(db, named, asset))
    refined = {i for i, write in writes if write.fields or write.field_uses or _folders(write)}
    for flow_id, write in writes:
        rows.add(flow_id, write, FieldsOf(write) if flow_id in refined else None)
    edge, new_edges = edge_ids(db, dict.fromkeys(map(itemgetter(0), rows.links)))
    rows.insert(db, edge)
    db.insert(supersessions, {row for i, flow in new.items() for row in _supersessions(i, flow)})
    return new_edges + join_paths(db, asset)


def _folders(write: Write) -> dict[AssetName, tuple[str, str]]:
    """By source: the folders that are read and written, if either is not a whole stage."""
    if not (write.source_folders or write.target_folder):
        return {}
    read = dict(write.source_folders)
    both = {source: (read.get(source, ""), write.target_folder) for source in write.sources}
    return {source: folders for source, folders in both.items() if any(folders)}


def _through_paths(write: Write) -> Write:
    """A stage is one asset for all its folders, so a load takes its columns from the path alone
    where the stage's URL gives one. Otherwise @out/users would feed the load of @out/orders."""
    stages = [name for name in write.sources if name.is_stage]
    if not stages or sum(name.is_file for name in write.sources) < 2 * len(stages):
        return write
    rest = with_names(write, lambda name, column: None if name.is_stage else (name, column))
    return replace(rest, passthrough=tuple(n for n in write.passthrough if not n.is_stage))


@dataclass(slots=True)
class _Rows:
    asset: Mapping[AssetName, int]
    column: Mapping[AssetName, Mapping[str, int]]
    # With the transformation and the expression.
    links: dict[_Link, tuple[str | None, str | None]] = field(default_factory=dict)
    fields: dict[_Link, set[_StoredField]] = field(default_factory=dict)
    by_name: dict[_Link, bool] = field(default_factory=dict)
    # By table edge (None in the written table itself), column, kind and flow.
    uses: dict[tuple[EdgeEnds | None, int, str, int], frozenset[FieldPath]] = field(
        default_factory=dict
    )
    # By written column and flow.
    windows: dict[tuple[int, int], set[tuple[int, str, FieldPath]]] = field(default_factory=dict)

    def add(self, flow_id: int, write: Write, fields: FieldsOf | None) -> None:
        asset, column, links = self.asset, self.column, self.links
        target, written = asset[write.target], column.get(write.target, {})
        # A column edge brings its table edge.
        read = (*write.sources, *map(itemgetter(0), write.columns + write.indirect))
        tables = {s: (asset[s], 0, target, 0) for s in dict.fromkeys(read) if s != write.target}
        for ends in tables.values():
            links[ends, flow_id] = None, None
        for source in loaded_by_name(write):
            self.by_name[tables[source], flow_id] = True
        folders = _folders(write)
        for source, ends in tables.items() if fields else ():
            whole = _stored_field(FieldFlow(source, "", (), "", ()), folders.get(source, ()))
            self.fields.setdefault((ends, flow_id), set()).add(whole)
        for flow in write.columns:
            source, source_column, target_column, how, expression = flow
            ends = asset[source], column[source][source_column], target, written[target_column]
            if ends[1] != ends[3]:
                links.setdefault((ends, flow_id), (str(how), expression))
                if fields:
                    self.fields.setdefault((ends, flow_id), set()).update(
                        _stored_field(field, folders.get(source, ()))
                        for field in fields.flows(flow)
                    )
        for use in (*[use for use in write.indirect if use.source in tables], *write.own_uses):
            source, name, kind = use
            table_edge = tables.get(source)
            key = (
                table_edge,
                column[source if table_edge else write.target][name],
                str(kind),
                flow_id,
            )
            self.uses[key] = (
                self.uses.get(key, _NO_PATHS).union(fields.paths(use)) if fields else _WHOLE
            )
        for move in moves(write):
            link = (
                (target, written[move.source_column], target, written[move.target_column]),
                flow_id,
            )
            links.setdefault(link, (str(move.transformation), None))
            self.fields.setdefault(link, set()).add(_stored_field(move, ()))
            self.by_name[link] = True
        for name in write.sourceless:
            self.windows.setdefault((written[name], flow_id), set())
        for source, name, path, target_column, kind in write.windows:
            of_column = self.windows.setdefault((written[target_column], flow_id), set())
            of_column.add((column[source][name], str(kind), path))

    def insert(self, db: Db, edge: Mapping[EdgeEnds, int]) -> None:
        fields = {
            link: storable_json(sorted(own))
            for link, own in self.fields.items()
            if (how := self.links[link][0] or Transformation.UNKNOWN)
            and own != {((), (), how, how == Transformation.IDENTITY)}
        }
        links = [
            (edge[link[0]], link[1], how, expression, fields.get(link), self.by_name.get(link))
            for link, (how, expression) in self.links.items()
        ]
        db.insert(flow_edges, links)
        uses = [
            (edge[ends] if ends else NO_EDGE, column_id, kind, flow_id, stored_paths(paths))
            for (ends, column_id, kind, flow_id), paths in self.uses.items()
        ]
        db.insert(indirect_uses, sorted(uses))
        written = [
            (*key, storable_json(sorted(w)) if w else None) for key, w in self.windows.items()
        ]
        db.insert(written_columns, written)


def _stored_field(flow: FieldFlow, folders: tuple[str, ...]) -> _StoredField:
    how = str(flow.transformation)
    rest = (*(folders or ("", "")), flow.omitted) if flow.omitted else folders
    return flow.source_path, flow.target_path, how, flow.carries_fields, *rest


def stored_paths(paths: Collection[FieldPath]) -> str | None:
    """The form of `indirect_uses.fields` and `read_targets.fields`. None is the whole column."""
    return None if () in paths else storable_json(sorted(paths))


def _named_in(
    writes: Iterable[Write],
) -> tuple[dict[AssetName, AssetKind | None], dict[AssetName, dict[str, None]]]:
    """Each asset's kind where it is given, and its columns in the order of their first mention."""
    kinds: dict[AssetName, AssetKind | None] = {}
    columns: defaultdict[AssetName, dict[str, None]] = defaultdict(dict)
    for write in writes:
        kinds[write.target] = write.kind or kinds.get(write.target)
        for source in write.sources:
            kinds.setdefault(source, None)
        for source, source_column, target_column, _, _ in write.columns:
            columns[source][source_column] = columns[write.target][target_column] = None
        for source, name, _ in write.indirect:
            columns[source][name] = None
        for source, name, _, target_column, _ in write.windows:
            columns[source][name] = columns[write.target][target_column] = None
        for name in (*(use.column for use in write.own_uses), *write.sourceless):
            columns[write.target][name] = None
        for move in moves(write):
            columns[write.target].update(dict.fromkeys((move.source_column, move.target_column)))
    return kinds | {name: None for name in columns if name not in kinds}, columns


def _supersessions(flow_id: int, flow: Flow) -> Iterator[tuple[int, int, str, int]]:
    for name, column in flow.dropped:
        yield asset_key(name), flow_id, "dropped", key_of(column) if column else 0
    # Native lineage is often incomplete, so an edge that it lacks is not superseded.
    if flow.provenance.computed_by is not ComputedBy.WAREHOUSE:
        for write in flow.writes:
            if write.replaces and write.all_sources:
                kind = "columns" if write.all_columns else "sources"
                yield asset_key(write.target), flow_id, kind, 0
