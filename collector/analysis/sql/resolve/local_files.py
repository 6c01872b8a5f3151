"""Paths in the dialects that read a machine's own disk."""

from collector.analysis.sql.resolve.locations import location
from collector.model.names import AssetName


def file_at(path: str) -> AssetName:
    """A URI as anywhere else. Any other path is in OpenLineage's namespace for local files."""
    return location(path) if ":/" in path else AssetName(path.removeprefix("./"), "file")
