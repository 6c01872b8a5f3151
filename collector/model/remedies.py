"""What to do about each kind of problem."""

from collections.abc import Mapping

from typing_extensions import TypedDict

from collector.model.problems import ProblemCode

_DECLARE = "declare its edges with `lineage edge add`"
_COLUMNS = "Collect the columns of its tables (a catalog, or --columns), and sync it again."
_REMEDIES: dict[str, str] = {
    ProblemCode.PARSE_ERROR: f"Check the dialect and mend the text. If it is valid, {_DECLARE}.",
    ProblemCode.UNSUPPORTED: f"Sync the warehouse's own lineage for it, or {_DECLARE}.",
    ProblemCode.TRUNCATED: f"Sync its whole text from a file, or {_DECLARE}.",
    ProblemCode.REDACTED: "Let the collecting role see query texts, and sync that period again.",
    ProblemCode.TOO_LARGE: f"Split the statement, or {_DECLARE}.",
    ProblemCode.TOO_DEEP: f"Nest the statement less deeply, or {_DECLARE}.",
    ProblemCode.TIMEOUT: "Raise the time limit under `parsing`, and sync it again.",
    ProblemCode.OUT_OF_MEMORY: "Raise the memory limit under `parsing`, and sync it again.",
    ProblemCode.WORKER_DIED: "Sync it again. If that fails too, report the statement as a bug.",
    ProblemCode.INTERNAL: f"Report the statement as a bug. Until it is fixed, {_DECLARE}.",
    ProblemCode.BAD_INPUT: "Mend or export the file again, and sync it.",
    ProblemCode.HIDDEN_DEFINITION: "Let the collecting role see the definition, and sync again.",
    ProblemCode.TEMPLATE_ERROR: "Mend the template, or sync the SQL that its tool compiles.",
    ProblemCode.DBT_PROJECT: "Give the dbt project's own folder to `lineage sync --from`.",
    ProblemCode.UNSET_VARIABLE: "Give its value with --var, or under `vars`, and sync again.",
    ProblemCode.NO_TARGET: "Give --target-from-path a rule that fits the file's path.",
    ProblemCode.DYNAMIC_SQL: f"Sync the query history of its runs, or {_DECLARE}.",
    ProblemCode.UNRESOLVED_NAME: "Write the name in full, or give a default database and schema.",
    ProblemCode.UNKNOWN_TEMP: "Sync the history of its whole session, with an earlier --since.",
    ProblemCode.AMBIGUOUS_COLUMN: _COLUMNS,
    ProblemCode.UNKNOWN_COLUMN: _COLUMNS,
    ProblemCode.UNKNOWN_COLUMNS: _COLUMNS,
    ProblemCode.ASSUMED_TARGET_COLUMNS: _COLUMNS,
    ProblemCode.COLUMN_COUNT_MISMATCH: _COLUMNS,
}


class OpenProblems(TypedDict):
    """A source's rows with one kind of problem that no sync has mended."""

    code: str
    rows: int
    remedy: str


def remedy_for(code: str) -> str:
    """A connector's own code has the cause, and often the remedy, in its message."""
    return _REMEDIES.get(code, "Mend the cause that the message names, and sync again.")


def with_remedies(rows_by_code: Mapping[str, int]) -> list[OpenProblems]:
    return [
        {"code": code, "rows": rows, "remedy": remedy_for(code)}
        for code, rows in rows_by_code.items()
    ]
