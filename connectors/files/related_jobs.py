"""What other rows of a BigQuery export say of a job: its children, and its transaction's end."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from collector.model.plugin import Statement
from connectors.bigquery.rows import rolled_back
from connectors.files.headings import BIGQUERY_HISTORY
from connectors.files.rows import BadRow, Fields, is_null
from connectors.files.tables import Table
from connectors.files.warehouses import clean
from connectors.warehouse import Row, struct

_FIELDS = Fields(
    {
        **dict.fromkeys(("parent_job_id", "transaction_id", "statement_type"), ()),
        **{field: BIGQUERY_HISTORY[field] for field in ("job_id", "query")},
        "error_result": ("error_result.reason", "error_reason", "reason"),
    }
)


class RelatedJobs:
    """Each question takes a pass of its own when first asked, since rows come in any order."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables = tables

    def mark_script(self, row: Row) -> None:
        """A script is read through its children, or whole if the export has none."""
        kind, job = row.get("statement_type"), row.get("job_id")
        if kind not in ("SCRIPT", "CALL", None):
            return
        if job in self._parents:
            row["statement_type"] = "SCRIPT"
        elif kind:
            row["statement_type"] = row["destination_table"] = None
            row["parent_job_id"] = row.get("parent_job_id") or job

    def placed(self, statement: Statement, row: Row, project: str | None) -> Statement:
        """A job's id is unique within its project alone."""
        if (transaction := row.get("transaction_id")) and transaction in self._undone:
            statement = rolled_back(statement)
        script = row.get("parent_job_id")
        return statement._replace(
            part=project or "",
            script=None if script == statement.id else script,
            script_text=self._scripts.get(script) if script and script != statement.id else None,
        )

    @cached_property
    def _scripts(self) -> dict[str, str]:
        """The text of each job that has children."""
        rows = self._rows_with("query") if self._parents else ()
        return {r["job_id"]: str(r["query"]) for r in rows if r.get("job_id") in self._parents}

    @cached_property
    def _parents(self) -> set[str]:
        return {row["parent_job_id"] for row in self._rows_with("parent_job_id")} - {None}

    @cached_property
    def _undone(self) -> set[str]:
        """Transactions that were rolled back, or that failed and never committed."""
        troubled, committed = set(), set()
        for row in self._rows_with("transaction_id"):
            kind = row.get("statement_type")
            if kind == "ROLLBACK_TRANSACTION" or any(struct(row.get("error_result")).values()):
                troubled.add(row["transaction_id"])
            elif kind == "COMMIT_TRANSACTION":
                committed.add(row["transaction_id"])
        return troubled - committed

    def _rows_with(self, field: str) -> Iterator[Row]:
        for table in self._tables:
            for _, row in table.rows(_FIELDS) if field in _FIELDS.places(table.header) else ():
                if not isinstance(row, BadRow) and not is_null(row.get(field)):
                    # The main pass reports it.
                    with suppress(BadRow):
                        clean(row)
                        yield row
