"""What a job is given when it runs: widgets and `spark.conf` keys, which `--var` fills."""

import re

from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import MISSING, Call, External, Value, as_text, is_text
from collector.analysis.sql.unknown_parts import UNKNOWN_TEXT

_GETTERS = re.compile(r"(?:^|\.)(?:widgets\.get|getArgument|conf\.get|getConf\(\)\.get)$")
_FIELD = re.compile(r"\$\{([^{}\n]*)\}|\{\{([^{}\n]*)\}\}|\{[A-Za-z_]\w*\}")
_IDENTIFIER = re.compile(r"(?i)\bIDENTIFIER\s*+\([^()]*+\)")
_MARKER = re.compile(r"(?<![:\w]):([A-Za-z_]\w*+)")


def call(job: JobState, callee: External, given: Call) -> Value:
    """MISSING if the call is about no parameter."""
    key = given.get(0, "name", "key")
    if callee.path.endswith(".conf.set") and is_text(key):
        job.memory.set((0, f"conf {key}"), given.get(1, "value"))
        return None
    if not _GETTERS.search(callee.path) or "dag_run" in callee.path or "airflow" in callee.path:
        return MISSING
    return job.variable(key) if "widgets" in callee.path else _setting(job, key)


def _setting(job: JobState, key: Value) -> Value:
    own = job.memory.get((0, f"conf {as_text(key)}"))
    return job.variable(key) if own is MISSING else own


def filled(job: JobState, sql: Value) -> Value:
    """A SQL cell with the values of its `${name}` and `IDENTIFIER(:name)`, or unknown parts."""

    def field(found: re.Match[str]) -> str:
        name = (found[1] or found[2] or "").strip()
        return as_text(_setting(job, name)) if re.fullmatch(r"[\w.:-]+", name) else UNKNOWN_TEXT

    def marker(found: re.Match[str]) -> str:
        value = job.variable(found[1])
        return f"'{value}'" if is_text(value) and "'" not in value else found[0]

    if not isinstance(sql, str):
        return sql
    return _IDENTIFIER.sub(lambda found: _MARKER.sub(marker, found[0]), _FIELD.sub(field, sql))
