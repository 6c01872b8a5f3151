"""SQL of which some parts are known only when the job runs.

Each unknown part is replaced by UNKNOWN_NAME, so that the SQL parses. Whatever lineage then
contains that name is dropped.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from collector.analysis.python.state.values import UNKNOWN_TEXT
from collector.analysis.sql.masking import mask, shape_of
from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.syntax.cursor import Part
from collector.model.names import AssetName
from collector.model.steps import Branches, Step, TableSchema, Write

UNKNOWN_NAME = "zzunknownzz"
_AS_VALUE = re.compile(
    rf"(?i)((?:[=<>]|\b(?:IN\s*\(|LIKE|BETWEEN|LIMIT|OFFSET|INTERVAL|WHERE|AND|OR))\s*+)"
    rf"{UNKNOWN_TEXT}(?![\w.{UNKNOWN_TEXT}])"
)
_ALONE = re.compile(rf"(?<=\s){UNKNOWN_TEXT}(?=[\s;)]|$)")
_CLAUSES = re.compile(r"(?i)\b(SELECT|FROM|JOIN|WHERE|BY|UNION)\b")
_LOOK_BACK = 2000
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
    marked = sql.replace(UNKNOWN_TEXT, UNKNOWN_NAME)
    if not has_unknown_name(shape_of(marked, dialect)):
        return Filled(marked, matters=False, hides_columns=False)
    # Inside a quoted path, "day=0" would pass for a name, so a comment keeps UNKNOWN_NAME.
    marked = _AS_VALUE.sub(rf"\g<1>0/*{UNKNOWN_NAME}*/", sql)
    marked = _ALONE.sub(_without_further_conditions, marked).replace(UNKNOWN_TEXT, UNKNOWN_NAME)
    return Filled(marked, True, has_unknown_name(_AS_TABLE.sub("", shape_of(marked, dialect))))


def _without_further_conditions(unknown: re.Match[str]) -> str:
    """In `WHERE paid {more}`, nothing that may follow changes what the columns come from."""
    before = unknown.string[max(0, unknown.start() - _LOOK_BACK) : unknown.start()]
    clause = _CLAUSES.split(before)[-2:]
    is_in_where = clause[0].upper() == "WHERE" and clause[-1].count("(") >= clause[-1].count(")")
    return f"/*{UNKNOWN_NAME}*/" if is_in_where else unknown[0]


def shown(sql: str, dialect: str) -> str:
    masked = mask(sql.replace(UNKNOWN_TEXT, UNKNOWN_NAME), dialect)
    return masked.replace(UNKNOWN_NAME, "{…}").rstrip(";")


def has_unknown_name(thing: object) -> bool:
    return UNKNOWN_NAME in str(thing).lower()


def known_steps(steps: Iterable[Step], *, hides_columns: bool) -> Iterator[Step]:
    """The steps without the tables and columns that contain UNKNOWN_NAME."""
    for step in steps:
        if isinstance(step, Branches):
            arms = (tuple(known_steps(arm, hides_columns=hides_columns)) for arm in step.arms)
            yield Branches(tuple(arms))
        elif isinstance(step, Write) and not has_unknown_name(step.target):
            yield _known_write(step, hides_columns=hides_columns)
        elif not has_unknown_name(step):
            yield step


def _known_write(write: Write, *, hides_columns: bool) -> Write:
    is_plain = not hides_columns and not has_unknown_name(write.passthrough)
    schema = write.schema
    if schema and hides_columns:
        schema = TableSchema((), complete=False)
    return replace(
        write,
        sources=tuple(source for source in write.sources if not has_unknown_name(source)),
        columns=tuple(
            flow for flow in write.columns if not (hides_columns or has_unknown_name(flow))
        ),
        indirect=tuple(
            use for use in write.indirect if not (hides_columns or has_unknown_name(use))
        ),
        passthrough=write.passthrough if is_plain else (),
        schema=schema,
        all_sources=False,
        all_columns=False,
    )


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
