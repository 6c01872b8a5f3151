"""All that one run's facts mean for the store. It reads the store, and writes nothing."""

from dataclasses import dataclass, field
from typing import NamedTuple

from collector.exchange.openlineage import hiding
from collector.exchange.openlineage.annotations import restated_by
from collector.exchange.openlineage.facts import PASSED, Dataset, Facts, Topic, Trait
from collector.exchange.openlineage.jobs import ANY_TOOL, job_of
from collector.exchange.openlineage.naming import Names, is_temporary
from collector.exchange.openlineage.queries import Analyses, sql_of, warehouse_of_query
from collector.exchange.openlineage.writes import Moved, moved_by, part_of
from collector.model.flows import Dropped, Example, Flow, Provenance, RunReport, flow_of
from collector.model.keys import asset_key, key_of
from collector.model.names import AssetKind, AssetName
from collector.model.problems import Problem, ProblemCode
from collector.model.records import Asset, Column, ComputedBy, EvidenceKind, Job, Origin, RunStatus
from collector.model.times import from_micros
from collector.store.admin.annotations import Restated
from collector.store.admin.checks import CheckRow
from collector.store.naming.directory import Directory
from collector.sync.plan.builder import FINAL, STILL_RUNNING

# At one instant, the later of these outranks the earlier.
_FINAL_STATES = {
    "COMPLETE": RunStatus.SUCCEEDED,
    "ABORT": RunStatus.CANCELLED,
    "FAIL": RunStatus.FAILED,
}
_FAILURES_NAMED = 20


class Sender(NamedTuple):
    source: str
    # The token's name, if events came with one.
    who: str | None


@dataclass(slots=True)
class Account:
    job: Job | None
    example: Example
    run: RunReport | None = None
    flow: Flow | None = None
    # Lineage that stands beside the flow without having run.
    derived: Flow | None = None
    # For a finished run: its key in the ledger, which a warehouse's row for it shares.
    execution: int | None = None
    first: int = 0
    last: int = 0
    assets: list[Asset] = field(default_factory=list)
    checks: list[CheckRow] = field(default_factory=list)
    restated: list[Restated] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # What it reads, or with True writes, that its flow does not show.
    uses: set[tuple[AssetName, bool]] = field(default_factory=set)
    # Every asset that it names.
    touched: set[AssetName] = field(default_factory=set)


def account_of(
    run_id: str | None, facts: Facts, sender: Sender, directory: Directory, analyses: Analyses
) -> Account:
    names, job, sql = Names(directory, facts), job_of(facts, run_id), sql_of(facts)
    query_id, warehouse = _query_id(facts, names)
    shown = sql[-1] if sql and hiding.is_lexed(hiding.clues_in(facts, sql[1])) else None
    account = Account(job, Example(query_id or run_id, shown or None, sender.who))
    account.problems += [
        Problem(ProblemCode.BAD_INPUT, k[0]) for k, _ in facts.about(Topic.PROBLEM)
    ]
    if job and run_id and not facts.has(Trait.DECLARES):
        account.run = _run(job, run_id, facts)
    has_run = account.run is not None and account.run.status is RunStatus.SUCCEEDED
    # A stream never completes, so once it runs its lineage stands as declared.
    streams = facts.has(Trait.STREAMS) and facts.said(Topic.LATEST, "RUNNING")
    if has_run or streams or facts.has(Trait.DECLARES):
        moved = moved_by(facts, names, analyses)
        account.touched.update(moved.dropped, *((w.target, *w.sources) for w in moved.writes))
        if facts.about(Topic.DERIVED):
            marked, moved = (part_of(moved, facts, names, derived=each) for each in (True, False))
            account.derived = _flow(marked, facts, sender, job, observed=False)
        account.flow = _flow(moved, facts, sender, job, observed=has_run)
        account.problems += moved.problems
        account.first, account.last = _span(facts, "COMPLETE" if has_run else None)
        account.assets = _described(facts, names, account.last)
    if has_run and run_id:
        account.execution = key_of(warehouse, query_id) if warehouse else key_of(ANY_TOOL, run_id)
    account.checks = _checks(facts, names, job)
    account.restated = list(restated_by(facts, names))
    account.uses = _uses(facts, names, account, reads=has_run or facts.has(Trait.DECLARES))
    account.touched.update(names.all(Topic.INPUT), names.all(Topic.OUTPUT), names.found.values())
    return account


def told_to_parent(facts: Facts, account: Account) -> Facts:
    """What the run and its own children have accounted for, which its parent need not guess."""
    told = Facts()
    for topic in (Topic.CHILD_INPUT, Topic.CHILD_OUTPUT):
        for dataset in facts.datasets(topic):
            told.say(topic, dataset, 0)
    for write in account.flow.writes if account.flow else ():
        told.say(Topic.CHILD_OUTPUT, (write.target.namespace, write.target.name), 0)
        for source in write.sources:
            told.say(Topic.CHILD_INPUT, (source.namespace, source.name), 0)
    return told


def _query_id(facts: Facts, names: Names) -> tuple[str, str | None]:
    """The id as the warehouse's history has it, and that warehouse's namespace."""
    query_id, warehouse = facts.text(Topic.QUERY_ID) or "", warehouse_of_query(facts, names)
    dialect = names.namespaces.dialect(warehouse) if warehouse else None
    if dialect and dialect.interop.qualified_query_ids:
        query_id = query_id.rpartition(":")[2].rpartition(".")[2]
    return query_id, warehouse


def _span(facts: Facts, state: str | None) -> tuple[int, int]:
    """The first and last time of the events of one type, or of all."""
    times = [said.at for key, said in facts.about(Topic.LATEST) if state in (None, key[0])]
    times += [-said.at for key, said in facts.about(Topic.EARLIEST) if state in (None, key[0])]
    return min(times), max(times)


def _run(job: Job, run_id: str, facts: Facts) -> RunReport | None:
    """None while only OTHER events have come, which say nothing of its state."""
    latest = {key[0]: said.at for key, said in facts.about(Topic.LATEST) if key[0] != "OTHER"}
    if not latest:
        return None
    started = min(_span(facts, state)[0] for state in latest)
    finals = [state for state in reversed(_FINAL_STATES) if state in latest]
    if not finals:
        return RunReport(job, run_id, RunStatus.RUNNING, STILL_RUNNING, started, started)
    # Spark closes a failed run with a COMPLETE as well.
    is_spark = facts.text(Topic.TOOL) == "spark"
    status = _FINAL_STATES[finals[0] if is_spark else max(finals, key=latest.__getitem__)]
    error = None if status is RunStatus.SUCCEEDED else facts.text(Topic.ERROR)
    ended = max(latest[state] for state in finals)
    return RunReport(job, run_id, status, FINAL, started, ended, error)


def _flow(
    moved: Moved, facts: Facts, sender: Sender, job: Job | None, *, observed: bool
) -> Flow | None:
    if not (moved.writes or moved.dropped):
        return None
    provenance = Provenance(
        facts.text(Topic.TOOL) or ANY_TOOL,
        facts.text(Topic.PRODUCER) or ANY_TOOL,
        EvidenceKind.EVENT,
        ComputedBy.COLLECTOR if moved.parsed else ComputedBy.PRODUCER,
        Origin.EVENT,
        observed,
    )
    dropped = tuple(map(Dropped, moved.dropped))
    return flow_of(sender.source, "", provenance, moved.writes, dropped, job)


def _uses(
    facts: Facts, names: Names, account: Account, *, reads: bool
) -> set[tuple[AssetName, bool]]:
    """A failed run still says whose output is at fault. A checker does not depend on its input."""
    written = (d for d in facts.datasets(Topic.OUTPUT) if facts.text(Topic.CHANGE, *d) != "DROP")
    read = set(names.all(Topic.INPUT)).difference(names.all(Topic.ASSERTION)) if reads else ()
    uses = {(names.asset(*dataset), True) for dataset in written} | {(n, False) for n in read}
    for write in account.flow.writes if account.flow else ():
        uses -= {(write.target, True), *((source, False) for source in write.sources)}
    return {use for use in uses if not is_temporary(use[0])}


def _described(facts: Facts, names: Names, at: int) -> list[Asset]:
    datasets = facts.datasets(Topic.SCHEMA, Topic.DATASET_OWNER, Topic.TABLES, Topic.ASSERTION)
    kept = (d for d in datasets if facts.text(Topic.CHANGE, *d) != "DROP")
    assets = (_asset(dataset, facts, names, at) for dataset in kept)
    return [asset for asset in assets if not is_temporary(asset.name)]


def _asset(dataset: Dataset, facts: Facts, names: Names, at: int) -> Asset:
    name, schema = names.asset(*dataset), facts.value(Topic.SCHEMA, *dataset)
    types = dict(zip((names.column(name, c) for c in schema[::2]), schema[1::2], strict=True))
    return Asset(
        name,
        AssetKind(facts.text(Topic.KIND, *dataset) or name.implied_kind),
        tuple(Column(column, type_ or None) for column, type_ in types.items()) or None,
        facts.text(Topic.DATASET_OWNER, *dataset),
        from_micros(at),
        names.location(dataset),
    )


def _checks(facts: Facts, names: Names, job: Job | None) -> list[CheckRow]:
    """A job is one checker: its latest word on a dataset replaces its earlier one."""
    times: dict[AssetName, int] = {}
    failures: dict[AssetName, list[str]] = {}
    for (*dataset, label), said in facts.about(Topic.ASSERTION):
        name = names.asset(*dataset)
        times[name] = max(said.at, times.get(name, 0))
        failures.setdefault(name, []).extend([] if PASSED in said.value else [label])
    checker = (job.name if job else ANY_TOOL)[:200]
    return [
        CheckRow(asset_key(name), checker, len(failed), times[name], _failed(failed))
        for name, failed in failures.items()
    ]


def _failed(labels: list[str]) -> str | None:
    return f"failed: {', '.join(labels[:_FAILURES_NAMED])}" if labels else None
