"""Which job and which piece of evidence a statement is, whatever it names anew on each run.

Dates and ids are known by their form. A counter or random letters are not: statements that
differ only in aliases and temporary tables take the job and the evidence of the first one seen.
"""

import re
from collections.abc import Container, Iterable, Iterator, Set
from dataclasses import replace
from typing import NamedTuple

from collector.model.flows import Flow, flow_of
from collector.model.keys import key_of
from collector.model.names import last_part
from collector.model.per_run import generated_parts, without_generated
from collector.model.records import Job
from collector.model.steps import Write, amended
from collector.store.changes import Changes
from collector.sync.cache.shapes import ParseKey
from collector.sync.catalog.tables import Table
from collector.sync.plan.outcomes import Outcome
from collector.sync.plan.rows import Row, as_fallback
from collector.sync.plan.source_cache import SourceCache
from collector.sync.sessions.state import PARSED

# A quoted name may hold the dashes of a UUID or a date.
_NAME = r"[\w$]++(?:-(?:\d|[a-fA-F][0-9a-fA-F]{3})\w*+)*+"
_WORD = re.compile(f"({_NAME})")
# Both start with one of two characters, which are searched for far faster than a name.
_AFTER_AS = re.compile(rf"""[a)](?:(?<=\))|(?<!\wa)s\s)\s*+["`]?({_NAME})""")
# The `t` of `t.a` and of `WITH t AS (`, in a text that is read backwards.
_BEFORE_DOT_OR_QUERY = re.compile(r"""[.(](?:(?<=\.)|\s*+sa\s++)["`]?([\w$][\w$-]*+)""")
# No tool generates a short alias of plain letters.
_MAY_BE_GENERATED = re.compile(r"(?!select$)(?:.{6}|.*[\d_])")
_MOST_KEPT_PARTS = 4


def words_of(names: Iterable[str]) -> set[str]:
    return set(_WORD.findall(" ".join(names).casefold()))


def without_passing_names(key: ParseKey, tables: Iterable[Table], lasting: Set[str]) -> str:
    """The shape without these tables' names and its aliases, except for the words in `lasting`."""
    return without_generated(_blanked(_text_of(key), _aliases_and_names(key, tables) - lasting))


def _text_of(key: ParseKey) -> str:
    return f"{key.text} {key.target.name}" if key.target else key.text


def _aliases_and_names(key: ParseKey, tables: Iterable[Table]) -> set[str]:
    text = key.text.casefold()
    aliases = set(_AFTER_AS.findall(text))
    for backwards in set(_BEFORE_DOT_OR_QUERY.findall(text[::-1])):
        aliases.add(_WORD.findall(backwards[::-1])[-1] if "-" in backwards else backwards[::-1])
    names = words_of([last_part(table.name.name) for table in tables])
    return names.union(filter(_MAY_BE_GENERATED.match, aliases))


def _blanked(text: str, words: Set[str]) -> str:
    pieces = _WORD.split(text)
    pieces[1::2] = ["#" if word.casefold() in words else word for word in pieces[1::2]]
    return "".join(pieces)


def _job_id(key: ParseKey, kept: Container[str]) -> str:
    target = key.target and key.target._replace(name=without_generated(key.target.name, kept))
    return ParseKey(without_generated(key.text, kept), key.database, key.schema, target).job_id


def _shape_job(job_id: str, namespace: str) -> Job:
    """The job of a statement that names no scheduler's job: its own shape."""
    return Job(f"statement.{job_id}", "statement", namespace)


def possible_jobs(key: ParseKey, namespace: str) -> list[Job]:
    """A failed statement is not parsed, so any id in it may belong to a real table's name."""
    parts = [part.lower() for part in generated_parts(_text_of(key))]
    choices = [(), parts, *([part] for part in list(dict.fromkeys(parts))[:_MOST_KEPT_PARTS])]
    ids = dict.fromkeys(_job_id(key, kept) for kept in choices)
    return [_shape_job(job_id, namespace) for job_id in ids]


class _Draft(NamedTuple):
    row: Row
    outcome: Outcome
    # Of its shape, and of the shape before any USE, which names the job: a failed row has no other.
    job_ids: str
    # Its aliases and temporary tables, and the key that its job's runs share, if it has any.
    passing: Set[str]
    job_signature: int | None


def add_flows(cache: SourceCache, rows: Iterable[tuple[Row, Outcome]], changes: Changes) -> None:
    """Gives each outcome the flow of its rows. `changes` keeps what was seen first."""
    new: dict[tuple[object, ...], _Draft] = {}
    for row, outcome in rows:
        key = row.provenance, row.job
        if key not in outcome.flows and (outcome, key) not in new:
            new[outcome, key] = _draft(cache.source.name, row, outcome)
    drafts = list(new.values())

    def first_seen(offered: list[tuple[int | None, str]]) -> Iterator[str]:
        stored = cache.stored.texts({signature for signature, _ in offered if signature})
        for signature, value in offered:
            if signature:
                value = changes.texts.setdefault(signature, stored.get(signature, value))
            yield value

    job_ids = first_seen([(draft.job_signature, draft.job_ids) for draft in drafts])
    flows = [_flow(cache, draft, *ids.split()) for draft, ids in zip(drafts, job_ids, strict=True)]
    keys = first_seen([(signature, str(flow.key)) for flow, signature in flows])
    for (row, outcome, *_), (flow, _), flow_key in zip(drafts, flows, keys, strict=True):
        is_first = flow_key == str(flow.key)
        outcome.flows[row.provenance, row.job] = (
            flow if is_first else replace(flow, key=int(flow_key))
        )


def _draft(source: str, row: Row, outcome: Outcome) -> _Draft:
    key, writes = outcome.shape.parse_key, outcome.writes
    names = {name.label for write in writes for name in (write.target, *write.sources)}
    names.update(dropped.name.label for dropped in outcome.dropped)
    # An id in the name of a real table tells one job from another.
    kept = {part.lower() for part in generated_parts(" ".join(names))}
    job_id = _job_id(key, kept)
    job_ids = f"{job_id} {job_id if row.parse_key == key else _job_id(row.parse_key, kept)}"
    if not (key.text and writes):
        return _Draft(row, outcome, job_ids, set(), None)
    used = *outcome.crossed, *(table for table, _ in outcome.temps)
    # A temporary table with a name as short as t1 was named by a person.
    temps = [t for t in used if t in row.work_tables or len(last_part(t.name.name)) > len("t1")]
    if passing := _aliases_and_names(key, temps):
        columns = {c for w in writes for f in w.columns for c in (f.source_column, f.target_column)}
        passing -= words_of(names | columns)
    if not passing:
        return _Draft(row, outcome, job_ids, passing, None)
    text = without_generated(_blanked(_text_of(key), passing), kept)
    signature = key_of(source, "job", text, key.database or "", key.schema or "", *sorted(names))
    return _Draft(row, outcome, job_ids, passing, signature)


def _flow(cache: SourceCache, draft: _Draft, job_id: str, name: str) -> tuple[Flow, int | None]:
    """The flow, and the key that it shares with those that differ only in passing names."""
    (row, outcome, _, passing, _), source = draft, cache.source
    key, job = outcome.shape.parse_key, row.job
    writes = outcome.writes + outcome.in_place
    written = next((w.target for w in writes if w.sources or w.columns or w.own_uses), None)
    if written is None and not outcome.problems:
        job = None
    elif job is None and row.reporter == PARSED:
        verb = "".join(key.text.split(None, 1)[:1]).upper()
        label = written and f"{verb if verb.isalpha() else 'Write'} {written.label}"
        job = _shape_job(name, source.namespace)._replace(label=label)
    provenance = as_fallback(row.provenance) if outcome.fallback else row.provenance
    flow = flow_of(source.name, job_id, provenance, writes, outcome.dropped, job)
    if not passing or not any(f.expression for w in outcome.writes for f in w.columns):
        return flow, None
    writes = tuple(_without_words(write, passing) for write in writes)
    return flow, flow_of(source.name, f"{job_id} #", provenance, writes, outcome.dropped, job).key


def _without_words(write: Write, words: Set[str]) -> Write:
    columns = (
        flow._replace(expression=_blanked(flow.expression, words)) if flow.expression else flow
        for flow in write.columns
    )
    return amended(write, columns=tuple(columns))
