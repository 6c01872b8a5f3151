"""The parse cache: each shape's parses, in memory during a sync and in the store after it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple

from collector.analysis.sql.masking import mentioned_names
from collector.model.keys import key_of
from collector.model.names import AssetKind, AssetName, last_part
from collector.model.per_run import without_serials
from collector.model.problems import Problem
from collector.model.routines import Earlier
from collector.model.steps import Analysis, Connection, Context, FileReference, Step, TableSchema
from collector.store.state.reader import StateReader
from collector.sync.cache.parse_task import ParseResult
from collector.sync.cache.run_ids import RunIds
from collector.sync.cache.uses import Uses, uses_of

_CHARACTERS_A_SHAPE = 5_000
_REMEMBERED_CONTEXTS = 256
# Each shape tries all of them, and real tables with ids in their names may all differ.
_MOST_SHARED_PARSES = 8


class ParseKey(NamedTuple):
    """A statement without its literals, and all else but the catalog that decides its parse."""

    text: str
    database: str | None = None
    schema: str | None = None
    target: AssetName | None = None
    target_kind: AssetKind | None = None
    target_replaced: bool = False
    hints: tuple[AssetName, ...] = ()
    defaults_assumed: bool = False
    # What the source says it did, for when the text is missing or cannot be parsed.
    steps: tuple[Step, ...] = ()
    problems: tuple[Problem, ...] = ()
    is_definition: bool = False
    language: str = "sql"
    # Set during a replay alone, and never stored: it may hold the values of variables.
    earlier: Earlier | None = None
    # It is a row of history, whose bare queries are reads.
    reads: bool = False
    vars: tuple[tuple[str, str], ...] = ()
    files: tuple[tuple[FileReference, str], ...] = ()

    @property
    def is_sql(self) -> bool:
        """Only SQL can be masked, so no other text is ever shown."""
        return self.language == "sql"

    @property
    def job_id(self) -> str:
        target = self.target.name if self.target else ""
        parts = self.text, self.database or "", self.schema or "", target
        return f"{key_of(*map(without_serials, parts)) % 2**48:012x}"


@dataclass(slots=True, eq=False)
class CachedParse:
    result: ParseResult
    # Its key in the store, once that has been computed.
    key: int | None = None
    from_store: bool = False
    # A worker's failure may not happen again, so it is not stored.
    lasting: bool = True
    # For one task of a file: the file's parse, which is stored in its place.
    whole: "CachedParse | None" = None
    # Its JSON with marks for the shape's ids, if it is stored for all shapes of its `shared_key`.
    shared: str | None = None
    # Its own JSON, if a worker has just made it.
    text: str = ""


@dataclass(slots=True, eq=False)
class Shape:
    """Statements that differ only in literals and comments. It has a parse for each set of
    columns that its tables were seen with."""

    parse_key: ParseKey
    context: Context
    key: int
    text_key: int
    # The same for shapes that differ only in their `ids`. Without any, it is `key`.
    shared_key: int
    ids: RunIds | None = None
    # One list for all those shapes: their parses as JSON, with marks for the ids.
    shared: list[str] = field(default_factory=list)
    parses: list[CachedParse] = field(default_factory=list)
    _words: set[str] | None = None
    _uses: Uses | None = None

    @property
    def words(self) -> set[str]:
        """The last parts of all names that it could ask the catalog for."""
        if self._words is None:
            key = self.parse_key
            self._words = set(map(intern, mentioned_names(key.text, self.context.dialect)))
            for name in (*key.hints, key.target) if key.target else key.hints:
                self._words.add(last_part(name.name))
            if earlier := key.earlier:
                texts = [r.text for r in earlier.routines] + [q.text for q in earlier.queries]
                values = (value for _, value in earlier.variables)
                for text in filter(None, (*texts, *values)):
                    self._words |= mentioned_names(text, self.context.dialect)
        return self._words

    @property
    def uses(self) -> Uses:
        if self._uses is None:
            self._uses = uses_of(self.parse_key.text, self.words)
        return self._uses

    @property
    def may_make_temp(self) -> bool:
        return not self.words.isdisjoint(("temp", "temporary", "volatile"))

    def parse_for(self, columns: Callable[[AssetName], TableSchema | None]) -> CachedParse | None:
        """The parse whose catalog lookups all got the answers that `columns` gives."""
        for parse in self.parses:
            for name, seen in parse.result.lookups:
                if columns(name) != seen:
                    break
            else:
                return parse
        for text in self.shared:
            if self.ids and all(parse.shared != text for parse in self.parses):
                result = ParseResult.decoded(self.ids.filled(text))
                self.parses.append(CachedParse(result, shared=text))
                return self.parse_for(columns)
        return None

    def add_parse(self, text: str) -> None:
        parse = CachedParse(ParseResult.decoded(text), text=text)
        self.parses.append(parse)
        if self.ids and len(self.shared) < _MOST_SHARED_PARSES:
            parse.shared = self.ids.marked(text)
            if parse.shared not in self.shared:
                self.shared.append(parse.shared)

    def task_key(self, tables: Mapping[AssetName, TableSchema]) -> tuple[object, ...]:
        """Equal for tasks of which one parse will serve all."""
        if not self.ids or len(self.shared) >= _MOST_SHARED_PARSES:
            return self, *tables.items()
        return self.shared_key, self.ids.marked(repr(list(tables))), *tables.values()


@cache
def code_version(*folders: Path) -> str:
    """Changes with any module in the folders."""
    files = sorted(str(file) for folder in folders for file in folder.rglob("*.py"))
    return sha256(b"".join(Path(file).read_bytes() for file in files)).hexdigest()


@cache
def reader_version() -> str:
    """Changes with any code that a parse depends on, so that a mended parser is used at once."""
    root = Path(__file__).parents[2]
    return version("sqlglot") + code_version(root / "model", root / "dialects", root / "analysis")


def _context_of(source: Context, fields: tuple[Any, ...]) -> tuple[Context, str]:
    """For a key's fields after its text. Most shapes share one, which is then also pickled once."""
    settled: dict[str, Any] = ParseKey("", *fields)._asdict()
    for name in ("text", "steps", "problems", "language"):
        del settled[name]
    context = replace(source, **settled)
    return context, repr(context)


class ShapeCache:
    def __init__(
        self,
        stored: StateReader,
        dialect: str,
        fold_quoted: bool = False,
        most: int = 10_000,
        connections: tuple[Connection, ...] = (),
    ) -> None:
        self._stored = stored
        self._most = most
        source = Context(dialect, fold_quoted=fold_quoted, connections=connections)
        self._context = lru_cache(_REMEMBERED_CONTEXTS)(partial(_context_of, source))
        self._shapes: dict[ParseKey, Shape] = {}
        self._shared: dict[int, list[str]] = {}
        self._unloaded: list[Shape] = []
        self._characters = 0
        # The keys of the parses that this sync has stored, or has kept from expiring.
        self._saved: set[int] = set()

    @property
    def is_full(self) -> bool:
        return len(self._shapes) > self._most or self._characters > self._most * _CHARACTERS_A_SHAPE

    def keep_only(self, shapes: Iterable[Shape]) -> None:
        """Bounds memory. The others' parses can be loaded from the store again."""
        self._shapes, self._saved = {shape.parse_key: shape for shape in shapes}, set()
        self._characters = sum(len(key.text) for key in self._shapes)
        self._shared = {shape.shared_key: shape.shared for shape in self._shapes.values()}

    def of(self, keys: Iterable[ParseKey]) -> list[Shape]:
        known = self._shapes.get
        return [known(key) or self.add(key) for key in keys]

    def add(self, key: ParseKey) -> Shape:
        """A new shape, in the place of any that the cache has for this key."""
        context, described = self._context(key[1:])
        text_key = key_of(key.text)
        stored_key = key_of(reader_version(), str(text_key), key.language, described)
        shape = self._shapes[key] = Shape(key, context, stored_key, text_key, stored_key)
        if key.is_sql and (ids := RunIds.of(key.text)):
            marked = map(ids.marked, (key.text, described))
            shape.ids, shape.shared_key = ids, key_of(reader_version(), ids.form, *marked)
            shape.shared = self._shared.setdefault(shape.shared_key, [])
        self._characters += len(key.text)
        if key.problems or not key.text:
            result = ParseResult(Analysis((), key.problems), ())
            shape.parses.append(CachedParse(result, lasting=False))
        else:
            self._unloaded.append(shape)
        return shape

    def load(self) -> list[Shape]:
        """Fetches the stored parses of the shapes added since the last call. Returns the shapes."""
        if not self._unloaded:
            return []
        shapes, self._unloaded = self._unloaded, []
        stored: dict[int, list[CachedParse]] = {}
        shared = {s.shared_key: s.shared for s in shapes if s.ids and not s.shared}
        for key, shape_key, value in self._stored.parses([*(s.key for s in shapes), *shared]):
            if shape_key in shared:
                shared[shape_key].append(value)
                continue
            parse = CachedParse(ParseResult.decoded(value), key, from_store=True)
            stored.setdefault(shape_key, []).append(parse)
        for shape in shapes:
            shape.parses += stored.get(shape.key, ())
        return shapes

    def unsaved(
        self, used: Mapping[CachedParse, Shape]
    ) -> tuple[dict[int, tuple[int, str]], set[int]]:
        """Of the `used` parses: the rows for the store to add, and the keys for it to keep."""
        new, kept = {}, set()
        for parse, shape in {part.whole or part: each for part, each in used.items()}.items():
            if not parse.lasting or parse.key in self._saved:
                continue
            if parse.key is not None and parse.from_store:
                kept.add(parse.key)
            else:
                value = parse.shared or parse.text
                owner = shape.shared_key if parse.shared else shape.key
                parse.key = key_of(str(owner), value)
                new[parse.key] = owner, value
        return new, kept

    def mark_saved(self, keys: Iterable[int]) -> None:
        self._saved.update(keys)
