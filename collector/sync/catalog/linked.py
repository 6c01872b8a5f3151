"""Databases that one source shows and another owns, such as a Trino catalog over PostgreSQL."""

from typing import NamedTuple

from collector.dialects import Dialect
from collector.model.names import AssetName


class Owner(NamedTuple):
    """Where a linked database's tables are stored, and by whose rules they are spelled."""

    namespace: str
    dialect: Dialect
    database: str

    def table(self, parts: tuple[str, ...]) -> AssetName:
        """`parts` are the schema and table. They are taken as if typed without quotes."""
        name = self.dialect.table(self.database, *map(self.dialect.fold, parts))
        return AssetName(name.name, self.namespace)

    def column(self, name: str) -> str:
        """A name with capitals came from the owner's catalog, and is as stored already."""
        return self.dialect.column(name) if name.islower() else name

    def parts(self, stored: AssetName) -> tuple[str, ...]:
        """The schema and table, or nothing for a table of another database."""
        if stored.namespace != self.namespace:
            return ()
        parts = self.dialect.parts(stored)
        return parts[1:] if parts[0] == self.database else ()
