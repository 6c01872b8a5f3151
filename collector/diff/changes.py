"""Which tables and columns were added, removed or are computed otherwise."""

from collections.abc import Collection, Iterator

from collector.diff import answer
from collector.diff.answer import Change
from collector.diff.comparison import Comparison
from collector.diff.fields import FieldChange, differences, is_reordered
from collector.model.fingerprints import Fingerprint, folded
from collector.model.names import AssetName
from collector.model.steps import FieldPath
from collector.model.types import parse_type


class Changes:
    def __init__(self, comparison: Comparison, broken: Collection[AssetName]) -> None:
        self._comparison = comparison
        # For each changed column, the paths in it that differ. Each starts with the column.
        self.paths: dict[AssetName, dict[FieldPath, FieldChange]] = {}
        found = {name: list(self._of(name, name in broken)) for name in sorted(comparison.tables)}
        self.by_table = {name: own for name, own in found.items() if own}

    def _of(self, name: AssetName, is_broken: bool) -> Iterator[Change]:
        comparison = self._comparison
        shape, label = comparison.shapes[name], name.label
        if shape.is_new or shape.is_gone:
            yield {"name": label, "column": None, "change": "added" if shape.is_new else "removed"}
            return
        for column in shape.removed.values():
            yield {"name": label, "column": column, "change": "removed"}
        for column in shape.added.values():
            yield {"name": label, "column": column, "change": "added"}
        is_edited = any(map(comparison.is_edited, comparison.head.writers.get(name, ())))
        if name in comparison.unclear or (is_broken and not is_edited):
            return
        before, after = comparison.base.table(name), comparison.head.table(name)
        spelt = spellings(comparison, name)
        for key in dict.fromkeys([*after.columns, *before.columns, *(p[0] for p in shape.fields)]):
            if key not in shape.added and key not in shape.removed:
                column = spelt.get(key, key)
                paths = self._paths(name, key, before.column(key), after.column(key))
                if is_reordered(*(parse_type(t.types.get(key, "")) for t in (before, after))):
                    paths[()] = "changed"
                if paths:
                    own = self.paths.setdefault(name, {})
                    own |= {(column, *path): change for path, change in paths.items()}
                    yield {"name": label, "column": column, "change": "changed"}
        if before.rows != after.rows:
            yield {"name": label, "column": None, "change": "rows"}

    def _paths(
        self, name: AssetName, column: str, before: Fingerprint | None, after: Fingerprint | None
    ) -> dict[FieldPath, FieldChange]:
        if before is None or after is None:
            return {} if before == after else {(): "changed"}
        removed = self._comparison.shapes[name].fields
        found: dict[FieldPath, FieldChange] = {
            field.path[1:]: "removed" for key, field in removed.items() if key[0] == column
        }
        for path, change in differences(before, after):
            if (column, *folded(path)) not in removed:
                found[path] = "added" if change == "added" else "changed"
        return found

    def of_fields(self) -> list[answer.FieldChange]:
        return [
            {"name": name.label, "field": ".".join(path), "change": change}
            for name, own in self.paths.items()
            for path, change in own.items()
            if path[0] in {other[0] for other in own if len(other) > 1}
        ]


def spellings(comparison: Comparison, name: AssetName) -> dict[str, str]:
    """A table's known columns after the change, by their folded names."""
    schema = comparison.head.schema(name)
    return {comparison.fold(column): column for column in schema.columns} if schema else {}
