"""SQL of which some parts are known only when the job runs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from collector.analysis.python.values import HOLE
from collector.analysis.sql.masking import mask, shape_of
from collector.model.steps import Branches, Step, TableSchema, Write

MARK = "zzunknownzz"
_AS_VALUE = re.compile(
    rf"(?i)((?:[=<>]|\b(?:IN\s*\(|LIKE|BETWEEN|LIMIT|OFFSET|INTERVAL|WHERE|AND|OR))\s*+)"
    rf"{HOLE}(?![\w.{HOLE}])"
)
_ALONE = re.compile(rf"(?<=\s){HOLE}(?=[\s;)]|$)")
_CLAUSES = re.compile(r"(?i)\b(SELECT|FROM|JOIN|WHERE|BY|UNION)\b")
_LOOK_BACK = 2000
_AS_TABLE = re.compile(
    r"(?i)\b(?:FROM|JOIN|INTO|TABLE|VIEW|USING|UPDATE|EXISTS|OVERWRITE)\s++[\w.`\"$-]++"
)


class Filled(NamedTuple):
    sql: str
    # False when every hole is in a comment or in a literal that names nothing.
    matters: bool
    hides_columns: bool


def filled(sql: str, dialect: str) -> Filled:
    """SQL that parses, with a mark in every name that is not known."""
    if HOLE not in sql:
        return Filled(sql, matters=False, hides_columns=False)
    marked = sql.replace(HOLE, MARK)
    if not is_marked(shape_of(marked, dialect)):
        return Filled(marked, matters=False, hides_columns=False)
    # Inside a quoted path, "day=0" would pass for a name, so the mark stays in a comment.
    marked = _AS_VALUE.sub(rf"\g<1>0/*{MARK}*/", sql)
    marked = _ALONE.sub(_without_further_conditions, marked).replace(HOLE, MARK)
    return Filled(marked, True, is_marked(_AS_TABLE.sub("", shape_of(marked, dialect))))


def _without_further_conditions(hole: re.Match[str]) -> str:
    """In `WHERE paid {more}`, nothing that may follow changes what the columns come from."""
    before = hole.string[max(0, hole.start() - _LOOK_BACK) : hole.start()]
    clause = _CLAUSES.split(before)[-2:]
    is_in_where = clause[0].upper() == "WHERE" and clause[-1].count("(") >= clause[-1].count(")")
    return f"/*{MARK}*/" if is_in_where else hole[0]


def shown(sql: str, dialect: str) -> str:
    masked = mask(sql.replace(HOLE, MARK), dialect)
    return masked.replace(MARK, "{…}").rstrip(";")


def is_marked(thing: object) -> bool:
    return MARK in str(thing).lower()


def certain(steps: Iterable[Step], *, hides_columns: bool) -> Iterator[Step]:
    """The steps without whatever rests on a mark."""
    for step in steps:
        if isinstance(step, Branches):
            arms = (tuple(certain(arm, hides_columns=hides_columns)) for arm in step.arms)
            yield Branches(tuple(arms))
        elif isinstance(step, Write) and not is_marked(step.target):
            yield certain_write(step, hides_columns=hides_columns)
        elif not is_marked(step):
            yield step


def certain_write(write: Write, *, hides_columns: bool) -> Write:
    is_plain = not hides_columns and not is_marked(write.passthrough)
    schema = write.schema
    if schema and hides_columns:
        schema = TableSchema((), complete=False)
    return replace(
        write,
        sources=tuple(source for source in write.sources if not is_marked(source)),
        columns=tuple(flow for flow in write.columns if not (hides_columns or is_marked(flow))),
        indirect=tuple(use for use in write.indirect if not (hides_columns or is_marked(use))),
        passthrough=write.passthrough if is_plain else (),
        schema=schema,
        all_sources=False,
        all_columns=False,
    )
