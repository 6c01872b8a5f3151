"""From one event's JSON to its facts. Pure.

A wrong core field, or a wrong facet that decides edges, refuses the event. A wrong facet that
only describes is left out and reported.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from collector.analysis.sql.masking import mask_message
from collector.exchange.openlineage import OWN_FACET, hiding
from collector.exchange.openlineage.annotations import annotation_facets
from collector.exchange.openlineage.facts import PASSED, SURE, UNSURE, Dataset, Facts, Topic, Trait
from collector.exchange.openlineage.fields import BadEvent, Field
from collector.exchange.openlineage.lineage_facets import LineageFacets, dataset_of
from collector.model.fields import ARRAY_ELEMENT, MOST_PATH_PARTS
from collector.model.keys import key_of
from collector.model.names import AssetKind
from collector.model.problems import future_time
from collector.model.times import latest_credible
from collector.store.naming.namespaces import bare_uri

EVENT_TYPES = ("START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER")
_TOOL_IN_PRODUCER = re.compile(r"/(?:integration|apache|trinodb)/(spark|airflow|dbt|flink|trino)\b")
_KINDS = {kind.name: kind for kind in AssetKind} | {"MODEL": AssetKind.ML_MODEL}
_LONGEST_MESSAGE = 2_000
_LONGEST_WORD = 200


class Event(NamedTuple):
    # Equal for the events of one run. An event without a run shares it only with its copies.
    key: int
    run_id: str | None
    facts: Facts


def read_event(body: Any, keep_literals: bool = False) -> Event:
    """Raises BadEvent. No SQL literal and no credential is in the result."""
    event = Field(body).required()
    reader = _Reader(event, keep_literals)
    if event["run"]:
        run_id = event["run"]["runId"].uuid()
        reader.read_run()
        reader.read_job()
        return Event(key_of(run_id), run_id, reader.facts)
    if event["job"]:
        if event["schemaURL"].text().endswith("/RunEvent"):
            event["run"].required()
        reader.read_job()
        subject = "job", *reader.facts.value(Topic.JOB)
    elif event["dataset"]:
        subject = "dataset", *reader.read_dataset(event["dataset"], Topic.OUTPUT)
    else:
        raise BadEvent("job", "an event needs `run` and `job`, `job` alone, or `dataset`")
    reader.note(Topic.TRAIT, Trait.DECLARES)
    reader.note(Topic.LATEST, "OTHER")
    return Event(key_of(*subject, str(reader.at), repr(reader.facts.packed())), None, reader.facts)


def credible(event: Event, now: int) -> Event:
    """An event that is dated well after `now` is only a problem, apart from its run."""
    at = max(said.at for _, said in event.facts.about(Topic.LATEST))
    if at <= latest_credible(now):
        return event
    facts, job = Facts(), event.facts.value(Topic.JOB)
    subject = f"an event of {job[1]}" if job else "a dataset event"
    facts.say(Topic.PROBLEM, (f"{subject}: {future_time(at).message}",), 0)
    return Event(key_of("future", str(event.key), str(at)), None, facts)


class _Reader:
    def __init__(self, event: Field, keep_literals: bool) -> None:
        self._event = event
        self._keep_literals = keep_literals
        self.at = event["eventTime"].time()
        self.facts = Facts()
        self._lineage = LineageFacets(self.facts, self.at, self._expression)
        producer = event["producer"].name()
        self._say(Topic.PRODUCER, bare_uri(producer)[:_LONGEST_WORD])
        if tool := _TOOL_IN_PRODUCER.search(producer):
            self._say(Topic.TOOL, tool[1])

    def note(self, topic: Topic, *key: str) -> None:
        self.facts.say(topic, key, self.at)

    def _say(self, topic: Topic, *value: str, of: tuple[str, ...] = ()) -> None:
        if any(value):
            self.facts.say(topic, of, self.at, value)

    @contextmanager
    def _leniently(self) -> Iterator[None]:
        try:
            yield
        except BadEvent as error:
            self.note(Topic.PROBLEM, f"{error}; the facet was left out")

    def read_run(self) -> None:
        state = self._event["eventType"].text().upper() or "OTHER"
        if state not in EVENT_TYPES:
            self._event["eventType"].refuse(f"expected one of {', '.join(EVENT_TYPES)}")
        self.note(Topic.LATEST, state)
        self.facts.say(Topic.EARLIEST, (state,), -self.at)
        facets = self._event["run"]["facets"]
        if facets[OWN_FACET]["observed"].value is False:
            self.note(Topic.TRAIT, Trait.DECLARES)
        for edge in facets[OWN_FACET]["derived"].each():
            self.note(Topic.DERIVED, *dataset_of(edge), edge["field"].text(), edge["feeds"].text())
        with self._leniently():
            if facets["parent"]:
                self._say(Topic.PARENT, facets["parent"]["job"]["name"].name())
            if run_id := facets["parent"]["run"]["runId"]:
                self._say(Topic.PARENT_RUN, run_id.uuid())
        with self._leniently():
            message = mask_message(facets["errorMessage"]["message"].text(), self._keep_literals)
            self._say(Topic.ERROR, message[:_LONGEST_MESSAGE])
        with self._leniently():
            if query := facets["externalQuery"]:
                source = bare_uri(query["source"].text())
                self._say(Topic.QUERY_ID, query["externalQueryId"].name(), source)

    def read_job(self) -> None:
        job = self._event["job"]
        self._say(Topic.JOB, *dataset_of(job))
        facets = job["facets"]
        self._lineage.job_lineage(facets.facet("lineage"))
        with self._leniently():
            job_type = facets.facet("jobType")
            if not self.facts.value(Topic.TOOL):
                self._say(Topic.TOOL, job_type["integration"].text().lower()[:_LONGEST_WORD])
            if job_type["processingType"].text().upper() in ("STREAMING", "SERVICE"):
                self.note(Topic.TRAIT, Trait.STREAMS)
        with self._leniently():
            self._say(Topic.OWNER, _owners(facets))
        for topic, side in ((Topic.INPUT, "inputs"), (Topic.OUTPUT, "outputs")):
            for dataset in self._event[side].each():
                self.read_dataset(dataset, topic)
        with self._leniently():
            self._read_sql(facets.facet("sql"))

    def _read_sql(self, facet: Field) -> None:
        sql, stated = facet["query"].text(), facet["dialect"].text().lower()[:_LONGEST_WORD]
        if not sql.strip():
            return
        clues = hiding.clues_in(self.facts, stated)
        dialect, is_lexed = hiding.dialect_from(clues), hiding.is_lexed(clues)
        shape = shown = ""
        if is_lexed or hiding.reads_alike(sql):
            shape = hiding.shape(sql, dialect)
            # Where no event has told the dialect yet, a later one may.
            if is_lexed or not any(clues):
                shown = hiding.shown(sql, dialect, self._keep_literals)
        value = dialect or "", stated, shape, shown
        self.facts.say(Topic.SQL, (SURE if dialect else UNSURE,), self.at, value)

    def _expression(self, text: str, target: Dataset) -> str:
        clues = [hiding.engine_of(self.facts), target.namespace]
        if not (text and (hiding.reads_alike(text) or hiding.is_lexed(clues))):
            return ""
        return hiding.shown_expression(text, hiding.dialect_from(clues))

    def read_dataset(self, field: Field, side: Topic) -> Dataset:
        dataset, facets = dataset_of(field), field["facets"]
        self.note(side, *dataset)
        links = facets.facet("symlinks")["identifiers"].each()
        tables = [dataset_of(link) for link in links if link["type"].text().upper() == "TABLE"]
        self._say(Topic.TABLES, *(part for table in tables for part in table), of=dataset)
        if side is Topic.OUTPUT:
            self._lineage.column_lineage(dataset, facets.facet("columnLineage"))
            self._lineage.dataset_lineage(dataset, facets.facet("lineage"))
            self._read_change(dataset, facets.facet("lifecycleStateChange"))
        with self._leniently():
            self._say(Topic.SCHEMA, *_columns(facets.facet("schema")), of=dataset)
        with self._leniently():
            self._say(Topic.DATASET_OWNER, _owners(facets), of=dataset)
        with self._leniently():
            for topic, texts in annotation_facets(facets):
                self.facts.say(topic, dataset, self.at, tuple(texts))
        with self._leniently():
            described = facets.facet("datasetType")
            kinds = (
                _KINDS.get(described[key].text().upper()) for key in ("subType", "datasetType")
            )
            self._say(Topic.KIND, next(filter(None, kinds), ""), of=dataset)
        # The standard has them among an input's own facets; producers differ.
        for place in ("facets", "inputFacets", "outputFacets"):
            with self._leniently():
                self._read_assertions(dataset, field[place].facet("dataQualityAssertions"))
        return dataset

    def _read_change(self, dataset: Dataset, facet: Field) -> None:
        if facet:
            before = facet["previousIdentifier"]
            state = facet["lifecycleStateChange"].name().upper()
            self._say(Topic.CHANGE, state, *(dataset_of(before) if before else ()), of=dataset)

    def _read_assertions(self, dataset: Dataset, facet: Field) -> None:
        results: dict[str, bool] = {}
        for entry in facet["assertions"].each():
            label, column = (
                entry["name"].text() or entry["assertion"].name(),
                entry["column"].text(),
            )
            label = (f"{label}({column})" if column else label)[:_LONGEST_WORD]
            results[label] = entry["success"].flag() and results.get(label, True)
        for label, passed in results.items():
            self.facts.say(Topic.ASSERTION, (*dataset, label), self.at, (PASSED,) * passed)


def _owners(facets: Field) -> str:
    names = (owner["name"].name() for owner in facets.facet("ownership")["owners"].each())
    return ", ".join(dict.fromkeys(names))[:_LONGEST_MESSAGE]


def _columns(facet: Field) -> list[str]:
    fields = list(facet["fields"].each())
    if all(isinstance(field["ordinal_position"].value, int) for field in fields):
        fields.sort(key=lambda field: field["ordinal_position"].value)
    return [text for field in fields for text in (field["name"].name(), _type(field))]


def _type(field: Field, depth: int = 0) -> str:
    """With its nested fields, as in `array<struct<sku string>>`. A map may hold any key."""
    given = field["type"].text()
    inner = list(field["fields"].each()) if depth < MOST_PATH_PARTS else []
    if not inner or given.lower() not in ("struct", "record", "row", "object", "array", ""):
        return given
    if given.lower() == "array" and inner[0]["name"].text() == ARRAY_ELEMENT:
        return f"{given}<{_type(inner[0], depth + 1) or 'unknown'}>"
    members = ", ".join(
        f"{_quoted(each['name'].text())} {_type(each, depth + 1) or 'unknown'}" for each in inner
    )
    is_array = given.lower() == "array"
    return f"{given}<struct<{members}>>" if is_array else f"{given or 'struct'}<{members}>"


def _quoted(name: str) -> str:
    return name if name.isidentifier() else "`" + name.replace("`", "``") + "`"
