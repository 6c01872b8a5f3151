"""SQL of which some parts are known only when a script or a job runs.

Each unknown part gets a stand-in, so that the SQL parses. Lineage that holds one is dropped.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from collector.model.reads import TableRead
from collector.model.steps import Branches, Read, Step, TableSchema, Write

# Stands in a string for a part that is not known.
UNKNOWN_TEXT = "\ue000"
UNKNOWN_NAME = "zzunknownzz"

_ENDS = rf"{UNKNOWN_TEXT}(?![\w.{UNKNOWN_TEXT}])"
_AS_VALUE = re.compile(
    rf"(?i)((?:[=<>]|\b(?:IN\s*\(|LIKE|BETWEEN|LIMIT|OFFSET|INTERVAL|WHERE|AND|OR))\s*+){_ENDS}"
)
_AS_OPERAND = re.compile(rf"([-+*/(,]\s*+){_ENDS}")
_ALONE = re.compile(rf"(?<=\s){UNKNOWN_TEXT}(?=[\s;)]|$)")
_IN_STAGE_PATH = re.compile(
    rf"""(@[\w."$%]++/(?:[^\s'/{UNKNOWN_TEXT}]*+/)*+)[^\s'{UNKNOWN_TEXT}]*+{UNKNOWN_TEXT}[^\s');]*+"""
)
_CLAUSES = re.compile(r"(?i)\b(SELECT|FROM|JOIN|WHERE|BY|UNION)\b")
_INSERT = re.compile(r"(?i)\s*+INSERT\s++INTO\s++[^\s(]++\s*+\(")
_STAR = re.compile(r"(?i)\*\s*+(?:,|FROM\b|EXCEPT\b|EXCLUDE\b)")
_LOOK_BACK = 2000
# Inside a quoted path, "day=0" would pass for a name, so a comment keeps UNKNOWN_NAME.
_COMMENT = f"/*{UNKNOWN_NAME}*/"
_Item = TypeVar("_Item")


def named(sql: str) -> str:
    return sql.replace(UNKNOWN_TEXT, UNKNOWN_NAME)


def with_stand_ins(sql: str) -> str:
    """0 for an unknown value, nothing for further conditions, and UNKNOWN_NAME for the rest."""
    sql = _IN_STAGE_PATH.sub(r"\1", sql)
    sql = _AS_VALUE.sub(rf"\g<1>0{_COMMENT}", sql)
    sql = _AS_OPERAND.sub(_operand, sql)
    # In `WHERE paid {more}`, nothing that may follow changes what the columns come from.
    return named(_ALONE.sub(lambda part: _COMMENT if _clause_of(part) == "WHERE" else part[0], sql))


def _operand(part: re.Match[str]) -> str:
    """A select item is one value if INSERT lists its columns, as a wrong count would show."""
    clause, sql = _clause_of(part), part.string
    is_item = clause == "SELECT" and _INSERT.match(sql) and not _STAR.search(sql)
    return f"{part[1]}0{_COMMENT}" if is_item or clause == "WHERE" else part[0]


def _clause_of(part: re.Match[str]) -> str:
    """The first word of the clause that holds it. Empty after a subquery."""
    before = part.string[max(0, part.start() - _LOOK_BACK) : part.start()]
    clause = _CLAUSES.split(before)[-2:]
    return clause[0].upper() if clause[-1].count("(") >= clause[-1].count(")") else ""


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
        elif isinstance(step, Read):
            named = (read for read in step.tables if not has_unknown_name(read.table))
            yield replace(step, tables=tuple(TableRead(read.table, (), True) for read in named))
        elif not has_unknown_name(step):
            yield step


def _known_write(write: Write, *, hides_columns: bool) -> Write:
    def known(items: tuple[_Item, ...]) -> tuple[_Item, ...]:
        return tuple(item for item in items if not (hides_columns or has_unknown_name(item)))

    is_plain = not hides_columns and not has_unknown_name(write.passthrough)
    schema = write.schema
    if schema and hides_columns:
        schema = TableSchema((), complete=False)
    return replace(
        write,
        sources=tuple(source for source in write.sources if not has_unknown_name(source)),
        columns=known(write.columns),
        indirect=known(write.indirect),
        fields=known(write.fields),
        field_uses=known(write.field_uses),
        sourceless=known(write.sourceless),
        windows=known(write.windows),
        passthrough=write.passthrough if is_plain else (),
        schema=schema,
        all_sources=False,
        all_columns=False,
    )
