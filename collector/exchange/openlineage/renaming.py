"""Names as another catalog spells them, so that our lineage lands on the assets that it has."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from collector.dialects import dialect_of
from collector.model.edges import Edge, End
from collector.model.errors import UsageError
from collector.model.names import AssetKind, AssetName
from collector.store.db import Db
from collector.store.reads.assets import kinds_and_namespaces

_CASES: dict[str, Callable[[str], str]] = {"keep": str, "lower": str.lower, "upper": str.upper}
# As a key of `cases`: the tables of every warehouse.
_WAREHOUSES = "*"


@dataclass(frozen=True)
class Renaming:
    """A key is a namespace, such as `snowflake://acme`, or a scheme, such as `snowflake`."""

    cases: Mapping[str, str] = field(default_factory=dict)
    namespaces: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, cases: Mapping[str, str], namespaces: Mapping[str, str]) -> Self:
        if set(cases.values()) <= {"keep"}:
            cases = {}
        return cls(_by_key(cases), _by_key(namespaces))

    @classmethod
    def typed(cls, cases: Iterable[str], namespaces: Iterable[str]) -> Self:
        """From texts such as `lower` or `snowflake=lower`, and `snowflake://a=snowflake://b`."""
        by_key = {}
        for text in cases:
            key, _, case = text.rpartition("=")
            if case not in _CASES:
                raise UsageError("a case is lower, upper or keep, alone or as in snowflake=lower")
            by_key[key or _WAREHOUSES] = case
        pairs = [text.partition("=")[::2] for text in namespaces]
        if not all(map(all, pairs)):
            raise UsageError("map a namespace as OURS=THEIRS, as in snowflake://a=snowflake://b")
        return cls.of(by_key, dict(pairs))

    @property
    def rules(self) -> list[str]:
        """Equal for two that rename alike, and empty for one that renames nothing."""
        return sorted(f"{k}={v}" for own in (self.cases, self.namespaces) for k, v in own.items())

    def unmatched(self, db: Db) -> list[str]:
        """The keys that fit no stored namespace, and so may be misspelt."""
        keys = {*self.cases, *self.namespaces} - {_WAREHOUSES}
        stored = kinds_and_namespaces(db, ()) if keys else ()
        return sorted(keys - {key for _, namespace in stored for key in _keys(namespace)})

    def asset(self, name: AssetName) -> AssetName:
        namespace = _setting(self.namespaces, name.namespace) or name.namespace
        return AssetName(self._spelled(name, name.name), namespace)

    def edge(self, edge: Edge) -> Edge:
        source = edge.source.asset
        uses = (use._replace(column=self._spelled(source, use.column)) for use in edge.indirect)
        ends = self._end(edge.source), self._end(edge.target)
        return replace(edge, source=ends[0], target=ends[1], indirect=tuple(uses))

    def _end(self, end: End) -> End:
        column = end.column and self._spelled(end.asset, end.column)
        return end._replace(asset=self.asset(end.asset), column=column)

    def _spelled(self, asset: AssetName, text: str) -> str:
        # A path in another case is another path.
        is_table = dialect_of(asset.namespace) and asset.implied_kind is not AssetKind.PATH
        usual = self.cases.get(_WAREHOUSES) if is_table else None
        return _CASES[_setting(self.cases, asset.namespace) or usual or "keep"](text)


AS_STORED = Renaming()


def _by_key(values: Mapping[str, str]) -> dict[str, str]:
    return {key.lower(): value for key, value in values.items()}


def _keys(namespace: str) -> tuple[str, str]:
    return namespace.lower(), namespace.partition(":")[0].lower()


def _setting(values: Mapping[str, str], namespace: str) -> str | None:
    return next((values[key] for key in _keys(namespace) if key in values), None)
