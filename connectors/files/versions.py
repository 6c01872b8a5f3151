"""Telling that an export is the one that was read before, without opening it."""

import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from connectors.files.decoding import TextFile
from connectors.files.rows import Fields, Numbered
from connectors.files.settings import FilesSettings
from connectors.files.tables import Kind, Table, open_export

# Gives the kind of an export that is as it was when it was last read whole.
KindOf: TypeAlias = Callable[[Path], Kind | None]

_SECOND = 10**9
# The coarsest clock that a file system has.
_COARSE_TICK = 2 * _SECOND


def version_of(path: Path, settings: FilesSettings) -> str | None:
    """Changes with the file, and with how it is read. None if a change could go unseen."""
    try:
        stat = path.stat()
    except OSError:
        return None
    # Unlike the time of modification, this one cannot be set back.
    changed = stat.st_ctime_ns
    if changed % _SECOND == 0 and time.time_ns() - changed < _COARSE_TICK:
        return None
    options = settings.model_dump_json(exclude={"path", "columns", "vars", "target_from_path"})
    return f"{stat.st_size} {stat.st_mtime_ns} {changed} {stat.st_ino} {options}"


class Unopened:
    """An export whose kind is known, and which is opened only if it is needed after all."""

    def __init__(self, file: TextFile, kind: Kind) -> None:
        self.file = file
        self._kind = kind

    @cached_property
    def _table(self) -> Table:
        return open_export(self.file, self._kind)[1]

    @property
    def header(self) -> list[str]:
        return self._table.header

    @property
    def header_line(self) -> int:
        return self._table.header_line

    def rows(self, fields: Fields) -> Iterator[Numbered]:
        return self._table.rows(fields)
