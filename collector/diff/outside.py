"""What the store knows of outside the repository: assets, jobs and people that read its tables."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import product

from collector.diff.answer import Affected, Broken, Dependant, Diff
from collector.diff.breaks import label_of, needs
from collector.diff.comparison import Comparison
from collector.diff.effects import Effects, field_labels
from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.assets import owners
from collector.graph.questions.blind_spots import blind_spots, cut_short_by
from collector.graph.questions.jobs import describe_jobs
from collector.graph.questions.readers import readers_of, reads_not_collected
from collector.graph.questions.sources import start_of_last_week
from collector.graph.walking.walks import MOST_NODES
from collector.graph.words import listed
from collector.model.fields import MOST_PATH_PARTS, is_omitted, is_within
from collector.model.fingerprints import Origin
from collector.model.names import AssetName, last_part
from collector.model.steps import FieldPath
from collector.store.packing import DAY
from collector.store.reads.assets import assets_ending_in, column_names
from collector.store.reads.fields import edge_fields, finest_links
from collector.store.reads.filters import EVERY_EDGE, EdgeFilter
from collector.store.reads.inventory import columns_of_all
from collector.store.reads.jobs import jobs_on_edges, jobs_without_edges
from collector.store.reads.links import (
    Direction,
    Link,
    Point,
    by_column,
    indirect_links,
    links_from,
    links_with_unknown_columns,
)

RECENT_DAYS = 30
_DOWN = Direction.DOWNSTREAM
# No statement names this field, so whatever touches it takes all of its parent.
_NO_FIELD = "?"


def _at(point: Point, path: FieldPath) -> Point:
    return (point[0], point[1], *path)


def _sibling(field: Point) -> Point:
    return _at(field, (*field[2:][:-1], _NO_FIELD))


@dataclass
class _Reach:
    """Each point outside the repository with the points that lead to it."""

    points: dict[Point, set[Point]] = field(default_factory=lambda: defaultdict(set))
    # Each job on the way, with what it reads.
    jobs: dict[int, set[Point]] = field(default_factory=lambda: defaultdict(set))
    is_cut: bool = False

    def by_asset(self) -> dict[int, list[Point]]:
        found = defaultdict(list)
        for point in self.points:
            found[point[0]].append(point)
        return found


def stored_ids(
    tx: Transaction, namespace: str, names: Collection[AssetName]
) -> dict[AssetName, int]:
    stored = {name.within(namespace): name for name in names}
    rows = assets_ending_in(tx.db, {last_part(name.name) for name in stored})
    return {stored[row.name]: row.id for row in rows if row.name in stored}


class Outside:
    def __init__(self, tx: Transaction, comparison: Comparison, effects: Effects) -> None:
        self._tx, self._comparison, self._effects = tx, comparison, effects
        sides = comparison.base, comparison.head
        self._edges = EdgeFilter(
            superseded=False, spared_since=start_of_last_week(tx), spares_only_routine=True
        )
        written = {name for side in sides for name in side.writers}
        self._ids = stored_ids(tx, comparison.head.version.namespace, written | comparison.tables)
        # The repository itself says better what becomes of these.
        self._inside = {self._ids[name] for name in written if name in self._ids}
        files = (file for side in sides for file in side.version.files)
        self._own_jobs = {file.code.job.name for file in files if file.code}
        self._labels: dict[Point, str] = {}
        # The removed fields and their copies, each with whether it turns null.
        self._fields: dict[Point, bool] = {}
        # What reads those that do. It still runs.
        self._nulls: set[Point] = set()

    def _points(self, origins: Iterable[Origin]) -> dict[Point, Origin]:
        """A column that the store does not know has the id -1: only a `*` can have read it."""
        wanted = [origin for origin in origins if origin[0] in self._ids]
        rows = columns_of_all(self._tx.db, {self._ids[table] for table, *_ in wanted})
        ids = {(row.asset_id, self._comparison.fold(row.name)): row.id for row in rows}
        return {
            (asset_id, ids.get((asset_id, column), -1) if column else 0, *path): (
                table,
                column,
                *path,
            )
            for table, column, *path in wanted
            for asset_id in [self._ids[table]]
        }

    def add_to(self, diff: Diff) -> None:
        comparison, effects = self._comparison, self._effects
        removed = self._points(
            (name, column)
            for name, shape in comparison.shapes.items()
            for column in ([""] if shape.is_gone else shape.removed)
        )
        self._labels |= {point: label_of(comparison, origin) for point, origin in removed.items()}
        self._find_removed_fields()
        altered = self._points(
            (name, path[0], *path[1:])
            for name, effect in effects.reached.items()
            for path in ([("",)] if effect.rows else effect.paths)
        )
        stopped = self._points((name, "") for name in (*effects.failing, *effects.blocked))

        breaks = self._walk([*removed, *self._fields], self._failing)
        nulls = {
            id_
            for id_, own in breaks.by_asset().items()
            if self._turns_null(near for point in own for near in breaks.points[point])
        }
        diff["broken"] += self._broken(breaks, [*removed, *self._fields])
        unsure = self._unsure([*removed, *self._fields], breaks)
        taken = set(breaks.by_asset())
        blocked = self._walk([*stopped, *((id_, 0) for id_ in taken - nulls)], self._needing)
        diff["blocked"] += (d for id_, d in self._assets(blocked).items() if id_ not in taken)
        taken |= blocked.by_asset().keys()
        reach = self._walk(altered, self._fed_by)
        diff["affected"] += self._affected(reach, taken)

        ids = {point[0] for point in (*removed, *altered, *breaks.points, *reach.points)}
        is_cut = breaks.is_cut or blocked.is_cut or reach.is_cut
        if unsure:
            message = (
                f"Which columns {listed(unsure)} reads is not known, and it may need a removed "
                "one. Check it by hand."
            )
            diff["blind_spots"].append({"code": "unread_statements", "message": message})
        if losing := {point[0] for point in (*removed, *self._fields)}:
            diff["blind_spots"] += reads_not_collected(self._tx, losing)
        if ids:
            cut = cut_short_by(MOST_NODES if is_cut else None, None)
            diff["blind_spots"] += blind_spots(self._tx, ids, cut_short=cut)

    def _find_removed_fields(self) -> None:
        """A table outside that copies a struct or an object whole loses the field too."""
        comparison = self._comparison
        shapes = comparison.shapes.items()
        origins: list[Origin] = [(name, p[0], *p[1:]) for name, s in shapes for p in s.fields]
        for point, origin in self._points(origins).items():
            if point[1] > 0 and (own := comparison.removed_field(origin)):
                self._fields[point] = own.turns_null
                self._labels[point] = label_of(comparison, origin)
        level = list(self._fields)
        while level and len(self._fields) <= MOST_NODES:
            copies, level = self._along_fields(level)[1], []
            for _, near, far in copies:
                is_new = far not in self._fields and len(far) <= MOST_PATH_PARTS
                if is_new and far[0] not in self._inside:
                    self._fields[far], self._labels[far] = self._fields[near], self._labels[near]
                    level.append(far)

    def _along_fields(self, points: Collection[Point]) -> tuple[list[Link], list[Link]]:
        """The links that name these fields, and those that carry them along unnamed."""
        db, within = self._tx.db, by_column(points)
        links = links_from(db, within, _DOWN, self._edges)
        fields = edge_fields(db, [link.edge_id for link in links], self._edges)
        naming, carrying = [], []
        for edge_id, near, far in links:
            for point, flow in product(within[near], fields[edge_id]):
                path, (read, written, *_) = point[2:], flow
                if is_omitted(path, read, flow.omitted):
                    continue
                if is_within(read, path):
                    naming.append(Link(edge_id, point, _at(far, written)))
                elif flow.carries_fields and is_within(path, read):
                    carrying.append(Link(edge_id, point, _at(far, written + path[len(read) :])))
        return naming, carrying

    def _failing(self, points: Collection[Point]) -> list[Link]:
        """As `_needing`, but a removed field breaks only what names it."""
        fields = [point for point in points if point in self._fields]
        links = self._needing([p for p in points if p not in self._fields and p not in self._nulls])
        if fields:
            named = self._along_fields(fields)[0]
            uses = indirect_links(
                self._tx.db, [*fields, *map(_sibling, fields)], _DOWN, self._edges
            )
            whole = set(uses)
            named += (
                use.link
                for use in uses
                if use._replace(link=use.link._replace(near=_sibling(use.link.near))) not in whole
            )
            self._nulls.update(link.far for link in named if self._fields[link.near])
            links += named
        return links

    def _turns_null(self, needed: Iterable[Point]) -> bool:
        return all(map(self._fields.get, needed))

    def _needing(self, points: Collection[Point]) -> list[Link]:
        db, edges = self._tx.db, self._edges
        tables, columns = [p for p in points if not p[1]], [p for p in points if p[1] > 0]
        links = links_from(db, tables, _DOWN, edges) if tables else []
        if columns:
            links += finest_links(db, columns, _DOWN, edges)
            links += (use.link for use in indirect_links(db, columns, _DOWN, edges))
        return links

    def _with_unknown_columns(self, points: Collection[Point]) -> list[Link]:
        near = {point[0]: point for point in points if point[1]}
        links = links_with_unknown_columns(self._tx.db, near, _DOWN, self._edges) if near else []
        return [link._replace(near=near[link.near[0]]) for link in links]

    def _fed_by(self, points: Collection[Point]) -> list[Link]:
        return self._needing(points) + self._with_unknown_columns(points)

    def _walk(
        self, starts: Collection[Point], links_at: Callable[[Collection[Point]], list[Link]]
    ) -> _Reach:
        reach, level = _Reach(), set(starts)
        while level and not reach.is_cut:
            links = links_at(level)
            jobs = jobs_on_edges(self._tx.db, [link.edge_id for link in links], EVERY_EDGE)
            level = set()
            for link in links:
                if link.far[0] not in self._inside:
                    level.update([link.far] * (link.far not in reach.points))
                    reach.points[link.far].add(link.near)
                    for job_id in jobs.get(link.edge_id, ()):
                        reach.jobs[job_id].add(link.near)
            reach.is_cut = len(reach.points) > MOST_NODES
        return reach

    def _unsure(self, removed: Collection[Point], breaks: _Reach) -> list[str]:
        ids = {link.far[0] for link in self._with_unknown_columns(removed)}
        nodes = self._tx.nodes(ids - self._inside - breaks.by_asset().keys())
        return sorted(node["label"] for node in nodes.values())

    def _via(self, points: Iterable[Point]) -> list[str]:
        return sorted(row.name.label for row in self._tx.assets({p[0] for p in points}).values())

    def _assets(self, reach: _Reach) -> dict[int, Dependant]:
        by_asset = reach.by_asset()
        rows, owned = self._tx.assets(by_asset), owners(self._tx, by_asset)
        found: dict[int, Dependant] = {
            id_: {
                "name": rows[id_].name.label,
                "kind": rows[id_].kind,
                "owner": owned[id_][0] if id_ in owned else None,
                "outside": True,
                "via": self._via(near for point in by_asset[id_] for near in reach.points[point]),
            }
            for id_ in sorted(by_asset, key=lambda id_: rows[id_].name)
        }
        for id_, dependant in found.items():
            if title := rows[id_].title:
                dependant["label"] = title
        return found

    def _broken(self, reach: _Reach, removed: Collection[Point]) -> list[Broken]:
        tx, by_asset, found = self._tx, reach.by_asset(), list[Broken]()

        def add(dependant: Dependant, needed: Collection[Point], more: str = "") -> None:
            turns_null = self._turns_null(needed)
            if direct := sorted({self._labels[point] for point in needed if point in self._labels}):
                message = needs(direct, turns_null)
            else:
                message = f"needs what the change removes, through {listed(dependant['via'])}"
            found.append(
                {
                    **dependant,
                    "message": message + more,
                    "turns_null": turns_null,
                    "file": None,
                    "line": None,
                }
            )

        def named(name: str, kind: str, owner: str | None, needed: Collection[Point]) -> Dependant:
            via = self._via(needed)
            return {"name": name, "kind": kind, "owner": owner, "outside": True, "via": via}

        for id_, dependant in self._assets(reach).items():
            add(dependant, {near for point in by_asset[id_] for near in reach.points[point]})
        tables = [point[0] for point in removed if not point[1]]
        for asset_id, job_id in jobs_without_edges(tx.db, tables, _DOWN):
            reach.jobs[job_id].add((asset_id, 0))
        for id_, job in describe_jobs(tx, sorted(reach.jobs)).items():
            # A statement that no tool claims is told of by the table that it writes.
            if job["kind"] != "statement" and job["name"] not in self._own_jobs:
                add(named(job["name"], "job", job["owner"], reach.jobs[id_]), reach.jobs[id_])

        since, listed_names = tx.now - RECENT_DAYS * DAY, {each["name"] for each in found}
        points = [
            *removed,
            *(point for point in reach.points if point[1] and point not in self._nulls),
        ]
        read: dict[tuple[str, str], list[Point]] = defaultdict(list)
        for point in points:
            of_parent = readers_of(tx, [_sibling(point)], since) if point in self._fields else ()
            for reader in readers_of(tx, [point], since):
                if reader not in of_parent:
                    read[reader["name"], reader["kind"]].append(point)
        for reader in readers_of(tx, points, since):
            needed = read[reader["name"], reader["kind"]]
            if needed and reader["name"] not in listed_names:
                owner = reader["name"] if reader["kind"] == "user" else reader["user"]
                last = f"; last read on {reader['last_read'][:10]}"
                dependant = named(reader["name"], reader["kind"], owner, needed)
                if reader["label"] != reader["name"]:
                    dependant["label"] = reader["label"]
                add(dependant, needed, last)
        return found

    def _affected(self, reach: _Reach, taken: Collection[int]) -> list[Affected]:
        by_asset = reach.by_asset()
        names = column_names(self._tx.db, {point[1] for point in reach.points if point[1]})
        return [
            {
                **dependant,
                "columns": sorted({names[point[1]] for point in by_asset[id_] if point[1]}),
                "fields": field_labels((names[p[1]], *p[2:]) for p in by_asset[id_] if p[1]),
                "rows": (id_, 0) in reach.points,
            }
            for id_, dependant in self._assets(reach).items()
            if id_ not in taken
        ]
