"""Reads JOBS, and asks jobs.get for what the view leaves out."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import islice

from collector.model.plugin import (
    AssetName,
    NativeLineage,
    Notice,
    Record,
    Statement,
    Window,
)
from connectors.bigquery import queries
from connectors.bigquery.catalog import Catalog
from connectors.bigquery.client import Client, Parameters
from connectors.bigquery.errors import Refused, Role
from connectors.bigquery.functions import function_reads
from connectors.bigquery.references import reference, references
from connectors.bigquery.rows import history_record, job_markers, rolled_back
from connectors.bigquery.settings import BigQuerySettings, Region
from connectors.bigquery.transfers import TRANSFERS
from connectors.mentions import paths_in, tables_in
from connectors.read_groups import uncounted
from connectors.warehouse import Dashboards, Row, UnknownColumn

BATCH = 500
_PARALLEL_CALLS = 8
_TRANSACTIONS_A_QUERY = 10_000

# Records with the transaction of each.
_Held = list[tuple[str, Statement | NativeLineage]]


class JobHistory:
    def __init__(
        self, client: Client, settings: BigQuerySettings, region: Region, catalog: Catalog
    ) -> None:
        self._client, self._settings, self._region = client, settings, region
        self._catalog = catalog
        self._role = Role("bigquery.resourceViewer", region.project)
        self._has_views_column = True
        self._refusal: Refused | None = None

    def read(self, window: Window) -> Iterator[Record]:
        rows, dashboards = self.rows(window), Dashboards(job_markers)
        in_transactions: _Held = []
        while batch := list(islice(rows, BATCH)):
            self._add_configurations(batch)
            for row in batch:
                for record in self._records(row):
                    if row["transaction_id"] and isinstance(record, Statement | NativeLineage):
                        in_transactions.append((row["transaction_id"], record))
                    else:
                        yield from dashboards.beside(record, row)
        yield from self._settled(in_transactions, window)
        yield from self._refusal_notice()

    def _refusal_notice(self) -> Iterator[Notice]:
        if refusal := self._refusal:
            self._refusal = None
            yield Notice(
                "job_details_missing",
                f"jobs.get was refused for some jobs ({refusal}), so their sources and default "
                f"datasets are unknown. Remedy: {self._client.grant(self._role)}",
            )

    def rows(self, window: Window, *, long_jobs: bool = True) -> Iterator[Row]:
        bounds = self._bounds(window, self._settings.longest_job if long_jobs else timedelta(0))
        sql = self._sql(with_views=self._has_views_column)
        try:
            yield from self._client.query(sql, self._region, self._role, bounds)
        except UnknownColumn:
            if not self._has_views_column:
                raise
            self._has_views_column = False
            yield from self.rows(window, long_jobs=long_jobs)

    def estimate(self, window: Window) -> int | None:
        """The bytes that reading this slice would scan."""
        bounds = self._bounds(window, self._settings.longest_job)
        return self._client.estimate(self._sql(with_views=False), self._region, self._role, bounds)

    def _sql(self, *, with_views: bool) -> str:
        return queries.jobs(self._region.schema, with_views=with_views)

    def _bounds(self, window: Window, longest_job: timedelta) -> Parameters:
        return {
            "created_from": window.start - longest_job,
            "window_start": window.start,
            "window_end": window.end,
        }

    def _records(self, row: Row) -> Iterator[Record]:
        record = self._record(row)
        if row["statement_type"] == "SELECT":
            record = uncounted(record)
        yield record
        if isinstance(record, Statement) and (
            reads := function_reads(row, record, self._catalog.definitions)
        ):
            yield reads

    def _record(self, row: Row) -> Record:
        record = history_record(row)
        if isinstance(record, Statement) and record.hints and "configuration" not in row:
            return record._replace(hints=record.hints + self._namesake_views(record.hints))
        return record

    def _namesake_views(self, hints: tuple[AssetName, ...]) -> tuple[AssetName, ...]:
        """With no default dataset, `orders` may be a view over the `raw.orders` that was read."""
        views = (view for hint in hints for view in self._catalog.views_named_like(hint))
        return tuple(view for view in dict.fromkeys(views) if view not in hints)

    def _add_configurations(self, batch: list[Row]) -> None:
        if not self._settings.job_details:
            return
        succeeded = [row for row in batch if not any((row["error_result"] or {}).values())]
        own = [row["job_id"] for row in succeeded if _needs_configuration(row)]
        found = self._configurations(own + [row["parent_job_id"] for row in batch])
        for row in batch:
            for key, job in (
                ("configuration", "job_id"),
                ("parent_configuration", "parent_job_id"),
            ):
                if configuration := found.get(row[job]):
                    row[key] = configuration

    def _configurations(self, job_ids: Iterable[str | None]) -> dict[str, Row | None]:
        wanted = list(dict.fromkeys(filter(None, job_ids)))
        pool = ThreadPoolExecutor(_PARALLEL_CALLS)
        try:
            return dict(zip(wanted, pool.map(self._configuration, wanted), strict=True))
        finally:
            pool.shutdown(cancel_futures=True)

    def _configuration(self, job_id: str) -> Row | None:
        try:
            return self._client.job_configuration(self._region, job_id)
        except Refused as error:
            # A query that ran without a job is not found, and no grant would mend that.
            if error.denied:
                self._refusal = error
            return None

    def _settled(self, held: _Held, window: Window) -> Iterator[Record]:
        transactions = list(dict.fromkeys(transaction for transaction, _ in held))
        sql, longest = queries.rolled_back(self._region.schema), self._settings.longest_job
        undone: set[str] = set()
        for start in range(0, len(transactions), _TRANSACTIONS_A_QUERY):
            rows = self._client.query(
                sql,
                self._region,
                self._role,
                {
                    "created_from": window.start - longest,
                    "created_until": window.end + longest,
                    "transactions": transactions[start : start + _TRANSACTIONS_A_QUERY],
                },
            )
            undone.update(row["transaction_id"] for row in rows)
        for transaction, record in held:
            if transaction not in undone:
                yield record
            elif isinstance(record, Statement):
                yield rolled_back(record)


def _needs_configuration(row: Row) -> bool:
    """For a transfer's sources, a destination's write mode, or a short name's dataset."""
    if row["job_type"] in TRANSFERS:
        return True
    destination = reference(row["destination_table"])
    if row["statement_type"] == "SELECT" and destination and not destination.is_anonymous:
        return True
    text, read = row["query"] or "", references(row["referenced_tables"])
    temps = {ref.table for ref in (*read, destination) if ref and ref.is_temporary}
    if any("." not in name for name in tables_in(text) - temps):
        return True
    paths = paths_in(text)
    return any(
        ref.table in paths
        and not ref.is_hidden
        and paths.isdisjoint((".".join(ref), ".".join(ref[1:])))
        for ref in read
    )
