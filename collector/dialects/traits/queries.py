"""How a query's names resolve, and what its output columns are called."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Queries:
    pass
