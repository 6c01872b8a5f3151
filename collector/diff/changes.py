"""Which tables and columns were added, removed or are computed otherwise."""

from collections.abc import Collection, Iterator

from collector.diff.answer import Change
from collector.diff.comparison import Comparison
from collector.model.names import AssetName


def changes(comparison: Comparison, broken: Collection[AssetName]) -> dict[AssetName, list[Change]]:
    found = {
        name: list(_of(comparison, name, name in broken)) for name in sorted(comparison.tables)
    }
    return {name: own for name, own in found.items() if own}


def _of(comparison: Comparison, name: AssetName, is_broken: bool) -> Iterator[Change]:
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
    for key in dict.fromkeys([*after.columns, *before.columns]):
        is_kept = key not in shape.added and key not in shape.removed
        if is_kept and before.column(key) != after.column(key):
            yield {"name": label, "column": spelt.get(key, key), "change": "changed"}
    if before.rows != after.rows:
        yield {"name": label, "column": None, "change": "rows"}


def spellings(comparison: Comparison, name: AssetName) -> dict[str, str]:
    """A table's known columns after the change, by their folded names."""
    schema = comparison.head.schema(name)
    return {comparison.fold(column): column for column in schema.columns} if schema else {}
