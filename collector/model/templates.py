"""Files as a repository holds them, and the problems of variables that have no value."""

import re
from typing import NamedTuple, TypeAlias

from collector.model.problems import Problem, ProblemCode

# Names with their values. Pairs, because they are part of a cache's key.
Vars: TypeAlias = tuple[tuple[str, str], ...]

_ASKED_FOR = re.compile(r"--var (\S+)=VALUE")


class Template(NamedTuple):
    """Says that a text may hold variables, Jinja or a SQLMesh header, and what it may use."""

    # The texts that it includes or imports, by the names that it gives them.
    includes: tuple[tuple[str, str], ...] = ()
    # The values that its project's own settings give. The user's outrank them.
    defaults: tuple[tuple[str, object], ...] = ()


def unset_variable(name: str) -> Problem:
    return Problem(ProblemCode.UNSET_VARIABLE, f"{name} has no value: give --var {name}=VALUE")


def unset_names(message: str) -> list[str]:
    """The variables that the messages of `unset_variable` ask for."""
    return _ASKED_FOR.findall(message)
