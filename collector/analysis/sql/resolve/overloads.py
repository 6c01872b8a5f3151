"""Which of the routines of one name a call means."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from collector.dialects import Dialect

_NUMBERS = ("NUMBER", "FLOAT")


@dataclass(frozen=True, slots=True)
class Signature:
    # Its database and schema in lower case, as far as they are known. None if it is temporary.
    home: tuple[str, ...] | None = None
    parameters: tuple[str, ...] = ()
    # Empty in a dialect without overloads.
    types: tuple[str, ...] = ()
    required: int = 0

    def replaces(self, other: "Signature") -> bool:
        """One whose database or schema was not known may be this very routine."""
        home = self.home
        if home and other.home is not None:
            home = home[max(len(home) - len(other.home), 0) :]
        return (home, self.types) == (other.home, other.types)


class Argument(NamedTuple):
    # Its parameter's name, if the call gives one, and its type, if the call shows it.
    name: str = ""
    type: str = ""


class _Routine(Protocol):
    @property
    def signature(self) -> Signature: ...


_Found = TypeVar("_Found", bound=_Routine)


def in_reach(
    routines: Sequence[_Found],
    written: Sequence[str],
    defaults: tuple[str | None, str | None],
    dialect: Dialect,
) -> list[_Found]:
    """Those that a call with this qualifier finds first. An unknown default fits any."""
    database, schema = (default and default.lower() for default in defaults)
    if not written and (temporary := [r for r in routines if r.signature.home is None]):
        return temporary
    schemas = dialect.schemas(schema) or (None,)
    homes = [(database, s)[: max(2 - len(written), 0)] + tuple(written[-2:]) for s in schemas]
    if not written and dialect.tables.fallback_schema:
        homes.append((database, dialect.tables.fallback_schema.lower()))
    for home in homes:
        if found := [r for r in routines if _is_at(r.signature.home, home)]:
            return found
    # Where temporary objects live in a schema, a call may name it.
    return [] if dialect.temp_prefix else [r for r in routines if r.signature.home is None]


def _is_at(own: tuple[str, ...] | None, wanted: tuple[str | None, ...]) -> bool:
    if own is None:
        return False
    return all(b in (None, a) for a, b in zip(reversed(own), reversed(wanted), strict=False))


def fitting(routines: Sequence[_Found], arguments: Sequence[Argument]) -> list[_Found]:
    """The overloads that take these arguments. Several are left if the call does not tell."""
    named = {argument.name for argument in arguments} - {""}
    roomy = [
        routine
        for routine in routines
        if len(arguments) <= len(routine.signature.types)
        and named.issubset(routine.signature.parameters)
    ]
    # A catalog may not show which parameters have defaults.
    found = [r for r in roomy if r.signature.required <= len(arguments)] or roomy
    for at, (name, kind) in enumerate(arguments):
        for kinds in ((kind,), _NUMBERS if kind in _NUMBERS else ()):
            if same := [r for r in found if _type_of(r.signature, name, at) in kinds]:
                found = same
                break
    return found


def _type_of(signature: Signature, name: str, at: int) -> str:
    return signature.types[signature.parameters.index(name) if name else at]
