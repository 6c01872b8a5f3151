"""What a shape does, given the state of the tables it names. Computed once for all repeats."""

from dataclasses import dataclass, field

from collector.model.fields import moves
from collector.model.flows import Dropped, Flow, Provenance
from collector.model.keys import key_of
from collector.model.lookups import is_unanswered
from collector.model.names import AssetName
from collector.model.problems import COLUMN_PROBLEMS, Problem
from collector.model.reads import ReadSet
from collector.model.records import Job
from collector.model.steps import AlterColumns, Step, TableSchema, Write
from collector.sync.cache.parse_task import Lookups
from collector.sync.cache.shapes import CachedParse, Shape
from collector.sync.catalog.members import Presence, presence_of
from collector.sync.catalog.names import NameMapper
from collector.sync.catalog.tables import Table
from collector.sync.plan.row_view import RecordingCatalog, RowView, State
from collector.sync.plan.statement import StatementPlan, plan_statement
from collector.sync.sessions.bridging import Stitched
from collector.sync.sessions.contents import Content, content_of
from collector.sync.sessions.lifespans import Action, actions_of
from collector.sync.sessions.state import PARSED
from collector.sync.sessions.temp_tables import is_created, is_lazy, tables_read

# In `gaps`, a missing table outweighs any likely number of missing columns.
_MISSING_TABLE = 100


@dataclass(slots=True, eq=False)
class Outcome:
    shape: Shape
    parse: CachedParse
    # It holds for any row of this shape that finds these tables in these states.
    depends: tuple[tuple[Table, State], ...]
    # And that takes these for work tables.
    work_tables: frozenset[Table]
    # What it does to each table that could prove to be one.
    actions: dict[Table, set[Action]]
    writes: tuple[Write, ...]
    # Writes that only choose among their table's rows, as `DELETE FROM t WHERE expired` does, or
    # that rename or move its values, or put constants into a table whose columns are not known.
    in_place: tuple[Write, ...]
    dropped: tuple[Dropped, ...]
    problems: tuple[Problem, ...]
    fallback: bool
    excluded: bool
    moves_data: bool
    reads: ReadSet | None
    # What may hide further tables that it reads. The row still moves no data.
    read_problems: tuple[Problem, ...]
    # A score of how much was not understood. 0 means that all of it was.
    gaps: int
    # How it leaves the session and the catalog.
    temps: tuple[tuple[Table, Content | None], ...]
    defaults: Content | None
    schemas: tuple[tuple[Table, TableSchema | None], ...]
    alterations: tuple[tuple[Table, AlterColumns], ...]
    presence: Presence
    crossed: tuple[Table, ...]
    rewritten: tuple[Table, ...]
    # Temporary or unknown tables that it used. A row that arrives late may change what they were.
    uncertain: tuple[Table, ...]
    # A hash of the temporary tables' contents and the session's defaults that it saw.
    temps_key: int
    # The flows made from it so far, so that a repeat does not hash its edges again.
    flows: dict[tuple[Provenance, Job | None], Flow] = field(default_factory=dict)

    @property
    def changes_nothing(self) -> bool:
        """It is understood to leave all tables and its session as they were."""
        return not (
            self.writes or self.dropped or self.temps or self.schemas or self.defaults
        ) and not (self.in_place or self.problems or self.excluded)


def outcome_of(
    shape: Shape, parse: CachedParse, view: RowView, names: NameMapper, collects_reads: bool
) -> Outcome:
    key, table_named = shape.parse_key, view.catalog.get
    analysis, lookups = parse.result
    added_to = None if key.steps else _only_added_to(analysis.steps, view)
    recorder = RecordingCatalog(view, as_empty=added_to)
    native = view.row.reporter != PARSED
    plan = plan_statement(
        analysis,
        recorder,
        names.dialect,
        names.map,
        fill_locations=True,
        reported=key.steps,
        native=native,
        is_scratch=view.is_scratch,
    )
    stitched, mapped = plan.stitched, plan.mapped

    looked_up = {table_named(name): None for name, _ in lookups}
    states = {table: view.state(table) for table in looked_up | recorder.asked}
    made = _made_afresh(stitched) if stitched.temps else ()
    base = view.content(added_to) if added_to else None
    as_content = base.with_added if base else content_of
    reads, read_problems = _reads(stitched, names)
    # Reads that are left out count when the row is read again under other settings.
    lacks_reads = bool(read_problems or (stitched.reads and not (reads and collects_reads)))
    lacks_columns = not all(states.values())
    writes, in_place = [], []
    for write in mapped.writes:
        if write.sources or write.columns or write.replaces:
            writes.append(write)
        elif write.own_uses or moves(write) or (write.fills_alone and lacks_columns):
            in_place.append(write)
    return Outcome(
        shape=shape,
        parse=parse,
        depends=tuple(states.items()),
        work_tables=view.row.work_tables,
        actions=_actions(key.steps + analysis.steps, stitched, view, names),
        writes=tuple(writes),
        in_place=tuple(in_place),
        dropped=tuple(mapped.dropped),
        problems=plan.problems,
        fallback=plan.fallback,
        excluded=mapped.excluded_edges > 0,
        moves_data=plan.moves_data,
        reads=reads,
        read_problems=read_problems if collects_reads else (),
        gaps=lacks_reads + _gaps(plan, lookups),
        temps=tuple(
            [
                (table_named(name), as_content(temp) if temp else None)
                for name, temp in stitched.temps.items()
            ]
        ),
        defaults=content_of(stitched.defaults) if stitched.defaults else None,
        schemas=tuple([(table_named(name), schema) for name, schema in stitched.schemas.items()]),
        alterations=tuple([(table_named(change.name), change) for change in stitched.alterations]),
        presence=presence_of(stitched.writes, stitched.gone),
        crossed=tuple(map(table_named, dict.fromkeys(stitched.crossed))),
        rewritten=tuple(map(table_named, stitched.rewritten)),
        uncertain=tuple(
            [
                table
                for table in recorder.asked
                if (type(states[table]) is int or not (table.listed or states[table]))
                and table.name not in made
            ]
        ),
        temps_key=key_of(
            *[f"{table.key}:{state}" for table, state in states.items() if type(state) is int],
            *sorted([str(table.key) for table in view.row.work_tables]),
            key.database or "",
            key.schema or "",
        ),
    )


def _reads(stitched: Stitched, names: NameMapper) -> tuple[ReadSet | None, tuple[Problem, ...]]:
    """What its bare queries read, and the problems that may hide further tables."""
    if not (stitched.reads or stitched.read_problems):
        return None, ()
    unread = (*stitched.read_problems, *names.unresolved_reads(stitched.reads))
    problems = dict.fromkeys(p for p in unread if p.code not in COLUMN_PROBLEMS)
    return names.read_set(stitched.reads), tuple(problems)


def _gaps(plan: StatementPlan, lookups: Lookups) -> int:
    gaps = plan.mapped.excluded_edges * _MISSING_TABLE
    for problem in plan.problems:
        gaps += 1 if problem.code in COLUMN_PROBLEMS else _MISSING_TABLE
    for write in plan.filled:
        gaps += (not write.all_columns) + (not write.all_sources)
    for name, answer in lookups:
        # CREATE STAGE IF NOT EXISTS looks up its own stage, and then gives the answer itself.
        gaps += answer is None and name not in plan.stitched.schemas and is_unanswered(name, answer)
    return gaps


def _actions(
    steps: tuple[Step, ...], stitched: Stitched, view: RowView, names: NameMapper
) -> dict[Table, set[Action]]:
    temps = {*stitched.temps, *stitched.crossed}
    found = {}
    for name, actions in actions_of(steps).items():
        if names.may_be_work_table(name):
            table = view.catalog.get(name)
            if table in view.row.work_tables or not (table.own_scope or name in temps):
                found[table] = actions
    return found


def _only_added_to(steps: tuple[Step, ...], view: RowView) -> Table | None:
    """The temporary table that a statement adds rows to, if it does nothing else with it."""
    if len(steps) != 1 or not isinstance(write := steps[0], Write):
        return None
    if write.replaces or write.empties or write.temporary or write.schema or write.overwrites:
        return None
    target = view.catalog.get(write.target)
    if not (view.has_temps or target.own_scope) or view.last_write(target) is None:
        return None
    read = tables_read(write)
    if write.target in read:
        return None
    # A temporary view among them may itself read the table.
    temps = (view.last_write(view.catalog.get(name)) for name in (write.target, *read))
    return None if any(temp and is_lazy(temp) for temp in temps) else target


def _made_afresh(stitched: Stitched) -> set[AssetName]:
    """The temporary tables that the statement created without reading the same name first."""
    temps = {name: temp for name, temp in stitched.temps.items() if temp}
    read = {name for write in (*stitched.writes, *temps.values()) for name in write.sources}
    return {name for name, temp in temps.items() if is_created(temp)} - read - set(stitched.crossed)
