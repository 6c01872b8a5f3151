"""Where the warehouse's record of an execution and our parse of it differ."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select

from collector.model.flows import Disagreement
from collector.model.records import ComputedBy
from collector.store.db import Db
from collector.store.merge.flows import edges_of_flows
from collector.store.reads.edges import ends_of
from collector.store.tables.lineage import flows


def compare(db: Db, pairs: Sequence[tuple[int, int, str]]) -> list[Disagreement]:
    """Each pair is two flows that report one execution, and that statement's id."""
    if not pairs:
        return []
    ids = {flow_id for pair in pairs for flow_id in pair[:2]}
    facts = select(flows.c.id, flows.c.computed_by, flows.c.all_sources, flows.c.all_columns)
    flow = {row.id: row for row in db.execute(facts.where(db.among(flows.c.id, ids)))}
    held = edges_of_flows(db, list(flow))
    ends = ends_of(db, set().union(*held.values()))

    def missing_from(other: Any, one: Any) -> tuple[str, ...]:
        # A missing edge counts only if the other side says that it lists all tables or columns.
        has_columns = other.all_columns and any(ends[e][0].column for e in held[other.id])
        has_stage = any(end.label.startswith("@") for e in held[other.id] for end in ends[e])
        return tuple(
            f"{source.label} -> {target.label}"
            for source, target in sorted(ends[e] for e in held[one.id] - held[other.id])
            if (has_columns if source.column else other.all_sources)
            # The warehouse names a stage, and not the path that it stands for.
            if not (has_stage and "://" in source.label + target.label)
        )

    differences = {}
    for first, second in {pair[:2] for pair in pairs}:
        by = {flow[i].computed_by: flow[i] for i in (first, second) if i in flow}
        native, parsed = by.get(ComputedBy.WAREHOUSE), by.get(ComputedBy.COLLECTOR)
        if native and parsed:
            differences[first, second] = missing_from(parsed, native), missing_from(native, parsed)
    return [
        Disagreement(statement_id, *differences[first, second])
        for first, second, statement_id in pairs
        if any(differences.get((first, second), ()))
    ]
