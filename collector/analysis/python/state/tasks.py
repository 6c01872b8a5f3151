"""The Airflow DAGs and tasks that a file has declared so far."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from collector.analysis.python.state.values import Value


@dataclass(frozen=True, slots=True, eq=False)
class Dag:
    id: str
    default_args: Mapping[str, Value]
    params: Mapping[str, Value]
    macros: Mapping[str, Value]
    # Its `template_searchpath`.
    folders: tuple[str, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Group:
    """A task group. A DAG's own has no prefix."""

    dag: Dag | None = None
    prefix: str = ""
    default_args: Mapping[str, Value] = field(default_factory=dict)


class DeclaredTask(NamedTuple):
    dag: Dag | None
    id: str
    cell: int | None
    line: int
    # Follows what the task does in that DAG, and gives its owner.
    read: Callable[[Dag | None], Value]


@dataclass(slots=True)
class Declarations:
    dags: list[Dag] = field(default_factory=list)
    # The innermost `with` block of a DAG or a group.
    current: Group = field(default_factory=Group)
    # The tasks that have yet to be read.
    waiting: list[DeclaredTask] = field(default_factory=list)
