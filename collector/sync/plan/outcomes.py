"""What a shape does among certain tables. Worked out once, and reused for every repeat."""

from dataclasses import dataclass, field, replace

from collector.dialects import Dialect
from collector.model.flows import Dropped, Flow, Provenance
from collector.model.keys import key_of
from collector.model.names import AssetName
from collector.model.problems import COLUMN_PROBLEMS, Problem
from collector.model.records import Job
from collector.model.steps import AlterColumns, ColumnFlow, Step, TableSchema, Transformation, Write
from collector.sync.cache.shapes import CachedParse, Shape
from collector.sync.catalog.names import Placer
from collector.sync.catalog.tables import KnownTables, Table
from collector.sync.plan.rows import RecordingCatalog, State, View
from collector.sync.sessions.bridging import Stitched, stitch
from collector.sync.sessions.contents import Content, content_of
from collector.sync.sessions.state import PARSED
from collector.sync.sessions.temp_tables import is_created, is_lazy

# A table that is missing weighs more than any number of missing columns that we expect.
_MISSING_TABLE = 100


@dataclass(slots=True, eq=False)
class Outcome:
    shape: Shape
    cached: CachedParse
    # It holds wherever these names stand for the same things.
    depends: tuple[tuple[Table, State], ...]
    writes: tuple[Write, ...]
    dropped: tuple[Dropped, ...]
    problems: tuple[Problem, ...]
    fallback: bool
    excluded: bool
    moves_data: bool
    gaps: int
    # How it leaves the session and the catalog.
    temps: tuple[tuple[Table, Content | None], ...]
    defaults: Content | None
    schemas: tuple[tuple[Table, TableSchema | None], ...]
    alterations: tuple[tuple[Table, AlterColumns], ...]
    crossed: tuple[Table, ...]
    rewritten: tuple[Table, ...]
    # Names that a row still to come may show to have been temporary, or to have held other rows.
    uncertain: tuple[Table, ...]
    temps_key: int
    flows: dict[tuple[Provenance, Job | None], Flow] = field(default_factory=dict)


def work_out(
    shape: Shape,
    cached: CachedParse,
    view: View,
    tables: KnownTables,
    placer: Placer,
    dialect: Dialect,
) -> Outcome:
    analysis = cached.reading.analysis
    added_to = None if shape.subject.steps else _only_added_to(analysis.steps, tables, view)
    recorder = RecordingCatalog(tables, view, as_empty=added_to)
    given = tuple(_with_copied_columns(step, recorder) for step in shape.subject.steps)
    is_native = view.row.lane != PARSED
    stitched = stitch(given if is_native else analysis.steps, recorder, dialect, native=is_native)
    placed = placer.place(stitched.writes, stitched.dropped)
    problems = [*analysis.problems, *stitched.problems, *placed.problems]
    unread = any(problem.code not in COLUMN_PROBLEMS for problem in problems)
    fallback = bool(given) and not is_native and unread and not _moves(placed.writes, stitched)
    if fallback:
        stitched = stitch((*analysis.steps, *given), recorder, dialect, native=True)
        placed = placer.place(stitched.writes, stitched.dropped)

    looked_up = dict.fromkeys(tables.get(name) for name, _ in cached.reading.lookups)
    states = {table: view.state(table) for table in looked_up | recorder.asked}
    crossed = tuple(tables.get(name) for name in dict.fromkeys(stitched.crossed))
    made = _made_afresh(stitched)
    uncertain = tuple(
        table
        for table in recorder.asked
        if table.name not in made
        and (isinstance(states[table], int) or not (table.listed or states[table]))
    )
    temps_key = key_of(
        *(f"{table.key}:{state}" for table, state in states.items() if isinstance(state, int)),
        shape.subject.database or "",
        shape.subject.schema or "",
    )
    unique = tuple(dict.fromkeys(problems))
    filled = [*placed.writes, *filter(None, stitched.temps.values())]
    base = view.content(added_to) if added_to else None
    keep = base.with_added if base else content_of
    return Outcome(
        shape=shape,
        cached=cached,
        depends=tuple(states.items()),
        writes=tuple(w for w in placed.writes if w.sources or w.columns or w.replaces),
        dropped=tuple(placed.dropped),
        problems=unique,
        fallback=fallback,
        excluded=placed.excluded_edges > 0,
        moves_data=_moves(placed.writes, stitched),
        gaps=sum(1 if problem.code in COLUMN_PROBLEMS else _MISSING_TABLE for problem in unique)
        + sum((not write.all_columns) + (not write.all_sources) for write in filled)
        + placed.excluded_edges * _MISSING_TABLE,
        temps=tuple(
            (tables.get(name), keep(temp) if temp else None)
            for name, temp in stitched.temps.items()
        ),
        defaults=content_of(stitched.defaults) if stitched.defaults else None,
        schemas=tuple((tables.get(name), schema) for name, schema in stitched.schemas.items()),
        alterations=tuple((tables.get(change.name), change) for change in stitched.alterations),
        crossed=crossed,
        rewritten=tuple(map(tables.get, stitched.rewritten)),
        uncertain=uncertain,
        temps_key=temps_key,
    )


def _only_added_to(steps: tuple[Step, ...], tables: KnownTables, view: View) -> Table | None:
    """The temporary table that a statement adds rows to, if it does nothing else with it."""
    if len(steps) != 1 or not isinstance(write := steps[0], Write):
        return None
    if write.replaces or write.empties or write.temporary or write.schema or write.overwrites:
        return None
    target = tables.get(write.target)
    read = {*write.sources, *(use.source for use in write.columns + write.indirect)}
    if view.outline(target) is None or write.target in read:
        return None
    # A view may lead back to the table.
    temps = (view.outline(tables.get(name)) for name in (write.target, *read))
    return None if any(temp and is_lazy(temp) for temp in temps) else target


def _made_afresh(stitched: Stitched) -> set[AssetName]:
    """The temporary tables that owe nothing to what their names stood for before."""
    temps = {name: temp for name, temp in stitched.temps.items() if temp}
    read = {name for write in (*stitched.writes, *temps.values()) for name in write.sources}
    return {name for name, temp in temps.items() if is_created(temp)} - read - set(stitched.crossed)


def _moves(writes: list[Write], stitched: Stitched) -> bool:
    return any(w.sources or w.columns for w in (*writes, *filter(None, stitched.temps.values())))


def _with_copied_columns(step: Step, recorder: RecordingCatalog) -> Step:
    """A warehouse's copy or clone names no columns: they are the source's own."""
    if not isinstance(step, Write) or not step.passthrough:
        return step
    flows, unknown = list(step.columns), []
    for name in step.passthrough:
        temp = recorder.temp(name)
        schema = temp.schema if temp else recorder.schema(name)
        copied = schema.columns if schema else ()
        flows += [ColumnFlow(name, column, column, Transformation.IDENTITY) for column in copied]
        if schema is None or not schema.complete:
            unknown.append(name)
    complete = step.all_columns and not unknown
    return replace(step, columns=tuple(flows), passthrough=tuple(unknown), all_columns=complete)
