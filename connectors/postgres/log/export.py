"""A server's log files with no server to ask, for the `files` source."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from collector.model.plugin import AssetName, ConnectorError, Record
from connectors.postgres.log.files import find_logs
from connectors.postgres.log.history import LogHistory
from connectors.postgres.search_path import DatabasePaths


def is_export(path: Path) -> bool:
    """A file that cannot be read is left to the `files` source, which says why."""
    with suppress(ConnectorError):
        return path.is_file() and bool(find_logs(path))
    return False


def read_export(
    files: Sequence[Path], schema: str | None, parents: dict[AssetName, AssetName]
) -> Iterator[Record]:
    """Every database is read. With a `schema`, it is the search path that sessions begin with."""
    paths: dict[str, DatabasePaths] = defaultdict(
        lambda: DatabasePaths({None: (schema,)} if schema else {})
    )
    return LogHistory(paths.__getitem__, parents).records(files)
