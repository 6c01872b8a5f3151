"""Batches of definitions and code that an earlier sync planned, and that need no new plan."""

from collections import Counter
from collections.abc import Iterable, Sequence

import orjson

from collector.model.keys import key_of, storable_json
from collector.model.names import AssetName
from collector.model.records import (
    Code,
    Definition,
    NativeLineage,
    Origin,
    Routine,
    Statement,
    Unreadable,
)
from collector.store.merge.static_lineage import standing_flows
from collector.store.state.files import BATCHES, ReadFile, catalog_key
from collector.store.state.progress import ProblemRow
from collector.sync.feeds.file_reads import WORKER_FAILURES
from collector.sync.feeds.known_files import KnownFiles
from collector.sync.plan.builder import Plan, PlanBuilder
from collector.sync.plan.rows import Timed
from collector.sync.plan.snapshot import plan_snapshot

_PLANNED = Definition, Code, NativeLineage, Routine
_COUNTS = "lineage", "no_data", "problem", "partial", "statements"


class KnownBatches:
    """Serves one sync. A batch is known by its place in its feed, and compared by a digest."""

    def __init__(self, known: KnownFiles) -> None:
        self._known = known
        self._batches = Counter[str]()

    def plan(self, builder: PlanBuilder, batch: Sequence[Timed], origin: Origin) -> Plan:
        # Another tool's names are matched against all stored assets, which no key covers.
        if origin is Origin.CATALOG or not any(isinstance(r, _PLANNED) for _, r in batch):
            return plan_snapshot(builder, batch, origin)
        known, relation = self._known, builder.relation
        self._batches[relation] += 1
        id_ = f"{relation}, batch {self._batches[relation]}"
        said = origin, builder.source.connector.info, *(record for _, record in batch)
        digest = " ".join(str(key_of(repr(each))) for each in said)
        with known.store.reading() as db:
            catalog = catalog_key(db)
        earlier = known.unchanged(id_, digest)
        if earlier and earlier.catalog == catalog and self._repeat(builder, batch, earlier):
            return Plan(builder.changes, builder.counts)
        plan = plan_snapshot(builder, batch, origin)
        # No batch has an empty digest, so such a row only takes the place of the earlier one.
        version = known.version(digest if _is_repeatable(plan) else "")
        row = ReadFile(key_of(id_), BATCHES, version, None, None, catalog, _summary(builder, plan))
        plan.changes.planned_batches.append(row)
        return plan

    def _repeat(self, builder: PlanBuilder, batch: Sequence[Timed], earlier: ReadFile) -> bool:
        """False if its lineage was withdrawn or replaced since, or a table became a partition."""
        keys, tables, parents, numbers, skipped, unset, problems = orjson.loads(earlier.summary)
        with self._known.store.reading() as db:
            flow_ids = standing_flows(db, keys)
        if len(flow_ids) < len(keys) or _parents(builder, map(AssetName._make, tables)) != parents:
            return False
        for _, record in batch:
            if not isinstance(record, (*_PLANNED, Statement, Unreadable)):
                builder.take(record)
        changes, counts = builder.changes, builder.counts
        changes.unchanged_flows = flow_ids
        counts.skipped, counts.unset = Counter(skipped), Counter(unset)
        for name, number in zip(_COUNTS, numbers, strict=True):
            setattr(counts, name, number)
        for key, fields in problems:
            problem = _shifted(ProblemRow(*fields), builder.now)
            counts.note_problem(problem)
            changes.add_problem(tuple(key), problem)
        return True


def _is_repeatable(plan: Plan) -> bool:
    """A search for tables, as by a wildcard, also finds those that no catalog lists."""
    has_failed = any(problem.code in WORKER_FAILURES for problem in plan.counts.problems)
    return not has_failed and not any(
        table.is_search for played in plan.played for table, _ in played.outcome.depends
    )


def _summary(builder: PlanBuilder, plan: Plan) -> str:
    changes, counts = plan.changes, plan.counts
    asked = {table.name for played in plan.played for table, _ in played.outcome.depends}
    tables = sorted(asked) if hasattr(builder.source.connector, "parent_of") else []
    return storable_json(
        (
            list({item.flow.key for item in changes.static_lineage}),
            tables,
            _parents(builder, tables),
            [getattr(counts, name) for name in _COUNTS],
            counts.skipped,
            counts.unset,
            [(key, _shifted(row, -builder.now)) for key, row in changes.problems.items()],
        )
    )


def _parents(builder: PlanBuilder, tables: Iterable[AssetName]) -> int:
    return key_of(*map(str, map(builder.cache.names.parent_of, tables)))


def _shifted(problem: ProblemRow, by: int) -> ProblemRow:
    """A snapshot's rows are dated from the start of their sync."""
    return problem if problem.at is None else problem._replace(at=problem.at + by)
