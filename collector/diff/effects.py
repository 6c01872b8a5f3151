"""What lies downstream in the repository: what gets other values, and what a break holds up."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from collector.diff.answer import Affected, Broken, Dependant
from collector.diff.changes import Changes, spellings
from collector.diff.comparison import Comparison
from collector.diff.versions import File
from collector.model.fields import followed, is_within, paths_overlap
from collector.model.fingerprints import NO_TARGET, Computation, Input
from collector.model.names import AssetKind, AssetName
from collector.model.steps import FieldPath

_WITHOUT_COLUMNS = (AssetKind.DASHBOARD, AssetKind.ML_MODEL)


@dataclass
class Effect:
    """The columns and fields of a table that get other values. Each starts with a folded column."""

    paths: set[FieldPath] = field(default_factory=set)
    rows: bool = False
    via: set[AssetName] = field(default_factory=set)


def field_labels(paths: Iterable[FieldPath]) -> list[str]:
    """The fields among these paths, less those that lie in another of them."""
    own = set(paths)
    outermost = (p for p in own if not any(p[:end] in own for end in range(1, len(p))))
    return sorted(".".join(path) for path in outermost if len(path) > 1)


def _followed(path: FieldPath, source: Input) -> FieldPath | None:
    read: FieldPath = source.origin[2:]
    if any(is_within(path, read + left) for left in source.omitted):
        return None
    return followed(path, read, source.into, source.carries)


class Effects:
    def __init__(
        self,
        comparison: Comparison,
        changes: Changes,
        broken: Mapping[AssetName, Broken],
    ) -> None:
        self._comparison, self._head, self._listed = comparison, comparison.head, broken
        # What only turns null still runs, and passes its nulls on.
        self.failing = [name for name, each in broken.items() if not each["turns_null"]]
        self._broken = set(self.failing)
        self._readers: dict[AssetName, list[File]] = defaultdict(list)
        for file in self._head.version.files:
            printed = self._head.computations(file) if file in self._head.prints else file.writes
            for source in {source for each in printed for source in each.sources}:
                self._readers[source].append(file)
        self.blocked = self._blocked()
        self._changes = changes
        self._coarse: list[File] = []
        self.reached = self._spread()
        if self._coarse:
            comparison.fingerprint({self._head: self._coarse})
            self.reached = self._spread()

    def _blocked(self) -> dict[AssetName, set[AssetName]]:
        found: dict[AssetName, set[AssetName]] = defaultdict(set)
        waiting = list(self.failing)
        for table in waiting:
            for each in self._reading(table):
                if each[1].target not in self._broken:
                    waiting += [each[1].target] * (each[1].target not in found)
                    found[each[1].target].add(table)
        return dict(found)

    def _reading(self, table: AssetName) -> list[tuple[File, Computation]]:
        return [
            (file, each)
            for file in self._readers.get(table, ())
            for each in self._head.computations(file)
            if table in each.sources and each.target not in (table, NO_TARGET)
        ]

    def _spread(self) -> dict[AssetName, Effect]:
        """The changed tables, and all that they reach."""
        fold, reached = self._comparison.fold, defaultdict[AssetName, Effect](Effect)
        for name, changes in self._changes.by_table.items():
            if name not in self._broken:
                for column, *path in self._changes.paths.get(name, ()):
                    reached[name].paths.add((fold(column), *path))
                if any(change["change"] == "rows" for change in changes):
                    reached[name].rows = True
        waiting = dict.fromkeys(reached)
        while waiting:
            table = next(iter(waiting))
            del waiting[table]
            for file, each in self._reading(table):
                if each.target in self._broken or each.target in self.blocked:
                    continue
                paths, rows = self._passed_on(file, each, table, reached[table])
                if paths or rows:
                    effect = reached[each.target]
                    if not paths <= effect.paths or rows > effect.rows:
                        waiting[each.target] = None
                    effect.paths |= paths
                    effect.rows |= rows
                    effect.via.add(table)
        return dict(reached)

    def _passed_on(
        self, file: File, each: Computation, table: AssetName, effect: Effect
    ) -> tuple[set[FieldPath], bool]:
        if effect.rows or self._head.version.kinds.get(each.target) in _WITHOUT_COLUMNS:
            return set(), True
        by_column: dict[str, list[FieldPath]] = defaultdict(list)
        for path in effect.paths:
            by_column[path[0]].append(path[1:])
        paths = {
            (name, *reached)
            for name, own in each.columns.items()
            for source in own.inputs
            if source.origin[0] == table
            for path in by_column.get(source.origin[1], ())
            if (reached := _followed(path, source)) is not None
        }
        for star in each.stars:
            if table in star.tables:
                paths |= {path for path in effect.paths if path[0].lower() not in star.excluded}
        rows = any(
            paths_overlap(path, origin[2:])
            for origin in each.row_origins
            if origin[0] == table
            for path in by_column.get(origin[1], ())
        )
        is_in_part = any(len(path) > 1 for path in paths)
        if (rows or each.stars or is_in_part) and file not in self._head.prints:
            # Edges do not tell a window's keys from a filter, nor what a `*` or an object omits.
            self._coarse.append(file)
        return paths, rows

    def affected(self) -> list[Affected]:
        found: list[Affected] = []
        for name, effect in sorted(self.reached.items()):
            if effect.via and name not in self.blocked and name not in self._listed:
                spelt, own = spellings(self._comparison, name), {path[0] for path in effect.paths}
                keys = [*spelt] if effect.rows else [key for key in spelt if key in own]
                columns = [*map(spelt.__getitem__, keys), *sorted(own - spelt.keys())]
                paths = () if effect.rows else effect.paths
                fields = field_labels((spelt.get(key, key), *path) for key, *path in paths)
                dependant = self._dependant(name, effect.via)
                found.append(
                    {**dependant, "columns": columns, "fields": fields, "rows": effect.rows}
                )
        return found

    def held_up(self) -> list[Dependant]:
        return [self._dependant(name, via) for name, via in sorted(self.blocked.items())]

    def _dependant(self, name: AssetName, via: set[AssetName]) -> Dependant:
        version = self._head.version
        return {
            "name": name.label,
            "kind": version.kinds.get(name, "table"),
            "owner": version.owners.get(name),
            "outside": False,
            "via": sorted(table.label for table in via),
        }
