"""How Python jobs reach a warehouse, and how its DataFrames behave."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class PythonJobs:
    pass
