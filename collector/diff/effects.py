"""What lies downstream in the repository: what gets other values, and what a break holds up."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from collector.diff.answer import Affected, Change, Dependant
from collector.diff.changes import spellings
from collector.diff.comparison import Comparison
from collector.diff.versions import File
from collector.model.fingerprints import NO_TARGET, Computation
from collector.model.names import AssetKind, AssetName

_WITHOUT_COLUMNS = (AssetKind.DASHBOARD, AssetKind.ML_MODEL)


@dataclass
class Effect:
    """The columns of a table that get other values, by their folded names."""

    columns: set[str] = field(default_factory=set)
    rows: bool = False
    via: set[AssetName] = field(default_factory=set)


class Effects:
    def __init__(
        self,
        comparison: Comparison,
        changes: Mapping[AssetName, list[Change]],
        broken: Collection[AssetName],
    ) -> None:
        self._comparison, self._head, self._broken = comparison, comparison.head, broken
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
        waiting = list(self._broken)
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
        for name, changes in self._changes.items():
            for change in changes if name not in self._broken else ():
                if change["change"] == "changed":
                    reached[name].columns.add(fold(change["column"] or ""))
                elif change["change"] == "rows":
                    reached[name].rows = True
        waiting = dict.fromkeys(reached)
        while waiting:
            table = next(iter(waiting))
            del waiting[table]
            for file, each in self._reading(table):
                if each.target in self._broken or each.target in self.blocked:
                    continue
                columns, rows = self._passed_on(file, each, table, reached[table])
                if columns or rows:
                    effect = reached[each.target]
                    if not columns <= effect.columns or rows > effect.rows:
                        waiting[each.target] = None
                    effect.columns |= columns
                    effect.rows |= rows
                    effect.via.add(table)
        return dict(reached)

    def _passed_on(
        self, file: File, each: Computation, table: AssetName, effect: Effect
    ) -> tuple[set[str], bool]:
        if effect.rows or self._head.version.kinds.get(each.target) in _WITHOUT_COLUMNS:
            return set(), True
        origins = {(table, column) for column in effect.columns}
        columns = {
            name for name, own in each.columns.items() if not origins.isdisjoint(own.origins)
        }
        for star in each.stars:
            if table in star.tables:
                columns |= {c for c in effect.columns if c.lower() not in star.excluded}
        rows = not origins.isdisjoint(each.row_origins)
        if (rows or each.stars) and file not in self._head.prints:
            # Edges do not tell a window's keys from a filter, nor what a `*` leaves out.
            self._coarse.append(file)
        return columns, rows

    def affected(self) -> list[Affected]:
        found: list[Affected] = []
        for name, effect in sorted(self.reached.items()):
            if effect.via and name not in self.blocked:
                spelt = spellings(self._comparison, name)
                keys = [*spelt] if effect.rows else [key for key in spelt if key in effect.columns]
                columns = [*map(spelt.__getitem__, keys), *sorted(effect.columns - spelt.keys())]
                dependant = self._dependant(name, effect.via)
                found.append({**dependant, "columns": columns, "rows": effect.rows})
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
