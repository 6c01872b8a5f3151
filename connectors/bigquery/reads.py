"""The jobs of JOBS that only read, in groups."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from collector.model.plugin import Record, Statement, TableRead, Window
from connectors.bigquery import queries
from connectors.bigquery.client import Parameters
from connectors.bigquery.history import BATCH, JobHistory
from connectors.bigquery.references import read_by
from connectors.read_groups import from_midnight, read_group
from connectors.warehouse import Row


class JobReads(JobHistory):
    def read(self, window: Window) -> Iterator[Record]:
        rows = self.rows(window)
        while batch := list(islice(rows, BATCH)):
            self._add_configurations(batch)
            yield from map(self._group, batch)
        yield from self._refusal_notice()

    def _group(self, row: Row) -> Record:
        one = self._record(row)
        # BigQuery records no columns, so its own list serves only where the text cannot.
        read = read_by(row) if isinstance(one, Statement) and one.problem else ()
        native = tuple(
            TableRead(ref.name, unknown_columns=True) for ref in read if not ref.is_hidden
        )
        return read_group(one, row["group_key"], row["group_size"], in_session=True, native=native)

    def _sql(self, *, with_views: bool) -> str:
        return queries.reads(self._region.schema, with_views=with_views)

    def _bounds(self, window: Window, longest_job: timedelta) -> Parameters:
        return {**super()._bounds(from_midnight(window), longest_job), "slice_start": window.start}
