"""What a run's events have said. Merging gives the same facts in any order, however often.

Stores hold these, so a topic's name and the layout of its keys and values must not change.
"""

import zlib
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple, Self

import orjson

Texts = tuple[str, ...]


class Dataset(NamedTuple):
    """As its producer names it."""

    namespace: str
    name: str


class Topic(StrEnum):
    """Each with its key -> its value."""

    JOB = "job"  # -> namespace, name
    OWNER = "owner"  # -> the job's owner
    PARENT = "parent"  # -> the parent job's name
    PARENT_RUN = "parent_run"  # -> the parent run's id
    CHILD_INPUT = "child_input"  # asset that a child run read, by its stored name ->
    CHILD_OUTPUT = "child_output"  # asset whose inputs a child run gave ->
    RULES = "rules"  # -> the version of the rules that its events were read by
    TOOL = "tool"  # -> spark, airflow, dbt and so on
    PRODUCER = "producer"  # -> URI
    TRAIT = "trait"  # a Trait ->
    LATEST = "latest"  # event type ->
    EARLIEST = "earliest"  # event type -> ; dated by the negated time, so the first one wins
    ERROR = "error"  # -> masked message
    QUERY_ID = "query_id"  # -> id, warehouse
    SQL = "sql"  # SURE or UNSURE of its dialect -> dialect, stated dialect, shape, text to show
    PROBLEM = "problem"  # message ->
    INPUT = "input"  # dataset ->
    OUTPUT = "output"  # dataset ->
    SCHEMA = "schema"  # dataset -> name, type, name, type…
    DATASET_OWNER = "dataset_owner"  # dataset -> owner
    TAGS = "tags"  # dataset -> field, key, value, field, key, value…
    DESCRIPTION = "description"  # dataset -> an empty field, text
    FIELD_DESCRIPTIONS = "field_descriptions"  # dataset -> field, text, field, text…
    KIND = "kind"  # dataset -> an AssetKind
    TABLES = "tables"  # dataset -> namespace, name, namespace, name… of its TABLE symlinks
    CHANGE = "change"  # dataset -> lifecycle state, and the namespace and name it had before
    ASSERTION = "assertion"  # dataset, label -> PASSED or nothing
    EXPLICIT = "explicit"  # target, of which a lineage facet lists every input ->
    FEEDS = "feeds"  # target, source ->
    COLUMN = "column"  # target, source, source column, target column -> transformation, expression
    INDIRECT = "indirect"  # target, source, column, kind ->
    DERIVED = "derived"  # source, source column, target column, that the run did not show ->


class Trait(StrEnum):
    # It declares lineage that no finished run has shown.
    DECLARES = "declares"
    STREAMS = "streams"


SURE, UNSURE = "sure", "unsure"
PASSED = "passed"
# Raise it when the same events would give better lineage, so that they are no duplicates.
RULES_VERSION = "2"
_MASKED = (Topic.SQL, Topic.ERROR, Topic.COLUMN)


class Said(NamedTuple):
    at: int
    value: Texts


class Facts:
    """Under each key the latest word stands. Keys are never removed."""

    def __init__(self) -> None:
        self._topics: dict[str, dict[Texts, Said]] = {}

    def say(self, topic: str, key: Texts, at: int, value: Texts = ()) -> bool:
        """Returns whether that changed anything."""
        known, said = self._topics.setdefault(topic, {}), Said(at, value)
        if key in known and known[key] >= said:
            return False
        known[key] = said
        return True

    def absorb(self, other: "Facts") -> bool:
        changes = [self.say(topic, key, *said) for topic, key, said in other._rows()]
        return any(changes)

    def upgrade(self) -> bool:
        """Lets texts that older rules masked give way to the same event's. False if up to date."""
        if self.text(Topic.RULES) == RULES_VERSION:
            return False
        for known in (self._topics.get(topic, {}) for topic in _MASKED):
            known.update({key: said._replace(at=said.at - 1) for key, said in known.items()})
        self._topics[Topic.RULES] = {(): Said(0, (RULES_VERSION,))}
        return True

    def about(self, topic: Topic) -> list[tuple[Texts, Said]]:
        return sorted(self._topics.get(topic, {}).items())

    def said(self, topic: Topic, *key: str) -> Said | None:
        return self._topics.get(topic, {}).get(key)

    def value(self, topic: Topic, *key: str) -> Texts:
        said = self.said(topic, *key)
        return said.value if said else ()

    def text(self, topic: Topic, *key: str) -> str | None:
        return next(iter(self.value(topic, *key)), None)

    def has(self, trait: Trait) -> bool:
        return self.said(Topic.TRAIT, trait) is not None

    def datasets(self, *topics: Topic) -> list[Dataset]:
        """Those that the topics' keys start with."""
        keys = (key for topic in topics for key in self._topics.get(topic, ()))
        return [Dataset(*named) for named in sorted({key[:2] for key in keys})]

    def _rows(self) -> Iterator[tuple[str, Texts, Said]]:
        for topic, known in self._topics.items():
            for key, said in known.items():
                yield str(topic), key, said

    def packed(self) -> bytes:
        return zlib.compress(orjson.dumps(list(self._rows()), default=tuple), 3)

    @classmethod
    def unpacked(cls, data: bytes) -> Self:
        facts = cls()
        for topic, key, (at, value) in orjson.loads(zlib.decompress(data)):
            facts.say(topic, tuple(key), at, tuple(value))
        return facts
