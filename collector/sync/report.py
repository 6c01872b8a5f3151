"""The report of one sync. Every row read ends in exactly one of its four counts."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from collector.model.flows import Disagreement
from collector.model.records import Notice
from collector.model.remedies import remedy_for, with_remedies
from collector.store.state.progress import ProblemRow

_EXAMPLES = 5
_NOTICES = 100
_VARIABLES = 10


@dataclass(slots=True)
class RelationReport:
    relation: str
    status: str = "ok"
    rows: int = 0
    since: str | None = None
    until: str | None = None
    error: str | None = None
    remedy: str | None = None


@dataclass(slots=True, kw_only=True)
class Counts:
    """What became of the rows of one batch, or of a whole sync."""

    lineage: int = 0
    no_data: int = 0
    problem: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    # Rows that gave lineage, with a problem about the part that was left out.
    partial: int = 0
    # Statements whose reads were counted. A row that is a group stands for many.
    reads: int = 0
    assets: int = 0
    # Tags and descriptions.
    annotations: int = 0
    # Files that were not read again. Their rows are among the counts above.
    unchanged_files: int = 0
    statements: int = 0
    parsed: int = 0
    # Statements with a name that lacks its database or schema.
    short_names: int = 0
    # The edges that were left out for want of each variable's value.
    unset: Counter[str] = field(default_factory=Counter)
    _problems: dict[str, ProblemRow] = field(default_factory=dict)
    _notices: dict[tuple[str, str, str], None] = field(default_factory=dict)

    @property
    def read(self) -> int:
        return self.lineage + self.no_data + self.problem + self.skipped.total()

    @property
    def problems(self) -> list[ProblemRow]:
        """One for each code, the commonest first."""
        return sorted(self._problems.values(), key=lambda p: (-p.rows, p.code))

    @property
    def notices(self) -> list[Notice]:
        return [Notice(code, message) for _, code, message in self._notices]

    @property
    def costliest_variables(self) -> list[tuple[str, int]]:
        return sorted(self.unset.items(), key=lambda pair: (-pair[1], pair[0]))[:_VARIABLES]

    def note_problem(self, problem: ProblemRow) -> None:
        self.short_names += problem.rows * ("--database" in problem.message)
        self._merge(problem)

    def _merge(self, problem: ProblemRow) -> None:
        first = self._problems.get(problem.code, problem._replace(rows=0))
        self._problems[problem.code] = first._replace(rows=first.rows + problem.rows)

    def note(self, relation: str, notice: Notice) -> None:
        if len(self._notices) < _NOTICES:
            self._notices[relation, notice.code, notice.message] = None

    def add(self, other: "Counts") -> None:
        for name in ("lineage", "no_data", "problem", "partial", "assets", "statements", "parsed"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.reads += other.reads
        self.unchanged_files += other.unchanged_files
        self.annotations += other.annotations
        self.short_names += other.short_names
        self.unset.update(other.unset)
        self.skipped.update(other.skipped)
        for problem in other._problems.values():
            self._merge(problem)
        for relation, code, message in other._notices:
            self.note(relation, Notice(code, message))


@dataclass(slots=True)
class Report(Counts):
    sync_id: int
    source: str
    status: str = "running"
    error: str | None = None
    seconds: float = 0.0
    edges_new: int = 0
    edges_refreshed: int = 0
    edges_bridged: int = 0
    relations: list[RelationReport] = field(default_factory=list)
    disagreements: int = 0
    # By code, the source's rows whose problems are still open, from earlier syncs too.
    open_problems: dict[str, int] = field(default_factory=dict)
    next_steps: list[str] = field(default_factory=list)
    _disagreement_examples: list[Disagreement] = field(default_factory=list)

    @contextmanager
    def unless_failed(self) -> Iterator[None]:
        """What is counted inside is taken back on an error, as its transaction is."""
        before = {f.name: copy(getattr(self, f.name)) for f in fields(self)}
        try:
            yield
        except BaseException:
            for name, value in before.items():
                setattr(self, name, value)
            raise

    def note_disagreements(self, found: list[Disagreement]) -> None:
        self.disagreements += len(found)
        examples = {d[1:]: d for d in reversed((*self._disagreement_examples, *found))}
        self._disagreement_examples = list(reversed(examples.values()))[:_EXAMPLES]

    def as_json(self) -> dict[str, Any]:
        shown = ("code", "rows", "message", "relation", "statement_id", "sql")
        return {
            "id": self.sync_id,
            "source": self.source,
            "status": self.status,
            "error": self.error,
            "seconds": round(self.seconds, 3),
            "rows": {
                "read": self.read,
                "lineage": self.lineage,
                "no_data": self.no_data,
                "skipped": self.skipped.total(),
                "problem": self.problem,
            },
            "reads": self.reads,
            "partial_rows": self.partial,
            "skipped": dict(+self.skipped),
            "assets": self.assets,
            "unchanged_files": self.unchanged_files,
            "cache": {"statements": self.statements, "parsed": self.parsed},
            "edges": {
                "new": self.edges_new,
                "refreshed": self.edges_refreshed,
                "bridged": self.edges_bridged,
            },
            "problems": [
                {name: getattr(p, name) for name in shown} | {"remedy": remedy_for(p.code)}
                for p in self.problems
            ],
            "open_problems": with_remedies(self.open_problems),
            "variables": [{"name": name, "edges": n} for name, n in self.costliest_variables],
            "next_steps": self.next_steps,
            "disagreements": {
                "executions": self.disagreements,
                "examples": [example._asdict() for example in self._disagreement_examples],
            },
            "notices": [
                {"relation": relation, "code": code, "message": message}
                for relation, code, message in self._notices
            ],
            "relations": [asdict(relation) for relation in self.relations],
        }
