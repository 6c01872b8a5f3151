"""Planning a batch of a snapshot: catalog entries, definitions, code and other tools' lineage."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from collector.analysis.sql.masking import shape_of
from collector.analysis.stored_routines import definitions_in
from collector.analysis.templates.unset import UNSET_WORD
from collector.model.flows import Dropped, Example, Passed, StaticLineage, flow_of
from collector.model.keys import key_of, storable
from collector.model.lookups import url_in
from collector.model.names import AssetKind, AssetName
from collector.model.problems import COLUMN_PROBLEMS, Problem, ProblemCode
from collector.model.records import (
    Asset,
    Code,
    Definition,
    NativeLineage,
    Origin,
    Routine,
    Statement,
    Unreadable,
)
from collector.model.times import to_micros
from collector.sync.cache.shapes import ParseKey
from collector.sync.catalog.matching import match_imported
from collector.sync.catalog.routines import Dated
from collector.sync.plan.builder import Plan, PlanBuilder
from collector.sync.plan.code_files import ROUTINE_WORDS, CodeFiles
from collector.sync.plan.file_gaps import with_file_gaps
from collector.sync.plan.file_order import in_dependency_order
from collector.sync.plan.fixed_point import Rule, replay_until_stable
from collector.sync.plan.outcomes import Outcome
from collector.sync.plan.pipeline_views import PipelineViews
from collector.sync.plan.replay import Played, Replay
from collector.sync.plan.rows import Row, Timed, as_fallback, parsed_by_us, told_to_us
from collector.sync.plan.rules import SNAPSHOT_RULES
from collector.sync.plan.tasks import SqlFiles, by_task
from collector.sync.sessions.state import StoredSessions, order_of


class _Parent(NamedTuple):
    """The file, definition or lineage record that a row comes from."""

    id: str
    changed_at: datetime | None


def plan_snapshot(builder: PlanBuilder, batch: Iterable[Timed], origin: Origin) -> Plan:
    """Nothing here has run, so its DDL and temporary tables are not among the changes."""
    records: list[Definition | Code | NativeLineage] = []
    for _, record in batch:
        if isinstance(record, Definition | Code | NativeLineage):
            records.append(record)
        elif isinstance(record, Routine):
            _take_routine(builder, record)
        elif isinstance(record, Statement):
            raise TypeError("statements belong in a History or Export feed")
        else:
            builder.take(record)
    builder.changes.defined_assets = builder.storable_assets(
        Asset(r.name, r.kind) for r in records if isinstance(r, Definition) and r.kind
    )
    if origin is Origin.CATALOG and (store := builder.cache.stored.store):
        records = match_imported(store, records)

    cache, code = builder.cache, [record for record in records if isinstance(record, Code)]
    files = CodeFiles(code, cache.dialect, cache.queue.workers)
    for record in map(files.plain, code):
        if record.language == "sql":
            _take_routines_of(builder, record)

    parents = dict(pair for record in records for pair in _rows(builder, record, origin, files))
    replayed = _replayed(builder, [*parents], [each for each in code if each.template])
    # A file's rows may have been replaced, as by those of its tasks.
    by_file = {row.scope: parent for row, parent in parents.items() if row.scope}
    parents |= {p.row: by_file[p.row.scope] for p in replayed if p.row.scope}
    all_played = with_file_gaps(replayed, files, cache.dialect, builder.counts.unset)

    builder.changes.defined_assets += builder.storable_assets(_stages(all_played))
    texts = {p.outcome.shape.text_key: p.row.text for p in all_played if p.outcome.temps}
    unclear = {parents[p.row] for p in all_played if origin is Origin.CODE and _is_unclear(p)}
    for played in all_played:
        row, outcome, _, _ = played
        builder.count(row, outcome, row.job)
        if outcome.writes or outcome.in_place or _dropped(outcome):
            lineage = _lineage(builder, played, parents[row], texts)
            replaces = parents[row] not in unclear
            builder.changes.static_lineage.append(lineage._replace(replaces=replaces))
    return builder.finish(all_played)


def _replayed(builder: PlanBuilder, rows: list[Row], files: list[Code]) -> list[Played]:
    """Files are replayed twice: the first time tells which tables each makes and reads."""

    def replay(rows: list[Row], rules: Sequence[Rule]) -> Replay:
        for at, row in enumerate(rows, builder.now + 1):
            row.at, row.order = at, order_of(at, row.id)
        return replay_until_stable(builder.cache, rows, StoredSessions.none(), rules)

    if files:
        rows = in_dependency_order(replay(rows, [Rule(SqlFiles(files).hand_to_dags)]).played)
    # Each time follows one more layer of views.
    share_views = Rule(PipelineViews(files).share, most_times=30)
    return list(by_task(replay(rows, (share_views, *SNAPSHOT_RULES))))


def _is_unclear(played: Played) -> bool:
    """Whether table edges may be missing. With a fallback, the author has declared them."""
    outcome = played.outcome
    return not outcome.fallback and any(p.code not in COLUMN_PROBLEMS for p in outcome.problems)


def _stages(played: Iterable[Played]) -> Iterator[Asset]:
    """The stages that nothing else tells of, and to which the code gives one URL."""
    urls: dict[AssetName, set[str | None]] = {}
    for each in played:
        for table, answer in each.outcome.schemas:
            if table.name.is_stage and not (table.catalog or table.ddl):
                urls.setdefault(table.name, set()).add(url_in(answer))
    for stage, (url, *others) in urls.items():
        if url and not others and not UNSET_WORD.search(stage.name + url):
            yield Asset(stage, AssetKind.STAGE, location=url)


def _take_routine(builder: PlanBuilder, record: Routine) -> None:
    cache, text = builder.cache, storable(record.text)
    declared = next(definitions_in(text, cache.dialect, record.database, record.schema), None)
    if declared is None:
        problem = Problem(ProblemCode.PARSE_ERROR, "a routine's text is no CREATE statement")
        builder.take(Unreadable(problem, builder.shown(text, 100)))
        return
    builder.counts.no_data += 1
    declared = declared._replace(routine=cache.without_secrets(declared.routine))
    changed_at = to_micros(record.changed_at) if record.changed_at else None
    _keep(builder, cache.routines.listed(declared, changed_at, builder.now))


def _take_routines_of(builder: PlanBuilder, code: Code) -> None:
    """Files come in no order, so a routine that one defines is made known to all of them."""
    cache, upper = builder.cache, code.text.upper()
    if any(word in upper for word in ROUTINE_WORDS):
        found = definitions_in(storable(code.text), cache.dialect, code.database, code.schema)
        last = {d.routine.identity: d.routine for d in found if not d.routine.temporary}
        for routine in last.values():
            if routine.text:
                _keep(builder, cache.routines.in_code(cache.without_secrets(routine)))


def _keep(builder: PlanBuilder, versions: list[Dated]) -> None:
    builder.cache.routines.add(versions)
    # One that lacks a variable's value serves this batch alone.
    whole = [version for version in versions if not UNSET_WORD.search(str(version))]
    builder.changes.routines += builder.cache.routines.rows(whole)


def _rows(
    builder: PlanBuilder,
    record: Definition | Code | NativeLineage,
    origin: Origin,
    files: CodeFiles,
) -> Iterator[tuple[Row, _Parent]]:
    names, dialect = builder.cache.names, builder.cache.dialect.name
    feed = builder.source.connector.info.provider, builder.relation, origin
    if isinstance(record, NativeLineage):
        key = ParseKey("", steps=record.steps, problems=record.problems)
        row = Row(record.id, 0, (), key, "", None, told_to_us(*feed, ran=record.observed))
        row.reporter, row.user, row.job = 1, record.user, record.job and names.job(record.job)
        yield row, _Parent(record.id + record.part, record.at)
        return
    text, provenance = storable(record.text), parsed_by_us(*feed, ran=False)
    if isinstance(record, Definition):
        key = ParseKey(shape_of(text, dialect), record.database, record.schema)
        if record.kind:
            key = key._replace(target=record.name, target_kind=record.kind)
            key = key._replace(target_replaced=True, is_definition=True)
        name = record.name.name
        yield Row(name, 0, (), key, text, None, provenance), _Parent(name, record.changed_at)
        return
    for id_, part, key in files.statements(record):
        row = Row(id_, 0, (), key, part, key_of(record.id), provenance, job=names.job(record.job))
        yield row, _Parent(record.id, record.changed_at)


def _dropped(outcome: Outcome) -> tuple[Dropped, ...]:
    """What DROP SCHEMA finds grows with the catalog, and would end the file's own, older edges."""
    return () if any(table.is_search for table, _ in outcome.depends) else outcome.dropped


def _lineage(
    builder: PlanBuilder, played: Played, parent: _Parent, texts: dict[int, str]
) -> StaticLineage:
    (row, outcome, _, via), source = played, builder.source
    provenance = as_fallback(row.provenance) if outcome.fallback else row.provenance
    outline = source.without_secrets(outcome.parse.result.analysis.outline)
    example = Example(
        row.id,
        builder.shown(row.text) if row.parse_key.is_sql and row.text else outline or None,
        row.user,
        tuple(Passed(id_, builder.shown(texts[key]) or None) for id_, key in via),
    )
    identity = f"{parent.id} {row.parse_key.job_id}"
    writes = outcome.writes + outcome.in_place
    flow = flow_of(source.name, identity, provenance, writes, _dropped(outcome), row.job)
    changed_at = to_micros(parent.changed_at) if parent.changed_at else None
    key = key_of(source.name, builder.relation, parent.id)
    return StaticLineage(key, flow, example, changed_at)
