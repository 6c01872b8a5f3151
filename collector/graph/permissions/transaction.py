"""A store transaction on behalf of one caller."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeVar

from collector.dialects import dialect_of
from collector.graph.permissions.access import Access
from collector.graph.permissions.mentions import names_outside
from collector.graph.replies.lineage import Node, Page, Quality
from collector.model.names import AssetName, last_part, search_key
from collector.model.times import Clock, iso, to_micros, utc_now
from collector.store.admin.changes import ChangeRow, record_change
from collector.store.admin.checks import CheckRow, checks_of
from collector.store.db import Db
from collector.store.naming.directory import Directory
from collector.store.reads.assets import AssetRow, assets_by_id, assets_ending_in, externals_named
from collector.store.store import Store

T = TypeVar("T")
R = TypeVar("R")

RESTRICTED = "restricted"
_DOTTED_NAME = re.compile(r"[\w$-]+(?:[./][\w$-]+)*")


class Transaction:
    """Answers one question or makes one change, and caches the assets that it loads.

    Names and free text must reach a reply through `nodes`, `allowed`, `allowed_code` or
    `redaction.py`, which hide what the caller may not see.
    """

    def __init__(self, db: Db, access: Access, now: int) -> None:
        self.db = db
        self.access = access
        self.now = now
        self._assets: dict[int, AssetRow] = {}
        self._nodes: dict[int, Node] = {}
        self._ending_in: dict[str, list[AssetRow]] = {}

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.db)

    def assets(self, ids: Collection[int]) -> dict[int, AssetRow]:
        if new := [id_ for id_ in ids if id_ not in self._assets]:
            self._assets.update((row.id, row) for row in assets_by_id(self.db, new))
        return {id_: self._assets[id_] for id_ in ids if id_ in self._assets}

    def nodes(self, ids: Iterable[int]) -> dict[int, Node]:
        wanted = dict.fromkeys(ids)
        if new := self.assets([id_ for id_ in wanted if id_ not in self._nodes]):
            checks = checks_of(self.db, [row.key for row in new.values()])
            node_ids = self._node_ids(new.values())
            for id_, row in new.items():
                if self.access.sees(row.name):
                    self._nodes[id_] = _node(row, node_ids[id_], checks.get(row.key, ()))
                else:
                    self._nodes[id_] = _placeholder(id_)
        return {id_: self._nodes[id_] for id_ in wanted}

    def node(self, id_: int) -> Node:
        return self.nodes([id_])[id_]

    def _node_ids(self, rows: Collection[AssetRow]) -> dict[int, str]:
        """Where two accounts of one warehouse hold a name, the later one's id is numbered."""
        ids = {row.id: external_id(row) if row.external else str(row.id) for row in rows}
        if external := [row.name.name for row in rows if row.external]:
            first: dict[str, int] = {}
            for row in externals_named(self.db, external):
                if first.setdefault(external_id(row), row.id) != row.id:
                    ids[row.id] = f"{external_id(row)}#{row.id}"
        return ids

    def allowed(self, text: str | None) -> str | None:
        """Free text, unless it holds a name that can only mean an asset the caller may not see."""
        if not text or not self.access.is_limited:
            return text
        words = {
            ".".join(parts[:end])
            for found in set(_DOTTED_NAME.findall(search_key(text)))
            for parts in [re.split("[./]", found)[:8]]
            for end in range(1, len(parts) + 1)
        }
        self._load_ending_in(words)
        return None if any(map(self._means_hidden, words)) else text

    def allowed_code(self, text: str | None, *, is_sql: bool = True) -> str | None:
        """SQL or an error, whose names must match the patterns even if no such asset is stored."""
        if not text or not self.access.is_limited:
            return text
        outside = set(names_outside(text, self.access, is_sql=is_sql))
        self._load_ending_in(outside)
        return self.allowed(text) if all(map(self._is_short_for_visible, outside)) else None

    def _is_short_for_visible(self, word: str) -> bool:
        return any(map(self.access.sees, self._meant_by(word)))

    def _load_ending_in(self, words: Collection[str]) -> None:
        if new := {last_part(word) for word in words} - self._ending_in.keys():
            self._ending_in.update((part, []) for part in new)
            for row in assets_ending_in(self.db, new):
                self._ending_in.setdefault(last_part(row.name.name), []).append(row)

    def _meant_by(self, word: str) -> list[AssetName]:
        names = (row.name for row in self._ending_in[last_part(word)])
        ending = re.sub("[/@]", ".", f".{word.removeprefix('@')}")
        return [n for n in names if re.sub("[/@]", ".", f".{search_key(n.label)}").endswith(ending)]

    def _means_hidden(self, word: str) -> bool:
        """Whether the word's longest suffix that names any asset names only hidden ones."""
        while word:
            if meant := self._meant_by(word):
                return not any(map(self.access.sees, meant))
            word = word.partition(".")[2]
        return False

    def record(
        self,
        action: str,
        subject: str,
        assets: Sequence[AssetName] = (),
        *,
        edge_id: int | None = None,
        detail: str | None = None,
        undo: str | None = None,
    ) -> None:
        """Adds an entry to the audit log."""
        change = ChangeRow(0, self.now, self.access.who, action, subject, edge_id, detail, undo)
        record_change(self.db, change, [search_key(name.label) for name in assets])


@dataclass(frozen=True)
class Caller:
    """A store with one caller's rights, from which transactions are opened."""

    store: Store
    access: Access
    clock: Clock = utc_now

    @contextmanager
    def asking(self) -> Iterator[Transaction]:
        with self.store.asking() as db:
            yield Transaction(db, self.access, to_micros(self.clock()))

    @contextmanager
    def changing(self) -> Iterator[Transaction]:
        with self.store.writing() as db:
            yield Transaction(db, self.access, to_micros(self.clock()))


@dataclass(frozen=True)
class Paging:
    offset: int = 0
    limit: int = 100

    @property
    def fetch(self) -> int:
        """One row more than the page holds tells whether another follows."""
        return self.limit + 1

    def page(self, rows: Sequence[T], describe: Callable[[Sequence[T]], list[R]]) -> Page[R]:
        following = str(self.offset + self.limit) if len(rows) > self.limit else None
        return {"items": describe(rows[: self.limit]), "next": following}


def _node(row: AssetRow, id_: str, checks: Sequence[CheckRow]) -> Node:
    return {
        "id": id_,
        "name": row.name.name,
        "namespace": row.name.namespace,
        "label": row.title or row.name.label,
        "kind": row.kind,
        "source_type": _source_type(row),
        "external": row.external,
        "restricted": False,
        "url": web_address(row.url),
        "quality": _quality(checks),
    }


def external_id(row: AssetRow) -> str:
    return f"ext:{_source_type(row)}:{row.name.label}"


def _source_type(row: AssetRow) -> str:
    return row.dialect or _type_by_scheme(row.name.namespace)


@lru_cache(maxsize=256)
def _type_by_scheme(namespace: str) -> str:
    dialect = dialect_of(namespace)
    return dialect.name if dialect else namespace.partition(":")[0]


def web_address(url: str | None) -> str | None:
    """Links come from comments in SQL and from events; a page must be safe in following them."""
    return url if url and url.lower().startswith(("https://", "http://")) else None


def placeholder_name(id_: int) -> str:
    return f"{RESTRICTED}:{id_}"


def _placeholder(id_: int) -> Node:
    return {
        "id": placeholder_name(id_),
        "name": placeholder_name(id_),
        "namespace": RESTRICTED,
        "label": RESTRICTED,
        "kind": RESTRICTED,
        "source_type": RESTRICTED,
        "external": False,
        "restricted": True,
        "url": None,
        "quality": _quality(()),
    }


def _quality(checks: Sequence[CheckRow]) -> Quality:
    if not checks:
        return {"status": "unchecked", "anomalies": None, "checked_at": None}
    anomalies = sum(check.anomalies for check in checks)
    return {
        "status": "anomalies" if anomalies else "clean",
        "anomalies": anomalies,
        "checked_at": iso(max(check.checked_at for check in checks)),
    }
