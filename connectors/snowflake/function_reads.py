"""Which of a statement's base tables its functions read, and which only lie beneath its views."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from collector.model.plugin import SNOWFLAKE, AssetKind, AssetName
from connectors.snowflake.objects import domain_of, kind_of
from connectors.warehouse import Row

# Snowflake lists the tables beneath these as base objects, in their place.
SEEN_THROUGH = (AssetKind.VIEW, AssetKind.MATERIALIZED_VIEW, AssetKind.STREAM)


def is_function(domain: object) -> bool:
    return domain_of(domain).endswith("FUNCTION")


class FunctionReads:
    """`dependencies` are rows of OBJECT_DEPENDENCIES, which are fetched when first needed."""

    def __init__(self, dependencies: Iterable[Row] = ()) -> None:
        self._dependencies = dependencies

    def among(
        self, base: set[AssetName], functions: Collection[AssetName], views: Collection[AssetName]
    ) -> set[AssetName] | None:
        """None when a view's own tables are not known, so that the two cannot be told apart."""
        called = [name for function in functions for name in self._upstream.get(function, {})]
        named = base.intersection(called)
        inner_views = [view for function in functions for view in self._views_of(function)]
        beneath = self._beneath([*views, *inner_views])
        # A view whose tables were not all read has changed since the statement ran.
        if beneath is None or not beneath <= base:
            return named or None
        return named | (base - beneath)

    def _views_of(self, name: AssetName) -> list[AssetName]:
        return [view for view, is_view in self._upstream.get(name, {}).items() if is_view]

    def _beneath(self, views: list[AssetName]) -> set[AssetName] | None:
        tables, seen = set(), set(views)
        while views:
            upstream = self._upstream.get(views.pop())
            if upstream is None:
                return None
            for name, is_view in upstream.items():
                if not is_view:
                    tables.add(name)
                elif name not in seen:
                    seen.add(name)
                    views.append(name)
        return tables

    @cached_property
    def _upstream(self) -> dict[AssetName, dict[AssetName, bool]]:
        """What each object names, and whether that has tables beneath it in turn."""
        found: dict[AssetName, dict[AssetName, bool]] = defaultdict(dict)
        for row in self._dependencies:
            source, target = (
                SNOWFLAKE.table(
                    row[f"{end}_database"], row[f"{end}_schema"], row[f"{end}_object_name"]
                )
                for end in ("referenced", "referencing")
            )
            domain = row["referenced_object_domain"]
            if kind_of(domain) or is_function(domain):
                found[target][source] = kind_of(domain) in SEEN_THROUGH or is_function(domain)
        return found
