"""Which tables a schema holds, or a wildcard matches, at each moment of a replay."""

from collections.abc import Callable, Iterable, Mapping

from collector.model.lookups import search_result, wants_views
from collector.model.names import AssetKind, AssetName
from collector.model.steps import TableSchema, Write
from collector.store.state.members import Member

# What one statement shows of tables, by name: a kind if it gives one, True if the table exists,
# and False if it is gone.
Presence = tuple[tuple[str, AssetKind | bool], ...]
_WITH_ROWS = (AssetKind.TABLE, True)


def presence_of(writes: Iterable[Write], gone: Iterable[AssetName]) -> Presence:
    shown: dict[str, AssetKind | bool] = {}
    for write in writes:
        # A wildcard that was read is no table.
        shown |= {s.name: True for s in write.sources if not s.name.endswith("*")}
        shown[write.target.name] = write.kind or True
        if write.kind in (AssetKind.DASHBOARD, AssetKind.ML_MODEL):
            del shown[write.target.name]
    for name in gone:
        shown[name.name] = False
    return tuple(shown.items())


class Members:
    """The stored tables, with what the rows played so far have shown on top."""

    def __init__(
        self, stored: Callable[[str], Mapping[str, Member]], created_at: Mapping[str, int]
    ) -> None:
        """`created_at` has the tables that a later row of the batch creates for the first time."""
        self._stored = stored
        self._created_at = created_at
        # Few batches ever search, so a row only appends here.
        self.shown: list[Presence] = []
        self._kinds: dict[str, AssetKind | bool] = {}
        self._by_prefix: dict[str, set[str]] = {}

    @property
    def was_searched(self) -> bool:
        return bool(self._by_prefix)

    def answer(self, question: AssetName, at: int) -> TableSchema | None:
        self._catch_up()
        prefix, views = question.name, wants_views(question)
        stored = self._stored(prefix)
        if prefix not in self._by_prefix:
            self._by_prefix[prefix] = {name for name in self._kinds if name.startswith(prefix)}
        found = []
        for name in self._by_prefix[prefix].union(stored):
            member, kind = stored.get(name), self._kinds.get(name)
            if kind is None and member:
                is_table = member.listed or member.written or not name.endswith("*")
                is_due = self._created_at.get(name, at) <= at or min(member.seen, default=at) < at
                kind = is_table and is_due and member.existed_at(at)
            if kind is True and member and member.is_view:
                kind = AssetKind.VIEW
            if kind and (views or kind in _WITH_ROWS):
                found.append(name)
        return search_result(found, listed=any(stored[n].listed for n in found if n in stored))

    def _catch_up(self) -> None:
        for presence in self.shown:
            for name, kind in presence:
                earlier = self._kinds.get(name)
                if earlier is None:
                    for prefix, names in self._by_prefix.items():
                        if name.startswith(prefix):
                            names.add(name)
                if kind is not True or not earlier:
                    self._kinds[name] = kind
        self.shown.clear()
