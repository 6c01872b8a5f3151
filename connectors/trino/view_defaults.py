"""Which catalog and schema a view's short names are in. Trino knows, but does not show it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from collector.model.plugin import AssetName
from connectors.trino.event_format import TRINO

_Place: TypeAlias = tuple[str, str]
_PART = r'(?:"(?:[^"]|"")*+"|\w++)'
# Trino stores a view reformatted and without comments, so only strings need skipping.
_RELATION = re.compile(rf"'[^']*+'|\b(?:FROM|JOIN)[\s(]++({_PART}(?:\.{_PART})*+)", re.IGNORECASE)


class ViewDefaults:
    def __init__(self, listed: Iterable[AssetName]) -> None:
        self._places: dict[str, set[_Place]] = defaultdict(set)
        for catalog, schema, table in map(TRINO.parts, listed):
            self._places[table].add((catalog, schema))

    def of(self, view: AssetName, text: str) -> tuple[str | None, str | None]:
        """The view's own, if it has the tables named; or else the only one that does.

        A view in `mart` over `FROM orders` was written in `raw`, if only `raw` has `orders`.
        """
        catalog, schema, own = TRINO.parts(view)
        names = [TRINO.parts(TRINO.parse(name)) for name in _RELATION.findall(text) if name]
        # A name that nothing lists is a CTE's or a function's.
        schemas = [
            self._places[name[0]] - ({(catalog, schema)} if name[0] == own else set())
            for name in names
            if len(name) == 1 and name[0] in self._places
        ]
        if schemas:
            places = set.intersection(*schemas)
            if (catalog, schema) in places:
                return catalog, schema
            return places.pop() if len(places) == 1 else (None, None)
        catalogs = [
            {place[0] for place in self._places.get(name[1], ()) if place[1] == name[0]}
            for name in names
            if len(name) == 2
        ]
        found = set.intersection(*filter(None, catalogs)) if any(catalogs) else set()
        if catalog in found:
            return catalog, None
        return (found.pop() if len(found) == 1 else None), None
