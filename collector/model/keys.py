"""Stable 64-bit keys. Stores hold them, so the way they are made must never change."""

import json
import struct
from collections.abc import Callable
from hashlib import blake2b

import orjson

from collector.model.names import AssetName
from collector.model.records import Job

# Copying one is quicker than making one.
_BLANK = blake2b(digest_size=8)
_as_signed = struct.Struct(">q").unpack


def key_of(*parts: str) -> int:
    hasher = _BLANK.copy()
    hasher.update("\x1f".join(parts).encode("utf-8", "surrogatepass"))
    key: int = _as_signed(hasher.digest())[0]
    return key


def keys_after(first: str) -> Callable[[str], int]:
    """`key_of(first, …)` for many second parts."""
    started = _BLANK.copy()
    started.update(f"{first}\x1f".encode("utf-8", "surrogatepass"))

    def key(second: str) -> int:
        hasher = started.copy()
        hasher.update(second.encode("utf-8", "surrogatepass"))
        found: int = _as_signed(hasher.digest())[0]
        return found

    return key


def asset_key(name: AssetName) -> int:
    return key_of(name.namespace, name.name)


def job_key(job: Job) -> int:
    return key_of(job.namespace, job.name)


def storable(text: str) -> str:
    """The text without NULs and lone surrogates, which databases refuse."""
    if text.isascii() and "\0" not in text:
        return text
    return text.replace("\0", "\ufffd").encode("utf-8", "replace").decode()


def storable_json(value: object) -> str:
    """Named tuples become lists."""
    try:
        return orjson.dumps(value, default=tuple).decode()
    except TypeError:
        return storable(json.dumps(value, ensure_ascii=False, separators=(",", ":")))
