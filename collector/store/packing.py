"""The packed values of the tables of reads, where a row for each read would cost too much."""

import sys
from array import array
from collections.abc import Iterable, Iterator

DAY = 86_400_000_000
# Shorter rows cost more in keys, and longer ones leave more of each page empty.
DAYS_A_ROW = 16
# The ledger keeps six bytes of each key, and compares it with a few days' reads only.
KEY_MASK = 2**48 - 1
_MILLISECOND = 1000
_NEW_SYNC = 0

# A sync's id, a reader's id, the time of a day's last read, and how many reads the sync added.
Total = tuple[int, int, int, int]


def pack_totals(totals: Iterable[Total], first_day: int) -> bytes:
    """Varints: reader, time and count; or 0 and the sync of those that follow.

    The time is in milliseconds, doubled. It is odd if a count follows, and else the count is 1.
    Packed values may be joined end to end.
    """
    numbers: list[int] = []
    start, sync = first_day * DAY, None
    for sync_id, reader_id, last_at, reads in totals:
        if sync_id != sync:
            numbers += _NEW_SYNC, sync_id
            sync = sync_id
        time = (last_at - start) // _MILLISECOND * 2
        numbers += (reader_id, time) if reads == 1 else (reader_id, time + 1, reads)
    return pack_numbers(numbers)


def unpack_totals(packed: bytes, first_day: int) -> Iterator[Total]:
    numbers, start, sync_id = iter(unpack_numbers(packed)), first_day * DAY, 0
    for number in numbers:
        if number == _NEW_SYNC:
            sync_id = next(numbers)
        else:
            time, has_count = divmod(next(numbers), 2)
            reads = next(numbers) if has_count else 1
            yield sync_id, number, start + time * _MILLISECOND, reads


def pack_numbers(numbers: Iterable[int]) -> bytes:
    packed = bytearray()
    for number in numbers:
        left = number
        while left > 0x7F:
            packed.append(left & 0x7F | 0x80)
            left >>= 7
        packed.append(left)
    return bytes(packed)


def unpack_numbers(packed: bytes) -> list[int]:
    numbers, number, shift = [], 0, 0
    for byte in bytes(packed):
        if byte > 0x7F:
            number |= (byte & 0x7F) << shift
            shift += 7
        else:
            numbers.append(number | byte << shift)
            number = shift = 0
    return numbers


def pack_keys(keys: Iterable[int]) -> bytes:
    """Six bytes for each, lowest first."""
    packed = bytearray(_little_endian(array("Q", keys)))
    del packed[7::8]
    del packed[6::7]
    return bytes(packed)


def unpack_keys(packed: bytes) -> "array[int]":
    wide = bytearray(len(packed) // 6 * 8)
    for place in range(6):
        wide[place::8] = packed[place::6]
    return _little_endian(array("Q", wide))


def _little_endian(keys: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        keys.byteswap()
    return keys
