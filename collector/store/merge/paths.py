"""Joining loads to the written paths that they overlap.

A load of pg/users/a.csv, or of all pg, gets an edge from the written pg/users, as part of its own
flow. Edges between the paths themselves would lead from pg/users through pg to pg/tickets.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import case, select

from collector.model.names import AssetKind, AssetName
from collector.store.db import Db
from collector.store.merge.file_columns import join_file_columns
from collector.store.merge.interning import edge_ids
from collector.store.tables.catalog import assets
from collector.store.tables.lineage import edges, flow_edges, flows

_PICKS_FILES = re.compile(r"(?i)\b(?:PATTERN|FILES)\s*=|\b(?:pathGlobFilter|fileNamePattern)\b")

# A namespace, and the folders from its top down.
_Folders = tuple[str, ...]


def join_paths(db: Db, named: Mapping[AssetName, int]) -> list[int]:
    """Call it with the assets of new flows. Returns the ids of the edges that it adds."""
    files = {i: name for name, i in named.items() if name.is_file}
    if not files:
        return []
    stored = _stored_paths(db, {name.namespace for name in files.values()})
    pairs = [pair for pair in _nested(stored) if not files.keys().isdisjoint(pair)]
    new = _join_tables(db, stored, pairs) if pairs else []
    return new + join_file_columns(db, {*files, *(id_ for pair in pairs for id_ in pair)})


def rejoin_paths(db: Db, asset_ids: Collection[int]) -> set[int]:
    """Call it with the targets of edges that were removed, to join loads to what is still written.

    Returns the ids of the edges that may be left without evidence.
    """
    a, e, held = assets.c, edges.c, flow_edges.c
    kinds = AssetKind.PATH.value, AssetKind.STAGE.value
    rows = select(a.name, a.namespace, a.id).where(db.among(a.id, asset_ids), a.kind.in_(kinds))
    files = {AssetName(name, namespace): id_ for name, namespace, id_ in db.rows(rows)}
    if not files:
        return set()
    is_joined = case((e.source_column == 0, held.expression.is_not(None)), else_=held.by_name)
    links = select(held.edge_id, held.flow_id).where(held.edge_id == e.id, is_joined)
    joined = sorted(map(tuple, db.rows(links.where(db.among(e.source_asset, files.values())))))
    db.delete(flow_edges, ("edge_id", "flow_id"), joined)
    join_paths(db, files)
    return {edge_id for edge_id, _ in joined}


def _join_tables(
    db: Db, stored: Mapping[int, AssetName], pairs: Collection[tuple[int, int]]
) -> list[int]:
    e, held, live = edges.c, flow_edges.c, edges.c.deleted_at.is_(None)
    ends = {id_ for pair in pairs for id_ in pair}
    targets = select(e.target_asset).where(db.among(e.target_asset, ends), live)
    written = set(db.execute(targets).scalars())
    loads = defaultdict(list)
    for load in db.execute(
        select(e.source_asset, e.target_asset, held.flow_id, held.expression)
        .add_columns(flows.c.sql, flows.c.via, held.by_name)
        .where(db.among(e.source_asset, ends), e.source_column == 0, live)
        .where(held.edge_id == e.id, flows.c.id == held.flow_id)
    ):
        loads[load.source_asset].append(load)

    present = {tuple(load[:3]) for found in loads.values() for load in found}
    links = {}
    for outer, inner in pairs:
        for path, read in ((outer, inner), (inner, outer)):
            for load in loads[read] if path in written else ():
                _, target, flow_id, joined_by, sql, via, by_name = load
                # A load that picks its files by name may take none of an inner folder.
                is_unsure = path == inner and _PICKS_FILES.search(f"{sql} {via}")
                if not (joined_by or is_unsure or path == target):
                    links[path, target, flow_id] = stored[read].label, None, by_name
    links = {link: how for link, how in links.items() if link not in present}
    ids, new = edge_ids(db, dict.fromkeys((path, 0, target, 0) for path, target, _ in links))
    # The expression names the path that was read, and marks the link as a joined one.
    rows = [(ids[path, 0, to, 0], flow, None, *how) for (path, to, flow), how in links.items()]
    db.insert(flow_edges, rows)
    return new


def _stored_paths(db: Db, namespaces: Collection[str]) -> dict[int, AssetName]:
    a = assets.c
    found = select(a.id, a.name, a.namespace).where(
        a.namespace.in_(namespaces), a.kind == AssetKind.PATH.value
    )
    return {id_: AssetName(name, namespace) for id_, name, namespace in db.rows(found)}


def _folders(path: AssetName) -> _Folders:
    return path.namespace, *filter(None, path.name.removesuffix("/*").split("/"))


def _nested(paths: Mapping[int, AssetName]) -> Iterator[tuple[int, int]]:
    """The ids of each outer path and a path within it."""
    at: defaultdict[_Folders, list[int]] = defaultdict(list)
    for id_, path in paths.items():
        at[_folders(path)].append(id_)
    for folders, inner in at.items():
        for depth in range(1, len(folders) + 1):
            for outer in at.get(folders[:depth], ()):
                yield from ((outer, id_) for id_ in inner if id_ != outer)
