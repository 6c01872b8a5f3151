"""Exported query history as statements. Sync puts them in order and drops repeats."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from hashlib import blake2b
from itertools import chain

from collector.model.plugin import (
    DIALECTS,
    Ignored,
    InputError,
    NativeLineage,
    Notice,
    Problem,
    ProblemCode,
    Record,
    RunStatus,
    Statement,
)
from connectors.bigquery.functions import with_function_reads
from connectors.files.decoding import unix_lines
from connectors.files.pieces import with_whole_text
from connectors.files.related_jobs import RelatedJobs
from connectors.files.rows import BadRow, Numbered, squash, word
from connectors.files.settings import FilesSettings
from connectors.files.spelling import Spelling
from connectors.files.structs import unflattened
from connectors.files.tables import Table, place, read_rows
from connectors.files.times import AmbiguousDate, DateOrder, TimeReader, date_order, named_zone
from connectors.files.undated import in_likely_order
from connectors.files.warehouses import PLAIN_LAYOUT, clean, layout_of
from connectors.warehouse import Dashboards, Row

_LONGEST_NULL = 8
_SPREADSHEET_CELL = 32_767
_CUT_BY_SPREADSHEET = Problem(
    ProblemCode.TRUNCATED, "a spreadsheet cut the text at 32,767 characters: use the original file"
)
_TEMPORARY = re.compile(r"\b(?:TEMP|TEMPORARY|VOLATILE)\s+(?:TABLE|VIEW)\b", re.IGNORECASE)
_DROP = re.compile(r"DROP\s+\w+\s+(IF\s+EXISTS\b)?", re.IGNORECASE)
# Stores know a write by its id, so whatever may be one keeps the id of its content alone.
_BARE_QUERY = re.compile(
    r"(?>[\s(]|--[^\n]*+|/\*.*?\*/)*+(?:SELECT|WITH)\b"
    r"(?:(?!(?:INSERT|INTO|UPDATE|DELETE|MERGE)\b)\w++|[^\w;]++)*+[;\s]*+",
    re.IGNORECASE | re.DOTALL,
)

_Context = tuple[str | None, str | None]


def _turn(text: str) -> int:
    """Sync orders rows of one instant by id: a temp table is cleared away, made, used, dropped."""
    if drop := _DROP.match(text):
        return 0 if drop[1] else 3
    return 1 if _TEMPORARY.search(text) else 2


def _with_defaults(statement: Statement, context: _Context, written: _Context) -> Statement:
    """`context` is what the row has `written`, as stored, or else the configured names."""
    database, schema = context
    return statement._replace(
        database=statement.database or database,
        schema=statement.schema or schema,
        defaults_assumed=bool((database and not written[0]) or (schema and not written[1])),
    )


class History:
    """One reading of all of a source's history files."""

    def __init__(self, tables: Sequence[Table], settings: FilesSettings) -> None:
        self.settings = settings
        self.spelling = Spelling(settings)
        self.dashboards = Dashboards(layout_of(settings.rules).markers)
        self._tables = tables

    def records(self, tables: Iterable[Table]) -> Iterator[Record]:
        """Those of some of the files."""
        return chain(chain.from_iterable(map(self._of_file, tables)), self.spelling.notices())

    def _of_file(self, table: Table) -> Iterable[Record]:
        file = _HistoryFile(table, self)
        return (
            file.records() if file.has_times else in_likely_order(file.records(), table.file.path)
        )

    @cached_property
    def related_jobs(self) -> RelatedJobs:
        return RelatedJobs(self._tables)


class _HistoryFile:
    def __init__(self, table: Table, history: History) -> None:
        self._table = table
        self._history = history
        self._layout = layout_of(history.settings.rules)
        self._present = self._layout.fields.places(table.header)
        self.has_times = "end_time" in self._present or "start_time" in self._present
        self._context = history.spelling.context
        self._times = TimeReader(named_zone(history.settings.timezone), self._date_order)
        self._occurrences: Counter[bytes] = Counter()
        self._instant: datetime | None = None
        self._reads_of_instant: Counter[str] = Counter()
        self._guessed_sessions = False
        # Read in another encoding, a row names other tables, so it must not pass for one seen.
        file = table.file
        self._decoding = file.encoding if file.encoding == "cp932" else file.given_encoding

    def records(self) -> Iterator[Record]:
        records = read_rows(self._table, self._rows(), self._read)
        return chain(self._other_warehouse(), records, self._missing_sessions())

    def _missing_sessions(self) -> Iterator[Notice]:
        if self._guessed_sessions:
            yield Notice(
                "no_sessions",
                f"{self._table.file.path} makes temporary tables in rows without a session, so "
                "each user's rows were taken as one session. Export session_id to tell them apart.",
            )

    def _rows(self) -> Iterator[Numbered]:
        rows = self._table.rows(self._layout.fields)
        if "sequence" in self._present:
            return with_whole_text(rows)
        flattened = any("." in field for field in self._present)
        return unflattened(rows) if flattened else rows

    def _read(self, line: int, row: Row) -> Iterable[Record]:
        try:
            record = self._record(row)
        except AmbiguousDate as date:
            raise InputError(
                f"{place(self._table, line)}: {date} may be day first or month first. Export "
                "times as 2026-03-01 10:00:00, or give --date-order (`date_order` in settings)."
            ) from None
        if type(record) is not Statement or not (record.target_kind or "referenced_tables" in row):
            return (record,)
        beside: tuple[Record, ...] = ()
        if row.get("referenced_tables"):
            record, beside = with_function_reads(row, record)
        if record.target_kind:
            return (*self._history.dashboards.beside(record, row), *beside)
        return (record, *beside)

    def _record(self, row: Row) -> Statement | NativeLineage | Ignored:
        layout, read_time = self._layout, self._times.read
        clean(row)
        text = row.get(layout.text)
        if type(text) is not str or len(text) <= _LONGEST_NULL or text[-1] == "\0":
            text = row[layout.text] = self._text(row)
        row["end_time"] = read_time(row.get("end_time")) or read_time(row.get("start_time"))
        row["start_time"] = None
        written = row.get(layout.database), row.get("schema_name")
        context = row[layout.database], row["schema_name"] = self._context(*written)
        if self._layout.has_child_jobs:
            self._history.related_jobs.mark_script(row)
        has_id = bool(row.get(layout.id))
        if not has_id:
            row[layout.id] = self._content_id(row)
        record = layout.record(row)
        if type(record) is not Statement:
            return record
        if not has_id and record.at and not record.target and _BARE_QUERY.fullmatch(text):
            record = record._replace(id=self._read_id(record, record.at))
        if context != written or context != (record.database, record.schema):
            record = _with_defaults(record, context, written)
        if self._layout.has_child_jobs:
            record = self._history.related_jobs.placed(record, row, project=written[0])
        if record.session is None and not self._is_whole_script(text):
            record = self._in_shared_session(record)
        if self._decoding and not f"{text}{context}".isascii():
            record = record._replace(part=f"{record.part} {self._decoding}")
        if len(text) == _SPREADSHEET_CELL and record.problem is None:
            record = record._replace(problem=_CUT_BY_SPREADSHEET)
        if not text and record.status is RunStatus.SUCCEEDED and record.problem is None:
            raise BadRow("the row has no SQL text")
        # Only now, since the warehouse's rules tell cut-off text by its length.
        return record._replace(text=unix_lines(record.text)) if "\r" in text else record

    def _text(self, row: Row) -> str:
        text = row.get(self._layout.text)
        if isinstance(text, str):
            return text.rstrip("\0") if len(text) > _LONGEST_NULL else word(text) or ""
        if word(text) is not None:
            raise BadRow(f"{self._layout.text} is not text")
        if not row.get(self._layout.id):
            raise BadRow("the row has no SQL text")
        return ""

    def _date_order(self) -> DateOrder | None:
        return self._history.settings.date_order or date_order(
            row.get(field)
            for _, row in self._table.rows(self._layout.fields)
            if not isinstance(row, BadRow)
            for field in ("start_time", "end_time")
        )

    def _is_whole_script(self, text: str) -> bool:
        """BigQuery ends a script's temporary tables and defaults with the script."""
        return self._layout.has_child_jobs and ";" in text.rstrip("; \t\r\n")

    def _content_id(self, row: Row) -> str:
        """The same in every file that holds the row, whatever its format."""
        at, text = row["end_time"], unix_lines(row[self._layout.text]).strip()
        content = (
            text,
            at and at.isoformat(),
            row.get("session_id"),
            row[self._layout.database],
            row["schema_name"],
        )
        digest = blake2b("\0".join(part or "" for part in content).encode(), digest_size=12)
        if at:
            return f"row-{_turn(text)}{digest.hexdigest()}"
        self._occurrences[digest.digest()] += 1
        return f"row-{digest.hexdigest()}-{self._occurrences[digest.digest()]}"

    def _read_id(self, read: Statement, at: datetime) -> str:
        """Equal reads of one instant differ by their readers, and by their turn in the file.

        Equal rows with a fraction of a second in their time are copies of one.
        """
        if at != self._instant or at.microsecond:
            self._instant = at
            self._reads_of_instant.clear()
        reader = blake2b(ascii((read.user, *(read.reader or ())[1:])).encode(), digest_size=4)
        id_ = f"{read.id}-{reader.hexdigest()}"
        self._reads_of_instant[id_] += 1
        return f"{id_}-{self._reads_of_instant[id_]}"

    def _in_shared_session(self, statement: Statement) -> Statement:
        """Without one, a temp table would pass for a permanent one. No session spans two users."""
        if not self._guessed_sessions and _TEMPORARY.search(statement.text):
            self._guessed_sessions = True
        return statement._replace(session=f"user:{statement.user or ''}")

    def _other_warehouse(self) -> Iterator[Notice]:
        headings = {squash(heading) for heading in self._table.header}
        # Databricks' command-line tool uses Snowflake's two headings.
        if not headings.isdisjoint((squash(self._layout.text), "querystarttimems")):
            return
        # Warehouses share headings, so the one that knows the most of them is named.
        known = {
            dialect: len(other.fields.places(self._table.header))
            for dialect, rules in DIALECTS.items()
            if (other := layout_of(rules)).fields is not PLAIN_LAYOUT.fields
            and {squash(other.id), squash(other.text)} <= headings
        }
        if known:
            yield Notice(
                "other_dialect",
                f"{self._table.file.path} has the columns of a {max(known, key=known.__getitem__)} "
                f"export, but was read as {self._history.settings.dialect}. Check the dialect.",
            )
