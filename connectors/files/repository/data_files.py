"""Tells the exports that lie among code from a repository's own data."""

import re
from pathlib import PurePosixPath

from collector.model.plugin import InputError
from connectors.files.decoding import TextFile

_TEST_FOLDER = re.compile(r"(?i)_*(?:tests?|fixtures?|test[_-]?data|mocks?|seeds?)_*")
_EXPORT_NAME = re.compile(r"(?i)^(?:query_?)?history\b|columns\.")
_HEAD = 1 << 18
# A field that starts as a statement does, perhaps after a comment.
_STATEMENT = re.compile(
    r"""(?im)(?:^|["',;|\t]|\*/|\\n)[ (]*+(?:SELECT\s|WITH\s++\w++\s++AS\b|CALL\s++[\w.`]++\("""
    r"|(?:INSERT|MERGE|COPY)\s++(?:INTO|OVERWRITE)\s|CREATE\s[\w ]{0,40}(?:TABLE|VIEW)\s"
    r"|UPDATE\s++\S++\s++SET\s|DELETE\s++FROM\s)"
)
_EXPORT_HEADING = re.compile(
    r"(?i)\b(?:(?:query|statement)[_ ]?(?:text|id)|(?:view|routine)[_ ]?definition"
    r"|routine[_ ]?name|table[_ ]?schema)\b"
)


def is_for_tests(name: str) -> bool:
    """`name` is its path below the folder that was given."""
    return any(map(_TEST_FOLDER.fullmatch, PurePosixPath(name).parts[:-1]))


def looks_exported(file: TextFile) -> bool:
    """A heading such as `query` is not enough: a list of search terms has one too."""
    if _EXPORT_NAME.search(file.path.name):
        return True
    try:
        head = file.head(_HEAD)
    except InputError:
        # Cut short, as by a download that broke off.
        return file.path.suffix == ".gz"
    return bool(_EXPORT_HEADING.search(head) or _STATEMENT.search(head))
