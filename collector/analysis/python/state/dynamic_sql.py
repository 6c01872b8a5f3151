"""A job's SQL of which some parts, or some temporary views, are known only when it runs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from collector.analysis.sql.masking import mask, shape_of
from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.syntax.cursor import Part
from collector.analysis.sql.unknown_parts import (
    UNKNOWN_NAME,
    UNKNOWN_TEXT,
    has_unknown_name,
    named,
    with_stand_ins,
)
from collector.model.names import AssetName

_AS_TABLE = re.compile(
    r"(?i)\b(?:FROM|JOIN|INTO|TABLE|VIEW|USING|UPDATE|EXISTS|OVERWRITE)\s++[\w.`\"$-]++"
)


class Filled(NamedTuple):
    sql: str
    # False when every unknown part is in a comment or in a literal that names nothing.
    matters: bool
    hides_columns: bool


def filled(sql: str, dialect: str) -> Filled:
    """SQL that parses, with UNKNOWN_NAME in place of each unknown part."""
    if UNKNOWN_TEXT not in sql:
        return Filled(sql, matters=False, hides_columns=False)
    marked = named(sql)
    if not has_unknown_name(shape_of(marked, dialect)):
        return Filled(marked, matters=False, hides_columns=False)
    marked = with_stand_ins(sql)
    return Filled(marked, True, has_unknown_name(_AS_TABLE.sub("", shape_of(marked, dialect))))


def shown(sql: str, dialect: str) -> str:
    masked = mask(named(sql), dialect)
    return masked.replace(UNKNOWN_NAME, "{…}").rstrip(";")


class JobSession(Session):
    """A job's SQL session, in which code that cannot be followed may have made temporary views."""

    # A view was made under an unknown name, so any bare name may mean it.
    has_nameless_view = False
    # Another file may have made views. A bare name that is no known table may mean one.
    ran_unseen_code = False
    # How many names in queries were given up for either reason.
    unresolved_names = 0

    def as_named(self, parts: Sequence[Part]) -> AssetName:
        return super().existing(parts, queried=True)

    def may_be_unseen_view(self, parts: Sequence[Part]) -> bool:
        if not (self.has_nameless_view or self.ran_unseen_code):
            return False
        if len(parts) > 1 or "." in parts[0].text or self.is_temp(name := self.as_named(parts)):
            return False
        is_known = name in self.state.tables or self.columns_of(name) is not None
        return self.has_nameless_view or not is_known

    def existing(self, parts: Sequence[Part], *, queried: bool = False) -> AssetName:
        if queried and self.may_be_unseen_view(parts):
            self.unresolved_names += 1
            parts = [Part(UNKNOWN_NAME)]
        return super().existing(parts, queried=queried)
