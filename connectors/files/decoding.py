"""Text out of a file as people save it: compressed or not, in whichever encoding."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import IO

from collector.model.plugin import DAMAGED_GZIP, InputError, Notice, encoding_of, unzipped

_CHUNK = 1 << 16
# The codecs that are detected by a byte order mark.
_MARKED = ("utf-8-sig", "utf-16", "utf-32")
_CODE_PAGE_NAMES = {"cp1252": "Windows-1252", "cp932": "Shift-JIS"}
_FOREIGN_FORMATS = {
    b"PK\x03\x04": "a ZIP archive or an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1\x15": "a Parquet file",
    b"Obj\x01": "an Avro file",
    b"%PDF-": "a PDF document",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
}


@dataclass
class TextFile:
    path: Path
    given_encoding: str | None = None
    _has_lost_characters: bool = False

    @cached_property
    def encoding(self) -> str:
        """The given one, unless the file has a byte order mark; or else the detected one."""
        with self._bytes() as stream:
            start = stream.peek(8)
            for magic, what in _FOREIGN_FORMATS.items():
                if start.startswith(magic):
                    raise InputError(
                        f"{self.path} is {what}. Save it as CSV or JSON, plain or gzip."
                    )
            detected = encoding_of(iter(partial(stream.read, _CHUNK), b""))
        encoding = detected if detected in _MARKED else self.given_encoding or detected
        if encoding is None:
            raise InputError(
                f"{self.path} is binary, not text. Save it as CSV, JSON or SQL, in UTF-8."
            )
        return encoding

    def read(self) -> str:
        """The whole text, with Unix line ends."""
        return unix_lines("".join(self.lines()))

    def head(self, size: int) -> str:
        with self._text() as stream:
            return stream.read(size).removeprefix("\ufeff")

    def lines(self, longest: int = -1) -> Iterator[str]:
        """Lines with their own line ends. Files that were joined have a mark at each seam."""
        return chain.from_iterable(self._blocks(longest))

    def _blocks(self, longest: int) -> Iterator[list[str]]:
        with self._text() as stream:
            while block := stream.readlines(_CHUNK) if longest < 0 else [stream.readline(longest)]:
                if not block[0]:
                    return
                if not all(map(str.isascii, block)):
                    block = [self._checked(line).removeprefix("\ufeff") for line in block]
                yield block

    def notices(self) -> Iterator[Notice]:
        if not self.given_encoding and not self.encoding.startswith("utf"):
            name = _CODE_PAGE_NAMES.get(self.encoding, self.encoding)
            yield Notice(
                "assumed_encoding",
                f"{self.path} is not UTF-8, and was read as {name}. If its names look wrong, "
                "undo this sync with `lineage forget`, and give --encoding.",
            )
        if self._has_lost_characters:
            yield Notice(
                "lost_characters",
                f"{self.path} has damaged characters, which were read as \ufffd. "
                "If a name holds one, export the file again as UTF-8.",
            )

    def _checked(self, text: str) -> str:
        self._has_lost_characters |= "\ufffd" in text
        return text

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        encoding = self.encoding
        # A warehouse may cut a long text in the middle of a character.
        errors = "replace" if encoding.startswith("utf-8") else "strict"
        try:
            with self._bytes() as raw, io.TextIOWrapper(raw, encoding, errors, "") as stream:
                yield stream
        except UnicodeError:
            raise InputError(
                f"{self.path} is not valid {encoding}. Save it as UTF-8, or give --encoding."
            ) from None

    @contextmanager
    def _bytes(self) -> Iterator[io.BufferedReader | gzip.GzipFile]:
        try:
            with self.path.open("rb") as raw:
                yield unzipped(raw)
        except DAMAGED_GZIP:
            raise InputError(
                f"{self.path}: the gzip data is damaged or cut off. Export or download it again."
            ) from None
        except OSError as error:
            raise InputError(f"{self.path} cannot be read: {error.strerror or error}.") from None


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
