"""An edge as readers see it. `as_json` gives the public form."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from collector.model.flows import Passed
from collector.model.names import AssetName, search_key
from collector.model.times import iso


class Level(StrEnum):
    ALL = "all"
    TABLE = "table"
    COLUMN = "column"


class End(NamedTuple):
    asset_id: int
    asset: AssetName
    # Zero and None on a table edge.
    column_id: int = 0
    column: str | None = None
    # The caller may not see it, and its names are placeholders.
    withheld: bool = False

    @property
    def label(self) -> str:
        return self.asset.label if self.column is None else f"{self.asset.label}.{self.column}"

    def as_json(self) -> dict[str, str]:
        end = {"namespace": self.asset.namespace, "name": self.asset.name}
        return end if self.column is None else {**end, "column": self.column}


# Neither this nor `Edge` is frozen, which would make each five times as slow to build.
@dataclass(slots=True)
class Evidence:
    flow_id: int
    source: str
    provider: str
    kind: str
    computed_by: str
    relation: str
    origin: str
    observed: bool
    fallback: bool
    statement_id: str | None
    sql: str | None
    via: tuple[Passed, ...]
    user: str | None
    job_id: int | None
    job: str | None
    first_sync: int
    last_sync: int
    first_seen: int
    last_seen: int

    def as_json(self) -> dict[str, Any]:
        return {
            "provider": self.provider,
            "kind": self.kind,
            "computed_by": self.computed_by,
            "relation": self.relation,
            "source": self.source,
            "fallback": self.fallback,
            "statement_id": self.statement_id,
            "sql": self.sql,
            "via": [passed._asdict() for passed in self.via],
            "user": self.user,
            "job": self.job,
            "first_sync": self.first_sync,
            "last_sync": self.last_sync,
            "first_seen": iso(self.first_seen),
            "last_seen": iso(self.last_seen),
        }


class Indirect(NamedTuple):
    """A column of the source table that is used to join, filter, group, window or sort."""

    column: str
    kind: str


@dataclass(slots=True)
class Edge:
    id: int
    source: End
    target: End
    transformation: str | None
    expression: str | None
    superseded: bool
    count: int
    note: str | None
    indirect: tuple[Indirect, ...]
    # These four are over all its evidence.
    origins: list[str]
    observed: bool
    first_seen: int
    last_seen: int
    # A page of `evidence_count` pieces, latest first. The first page is never empty.
    evidence: tuple[Evidence, ...]
    evidence_count: int
    # It has a note that the caller may not read.
    note_withheld: bool = False

    @property
    def renamed(self) -> bool:
        """False with a withheld end, whose name a true answer would give away."""
        if self.source.column == self.target.column or self.source.withheld or self.target.withheld:
            return False
        return search_key(self.source.column or "") != search_key(self.target.column or "")

    @property
    def evidence_left_out(self) -> int:
        return self.evidence_count - len(self.evidence)

    def as_json(self) -> dict[str, Any]:
        left_out = self.evidence_left_out
        edge: dict[str, Any] = {
            "id": self.id,
            "source": self.source.as_json(),
            "target": self.target.as_json(),
            "transformation": self.transformation,
            "expression": self.expression,
            "renamed": self.renamed,
            "origins": self.origins,
            "observed": self.observed,
            "superseded": self.superseded,
            "first_seen": iso(self.first_seen),
            "last_seen": iso(self.last_seen),
            "count": self.count,
            "note": self.note,
            "evidence": [evidence.as_json() for evidence in self.evidence],
            "evidence_left_out": left_out,
            "evidence_next": str(len(self.evidence)) if left_out else None,
        }
        if self.note_withheld:
            edge["note_withheld"] = True
        if self.source.column is None:
            edge["indirect"] = [use._asdict() for use in self.indirect]
        return edge
