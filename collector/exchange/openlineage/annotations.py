"""The tags and descriptions that events give to datasets and their fields."""

import re
from collections.abc import Iterable, Iterator

from collector.exchange.openlineage.facts import Facts, Topic
from collector.exchange.openlineage.fields import Field
from collector.exchange.openlineage.naming import Names, is_temporary
from collector.model.records import Description, Tag
from collector.store.admin.annotations import Restated, annotation_of

_DEEPEST_FIELD = 20
_VERSION = re.compile(r"\d+(?:\.\d+)+[\w.+-]*")


def annotation_facets(facets: Field) -> Iterator[tuple[Topic, Iterable[str]]]:
    """Each facet that is there, with its fact. One that is empty or deleted takes back its word."""
    if facets["tags"]:
        yield Topic.TAGS, _tags(facets.facet("tags"))
    if facets["documentation"]:
        yield Topic.DESCRIPTION, ("", facets.facet("documentation")["description"].text())
    # Most schemas describe no field, and say nothing by that.
    if described := list(_field_descriptions(facets.facet("schema"), ())):
        yield Topic.FIELD_DESCRIPTIONS, described


def _tags(facet: Field) -> Iterator[str]:
    for tag in facet["tags"].each():
        value = tag["value"].value
        is_plain = isinstance(value, bool | int | float)
        yield from (tag["field"].text(), tag["key"].name())
        yield str(value) if is_plain else tag["value"].text()


def _field_descriptions(parent: Field, outer: tuple[str, ...]) -> Iterator[str]:
    for field in parent["fields"].each() if len(outer) < _DEEPEST_FIELD else ():
        name = field["name"].text()
        # Spark lists an array's items as a field, and a path leaves out steps into arrays.
        path = outer if outer and name == "_element" else (*outer, name)
        if name and (text := field["description"].text()):
            yield from (".".join(path), text)
        yield from _field_descriptions(field, path)


def restated_by(facts: Facts, names: Names) -> Iterator[Restated]:
    """A producer replaces only its own earlier word, also that of its earlier versions."""
    producer = _VERSION.sub("*", facts.text(Topic.PRODUCER) or "")
    for topic in (Topic.TAGS, Topic.DESCRIPTION, Topic.FIELD_DESCRIPTIONS):
        for dataset, (at, texts) in facts.about(topic):
            name = names.asset(*dataset)
            records: Iterator[Tag | Description]
            if topic is Topic.TAGS:
                records = (Tag(name, *texts[n : n + 3]) for n in range(0, len(texts), 3))
            else:
                records = (Description(name, *texts[n : n + 2]) for n in range(0, len(texts), 2))
            said = [found for record in records if (found := annotation_of(record, name))]
            if not is_temporary(name):
                yield Restated(name, f"{producer} {topic}", at, said)
