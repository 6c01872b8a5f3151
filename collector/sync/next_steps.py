"""The one or two things that would gain a sync of files the most edges."""

from collections import Counter
from collections.abc import Iterator

from collector.model.problems import ProblemCode
from collector.sync.report import Report
from collector.sync.sources import Source

_MOST_STEPS = 2
_MOST_VARIABLES = 6
# A statement without its tables has lost more than one without some columns.
_TABLE_WEIGHT = 3
_WANT_COLUMNS = (
    ProblemCode.UNKNOWN_COLUMNS,
    ProblemCode.AMBIGUOUS_COLUMN,
    ProblemCode.ASSUMED_TARGET_COLUMNS,
)


def next_steps(report: Report, source: Source) -> list[str]:
    gains = Counter(dict(_steps(report, source)))
    return [step for step, gain in gains.most_common(_MOST_STEPS) if gain]


def _steps(report: Report, source: Source) -> Iterator[tuple[str, int]]:
    """Each step with its gain. No step asks for what was given."""
    problems = {problem.code: problem for problem in report.problems}
    rows = Counter({code: problem.rows for code, problem in problems.items()})
    given, type_ = source.settings.connector_keys, source.settings.type
    unlisted = max(rows[code] for code in _WANT_COLUMNS)
    lacking = f"columns are missing for {_counted(unlisted, 'statement')}"
    if type_ == "dbt":
        if any(notice.code == "not_compiled" for notice in report.notices):
            yield "Run `dbt compile`: some models have no compiled SQL.", report.read
        yield f"Run `dbt docs generate`, which lists the tables' columns: {lacking}.", unlisted
    if type_ != "files":
        return
    if names := [name for name, _ in report.costliest_variables[:_MOST_VARIABLES]]:
        options = " ".join(f"--var {name}=VALUE" for name in names)
        count = rows[ProblemCode.UNSET_VARIABLE]
        yield (
            f"Give {options}: values are missing in {_counted(count, 'statement')}.",
            (count * _TABLE_WEIGHT),
        )
    if count := rows[ProblemCode.NO_TARGET]:
        option = "--" + problems[ProblemCode.NO_TARGET].message.rpartition(" --")[2]
        verb = "Change the rule, perhaps to" if given.get("target_from_path") else "Give"
        step = (
            f"{verb} {option}: no table is named for the bare query in {_counted(count, 'file')}."
        )
        yield step, count * _TABLE_WEIGHT
    if count := report.short_names:
        missing = [f"--{key}" for key in ("database", "schema") if not given.get(key)]
        step = f"Give {' and '.join(missing)}: names are short in {_counted(count, 'statement')}."
        yield step, count * _TABLE_WEIGHT * bool(missing)
    if given.get("columns"):
        yield f"Add the tables that `lineage problems` names to --columns: {lacking}.", unlisted
    else:
        yield f"Give --columns, an export of INFORMATION_SCHEMA.COLUMNS: {lacking}.", unlisted


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
