"""Text out of bytes, as people save it."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable
from itertools import chain, islice

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# A few accented names are too little to tell more code pages apart: café would be read as cp437.
_CODE_PAGES = ("cp1252", "cp932")
# The second byte of a Shift-JIS character may be any from "@" up.
_WORD = re.compile(rb"[@-\xff]+")
_MOST_CHUNKS = 8

DAMAGED_GZIP = (EOFError, zlib.error, gzip.BadGzipFile)


def unzipped(stream: io.BufferedReader) -> io.BufferedReader | gzip.GzipFile:
    """The stream's content, whether or not it is gzipped."""
    return gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(b"\x1f\x8b") else stream


def text_of(data: bytes, errors: str = "strict") -> str:
    """The text of a whole file. `errors` is as for `bytes.decode`."""
    return data.decode(encoding_of([data]) or "utf-8", errors)


def encoding_of(chunks: Iterable[bytes]) -> str | None:
    """The name of the codec that reads these bytes, or None if they are not text."""
    sample = _sample(chunks)
    if not sample:
        return "utf-8"
    # It takes longer to load than most commands take to run.
    import chardet

    found = chardet.detect(sample, include_encodings=_UNICODE + _CODE_PAGES, compat_names=False)
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def _sample(chunks: Iterable[bytes]) -> bytes:
    """The distinct words that are not plain ASCII.

    No option of chardet does this. It scores only the first 16 KB, whatever `max_bytes` is, and
    rules out Shift-JIS where a few characters repeat, as a table's name does in a history.
    """
    rest = iter(chunks)
    first = next(rest, b"")
    if b"\0" in first[:2048]:
        # Wide characters cannot be cut into words.
        return first
    not_ascii = (chunk for chunk in chain([first], rest) if not chunk.isascii())
    telling = b"".join(islice(not_ascii, _MOST_CHUNKS))
    sample = b" ".join(w for w in dict.fromkeys(_WORD.findall(telling)) if not w.isascii())
    # Only where a chunk ends inside a word may its last byte pass for half a character.
    return sample + b" " if sample and telling[-1:].isascii() else sample
