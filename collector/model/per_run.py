"""The parts of names and paths that a job makes anew on each run: dates, ids and partitions."""

import re
from collections.abc import Callable, Container
from string import digits, hexdigits

_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_TIME = r"(?:[-_t ]?\d\d(?:(?:[-_:]|%3a)?\d\d){0,2}(?:\.?\d{3,9})?z?)?"
_DATE = rf"(?:{_YEAR}[-_.]{_MONTH}[-_.]{_DAY}|{_DAY}[-_]{_DAY}[-_]{_YEAR}){_TIME}"
UUID = r"[0-9a-f]{8}(?:[-_]?[0-9a-f]{4}){3}[-_]?[0-9a-f]{12}"
# A pattern that begins with one character's class is searched for several times as fast.
_SERIAL = re.compile(r"\d\d{5,}")
_GENERATED = re.compile(
    rf"{UUID}(?![a-z0-9])|(?<!\d){_DATE}(?!\d)"
    # Hex, but not plain digits, which are a serial.
    r"|(?<![a-z0-9])(?=[a-f]*+\d)(?=\d*+[a-f])[0-9a-f]{8,}+(?![a-z0-9])"
    r"|(?<=SNOWPARK_TEMP_)\w++",
    re.IGNORECASE,
)
# A quick test: each of those but Snowpark's begins like this.
_DIGITS_OR_HEX = re.compile(r"[\da-fA-F][\da-fA-F][-_.\da-fA-F]{6}")

_ANY_DATE = re.compile(
    rf"(?<![a-z0-9])(?:{_DATE}|{_YEAR}{_MONTH}{_DAY}{_TIME})(?![a-z0-9])", re.IGNORECASE
)
_PER_RUN_FOLDERS = re.compile(
    # table=orders is written like a partition, but tells datasets apart.
    r"(?<![^/])(?:(?!(?:table|table_name|dataset|entity|topic|schema|database|db|env)=)"
    r"[a-z_]\w*+(?:=|%3d)[^/]*+"
    rf"|{_YEAR}/(?:0?[1-9]|1[0-2])(?:/\d\d?){{0,3}}|{_YEAR}-{_MONTH}(?:/\d\d)?"
    rf"|(?:{_DATE}|{_YEAR}{_MONTH}{_DAY}{_TIME})(?:/\d\d){{0,2}}|1\d{{9}}(?:\d{{3}})?)(?![^/])",
    re.IGNORECASE,
)
_PART_FILE = rf"/(?:part[-_.*\d]|data_\d|\d++[_.]|{UUID}\.)[^/]*+$"
# A last run of such folders, with the files in them that have no name of their own.
_TAIL = re.compile(rf"(?:(?:^|/)\0)++(?:/\*[^/]*+|/data\.\w++|{_PART_FILE})?/?$", re.IGNORECASE)
# Any other folder with a UUID for a name may be a tenant's, or a managed table's.
_RUN_FOLDER = re.compile(rf"(?<=\0/){UUID}(?![^/])", re.IGNORECASE)
_RUN_ID = re.compile(
    rf"(?:(?<=run[-_])|(?<=batch[-_])|(?<=load[-_])){UUID}|{UUID}(?=\.[^/]*$)", re.IGNORECASE
)
_PATH_IN_SQL = re.compile(r"""(?:@[\w$.%~"]++|://[^/\s'"`]*+|dbfs:|(?<=['"`]))(/[^\s'"`;,()]*+)""")


def _may_have(characters: str, length: int) -> Callable[[str], bool]:
    """A test for so many of these characters in a row, which is far quicker than a search."""
    marks, run = bytes(chr(code) in characters for code in range(256)), b"\1" * length
    return lambda text: not text.isascii() or run in text.encode().translate(marks)


may_have_serial, _may_have_id = _may_have(digits, 6), _may_have(hexdigits + "-_.", 8)


def without_partitions(path: str) -> str:
    """The dataset that a path belongs to.

    rides/day=5/part-0.csv is rides, but out/2026-12-21/users is out/*/users, apart from orders.
    """
    marked = _TAIL.sub("", _RUN_FOLDER.sub("\0", _PER_RUN_FOLDERS.sub("\0", path)))
    marked = _RUN_ID.sub("*", marked)
    return _ANY_DATE.sub("*", re.sub(r"\0(?:/\0)*", "*", marked))


def without_serials(text: str) -> str:
    return _SERIAL.sub("#", text) if may_have_serial(text) else text


def _may_be_generated(text: str) -> bool:
    has_id = _may_have_id(text) and _DIGITS_OR_HEX.search(text) is not None
    return has_id or "snowpark_temp_" in text.lower()


def generated_parts(text: str) -> list[str]:
    """Its dates, UUIDs and hex ids."""
    return _GENERATED.findall(text) if _may_be_generated(text) else []


def looks_generated(name: str) -> bool:
    return bool(_SERIAL.search(name) or generated_parts(name))


def without_generated(sql: str, kept: Container[str] = ()) -> str:
    """SQL with # for what changes from run to run, except the lower-case parts in `kept`."""
    sql = _PATH_IN_SQL.sub(_blank_path, sql) if "/" in sql else sql
    if _may_be_generated(sql):
        sql = _GENERATED.sub(lambda found: found[0] if found[0].lower() in kept else "#", sql)
    return without_serials(sql)


def _blank_path(found: re.Match[str]) -> str:
    path, folders = _PER_RUN_FOLDERS.subn(_blank_folder, found[1])
    if folders:
        path = re.sub(_PART_FILE, "/#", path, flags=re.IGNORECASE)
    return found[0].removesuffix(found[1]) + path


def _blank_folder(found: re.Match[str]) -> str:
    key, sign, _ = found[0].rpartition("=")
    return f"{key}{sign}#"
