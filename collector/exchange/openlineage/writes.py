"""Which input fed which output: by the producer's facets, then its SQL, then its two lists."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

from collector.dialects import STRICTEST
from collector.exchange.openlineage.facts import Facts, Topic
from collector.exchange.openlineage.naming import Names, is_temporary
from collector.exchange.openlineage.queries import (
    Analyses,
    Parsed,
    Query,
    known_schemas,
    sql_of,
)
from collector.model.names import AssetKind, AssetName, is_scratch, last_part
from collector.model.problems import Problem
from collector.model.steps import (
    Analysis,
    ColumnFlow,
    IndirectKind,
    IndirectUse,
    Rename,
    Step,
    Transformation,
    Write,
)
from collector.sync.plan.statement import NoSession, plan_statement

UNCLEAR_INPUTS = "unclear_inputs"
_MOST_PAIRS = 10_000
# dbt and Airflow repeat each statement of a task as a child run. The parent names the datasets.
_STATEMENT_OF_PARENT = re.compile(r"\.(?:sql|query)\.\d+$")


@dataclass(slots=True)
class Moved:
    writes: tuple[Write, ...] = ()
    dropped: tuple[AssetName, ...] = ()
    problems: tuple[Problem, ...] = ()
    # Our parser, not the producer, worked some of it out.
    parsed: bool = False


@dataclass(slots=True)
class _Output:
    """What the facets say of one output."""

    sources: list[AssetName] = field(default_factory=list)
    columns: list[ColumnFlow] = field(default_factory=list)
    indirect: list[IndirectUse] = field(default_factory=list)
    is_explicit: bool = False
    change: str = ""
    renamed_from: AssetName | None = None
    kind: AssetKind | None = None

    @property
    def moves_rows(self) -> bool:
        return self.change != "DROP" and self.renamed_from is None


def moved_by(facts: Facts, names: Names, analyses: Analyses) -> Moved:
    outputs = _outputs(facts, names)
    parsed = Query(facts, names).read(analyses) if _needs_sql(facts, outputs) else Parsed()
    from_sql = [w for w in parsed.writes if _is_open(outputs.get(w.target, _Output()), w)]
    renames = [Rename(o.renamed_from, name) for name, o in outputs.items() if o.renamed_from]
    dropped = [name for name, output in outputs.items() if output.change == "DROP"]
    # A script may drop a table and then make it again.
    dropped += [name for name in parsed.dropped if all(w.target != name for w in parsed.writes)]
    written = {n: o for n, o in outputs.items() if o.moves_rows and n not in parsed.temporary}
    inputs = [name for name in names.all(Topic.INPUT) if name not in parsed.temporary]
    problems = [*parsed.problems, *_share_out(inputs, written, from_sql)]
    steps: list[Step] = [*_makers_first([_write(*pair) for pair in written.items()]), *renames]
    words = [last_part(rename.old.name) for rename in renames]
    tables = NoSession(known_schemas(facts, names, words) if renames else {})
    # Names are whole and columns are spelled as stored, so the strictest rules do for all.
    plan = plan_statement(Analysis(), tables, STRICTEST, reported=steps, native=True)
    writes = [_settled(write, facts) for write in (*from_sql, *plan.mapped.writes)]
    return Moved(
        tuple(write for write in writes if write.sources or write.columns),
        tuple(name for name in dict.fromkeys(dropped) if not is_temporary(name)),
        tuple(dict.fromkeys([*problems, *plan.problems])),
        any(write.sources or write.columns for write in from_sql),
    )


def part_of(moved: Moved, facts: Facts, names: Names, *, derived: bool) -> Moved:
    """The edges that an exported event marks as shown by no run, or the others."""
    marked = {(names.asset(*key[:2]), *key[2:]) for key, _ in facts.about(Topic.DERIVED)}

    def keeps(source: AssetName, source_column: str = "", target_column: str = "") -> bool:
        return ((source, source_column, target_column) in marked) == derived

    writes = (
        replace(
            write,
            sources=tuple(filter(keeps, write.sources)),
            columns=tuple(flow for flow in write.columns if keeps(*flow[:3])),
            indirect=tuple(use for use in write.indirect if keeps(use.source)),
        )
        for write in moved.writes
    )
    kept = tuple(write for write in writes if write.sources or write.columns)
    return Moved(kept) if derived else replace(moved, writes=kept)


def _outputs(facts: Facts, names: Names) -> dict[AssetName, _Output]:
    outputs = {name: _Output() for name in names.all(Topic.OUTPUT)}
    for key, _ in facts.about(Topic.FEEDS):
        outputs[names.asset(*key[:2])].sources.append(names.asset(*key[2:]))
    for key, said in facts.about(Topic.COLUMN):
        target, source = names.asset(*key[:2]), names.asset(*key[2:4])
        ends = source, names.column(source, key[4]), names.column(target, key[5])
        kind, expression = said.value
        outputs[target].columns.append(ColumnFlow(*ends, Transformation(kind), expression or None))
    for key, _ in facts.about(Topic.INDIRECT):
        source = names.asset(*key[2:4])
        use = IndirectUse(source, names.column(source, key[4]), IndirectKind(key[5]))
        outputs[names.asset(*key[:2])].indirect.append(use)
    for name in names.all(Topic.EXPLICIT):
        outputs[name].is_explicit = True
    for key, said in facts.about(Topic.CHANGE):
        output = outputs[names.asset(*key)]
        output.change, *before = said.value
        if output.change == "RENAME" and before:
            output.renamed_from = names.asset(*before)
    for key, said in facts.about(Topic.KIND):
        if described := outputs.get(names.asset(*key)):
            described.kind = AssetKind(said.value[0])
    return outputs


def _needs_sql(facts: Facts, outputs: dict[AssetName, _Output]) -> bool:
    if not sql_of(facts):
        return False
    if outputs:
        return any(output.moves_rows and not output.columns for output in outputs.values())
    job = facts.value(Topic.JOB)[1]
    return not (facts.value(Topic.PARENT) and _STATEMENT_OF_PARENT.search(job))


def _is_open(output: _Output, parsed: Write) -> bool:
    """Whether the producer left it to the SQL to say what the output is made of."""
    agrees = not output.is_explicit or set(parsed.sources) <= set(output.sources)
    return output.moves_rows and not output.columns and agrees


def _share_out(
    inputs: list[AssetName], outputs: dict[AssetName, _Output], from_sql: list[Write]
) -> list[Problem]:
    """Adds the listed inputs to the outputs that nothing more exact speaks for."""
    told = {write.target for write in from_sql}
    told |= {name for name, output in outputs.items() if output.sources or output.is_explicit}
    explained = {source for write in from_sql for source in (write.target, *write.sources)}
    explained.update(source for output in outputs.values() for source in output.sources)
    unexplained = [name for name in inputs if name not in explained]
    if len(told | outputs.keys()) == 1:
        for output in outputs.values():
            output.sources += () if output.is_explicit else unexplained
        return []
    untold = [name for name in outputs if name not in told]
    shared = inputs if len(inputs) == 1 else unexplained
    if untold and inputs and not 0 < len(shared) * len(untold) <= _MOST_PAIRS:
        listed = ", ".join(name.label for name in untold[:5])
        return [Problem(UNCLEAR_INPUTS, f"the event does not say which inputs feed {listed}")]
    for name in untold:
        # Two datasets that are both read and written are not known to feed each other.
        outputs[name].sources += [s for s in shared if not (s in outputs and name in inputs)]
    return []


def _write(target: AssetName, output: _Output) -> Write:
    return Write(
        target,
        tuple(dict.fromkeys(output.sources)),
        tuple(output.columns),
        tuple(dict.fromkeys(output.indirect)),
        output.kind,
        replaces=output.change == "CREATE" and bool(output.sources),
        temporary=is_temporary(target),
        all_columns=bool(output.columns),
    )


def _makers_first(writes: list[Write]) -> list[Write]:
    """A temporary table is bridged only if it is filled before it is read."""
    made = {write.target: write for write in writes}
    needs = {w.target: [s for s in w.sources if s != w.target and is_temporary(s)] for w in writes}
    # The stitcher knows a scratch table by its name, but must be told of a session's.
    unfilled = [
        Write(name, temporary=True, all_sources=False, all_columns=False)
        for names in needs.values()
        for name in names
        if not is_scratch(name)
    ]
    with suppress(CycleError):
        writes = [made[name] for name in TopologicalSorter(needs).static_order() if name in made]
    return unfilled + writes


def _settled(write: Write, facts: Facts) -> Write:
    """Only a finished run can show that a target's earlier inputs have ended."""
    has_run = facts.said(Topic.LATEST, "COMPLETE") is not None
    return replace(write, replaces=write.replaces and has_run, schema=None, passthrough=())
