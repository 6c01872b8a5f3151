"""Routines, variables and query results: what a statement may use of those before it."""

from enum import StrEnum
from typing import NamedTuple


class RoutineKind(StrEnum):
    FUNCTION = "FUNCTION"
    PROCEDURE = "PROCEDURE"


class RoutineDefinition(NamedTuple):
    """A routine as one CREATE or DROP left it."""

    kind: str
    # Its stored parts, as far as they are known. A temporary routine has only the last.
    name: tuple[str, ...]
    # The parameters' types, in a dialect with overloads.
    signature: str
    # The CREATE statement without its data, or None once it is dropped.
    text: str | None
    # The defaults under which it was created.
    database: str | None = None
    schema: str | None = None
    temporary: bool = False

    @property
    def identity(self) -> tuple[str, tuple[str, ...], str]:
        return self.kind, self.name, self.signature

    @property
    def word(self) -> str:
        """What a text that calls it must contain, in the form of `last_part`."""
        return self.name[-1].casefold()


class EarlierQuery(NamedTuple):
    """A statement whose result may be scanned. `text` is empty if it is no query."""

    id: str
    text: str
    database: str | None = None
    schema: str | None = None


class Earlier(NamedTuple):
    """What one text needs of the catalog's routines and of its session."""

    # Each comes after those that it calls.
    routines: tuple[RoutineDefinition, ...] = ()
    # By lower-case name, with the text that each holds where that is certain.
    variables: tuple[tuple[str, str | None], ...] = ()
    # The session's last statements, oldest first.
    queries: tuple[EarlierQuery, ...] = ()
    # A hash of the text with its literals, where these may turn them into names.
    literals_key: int = 0


class SessionMemory(NamedTuple):
    """What a session's rows leave for its later ones."""

    variables: tuple[tuple[str, str | None], ...] = ()
    # Its temporary routines.
    routines: tuple[RoutineDefinition, ...] = ()
    queries: tuple[EarlierQuery, ...] = ()
    # A hash of each table edge that its last rows wrote.
    edges: tuple[int, ...] = ()
