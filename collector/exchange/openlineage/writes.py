"""Which input fed which output: by the SQL, then the producer's facets, then its two lists."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from collector.dialects import STRICTEST
from collector.exchange.openlineage import PRODUCER, TRACKING_PRODUCER
from collector.exchange.openlineage.facts import Facts, Topic
from collector.exchange.openlineage.naming import Names, is_temporary
from collector.exchange.openlineage.outputs import Output, outputs_of
from collector.exchange.openlineage.queries import (
    Analyses,
    Parsed,
    Query,
    known_schemas,
    sql_of,
)
from collector.model.fields import with_fields
from collector.model.names import AssetKind, AssetName, is_scratch, last_part
from collector.model.problems import Problem
from collector.model.steps import (
    Analysis,
    Rename,
    Step,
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


class Children(NamedTuple):
    """The assets at the ends of the edges that a run's child runs gave."""

    inputs: set[AssetName]
    outputs: set[AssetName]


def moved_by(facts: Facts, names: Names, analyses: Analyses) -> Moved:
    outputs = outputs_of(facts, names)
    parsed = Query(facts, names).read(analyses) if _needs_sql(facts, outputs) else Parsed()
    if parsed.names_every_table and _sql_outranks_facets(facts):
        parsed.writes = _overrule_facets(parsed.writes, outputs, facts)
    from_sql = [w for w in parsed.writes if _is_open(outputs.get(w.target, Output()), w)]
    renames = [Rename(o.renamed_from, name) for name, o in outputs.items() if o.renamed_from]
    dropped = [name for name, output in outputs.items() if output.change == "DROP"]
    # A script may drop a table and then make it again.
    dropped += [name for name in parsed.dropped if all(w.target != name for w in parsed.writes)]
    written = {n: o for n, o in outputs.items() if o.moves_rows and n not in parsed.temporary}
    inputs = [name for name in names.all(Topic.INPUT) if name not in parsed.temporary]
    problems = list(parsed.problems)
    if parsed.names_every_table:
        inputs, unread = _without_base_tables(inputs, from_sql, written, names)
        problems += unread
    children = Children(names.stored(Topic.CHILD_INPUT), names.stored(Topic.CHILD_OUTPUT))
    problems += _share_out(inputs, written, from_sql, children)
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


def _needs_sql(facts: Facts, outputs: dict[AssetName, Output]) -> bool:
    if not sql_of(facts):
        return False
    if outputs:
        filled = [output for output in outputs.values() if output.moves_rows]
        return any(not output.columns or _sql_outranks_facets(facts) for output in filled)
    job = facts.value(Topic.JOB)[1]
    return not (facts.value(Topic.PARENT) and _STATEMENT_OF_PARENT.search(job))


def _sql_outranks_facets(facts: Facts) -> bool:
    """Spark's come from its plan, which sees through temporary views. Ours are a person's."""
    return facts.text(Topic.TOOL) != "spark" and facts.text(Topic.PRODUCER) not in (
        PRODUCER,
        TRACKING_PRODUCER,
    )


def _overrule_facets(
    writes: list[Write], outputs: dict[AssetName, Output], facts: Facts
) -> list[Write]:
    """Clears the facets of what the SQL writes. They only fill in columns that it left out."""
    is_airflow = facts.text(Topic.TOOL) == "airflow"
    given = {w.target: o.columns for w in writes if (o := outputs.get(w.target))}
    traced = {(write.target, flow.target_column) for write in writes for flow in write.columns}
    # With no table in the SQL, the rows came from the program, and the facets may know from where.
    for target in {write.target for write in writes if write.sources} & given.keys():
        if not (output := outputs[target]).is_explicit:
            output.sources, output.columns, output.indirect = [], [], []

    def completed(write: Write) -> Write:
        # Only in a table that is being created do the select list's names hold.
        if write.all_columns or (is_airflow and not write.replaces):
            return write
        more = (
            flow
            for flow in given.get(write.target, ())
            if flow.source in write.sources and (write.target, flow.target_column) not in traced
        )
        return replace(write, columns=(*write.columns, *more))

    return list(map(completed, writes))


def _without_base_tables(
    inputs: list[AssetName], from_sql: list[Write], outputs: dict[AssetName, Output], names: Names
) -> tuple[list[AssetName], list[Problem]]:
    """A warehouse lists the tables beneath a view as inputs, where the SQL names the view."""
    read = {source for write in from_sql for source in write.sources}
    written = {write.target for write in from_sql}
    if not read or not written.issuperset(outputs):
        return inputs, []
    warehouses = {name.namespace for name in read if name.implied_kind is AssetKind.TABLE}
    unread = [n for n in inputs if n.namespace in warehouses and n not in read | written]
    kept = [name for name in inputs if name not in unread]
    stored = filter(None, map(names.directory.stored, read))
    if not unread or not read.issubset(inputs) or any(a.kind == AssetKind.VIEW for a in stored):
        return kept, []
    listed = ", ".join(name.label for name in unread[:5])
    return kept, [Problem(UNCLEAR_INPUTS, f"the event lists {listed}, which its SQL does not read")]


def _is_open(output: Output, parsed: Write) -> bool:
    """Whether the producer left it to the SQL to say what the output is made of."""
    agrees = not output.is_explicit or set(parsed.sources) <= set(output.sources)
    return output.moves_rows and not output.columns and agrees


def _share_out(
    inputs: list[AssetName],
    outputs: dict[AssetName, Output],
    from_sql: list[Write],
    children: Children,
) -> list[Problem]:
    """Adds the listed inputs to the outputs that nothing more exact speaks for."""
    told = {write.target for write in from_sql} | (children.outputs & outputs.keys())
    told |= {name for name, output in outputs.items() if output.sources or output.is_explicit}
    explained = {source for write in from_sql for source in (write.target, *write.sources)}
    explained.update(source for output in outputs.values() for source in output.sources)
    explained |= children.inputs | children.outputs
    unexplained = [name for name in inputs if name not in explained]
    if len(told | outputs.keys()) == 1:
        for output in outputs.values():
            output.sources += () if output.is_explicit else unexplained
        return []
    untold = [name for name in outputs if name not in told]
    shared = inputs if len(inputs) == 1 else unexplained
    # Outputs that share a facet were written by separate statements, each with its own inputs.
    are_apart = len(shared) > 1 and sum(outputs[name].shares_facet for name in untold) > 1
    if untold and inputs and (are_apart or not 0 < len(shared) * len(untold) <= _MOST_PAIRS):
        listed = ", ".join(name.label for name in untold[:5])
        return [Problem(UNCLEAR_INPUTS, f"the event does not say which inputs feed {listed}")]
    for name in untold:
        # Two datasets that are both read and written are not known to feed each other.
        outputs[name].sources += [s for s in shared if not (s in outputs and name in inputs)]
    return []


def _write(target: AssetName, output: Output) -> Write:
    write = Write(
        target,
        tuple(dict.fromkeys(output.sources)),
        tuple(output.columns),
        tuple(dict.fromkeys(output.indirect)),
        output.kind,
        replaces=output.change == "CREATE" and bool(output.sources),
        temporary=is_temporary(target),
        all_columns=bool(output.columns),
    )
    return with_fields(write, output.fields, output.field_uses)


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
