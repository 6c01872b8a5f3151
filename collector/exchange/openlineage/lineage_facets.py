"""The facets that say which input feeds which output: `columnLineage` and `lineage`."""

from collections.abc import Callable
from dataclasses import dataclass

from collector.exchange.openlineage.facts import Dataset, Facts, Topic
from collector.exchange.openlineage.fields import Field
from collector.model.names import AssetName
from collector.model.steps import IndirectKind, Transformation
from collector.store.naming.namespaces import without_secrets

_DIRECT = {kind.name: kind for kind in Transformation}
_INDIRECT = {kind.name: kind for kind in IndirectKind}
_DEPRECATED = {"IDENTITY": Transformation.IDENTITY, "MASKED": Transformation.TRANSFORMATION}

_How = tuple[Transformation, str]
_UNKNOWN: _How = Transformation.UNKNOWN, ""


def dataset_of(field: Field) -> Dataset:
    namespace, name = field.required()["namespace"].name(), field["name"].name()
    given = without_secrets(AssetName(name, namespace))
    return Dataset(given.namespace, given.name)


def _is_job(field: Field) -> bool:
    return field["type"].text().upper() == "JOB"


@dataclass(slots=True)
class LineageFacets:
    facts: Facts
    at: int
    # Masks an expression that computes a column of the dataset.
    hide: Callable[[str, Dataset], str]

    def column_lineage(self, target: Dataset, facet: Field) -> None:
        for column, entry in facet["fields"].members():
            default = _deprecated(entry)
            for source in entry["inputFields"].each():
                source.required()["field"].name()
                self._input(target, column, source, default)
        for source in facet["dataset"].each():
            self._input(target, "", source)

    def job_lineage(self, facet: Field) -> None:
        for entry in facet["entries"].each():
            if not _is_job(entry):
                self.dataset_lineage(dataset_of(entry), entry)

    def dataset_lineage(self, target: Dataset, facet: Field) -> None:
        if not facet:
            return
        sources = [("", source) for source in facet["inputs"].each()]
        for column, entry in facet["fields"].members():
            sources += [(column, source) for source in entry["inputs"].each()]
        self.facts.say(Topic.OUTPUT, target, self.at)
        # A job among the inputs stands for datasets that the facet does not name.
        if facet["inputs"] and not any(_is_job(source) for _, source in sources):
            self.facts.say(Topic.EXPLICIT, target, self.at)
        for column, source in sources:
            if not _is_job(source):
                self._input(target, column, source)

    def _input(self, target: Dataset, column: str, source: Field, default: _How = _UNKNOWN) -> None:
        """`column` is empty for an input that bears on the whole target."""
        ends, source_column = (*target, *dataset_of(source)), source["field"].text()
        self.facts.say(Topic.FEEDS, ends, self.at)
        if not source_column:
            return
        steps = list(source["transformations"].each())
        direct = [] if steps else [default]
        for step in steps:
            subtype, description = step["subtype"].text().upper(), step["description"].text()
            if step["type"].text().upper() != "INDIRECT":
                kind = _DIRECT.get(subtype, Transformation.UNKNOWN)
                is_masked = step["masking"].value is True and kind is not Transformation.AGGREGATION
                direct.append((Transformation.TRANSFORMATION if is_masked else kind, description))
            elif subtype in _INDIRECT:
                self.facts.say(Topic.INDIRECT, (*ends, source_column, _INDIRECT[subtype]), self.at)
            elif subtype == "CONDITIONAL":
                # As in parsed SQL, the condition of a CASE is part of the column's expression.
                direct.append((Transformation.TRANSFORMATION, description))
        if column and direct:
            kind, description = _strongest(direct)
            value = kind.value, self.hide(description, target)
            self.facts.say(Topic.COLUMN, (*ends, source_column, column), self.at, value)


def _deprecated(entry: Field) -> _How:
    kind = _DEPRECATED.get(entry["transformationType"].text().upper(), Transformation.UNKNOWN)
    is_copy = kind is Transformation.IDENTITY
    return kind, "" if is_copy else entry["transformationDescription"].text()


def _strongest(ways: list[_How]) -> _How:
    best = ways[0]
    for way in ways[1:]:
        if best[0].combined(way[0]) is not best[0]:
            best = way
    return best
