"""Finding our own assets and columns behind the names that catalogs give them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from collector.dialects import Dialect
from collector.model.fields import dotted_flow, path_below, with_fields
from collector.model.names import AssetKind, AssetName, is_scratch, last_part, search_key
from collector.model.problems import Problem, ProblemCode
from collector.model.records import NativeLineage
from collector.model.steps import ColumnFlow, FieldFlow, FieldUse, IndirectUse, Write
from collector.store.naming.directory import is_session_table
from collector.store.naming.namespaces import Namespaces
from collector.store.naming.spellings import Spelling, spellings_ending_in
from collector.store.store import Store

_Other = TypeVar("_Other")
_SHARD_SUFFIXES = ("_*", "*")


class Unmatched(Exception):
    """A name that must not be stored: it is ambiguous, unknown or temporary."""

    def __init__(self, code: ProblemCode, message: str) -> None:
        super().__init__(message)
        self.problem = Problem(code, message)


def match_imported(
    store: Store, records: Sequence[NativeLineage | _Other]
) -> list[NativeLineage | _Other]:
    """The records, with another catalog's lineage in our names and in an order to replay."""
    imported = [record for record in records if isinstance(record, NativeLineage)]
    others = [record for record in records if not isinstance(record, NativeLineage)]
    matcher = Matcher(store)
    matcher.load(name for each in imported for write in _writes(each) for name in _names_in(write))
    return [*others, *sorted((_matched(each, matcher) for each in imported), key=_fillers_first)]


def _writes(lineage: NativeLineage) -> list[Write]:
    return [step for step in lineage.steps if isinstance(step, Write)]


def _matched(lineage: NativeLineage, matcher: "Matcher") -> NativeLineage:
    writes, problems = matcher.writes(_writes(lineage))
    rest = (step for step in lineage.steps if not isinstance(step, Write))
    return replace(lineage, steps=(*writes, *rest), problems=lineage.problems + problems)


def _fillers_first(lineage: NativeLineage) -> tuple[bool, bool]:
    """A catalog has no order, and a scratch table is bridged only if it is filled first."""
    writes = _writes(lineage)
    fills = any(is_scratch(write.target) for write in writes)
    return not fills, any(is_scratch(source) for write in writes for source in write.sources)


def _names_in(write: Write) -> Iterator[AssetName]:
    yield write.target
    yield from write.sources
    yield from (flow.source for flow in write.columns)
    yield from (use.source for use in write.indirect)


class Matcher:
    """Matches names in any case, since a catalog may have folded them, and refuses a column that
    its table does not list. It caches what it reads, so make one for each batch.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        with store.reading() as db:
            self._namespaces = Namespaces(db)
        self._loaded: set[str] = set()
        self._by_search_key: dict[str, dict[AssetName, Spelling]] = {}
        self._assets: dict[AssetName, AssetName] = {}
        self._columns: dict[AssetName, tuple[dict[str, set[str]], bool]] = {}

    def load(self, names: Iterable[AssetName]) -> None:
        """Reads in one query what these names could mean. Optional."""
        parts = {last_part(name.name) for name in names}
        parts |= {part + end for part in parts if part[-1:] != "*" for end in _SHARD_SUFFIXES}
        wanted = parts - self._loaded
        if not wanted:
            return
        self._loaded |= wanted
        with self._store.reading() as db:
            for found in spellings_ending_in(db, wanted):
                self._by_search_key.setdefault(search_key(found.name.name), {})[found.name] = found

    def asset(self, name: AssetName) -> AssetName:
        """The stored asset that `name` means, or else the name to store. Raises `Unmatched`."""
        if name not in self._assets:
            self._assets[name] = self._find_asset(name)
        return self._assets[name]

    def column(self, asset: AssetName, column: str) -> str:
        """The same for a column of what `asset()` gave. A struct's field gives its column."""
        known, is_complete = self._columns_of(asset)
        found = known.get(column.casefold()) or known.get(column.partition(".")[0].casefold())
        if not found:
            if is_complete:
                raise Unmatched(ProblemCode.UNKNOWN_COLUMN, f"{asset.name} has no column {column}")
            return column
        if column in found and self._trusts_case(column, asset.namespace):
            return column
        if len(found) > 1:
            message = f"column {column} of {asset.name} may be any of {', '.join(sorted(found))}"
            raise Unmatched(ProblemCode.AMBIGUOUS_COLUMN, message)
        return next(iter(found))

    def writes(self, writes: Iterable[Write]) -> tuple[tuple[Write, ...], tuple[Problem, ...]]:
        """The writes in our names, less what is `Unmatched`, and the reasons for that."""
        matched: list[Write] = []
        problems: list[Problem] = []
        for write in writes:
            with _noting(problems):
                matched.append(self._write(write, problems))
        return tuple(matched), tuple(dict.fromkeys(problems))

    def _find_asset(self, name: AssetName) -> AssetName:
        if not name.namespace:
            return name
        name = name._replace(namespace=self._namespaces.meant(name.namespace))
        if name.implied_kind is AssetKind.PATH:
            return name
        dialect = self._namespaces.dialect(name.namespace)
        if is_session_table(name, dialect):
            raise Unmatched(ProblemCode.UNKNOWN_TEMP, f"{name.name} is temporary")
        homes = self._homes(name.namespace, dialect)
        found = self._candidates(name, homes)
        if dialect and dialect.folds_shards and not any(map(self._is_listed, found)):
            # DataHub calls the shards events_20260101 and events20260101 just "events".
            names = (name._replace(name=name.name + suffix) for suffix in _SHARD_SUFFIXES)
            shards = [each for sharded in names for each in self._candidates(sharded, homes)]
            found = [*filter(self._is_listed, shards)] or found or shards
        if len(found) > 1:
            listed = ", ".join(sorted(f"{each.name} in {each.namespace}" for each in found))
            raise Unmatched(ProblemCode.UNRESOLVED_NAME, f"{name.name} may be any of {listed}")
        if found:
            return found[0]
        return name._replace(namespace=homes[0]) if len(homes) == 1 else name

    def _is_listed(self, name: AssetName) -> bool:
        return self._by_search_key[search_key(name.name)][name].history.listed

    def _homes(self, namespace: str, dialect: Dialect | None) -> Sequence[str]:
        """A dialect's default namespace stands for each stored namespace of that dialect."""
        if dialect is None or namespace != dialect.default_namespace:
            return [namespace]
        return self._namespaces.homes(dialect)

    def _candidates(self, name: AssetName, homes: Sequence[str]) -> list[AssetName]:
        self.load([name])
        alike = self._by_search_key.get(search_key(name.name), {})
        found = [each for each in alike if each.namespace in homes]
        # An external twin may be what an earlier import left, before the table was listed.
        found = [each for each in found if self._is_listed(each)] or found
        if self._trusts_case(name.name, name.namespace):
            return [each for each in found if each.name == name.name] or found
        return found

    def _trusts_case(self, text: str, namespace: str) -> bool:
        may_be_folded = text in (text.lower(), text.upper()) and self._namespaces.dialect(namespace)
        return not may_be_folded

    def _columns_of(self, asset: AssetName) -> tuple[dict[str, set[str]], bool]:
        """The spellings of each column, and whether those are all that the table has had."""
        if asset not in self._columns:
            self.load([asset])
            stored = self._by_search_key.get(search_key(asset.name), {}).get(asset)
            listed = stored.history.columns or () if stored else ()
            known = _by_case(stored.columns if stored else ()) | _by_case(listed)
            self._columns[asset] = known, bool(listed)
        return self._columns[asset]

    def _write(self, write: Write, problems: list[Problem]) -> Write:
        target = self.asset(write.target)
        sources, flows, uses = [], [], []
        for source in write.sources:
            with _noting(problems):
                sources.append(self.asset(source))
        for flow in write.columns:
            with _noting(problems):
                flows.append(self._flow(flow, target))
        for use in write.indirect:
            with _noting(problems):
                source = self.asset(use.source)
                column = self.column(source, use.column)
                uses.append(FieldUse(source, column, path_below(use.column, column), use.kind))
        matched = replace(
            write,
            target=target,
            sources=tuple(dict.fromkeys(sources)),
            columns=tuple(flow for flow, _ in flows),
            indirect=tuple(dict.fromkeys(IndirectUse(*use[:2], use.kind) for use in uses)),
            all_sources=write.all_sources and len(sources) == len(write.sources),
            all_columns=write.all_columns and len(flows) == len(write.columns),
        )
        return with_fields(matched, (field for _, field in flows), uses)

    def _flow(self, flow: ColumnFlow, target: AssetName) -> tuple[ColumnFlow, FieldFlow]:
        source = self.asset(flow.source)
        ends = self.column(source, flow.source_column), self.column(target, flow.target_column)
        matched = ColumnFlow(source, *ends, *flow[3:])
        return dotted_flow(matched, flow.source_column, flow.target_column)


@contextmanager
def _noting(problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except Unmatched as error:
        problems.append(error.problem)


def _by_case(columns: Iterable[str]) -> dict[str, set[str]]:
    spellings: dict[str, set[str]] = {}
    for column in columns:
        spellings.setdefault(column.casefold(), set()).add(column)
    return spellings
