"""What sync hands to the store: lineage between real assets, and the times it was seen."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from collector.model.keys import job_key, key_of, storable_json
from collector.model.names import AssetName
from collector.model.records import ComputedBy, EvidenceKind, Job, Origin, RunStatus
from collector.model.steps import Write

_joined = "\x1e".join


class Provenance(NamedTuple):
    """Who says so, and how they know."""

    provider: str
    relation: str
    kind: EvidenceKind
    computed_by: ComputedBy
    origin: Origin
    observed: bool
    # The warehouse's coarser account, taken because the text could not be read.
    fallback: bool = False


class Dropped(NamedTuple):
    name: AssetName
    # Folded by the warehouse's rule. Empty when the whole asset is gone.
    column: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Flow:
    """One piece of evidence: the edges of one statement shape, run by one job.

    Every name carries its namespace. All executions of a flow share its edges, so a repeat
    costs one sighting however many columns it writes.
    """

    key: int
    provenance: Provenance
    writes: tuple[Write, ...]
    dropped: tuple[Dropped, ...] = ()
    job: Job | None = None
    # Its key in a store that was written before fields were kept, if that is another.
    earlier_key: int | None = None

    @property
    def has_edges(self) -> bool:
        return any(write.sources or write.columns for write in self.writes)


def flow_of(
    source: str,
    identity: str,
    provenance: Provenance,
    writes: tuple[Write, ...],
    dropped: tuple[Dropped, ...] = (),
    job: Job | None = None,
) -> Flow:
    """`identity` tells apart flows with equal edges: a statement's shape, or a definition's id."""
    head = source, identity, *_spelt(provenance), str(job_key(job)) if job else ""
    tail = [part for name, column in dropped for part in (*name, column)]
    details = sorted(chain.from_iterable(map(_details, writes)))
    key = earlier = key_of(*head, *_edges(writes), *tail, *details)
    is_parsed = provenance.computed_by is ComputedBy.COLLECTOR
    plain = tuple(map(_without_file_columns, writes)) if is_parsed else writes
    if details or plain != writes:
        earlier = key_of(*head, *_edges(plain), *tail)
    return Flow(key, provenance, writes, dropped, job, earlier if earlier != key else None)


def loaded_by_name(write: Write) -> list[AssetName]:
    """The stages and paths whose columns, whichever they are, it copies under their names."""
    return [name for name in write.passthrough if name.is_file and name in write.sources]


@lru_cache(maxsize=256)
def _spelt(provenance: Provenance) -> tuple[str, ...]:
    return tuple(map(str, provenance))


def _details(write: Write) -> list[str]:
    finer = write.fields + write.field_uses + write.windows + write.sourceless
    folders = filter(itemgetter(1), (*write.source_folders, (None, write.target_folder)))
    parts = *finer, *loaded_by_name(write), *folders, *write.renamed
    return [storable_json((write.target, part)) for part in parts]


def _without_file_columns(write: Write) -> Write:
    files = {name for name in (write.target, *write.sources) if name.is_file}
    if not files:
        return write
    return replace(
        write,
        columns=tuple(f for f in write.columns if files.isdisjoint((f.source, write.target))),
        indirect=tuple(use for use in write.indirect if use.source not in files),
    )


def _edges(writes: tuple[Write, ...]) -> list[str]:
    parts: list[str] = []
    for write in writes:
        parts += (*write.target, f"{write.replaces:d}{write.all_sources:d}{write.all_columns:d}")
        parts += sorted(map(_joined, write.sources))
        parts += sorted(
            [
                _joined((name, namespace, read, written, how)) + (expression or "")
                for (name, namespace), read, written, how, expression in write.columns
            ]
        )
        parts += sorted([_joined((*table, column, kind)) for table, column, kind in write.indirect])
    return parts


class Passed(NamedTuple):
    """A statement on the way through a temporary table."""

    statement_id: str
    sql: str | None


class Example(NamedTuple):
    """The latest statement of a flow, shown as its evidence."""

    statement_id: str | None
    sql: str | None = None
    user: str | None = None
    via: tuple[Passed, ...] = ()


# The `record` of a sighting which says that its execution was rolled back, whoever reported it.
ROLLED_BACK = -1


class Sighting(NamedTuple):
    """One row of history. `flow` is None when it moved nothing between real tables."""

    # The same for every relation and source that reports this execution.
    execution: int
    # The same for every read of this row.
    record: int
    flow: Flow | None
    at: int
    statement_id: str
    run_id: str | None = None
    # How much was not understood. A row with gaps is read again when it is offered again.
    gaps: int = 0
    # It takes the place of an earlier result that took a temporary table for a real one.
    corrects: bool = False


class StaticLineage(NamedTuple):
    """Lineage known without an execution: from a definition, code, a catalog or a person."""

    # The key of its view, file or declaration, which all its versions share.
    owner_key: int
    flow: Flow
    example: Example
    changed_at: int | None = None
    # False when part of its file was not understood, and may still say what earlier versions did.
    replaces: bool = True


class RunReport(NamedTuple):
    """A report of a job's run. The highest `weight`, then the latest, decides its status."""

    job: Job
    run_id: str
    status: RunStatus
    weight: int
    started_at: int
    ended_at: int
    error: str | None = None
    # Kept only for a job that is already known.
    needs_job: bool = False


class Disagreement(NamedTuple):
    """An execution on which the warehouse's record and our parse differ."""

    statement_id: str
    only_warehouse: tuple[str, ...]
    only_parsed: tuple[str, ...]
