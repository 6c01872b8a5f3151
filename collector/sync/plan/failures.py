"""Matching a failed statement to its job, when that names a table by a counter or random letters.

A failed statement is not parsed. Each table that it may name is blanked in turn, and the rest is
looked up among the statements that succeeded with a temporary table in that place.
"""

import re
from collections.abc import Iterable, Mapping, Set

from collector.model.flows import RunReport
from collector.model.keys import key_of
from collector.model.names import last_part
from collector.model.per_run import looks_generated
from collector.sync.cache.shapes import ParseKey
from collector.sync.plan.builder import PlanBuilder
from collector.sync.plan.identity import words_of
from collector.sync.plan.replay import Played

_TABLE = re.compile(r"""(?i)\b(?:from|join|using|with|table)\s++([\w$."`-]++)""")
_MOST_TRIED = 12


def match_failures(
    builder: PlanBuilder, failures: Mapping[ParseKey, list[RunReport]], succeeded: Iterable[Played]
) -> None:
    """Adds the failed runs to the jobs that they match. `succeeded` has a row of each flow."""
    cache, changes = builder.cache, builder.changes

    def signature(key: ParseKey, words: Set[str]) -> int:
        parts = ("#" if part in words else part for part in re.split(r"(\W+)", key.text.casefold()))
        return key_of(cache.source.name, "failure", *parts, key.database or "", key.schema or "")

    for row, outcome, _, _ in succeeded:
        job = outcome.flows[row.provenance, row.job].job
        names = (last_part(table.name.name) for table in outcome.crossed)
        words = words_of(name for name in names if not looks_generated(name))
        if words and job and not row.job:
            changes.texts[signature(row.parse_key, words)] = job.name

    wanted = {}
    for shape in cache.shapes_of(failures):
        key, tables = shape.parse_key, cache.tables.named(shape.words, shape.context)
        words = words_of(map(last_part, _TABLE.findall(key.text)))
        words -= words_of(last_part(table.name.name) for table in tables if table.listed)
        alone = ({word} for word in sorted(words)[:_MOST_TRIED])
        wanted[key] = {signature(key, each) for each in (words, *alone) if each}
    stored = cache.stored.texts(set[int]().union(*wanted.values()))
    for key, signatures in wanted.items():
        for name in {changes.texts.get(each) or stored.get(each, "") for each in signatures}:
            for run in failures[key] if name else ():
                changes.runs.append(run._replace(job=run.job._replace(name=name)))
