"""The stored names of one run's datasets and columns."""

from collector.dialects import dialect_of
from collector.exchange.openlineage import PRODUCER
from collector.exchange.openlineage.facts import Dataset, Facts, Topic
from collector.model.names import AssetName, is_scratch
from collector.store.naming.directory import Directory, is_session_table, path_in


def is_temporary(name: AssetName) -> bool:
    return is_scratch(name) or is_session_table(name, dialect_of(name.namespace))


class Names:
    def __init__(self, directory: Directory, facts: Facts) -> None:
        self.directory = directory
        self.namespaces = directory.namespaces
        self._facts = facts
        self._are_stored = facts.text(Topic.PRODUCER) == PRODUCER
        self.found: dict[Dataset, AssetName] = {}

    def asset(self, namespace: str, name: str) -> AssetName:
        dataset = Dataset(namespace, name)
        if dataset not in self.found:
            self.found[dataset] = self._find(dataset)
        return self.found[dataset]

    def _find(self, dataset: Dataset) -> AssetName:
        if self._are_stored:
            known = self.namespaces.known(dataset.namespace)
            return AssetName(dataset.name, known or dataset.namespace)
        links = self._facts.value(Topic.TABLES, *dataset)
        given = AssetName(dataset.name, dataset.namespace)
        found = self.directory.asset(given, map(AssetName, links[1::2], links[::2]))
        return found.without_partitions()

    def is_partition(self, dataset: Dataset) -> bool:
        """Whether it is only a part of its asset, so that its end is not the asset's."""
        path = None if self._are_stored else path_in(*dataset)
        return path is not None and path.without_partitions() != path

    def all(self, topic: Topic) -> list[AssetName]:
        return list(dict.fromkeys(self.asset(*named) for named in self._facts.datasets(topic)))

    def stored(self, topic: Topic) -> set[AssetName]:
        """For a topic whose keys are stored names. A path may since have become a table."""
        given = (AssetName(name, namespace) for namespace, name in self._facts.datasets(topic))
        return {self.directory.asset(name) for name in given}

    def column(self, asset: AssetName, given: str) -> str:
        return given if self._are_stored else self.directory.column(asset, given)

    def location(self, dataset: Dataset) -> str | None:
        """The URI of the files, for a path that a symlink showed to be a table."""
        path = path_in(*dataset) if self._facts.value(Topic.TABLES, *dataset) else None
        path = path and path.without_partitions()
        return path.label if path and path != self.asset(*dataset) else None
