"""One statement or native lineage record, ready to be replayed, and the evidence that it is."""

from collections.abc import Callable
from dataclasses import dataclass

from collector.model.flows import Provenance
from collector.model.keys import keys_after
from collector.model.records import ComputedBy, EvidenceKind, Job, Origin, Record, Statement
from collector.sync.cache.shapes import ParseKey
from collector.sync.catalog.tables import Table
from collector.sync.sessions.state import PARSED, Order

# A batch is a list of these: a record with its time in microseconds, or 0 if it is no execution.
Timed = tuple[int, Record]

# An `earlier_temps` that differs from every outcome's key, so that the row counts again.
NO_TEMPS = 0

_KINDS = {
    Origin.EVENT: EvidenceKind.EVENT,
    Origin.CATALOG: EvidenceKind.CATALOG,
    Origin.CODE: EvidenceKind.CODE,
    Origin.MANAGED: EvidenceKind.DECLARATION,
    Origin.MANUAL: EvidenceKind.DECLARATION,
}


# A statement whose reads, if it has any, are a sign of use; its key in the ledger of reads; and
# how many reads that has under the key.
Usage = tuple[Statement, int, int]


@dataclass(slots=True, eq=False)
class Row:
    id: str
    at: int
    order: Order
    parse_key: ParseKey
    # As it was written, with its literals. It is parsed, and masked before anything is stored.
    text: str
    # The key of its session or script, which owns the temporary tables that it makes.
    scope: int | None
    provenance: Provenance
    # Together, its key in the ledger.
    execution: int = 0
    record: int = 0
    # PARSED, or the key of the relation of native lineage that it comes from.
    reporter: int = PARSED
    user: str | None = None
    job: Job | None = None
    run_id: str | None = None
    # For a row that was read before: it counts again only with fewer gaps than this.
    earlier_gaps: int | None = None
    # For a pending statement: it also counts again if its outcome's `temps_key` differs from this.
    earlier_temps: int | None = None
    # It comes from the store, and is not among the rows that this sync read.
    recalled: bool = False
    # The text of the script that ran it.
    script_text: str | None = None
    # It is a CALL whose procedure's statements have rows of their own.
    has_children: bool = False
    # The ordinary tables that it names, and that proved to be temporary at its time.
    work_tables: frozenset[Table] = frozenset()
    use: Usage | None = None

    def scope_of(self, table: Table) -> int | None:
        """Where the table's versions are, if it is a temporary one."""
        return table.name_scope if table in self.work_tables else table.own_scope or self.scope


def session_keys(source: str, namespace: str) -> Callable[[str], int]:
    """Exports of two accounts may come through one source, and share session ids."""
    return keys_after(f"{source} {namespace}")


def parsed_by_us(provider: str, relation: str, origin: Origin, *, ran: bool) -> Provenance:
    collected = EvidenceKind.QUERY_HISTORY if ran else EvidenceKind.VIEW_DEFINITION
    kind = _KINDS.get(origin, collected)
    return Provenance(provider, relation, kind, ComputedBy.COLLECTOR, origin, ran)


def told_to_us(provider: str, relation: str, origin: Origin, *, ran: bool) -> Provenance:
    kind = _KINDS.get(origin, EvidenceKind.NATIVE_LINEAGE)
    computed_by = ComputedBy.WAREHOUSE if origin is Origin.COLLECTED else ComputedBy.PRODUCER
    return Provenance(provider, relation, kind, computed_by, origin, ran)


def as_fallback(parsed: Provenance) -> Provenance:
    """For a text that could not be parsed, so that the warehouse's record of it was used."""
    told = told_to_us(parsed.provider, parsed.relation, parsed.origin, ran=parsed.observed)
    return told._replace(fallback=True)
