"""Where a planned batch is written: all of its changes, in the caller's one transaction."""

from dataclasses import dataclass, field

from collector.model.flows import Example, RunReport, Sighting, StaticLineage
from collector.model.keys import key_of
from collector.model.names import AssetName
from collector.model.reads import CountedRead
from collector.model.records import Asset
from collector.store.admin.annotations import (
    Annotation,
    Restated,
    merge_annotations,
    restate_annotations,
)
from collector.store.admin.checks import ListedCheck, record_listed_checks
from collector.store.db import Db
from collector.store.merge.catalog import DdlVersion, add_ddl_versions, merge_assets
from collector.store.merge.flows import Writer
from collector.store.merge.ledger import Merged, merge_sightings
from collector.store.merge.reads import bridge_reads, merge_reads
from collector.store.merge.removal import remove_work_tables
from collector.store.merge.runs import merge_runs
from collector.store.merge.static_lineage import keep_current, merge_static_lineage
from collector.store.state.files import ReadFile, save_files
from collector.store.state.problems import add_problems, mend_reread
from collector.store.state.progress import ProblemRow
from collector.store.state.routines import RoutineVersion, save_routines
from collector.store.state.sessions import (
    PendingStatement,
    StoredTemp,
    save_analyses,
    save_sessions,
    save_texts,
    withdraw_executions,
)


@dataclass(slots=True)
class Changes:
    """What one batch adds to the store. Plain data, with every name in its stored form."""

    # Entries of a catalog.
    assets: list[Asset] = field(default_factory=list)
    # Assets known from their definitions. They never overwrite the source's catalog entry.
    defined_assets: list[Asset] = field(default_factory=list)
    ddl: list[tuple[AssetName, DdlVersion]] = field(default_factory=list)
    routines: list[RoutineVersion] = field(default_factory=list)

    # Executions in time order, and the latest statement of each flow by the flow's key.
    sightings: list[Sighting] = field(default_factory=list)
    examples: dict[int, Example] = field(default_factory=dict)
    static_lineage: list[StaticLineage] = field(default_factory=list)
    # The ids of static lineage that was read again as it was.
    unchanged_flows: list[int] = field(default_factory=list)
    reads: list[CountedRead] = field(default_factory=list)
    runs: list[RunReport] = field(default_factory=list)
    # Within one sync, problems with the same key share a row.
    problems: dict[tuple[str, ...], ProblemRow] = field(default_factory=dict)
    # By relation, the ids of statements that had problems and are understood better now.
    reread: dict[str, list[str]] = field(default_factory=dict)
    checks: list[ListedCheck] = field(default_factory=list)
    # Tags and descriptions: a feed's by its relation, and those of events.
    annotations: dict[str, list[Annotation]] = field(default_factory=dict)
    restated: list[Restated] = field(default_factory=list)

    # The sessions' state, and by key the long texts that it refers to.
    temps: list[StoredTemp] = field(default_factory=list)
    pending: list[PendingStatement] = field(default_factory=list)
    texts: dict[int, str] = field(default_factory=dict)
    # The executions whose stored state a ROLLBACK takes back.
    rolled_back: list[int] = field(default_factory=list)
    # Work tables that were stored as real ones, each with the start and end of its life.
    work_tables: list[tuple[AssetName, int, int]] = field(default_factory=list)

    # The parse cache: each new entry's shape and value by its key, and the keys to keep.
    new_parses: dict[int, tuple[int, str]] = field(default_factory=dict)
    used_parses: set[int] = field(default_factory=set)
    # What spares a later sync the planning of the same batch.
    planned_batches: list[ReadFile] = field(default_factory=list)

    def add_problem(self, key: tuple[str, ...], problem: ProblemRow) -> None:
        """The first example is kept, and the rows are added up."""
        first = self.problems.get(key)
        self.problems[key] = first._replace(rows=first.rows + problem.rows) if first else problem


def apply_changes(db: Db, writer: Writer, changes: Changes) -> Merged:
    merge_assets(db, writer, changes.assets)
    merge_assets(db, writer, changes.defined_assets, only_new=True)
    bridge_reads(db, [name for name, _, _ in changes.work_tables])
    merged = merge_sightings(db, writer, changes.sightings, changes.examples)
    static = merge_static_lineage(db, writer, changes.static_lineage)
    merged.new_edges += static.new_edges + keep_current(db, writer, changes.unchanged_flows)
    merged.flow_ids = [*merged.flow_ids, *static.flow_ids, *changes.unchanged_flows]
    merge_reads(db, writer, changes.reads)
    withdraw_executions(db, changes.rolled_back)
    save_sessions(db, writer, changes.temps, changes.pending)
    save_texts(db, writer, changes.texts)
    add_ddl_versions(db, writer, changes.ddl)
    save_routines(db, writer, changes.routines)
    remove_work_tables(db, changes.work_tables)
    merge_runs(db, writer, changes.runs)
    record_listed_checks(db, writer, changes.checks)
    merge_annotations(db, writer, changes.annotations)
    restate_annotations(db, writer, changes.restated)
    mend_reread(db, writer, changes.reread)
    sync = str(writer.sync_id)
    add_problems(db, writer, {key_of(sync, *key): row for key, row in changes.problems.items()})
    save_analyses(db, writer, changes.new_parses, changes.used_parses)
    save_files(db, writer.source_id, changes.planned_batches)
    return merged
