"""The entry point: two sources in, the answer out."""

from pathlib import Path
from typing import Any, NamedTuple

from collector.analysis.templates.unset import Unset
from collector.diff.answer import Diff, verdict
from collector.diff.blind_spots import blind_spots
from collector.diff.breaks import broken_files
from collector.diff.changes import Changes
from collector.diff.comparison import Comparison
from collector.diff.effects import Effects
from collector.diff.outside import Outside
from collector.diff.routines import give_routines
from collector.diff.tags import add_newly_tagged
from collector.diff.versions import read_version
from collector.graph.permissions.access import Access
from collector.graph.permissions.transaction import Caller
from collector.model.errors import UsageError
from collector.settings.schema import Settings
from collector.store.store import Store
from collector.sync.dry_run import Parses
from collector.sync.sources import Source
from collector.workers.workers import Workers


class Checkout(NamedTuple):
    """A folder or manifest, and the source that reads it."""

    path: Path
    source: Source


def compare(base: Checkout, head: Checkout, settings: Settings, store: Store | None) -> Diff:
    """The store is only read: for the catalog, and for what lies outside the repository."""
    dialects = [each.source.connector.info.dialect for each in (base, head)]
    if dialects[0] != dialects[1]:
        raise UsageError(f"the old version is for {dialects[0]}, and the new one for {dialects[1]}")
    parses: Parses = {}
    with Workers.configured(settings.parsing) as workers:
        old, new = (read_version(c.source, settings, workers, store, parses) for c in (base, head))
        give_routines(old)
        give_routines(new)
        comparison = Comparison(old, new, workers)
        broken = broken_files(comparison)
        changed = Changes(comparison, broken)
        effects = Effects(comparison, changed, broken)
    roots = base.path.absolute(), head.path.absolute()
    diff: Diff = {
        "message": "",
        "blind_spots": blind_spots(comparison, roots, {*changed.by_table, *effects.reached}),
        "changes": [change for own in changed.by_table.values() for change in own],
        "field_changes": changed.of_fields(),
        "broken": list(broken.values()),
        "blocked": effects.held_up(),
        "affected": effects.affected(),
        "newly_tagged": [],
    }
    if store:
        with Caller(store, Access("diff")).asking() as tx:
            Outside(tx, comparison, effects).add_to(diff)
            add_newly_tagged(diff, comparison, tx)
    else:
        add_newly_tagged(diff, comparison, None)
    diff["message"] = verdict(diff)
    shown: Diff = _restored(diff, Unset(old.unset | new.unset))
    return shown


def _restored(part: Any, unset: Unset) -> Any:
    """With ${name} in place of the word that stood for a variable without a value."""
    if isinstance(part, dict):
        return {key: _restored(value, unset) for key, value in part.items()}
    if isinstance(part, list):
        return [_restored(each, unset) for each in part]
    return unset.restored(part) if isinstance(part, str) else part
