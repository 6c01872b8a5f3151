"""The `Dialect` type, and the one place where case and quoting rules apply to a name."""

import re
from dataclasses import KW_ONLY, dataclass, field
from datetime import date
from typing import Literal

from collector.dialects.traits.fields import Fields
from collector.dialects.traits.grammar import Grammar
from collector.dialects.traits.interop import Interop
from collector.dialects.traits.lexing import Lexing
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import Queries
from collector.dialects.traits.statements import Statements
from collector.dialects.traits.tables import Tables
from collector.model.names import AssetName

_SHARD = re.compile(r"(.*?\D)(\d{4})(\d\d)(\d\d)", re.DOTALL)
# A search path may list these, but they hold none of the tables that short names are given to.
_NEVER_CURRENT = ("", "$user", "pg_catalog", "pg_temp")
_WILDCARD = re.compile(r"(.*?_)\d{0,8}\*", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Dialect:
    """One warehouse's SQL, as data: its rules for names, then its traits by stage."""

    name: str
    default_namespace: str
    schemes: tuple[str, ...]
    quote: str
    table_case: Literal["upper", "lower", "kept"]
    # Quoted names are not folded, and columns are told apart by case.
    quotes_keep_case: bool = False
    folds_shards: bool = False
    # How temporary objects are named; None where they share the names of permanent ones.
    temp_prefix: str | None = None

    _: KW_ONLY
    # Columns are stored in the tables' case, even if they are quoted.
    folds_columns: bool = False
    lexing: Lexing = field(default_factory=Lexing, repr=False, compare=False)
    grammar: Grammar = field(default_factory=Grammar, repr=False, compare=False)
    statements: Statements = field(default_factory=Statements, repr=False, compare=False)
    tables: Tables = field(default_factory=Tables, repr=False, compare=False)
    interop: Interop = field(default_factory=Interop, repr=False, compare=False)
    queries: Queries = field(default_factory=Queries, repr=False, compare=False)
    fields: Fields = field(default_factory=Fields, repr=False, compare=False)
    python: PythonJobs = field(default_factory=PythonJobs, repr=False, compare=False)

    def fold(self, identifier: str, *, quoted: bool = False) -> str:
        """One part of a table's name as the warehouse stores it."""
        if self.table_case == "kept" or (quoted and self.quotes_keep_case):
            return identifier
        return identifier.upper() if self.table_case == "upper" else identifier.lower()

    def typed(self, identifier: str) -> str:
        """A database or schema as a person typed it, quoted or not, as it is stored."""
        quote = self.quote
        if len(identifier) > 2 and identifier[0] == identifier[-1] == quote:
            return self.fold(identifier[1:-1].replace(quote * 2, quote), quoted=True)
        return self.fold(identifier)

    def schemas(self, current: str | None) -> tuple[str, ...]:
        """The schemas that the current one stands for, in the order in which they are searched."""
        if not (current and self.tables.search_path):
            return (current,) if current else ()
        names = (name.strip(' "') for name in current.split(","))
        return tuple(name for name in names if name not in _NEVER_CURRENT)

    def column(self, identifier: str, *, quoted: bool = False) -> str:
        """A column's name as the warehouse stores it."""
        folds = self.quotes_keep_case or self.folds_columns
        return self.fold(identifier, quoted=quoted) if folds else identifier

    def column_key(self, column: str) -> str:
        """Equal for two spellings of one stored column."""
        return column if self.quotes_keep_case else column.lower()

    def table(self, *parts: str | None) -> AssetName:
        """The name for parts that are already as stored, such as those read from a catalog."""
        kept = [self.fold(part, quoted=True) for part in parts if part]
        if self.folds_shards and kept:
            kept[-1] = fold_shard(kept[-1])
            return AssetName(".".join(kept))
        return AssetName(".".join(self._quote_if_needed(part) for part in kept))

    def parse(self, text: str, *, stored: bool = False) -> AssetName:
        """The name for dotted text. With `stored`, unquoted parts are taken as they stand."""
        if AssetName(text).is_location:
            return AssetName(text)
        if text.startswith("@"):
            return AssetName("@" + self.parse(text[1:], stored=stored).name)
        parts = self._split(text)
        return self.table(*(self.fold(part, quoted=stored or quoted) for part, quoted in parts))

    def parts(self, name: AssetName) -> tuple[str, ...]:
        """The stored parts of a name: database, schema and table when it is complete."""
        return tuple(part for part, _ in self._split(name.name.removeprefix("@")))

    def is_complete(self, name: AssetName) -> bool:
        """Whether the name identifies one object without any default database or schema."""
        if name.namespace or name.is_location or name.name.startswith("@~"):
            return True
        return len(self.parts(name)) >= 3

    def temp(self, identifier: str) -> AssetName:
        """The name of a temporary object, in a warehouse that keeps those apart."""
        return AssetName(f"{self.temp_prefix}.{self.fold(identifier)}")

    def is_temp_name(self, name: AssetName) -> bool:
        return self.temp_prefix is not None and name.name.startswith(f"{self.temp_prefix}.")

    def _quote_if_needed(self, part: str) -> str:
        if "." in part or self.quote in part:
            return self.quote + part.replace(self.quote, self.quote * 2) + self.quote
        return part

    def _split(self, text: str) -> list[tuple[str, bool]]:
        if self.folds_shards:
            # Backticks may wrap several parts, and a domain-scoped project holds dots.
            domain, colon, rest = text.replace(self.quote, "").rpartition(":")
            first, *others = rest.split(".")
            return [(part, False) for part in (domain + colon + first, *others)]
        if self.quote not in text:
            return [(part, False) for part in text.split(".")]
        q = self.quote
        found = re.findall(rf"(?:^|\.)(?:{q}((?:[^{q}]|{q}{q})*){q}(?=\.|$)|([^.]*))", text)
        return [
            (inner.replace(q * 2, q), True) if inner else (bare, False) for inner, bare in found
        ]


_BACKUP = re.compile(r"(?:^|_)(?:backup|bak|bkp)_$", re.I)


def fold_shard(table: str) -> str:
    """One name for a table's daily shards and partitions: events_20260101 gives events_*."""
    table = table.partition("$")[0]
    if wildcard := _WILDCARD.fullmatch(table):
        return wildcard[1] + "*"
    shard = _SHARD.fullmatch(table)
    if shard is None or _BACKUP.search(shard[1]) or not 1970 <= int(shard[2]) < 2200:
        return table
    try:
        date(int(shard[2]), int(shard[3]), int(shard[4]))
    except ValueError:
        return table
    return shard[1] + "*"
