"""Counting executions by the set of flows that report them."""

from collections import Counter
from collections.abc import Iterable

from sqlalchemy import select

from collector.model.keys import key_of
from collector.store.db import Db
from collector.store.tables.lineage import counted_flows, execution_counts

Reporters = tuple[int, ...]


def reporters(flow_ids: Iterable[int]) -> Reporters:
    return tuple(sorted({flow_id for flow_id in flow_ids if flow_id}))


def adjust_execution_counts(db: Db, changes: Counter[Reporters]) -> None:
    changed = {
        key_of(*map(str, flow_ids)): (flow_ids, by)
        for flow_ids, by in changes.items()
        if flow_ids and by
    }
    if not changed:
        return
    before = dict(
        db.execute(select(execution_counts).where(db.among(execution_counts.c.key, changed))).all()
    )
    after = {key: before.get(key, 0) + by for key, (_, by) in changed.items()}
    members = [(flow_id, key) for key, (flow_ids, _) in changed.items() for flow_id in flow_ids]
    db.execute(execution_counts.delete().where(db.among(execution_counts.c.key, before)))
    db.insert(execution_counts, [(key, count) for key, count in after.items() if count > 0])
    db.insert(counted_flows, [m for m in members if m[1] not in before and after[m[1]] > 0])
    db.delete(counted_flows, ("flow_id", "tally_key"), [m for m in members if after[m[1]] <= 0])
