"""Each shape's readings: in memory for one sync, and in the store between syncs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from collector.analysis.sql.masking import mentioned_names
from collector.model.keys import key_of
from collector.model.names import AssetKind, AssetName, last_part
from collector.model.problems import Problem
from collector.model.steps import Analysis, Context, Step
from collector.store.state.sessions import load_analyses
from collector.store.store import Store
from collector.sync.cache.codec import decode, encode
from collector.sync.cache.parse_task import ParseResult

if TYPE_CHECKING:
    from collector.sync.plan.outcomes import Outcome

# Dates and random suffixes in names do not make a statement another job.
_SERIAL = re.compile(r"\d{6,}")
_MOST_SHAPES, _MOST_CHARACTERS = 10_000, 50_000_000


class ParseKey(NamedTuple):
    """All that decides what a row means, but for the tables around it."""

    text: str
    database: str | None = None
    schema: str | None = None
    target: AssetName | None = None
    target_kind: AssetKind | None = None
    target_replaced: bool = False
    hints: tuple[AssetName, ...] = ()
    defaults_assumed: bool = False
    # What stands in for the text when it cannot be read, or when there is none.
    steps: tuple[Step, ...] = ()
    problems: tuple[Problem, ...] = ()
    is_definition: bool = False
    language: str = "sql"

    @property
    def is_sql(self) -> bool:
        """Only SQL can be masked, so no other text is ever shown."""
        return self.language == "sql"

    @property
    def job_id(self) -> str:
        target = self.target.name if self.target else ""
        parts = self.text, self.database or "", self.schema or "", target
        return f"{key_of(*(_SERIAL.sub('#', part) for part in parts)) % 2**48:012x}"


@dataclass(slots=True)
class CachedParse:
    reading: ParseResult
    # Its key in the store, once it is there.
    key: int | None = None
    # A worker's failure may not happen again, so it is not kept beyond this sync.
    lasting: bool = True
    # This sync has told the store that it is still in use.
    is_kept: bool = False


@dataclass(slots=True, eq=False)
class Shape:
    subject: ParseKey
    context: Context
    key: int
    text_key: int
    readings: list[CachedParse] = field(default_factory=list)
    outcomes: list["Outcome"] = field(default_factory=list)
    _words: set[str] | None = None

    @property
    def words(self) -> set[str]:
        """The last parts of all names that it could ask the catalog for."""
        if self._words is None:
            named = (*self.subject.hints, *filter(None, [self.subject.target]))
            self._words = set(mentioned_names(self.subject.text))
            self._words |= {last_part(name.name) for name in named}
        return self._words

    @property
    def may_make_temp(self) -> bool:
        return not self.words.isdisjoint(("temp", "temporary", "volatile"))


@cache
def _reader_version() -> str:
    """Changes with any code that a reading depends on, so that a mended parser is used at once."""
    root = Path(__file__).parents[2]
    files = sorted(
        f for part in ("model", "dialects", "analysis") for f in (root / part).rglob("*.py")
    )
    return str(key_of(version("sqlglot"), *(file.read_text("utf-8") for file in files)))


class ShapeCache:
    def __init__(self, store: Store, dialect: str, fold_quoted: bool) -> None:
        self._store = store
        self._dialect = dialect
        self._fold_quoted = fold_quoted
        self._shapes: dict[ParseKey, Shape] = {}
        self._unloaded: list[Shape] = []
        self._characters = 0
        self.to_save: dict[int, tuple[int, str]] = {}
        self.to_keep: set[int] = set()
        # SQL to show as evidence, by the key of a shape's text.
        self.masked: dict[int, str] = {}

    @property
    def is_full(self) -> bool:
        return len(self._shapes) > _MOST_SHAPES or self._characters > _MOST_CHARACTERS

    def keep_only(self, shapes: Iterable[Shape]) -> None:
        """Bounds memory. The store still has the others' readings. No outcome is kept."""
        self.masked = {}
        kept = {shape.subject: shape for shape in shapes}
        for shape in self._shapes.values():
            # Outcomes point back at their shape, and would wait for the cycle collector.
            shape.outcomes = []
        self._shapes, self._characters = kept, sum(len(subject.text) for subject in kept)

    def get(self, subject: ParseKey) -> Shape:
        return self._shapes.get(subject) or self._add(subject)

    def _add(self, subject: ParseKey) -> Shape:
        settled: dict[str, Any] = subject._asdict()
        for name in ("text", "steps", "problems", "language"):
            del settled[name]
        context = Context(self._dialect, fold_quoted=self._fold_quoted, **settled)
        text_key = key_of(subject.text)
        key = key_of(_reader_version(), str(text_key), subject.language, repr(context))
        shape = self._shapes[subject] = Shape(subject, context, key, text_key)
        self._characters += len(subject.text)
        if subject.problems or not subject.text:
            shape.readings.append(
                CachedParse(ParseResult(Analysis((), subject.problems), ()), lasting=False)
            )
        else:
            self._unloaded.append(shape)
        return shape

    def load(self) -> Iterable[Shape]:
        """Fetch earlier syncs' readings of the shapes met since the last call, and return those."""
        shapes, self._unloaded = self._unloaded, []
        if shapes:
            with self._store.reading() as db:
                rows = load_analyses(db, [shape.key for shape in shapes])
            stored: dict[int, list[CachedParse]] = {}
            for key, shape_key, value in rows:
                stored.setdefault(shape_key, []).append(
                    CachedParse(ParseResult(*decode(value)), key)
                )
            for shape in shapes:
                shape.readings += stored.get(shape.key, ())
        return shapes

    def keep(self, shape: Shape, cached: CachedParse) -> None:
        """Note that a reading was used, so that the store gets or keeps it."""
        if cached.is_kept:
            return
        cached.is_kept = True
        if cached.key is not None:
            self.to_keep.add(cached.key)
        elif cached.lasting:
            value = encode(tuple(cached.reading))
            cached.key = key_of(str(shape.key), value)
            self.to_save[cached.key] = shape.key, value
