"""The job that a run belongs to."""

import re

from collector.exchange.openlineage.facts import Facts, Topic
from collector.exchange.openlineage.queries import sql_of
from collector.model.keys import key_of
from collector.model.records import Job

ANY_TOOL = "openlineage"
_TRINO_QUERY_ID = r"(?<!\d)\d{8}_\d{6}_\d{5}_[a-z0-9]{5}"
# A shorter id could be part of a name by chance.
_SHORTEST_ID = 12


def job_as_sent(facts: Facts) -> Job | None:
    if not facts.value(Topic.JOB):
        return None
    namespace, name = facts.value(Topic.JOB)
    kind, owner = facts.text(Topic.TOOL) or ANY_TOOL, facts.text(Topic.OWNER)
    return Job(name, kind, namespace, owner=owner, parent=facts.text(Topic.PARENT))


def job_of(facts: Facts, run_id: str | None) -> Job | None:
    """Where the name holds the id of one query or run, the statement takes the id's place."""
    job = job_as_sent(facts)
    if job is None:
        return None
    name = job.name
    ids = [*re.findall(_TRINO_QUERY_ID, name), run_id or "", facts.text(Topic.QUERY_ID) or ""]
    for id_ in ids:
        if len(id_) >= _SHORTEST_ID and id_ in name:
            name = name.replace(id_, f"statement.{_statement_key(facts) % 2**64:016x}")
    return job._replace(name=name)


def _statement_key(facts: Facts) -> int:
    """By the SQL's shape where there is one, since a query that failed may name no datasets."""
    if (sql := sql_of(facts)) and sql[2]:
        return key_of(*sql[2].split())
    datasets = facts.datasets(Topic.OUTPUT) or facts.datasets(Topic.INPUT)
    return key_of(*(part for dataset in datasets for part in dataset))
