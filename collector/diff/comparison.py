"""Finds the files that a change touches, fingerprints them, and settles which columns go."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from collector.diff.fields import RemovedField, at, differences, is_in_struct
from collector.diff.sides import Side, Table
from collector.diff.versions import File, Version
from collector.model.fields import MOST_PATH_PARTS
from collector.model.fingerprints import FilePrint, Fingerprint, Origin, folded
from collector.model.names import AssetName, last_part
from collector.model.problems import Problem
from collector.model.steps import FieldPath, TableSchema
from collector.model.types import may_hold
from collector.workers.workers import Imported, Workers

_FINGERPRINTS = Imported("collector.analysis.sql.fingerprints.script:fingerprints")
_UNKNOWN = TableSchema((), complete=False)
# Each round follows a `*` through one more model. Only a cycle of them needs more than this.
MOST_ROUNDS = 2_500


class Shape(NamedTuple):
    """What happens to a table's columns, each by its folded name with its spelling."""

    added: dict[str, str]
    removed: dict[str, str]
    # The new columns, if their order differs or they were unknown before.
    order: tuple[str, ...] = ()
    is_new: bool = False
    is_gone: bool = False
    # The fields that go from the columns that stay, by the folded column and path.
    fields: Mapping[FieldPath, RemovedField] = MappingProxyType({})


_SAME = Shape({}, {})


class Comparison:
    def __init__(self, base: Version, head: Version, workers: Workers) -> None:
        # Often only one version comes with a catalog, though both run on the same warehouse.
        base.catalog, head.catalog = head.catalog | base.catalog, base.catalog | head.catalog
        self.base, self.head = Side(base), Side(head)
        self.fold = head.dialect.column_key
        self._workers = workers
        self.changed = {self.base: _lacking(base, head), self.head: _lacking(head, base)}
        self._edited = set(self.changed[self.head])
        self.shapes: dict[AssetName, Shape] = {}
        # The tables that a fingerprinted file writes, or whose listing changes.
        self.tables: set[AssetName] = set()
        # Those that one of the versions may fill in a statement that was not understood.
        self.unclear: set[AssetName] = set()
        dropped = [{o for file in v.files for o in file.dropped} for v in (base, head)]
        self._dropped = dropped[1] - dropped[0]
        self.is_settled = self._settle()

    def is_edited(self, file: File) -> bool:
        return file in self._edited

    def removes(self, origin: Origin) -> bool:
        shape = self.shapes.get(origin[0], _SAME)
        return origin[1] in shape.removed if origin[1] else shape.is_gone

    def removed_field(self, origin: Origin) -> RemovedField | None:
        """The removed field that the origin is, or lies in."""
        fields, path = self.shapes.get(origin[0], _SAME).fields, origin[1:]
        parents = (path[:end] for end in range(2, len(path) + 1))
        return next((fields[parent] for parent in parents if parent in fields), None)

    def fingerprint(self, wanted: dict[Side, Iterable[File]]) -> set[AssetName]:
        """Gives the tables that the files write."""
        files = {side: list(dict.fromkeys(own)) for side, own in wanted.items()}
        tasks = [(side, *task) for side, own in files.items() for task in side.tasks(own)]
        results: Iterator[FilePrint | Problem]
        results = self._workers.map(_FINGERPRINTS, [task for _, _, task in tasks])
        for (side, file, _), result in zip(tasks, results, strict=True):
            side.add(file, result)
        return {t for side, own in files.items() for file in own for t in side.targets(file)}

    def _settle(self) -> bool:
        """Goes in rounds, as a table with other columns changes those that copy it with `*`."""
        base, head = sides = self.base, self.head
        # A seed's columns are known only from its check.
        self.fingerprint(
            {s: [f for f in s.version.files if f.is_check and f.targets] for s in sides}
        )
        touched = self.fingerprint({side: self.changed[side] for side in sides})
        self._find_unclear()
        listed = base.version.listed.keys() & head.version.listed.keys()
        touched |= {n for n in listed if base.version.listed[n] != head.version.listed[n]}
        touched |= {origin[0] for origin in self._dropped}
        for _ in range(MOST_ROUNDS):
            self.tables |= touched
            words = {last_part(name.name) for name in sorted(touched) if self._reshape(name)}
            if not words:
                return True
            touched = self.fingerprint(
                {s: [file for word in words for file in s.mentions.get(word, ())] for s in sides}
            )
        return False

    def _find_unclear(self) -> None:
        for side, other in ((self.base, self.head), (self.head, self.base)):
            unread = {file.name for file in self.changed[side] if side.problems(file)}
            wheres = [record.where for record in side.version.unreadable]
            own, others = ({file.name for file in s.version.files} for s in (side, other))
            for file in self.changed[other]:
                # A new file that cannot be read may be one that is missing under its old name.
                may_be_moved = file.name not in own and not unread <= others
                if (
                    may_be_moved
                    or file.name in unread
                    or any(w.endswith(file.name) for w in wheres)
                ):
                    self.unclear |= {t for t in file.targets if not self._is_read(side, t)}

    @staticmethod
    def _is_read(side: Side, name: AssetName) -> bool:
        files = side.writers.get(name, ())
        written = (f for f in files if any(c.target == name for c in side.computations(f)))
        return any(file.is_sql or not side.problems(file) for file in written)

    def _reshape(self, name: AssetName) -> bool:
        """Compares a table's columns, and tells whether its readers must be read again."""
        before = self.shapes.get(name, _SAME)
        self.head.settled.pop(name, None)
        self.shapes[name] = self._shape(name)
        return self.shapes[name] != before

    def _shape(self, name: AssetName) -> Shape:
        base, head = self.base, self.head
        if name in self.unclear:
            if schema := base.schema(name):
                head.settled[name] = schema
            return _SAME
        is_kept = any(map(self.is_edited, head.writers.get(name, ()))) or (
            # A dbt model may become a source.
            name in head.version.kinds and name not in head.writers
        )
        if (name, "") in self._dropped or (
            base.makes(name) and not head.makes(name) and not is_kept
        ):
            return Shape({}, {}, is_gone=True)
        if head.makes(name) and not (name in base.writers or name in base.version.kinds):
            return self._columns(name)._replace(is_new=True)
        return self._columns(name)

    def _columns(self, name: AssetName) -> Shape:
        base, head, fold = self.base, self.head, self.fold
        old = base.schema(name) or _UNKNOWN
        new = head.defined(name) or head.schema(name) or _UNKNOWN
        was, now = ({fold(column): column for column in s.columns} for s in (old, new))
        before, after = base.table(name), head.table(name)
        lacking = {key: column for key, column in was.items() if key not in now}
        if new.complete:
            removed = lacking
        elif head.defined(name):
            unlisted = lacking | {k: k for k in self._unlisted(before, after) if k not in now}
            removed = {k: c for k, c in unlisted.items() if not self._passes(k, before, after)}
            kept = [column for key, column in lacking.items() if key not in removed]
            head.settled[name] = TableSchema((*new.columns, *kept), complete=False)
        else:
            removed = {}
        removed |= {c: was.get(c, c) for table, c, *_ in self._dropped if table == name and c}
        added = {key: column for key, column in now.items() if key not in was}
        if not old.complete:
            copied = (table for star in after.stars for table in star.tables)
            gained = {key for table in copied for key in self.shapes.get(table, _SAME).added}
            added = {
                k: c for k, c in added.items() if k in gained or not _may_hold(k, before, after)
            }
        is_same = old.complete and list(was) == list(now)
        fields = {
            (key, *folded(path)): RemovedField((was.get(key, key), *path), turns_null)
            for key in (before.columns.keys() | self._copied_in_part(after)) - removed.keys()
            for path, turns_null in self._removed_fields(name, key, before, after)
        }
        order = tuple(now) if new.complete and not is_same else ()
        return Shape(added, removed, order, fields=fields)

    def _copied_in_part(self, table: Table) -> set[str]:
        """The columns behind a `*` that lose a field."""
        copied = (self.shapes.get(name, _SAME) for star in table.stars for name in star.tables)
        return {path[0] for shape in copied for path in shape.fields}

    def _removed_fields(
        self, name: AssetName, column: str, before: Table, after: Table
    ) -> Iterator[tuple[FieldPath, bool]]:
        """Each with whether it turns null: those that the code drops, or that a copy loses."""
        old, new = before.column(column), after.column(column)
        if old is None or new is None:
            return
        # A Python job's edges do not show a field that has become a constant.
        is_sql = all(file.is_sql for file in self.head.writers.get(name, ()))
        for path, change in differences(old, new):
            if change == "removed" and (is_sql or not may_hold(after.types.get(column), path)):
                yield path, not is_in_struct(before.types.get(column), path)
        for each in (each for each in new.inputs if each.carries):
            size = len(each.origin) - 1
            for key, field in self.shapes.get(each.origin[0], _SAME).fields.items():
                if len(key) > size and key[:size] == each.origin[1:]:
                    path = each.into + field.path[size:]
                    is_lost = len(path) <= MOST_PATH_PARTS and self._is_lost(at(new, path))
                    if is_lost and not at(old, path).is_empty:
                        yield path, field.turns_null

    def _is_lost(self, field: Fingerprint) -> bool:
        return not field.digests and all(map(self.removed_field, field.origins))

    def _unlisted(self, before: Table, after: Table) -> set[str]:
        """Columns that no version lists: those that a `*` newly excludes, or loses upstream."""
        column = self.head.version.dialect.column
        names = {self.fold(column(name)) for star in after.stars for name in star.excluded}
        tables = (table for star in after.stars for table in star.tables)
        names.update(*(self.shapes.get(table, _SAME).removed for table in tables))
        return {name for name in names if before.stars_with(name)}

    def _passes(self, column: str, before: Table, after: Table) -> bool:
        """Whether a `*` over unknown columns still gives a column that the base had."""
        stars = after.stars_with(column)
        if not after.stars:
            return True
        if all(any(self.removes((t, column)) for t in star.tables) for star in stars):
            return False
        return _may_hold(column, after, before)


def _may_hold(column: str, starred: Table, listing: Table) -> bool:
    """Whether one version's `*` may give a column that the other lists.

    `SELECT *` may give the `a` of `SELECT a`, but hardly the `b` of `SELECT a + 1 AS b`.
    """
    stars, listed = starred.stars_with(column), listing.columns.get(column)
    if listed is None or not starred.stars:
        return True
    tables = {table for star in stars for table in star.tables}
    owners = [origin[0] for origin in listed.origins if origin[1:] == (column,)]
    return bool(stars) and any(t in tables or t not in starred.sources for t in owners)


def _lacking(version: Version, other: Version) -> list[File]:
    """The version's files that the other does not have, under any name."""
    spare = Counter(file.identity for file in other.files)
    found = []
    for file in version.files:
        spare[file.identity] -= 1
        if spare[file.identity] < 0:
            found.append(file)
    return found
