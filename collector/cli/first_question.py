"""The question with which a sync ends, so that nobody has to guess a table's name."""

import shlex
from collections.abc import Sequence

from collector.cli.terminal import say
from collector.graph.errors import Ambiguous
from collector.graph.names import find_asset
from collector.graph.permissions.access import Access
from collector.graph.permissions.transaction import Caller, Transaction
from collector.model.names import AssetKind
from collector.store.reads.hubs import most_read
from collector.store.store import Store

_CANDIDATES = 20
_TABLES = (AssetKind.TABLE, AssetKind.VIEW, AssetKind.MATERIALIZED_VIEW)


def suggest_question(store: Store, sources: Sequence[str], options: Sequence[str]) -> None:
    """`options` make the suggested commands read the same store."""
    with Caller(store, Access("cli")).asking() as tx:
        name = next(filter(None, (_busiest(tx, source) for source in sources)), None)
    if name:
        say()
        say("See what depends on a table that feeds many others, or find any other by name:")
        say(f"  {shlex.join(['lineage', 'impact', *name, *options])}")
        say(f"  {shlex.join(['lineage', 'search', 'TEXT', *options])}")


def _busiest(tx: Transaction, source: str) -> list[str] | None:
    """The arguments that name it. A table is preferred to the files that load it."""
    rows = tx.assets(most_read(tx.db, source, _CANDIDATES)).values()
    usable = [row for row in rows if row.name.label.isprintable() and row.name.label[0] != "-"]
    if not usable:
        return None
    name = min(usable, key=lambda row: row.kind not in _TABLES).name
    try:
        find_asset(tx, name.label, None)
    except Ambiguous:
        return [name.label, "--namespace", name.namespace]
    return [name.label]
