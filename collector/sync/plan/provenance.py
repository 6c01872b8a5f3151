"""What kind of evidence each kind of record is."""

from collector.model.flows import Provenance
from collector.model.records import ComputedBy, EvidenceKind, Origin

_KINDS = {
    Origin.EVENT: EvidenceKind.EVENT,
    Origin.CATALOG: EvidenceKind.CATALOG,
    Origin.CODE: EvidenceKind.CODE,
    Origin.MANAGED: EvidenceKind.DECLARATION,
    Origin.MANUAL: EvidenceKind.DECLARATION,
}


def parsed_by_us(provider: str, relation: str, origin: Origin, *, ran: bool) -> Provenance:
    collected = EvidenceKind.QUERY_HISTORY if ran else EvidenceKind.VIEW_DEFINITION
    kind = _KINDS.get(origin, collected)
    return Provenance(provider, relation, kind, ComputedBy.COLLECTOR, origin, ran)


def told_to_us(provider: str, relation: str, origin: Origin, *, ran: bool) -> Provenance:
    kind = _KINDS.get(origin, EvidenceKind.NATIVE_LINEAGE)
    computed_by = ComputedBy.WAREHOUSE if origin is Origin.COLLECTED else ComputedBy.PRODUCER
    return Provenance(provider, relation, kind, computed_by, origin, ran)


def as_fallback(parsed: Provenance) -> Provenance:
    told = told_to_us(parsed.provider, parsed.relation, parsed.origin, ran=parsed.observed)
    return told._replace(fallback=True)
