"""Why a row gave less lineage than it might have."""

from dataclasses import dataclass
from enum import StrEnum

from collector.model.times import iso


class ProblemCode(StrEnum):
    # The statement could not be read at all.
    PARSE_ERROR = "parse_error"
    UNSUPPORTED = "unsupported_statement"
    TRUNCATED = "truncated_text"
    REDACTED = "redacted_text"
    TOO_LARGE = "too_large"
    TOO_DEEP = "too_deep"
    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out_of_memory"
    WORKER_DIED = "worker_died"
    INTERNAL = "internal_error"
    BAD_INPUT = "bad_input"
    HIDDEN_DEFINITION = "hidden_definition"
    TEMPLATE_ERROR = "template_error"
    DBT_PROJECT = "dbt_project"
    # A table could not be named.
    UNSET_VARIABLE = "unset_variable"
    NO_TARGET = "no_target"
    DYNAMIC_SQL = "dynamic_sql"
    UNRESOLVED_NAME = "unresolved_name"
    UNKNOWN_TEMP = "unknown_temp_table"
    # The table edges stand, but some column edges were left out.
    AMBIGUOUS_COLUMN = "ambiguous_column"
    UNKNOWN_COLUMN = "unknown_column"
    UNKNOWN_COLUMNS = "unknown_columns"
    ASSUMED_TARGET_COLUMNS = "assumed_target_columns"
    COLUMN_COUNT_MISMATCH = "column_count_mismatch"


# The code of the notice that a sync read a history which misses executions.
LOSSY_HISTORY = "lossy_history"

_ONLY_ABOUT = ". It concerns only "

COLUMN_PROBLEMS = frozenset(
    {
        ProblemCode.AMBIGUOUS_COLUMN,
        ProblemCode.UNKNOWN_COLUMN,
        ProblemCode.UNKNOWN_COLUMNS,
        ProblemCode.ASSUMED_TARGET_COLUMNS,
        ProblemCode.COLUMN_COUNT_MISMATCH,
    }
)


@dataclass(frozen=True, slots=True)
class Problem:
    """A reason code (a `ProblemCode`, or a connector's own) and a message free of literals."""

    code: str
    message: str

    def only_about(self, table: str) -> "Problem":
        """For a row without text that is known to touch no other table."""
        return Problem(self.code, f"{self.message}{_ONLY_ABOUT}{table}")


def only_table(message: str) -> str:
    """The table that `Problem.only_about` named, or nothing."""
    return message.partition(_ONLY_ABOUT)[2]


def future_time(at: int) -> Problem:
    return Problem(ProblemCode.BAD_INPUT, f"its time, {iso(at)}, is in the future")
