"""Joining the columns that were written to a stage or path to the loads that take them.

A load may not name them (`SELECT *`), or may name another folder than the one that was written.
Its edges are added to its own flow, whichever of the two statements arrives first.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import orjson
from sqlalchemy import exists, select

from collector.dialects import dialect_of
from collector.model.fields import WHOLE_RECORD
from collector.model.keys import storable_json
from collector.model.names import AssetName
from collector.model.stage_folders import folders_overlap
from collector.model.steps import Transformation
from collector.store.db import Db
from collector.store.merge.interning import EdgeEnds, column_ids, edge_ids, namespace_dialects
from collector.store.tables.catalog import assets, columns, schema_versions
from collector.store.tables.lineage import edges, flow_edges

_a, _c, _e, _held = assets.c, columns.c, edges.c, flow_edges.c
_LIVE = _e.deleted_at.is_(None)

# A column edge and a flow's id, then the transformation, expression and fields.
_Link = tuple[tuple[EdgeEnds, int], tuple[Any, ...]]


class _Load(NamedTuple):
    file: int
    target: int
    flow_id: int
    # The label of the path that it names, if that is not `file` itself.
    named: str | None
    by_name: bool | None
    fields: str | None

    @property
    def folders(self) -> list[str]:
        """Those that it reads and writes in a stage without a URL, or none."""
        return orjson.loads(self.fields)[0][4:] if self.fields else []


class _Column(NamedTuple):
    id: int
    name: str


def join_file_columns(db: Db, files: Collection[int]) -> list[int]:
    """Returns the ids of the edges that it adds."""
    added: list[int] = []
    while loads := _loads(db, files):
        written = _written(db, {load.file for load in loads})
        loads = [load for load in loads if load.file in written]
        links = dict([*_by_name(db, loads, written), *_of_other_folders(db, loads, written)])
        wanted = [each for ends, _ in links for each in ((ends[0], 0, ends[2], 0), ends)]
        ids, new = edge_ids(db, dict.fromkeys(wanted))
        db.upsert(
            flow_edges, [(ids[ends], flow, *how, True) for (ends, flow), how in links.items()]
        )
        added += new
        # A file that was copied from another has new columns for its own loads.
        fresh = set(new)
        files = {ends[2] for ends, _ in links if ids[ends] in fresh}
    return added


def _loads(db: Db, files: Collection[int]) -> list[_Load]:
    rows = select(_e.source_asset, _e.target_asset, _held.flow_id, _held.expression, _held.by_name)
    rows = rows.add_columns(_held.fields)
    rows = rows.where(db.among(_e.source_asset, files), _e.source_column == 0, _LIVE)
    rows = rows.where(_held.edge_id == _e.id, _held.by_name | _held.expression.is_not(None))
    return list(map(_Load._make, db.execute(rows))) if files else []


def _columns(db: Db, asset_ids: Collection[int], *only: Any) -> dict[int, dict[str, _Column]]:
    """By asset and search name."""
    rows = select(_c.asset_id, _c.search_name, _c.id, _c.name).where(*only).order_by(_c.id)
    found: dict[int, dict[str, _Column]] = {}
    for asset_id, key, id_, name in db.rows(rows.where(db.among(_c.asset_id, asset_ids))):
        found.setdefault(asset_id, {}).setdefault(key, _Column(id_, name))
    return found


def _written(db: Db, files: Collection[int]) -> dict[int, dict[str, _Column]]:
    fed = exists().where(_e.target_asset == _c.asset_id, _e.target_column == _c.id, _LIVE)
    return _columns(db, files, fed, _c.name != WHOLE_RECORD)


def _by_name(db: Db, loads: list[_Load], written: dict[int, dict[str, _Column]]) -> Iterator[_Link]:
    loads = [load for load in loads if load.by_name]
    lie_in = _written_folders(db, {load.file for load in loads if load.folders})
    taken = {
        load: {
            key: column
            for key, column in written[load.file].items()
            if not load.folders
            or any(folders_overlap(load.folders[0], f) for f in lie_in[column.id])
        }
        for load in loads
    }
    _add_columns(db, taken)
    known, copy = _columns(db, {load.target for load in loads}), Transformation.IDENTITY.value
    for load, own in taken.items():
        fields = storable_json([((), (), copy, True, *load.folders)]) if load.folders else None
        for key, column in own.items():
            if loaded := known.get(load.target, {}).get(key):
                ends = load.file, column.id, load.target, loaded.id
                yield (ends, load.flow_id), (copy, None, fields)


def _written_folders(db: Db, stages: Collection[int]) -> defaultdict[int, set[str]]:
    """By the id of a column."""
    rows = select(_e.target_column, _held.fields).where(db.among(_e.target_asset, stages), _LIVE)
    found: defaultdict[int, set[str]] = defaultdict(set)
    for column_id, fields in db.rows(rows.where(_held.edge_id == _e.id).distinct()):
        found[column_id].update("".join(flow[5:6]) for flow in orjson.loads(fields or "[[]]"))
    return found


def _add_columns(db: Db, loads: dict[_Load, dict[str, _Column]]) -> None:
    """A target that no catalog or DDL describes has the columns of the files that it loads."""
    v = schema_versions.c
    described = exists().where(v.asset_id == _a.id, v.columns.is_not(None), _a.kind != "stage")
    rows = select(_a.id, _a.name, _a.namespace).where(~described)
    rows = rows.where(db.among(_a.id, {load.target for load in loads}))
    names = {id_: AssetName(name, namespace) for id_, name, namespace in db.rows(rows)}
    known, dialects = _columns(db, names), namespace_dialects(db)
    wanted = defaultdict(list)
    for load in (load for load in loads if load.target in names):
        name = names[load.target]
        dialect = dialects.get(name.namespace) or dialect_of(name.namespace)
        for key, column in loads[load].items():
            if key not in known.get(load.target, ()):
                wanted[name].append(dialect.column(column.name) if dialect else column.name)
    column_ids(db, wanted, {name: id_ for id_, name in names.items()})


def _of_other_folders(
    db: Db, loads: list[_Load], written: dict[int, dict[str, _Column]]
) -> Iterator[_Link]:
    """A load of users/a.parquet that names `email` takes it from the written folder users."""
    joined = defaultdict(list)
    for load in loads:
        joined[load.flow_id, load.target, load.named].append(load.file)
    rows = select(_held.flow_id, _e.target_asset, _e.target_column, _a.name, _a.namespace)
    rows = rows.add_columns(_c.search_name, _held.transformation, _held.expression, _held.fields)
    rows = rows.where(db.among(_held.flow_id, {load.flow_id for load in loads if load.named}))
    rows = rows.where(_e.id == _held.edge_id, _a.id == _e.source_asset, _c.id == _e.source_column)
    for flow_id, target, loaded, name, namespace, key, *how in db.rows(rows):
        for file in joined.get((flow_id, target, AssetName(name, namespace).label), ()):
            if column := written[file].get(key):
                yield ((file, column.id, target, loaded), flow_id), tuple(how)
