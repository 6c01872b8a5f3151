"""What `lineage parse` is given, read by the `files` connector as a sync would read it."""

import sys
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from collector.analysis.python.cells import language_of
from collector.cli.terminal import printable
from collector.model.connector import ENTRY_POINT_GROUP, Connector, ConnectorError, Snapshot
from collector.model.errors import UsageError
from collector.model.records import Asset, Code, Notice, Record, Unreadable

STANDARD_INPUT = Path("-")


def _records(dialect: str, **settings: object) -> Iterator[Record]:
    plugin: type[Connector] = metadata.entry_points(group=ENTRY_POINT_GROUP)["files"].load()
    connector = plugin(plugin.Settings.model_validate({"dialect": dialect, **settings}))
    try:
        for feed in connector.feeds():
            if isinstance(feed, Snapshot):
                yield from feed.read(None)
    except ConnectorError as error:
        raise UsageError(f"{error} {error.remedy or ''}".strip()) from None
    finally:
        connector.close()


def read_code(path: Path, dialect: str) -> tuple[str, str]:
    """The decoded text of a file or of standard input, and its language. Any other name is SQL."""
    try:
        data = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    with tempfile.TemporaryDirectory() as folder:
        # The connector goes by a file's suffix.
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        name = "input" + (suffix if suffix in (".py", ".ipynb") else ".sql")
        copy = Path(folder, name + ".gz" if path.suffix == ".gz" else name)
        copy.write_bytes(data)
        try:
            for record in _records(dialect, path=copy):
                if isinstance(record, Unreadable):
                    raise UsageError(f"{path}: {record.problem.message}")
                if isinstance(record, Code):
                    return record.text, language_of(record.text, record.language)
        except UsageError as error:
            message = str(error).replace(str(copy), str(path)).replace(copy.name, str(path))
            raise UsageError(message) from None
    return "", "sql"


def read_tables(
    path: Path, dialect: str, database: str | None, schema: str | None
) -> dict[str, dict[str, str | None]]:
    tables = {}
    for record in _records(dialect, columns=path, database=database, schema=schema):
        if isinstance(record, Asset) and record.columns:
            tables[record.name.name] = {column.name: column.type for column in record.columns}
        elif isinstance(record, Unreadable):
            _warn(f"{record.where}: {record.problem.message}")
        elif isinstance(record, Notice):
            _warn(record.message)
    return tables


def _warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)
