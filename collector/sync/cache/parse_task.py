"""The work that a parsing worker does. Pure, and light to import."""

from collections.abc import Generator
from typing import TYPE_CHECKING, NamedTuple

from collector.model.names import AssetName
from collector.model.steps import Analysis, Catalog, Context, TableSchema
from collector.sync.cache.codec import decode, encode

if TYPE_CHECKING:
    from collector.analysis.sql.syntax.tokens import Tokens

Lookups = tuple[tuple[AssetName, TableSchema | None], ...]


class ParseTask(NamedTuple):
    text: str
    context: Context
    # Every known table that the text could mean.
    tables: dict[AssetName, TableSchema]
    language: str = "sql"


class ParseResult(NamedTuple):
    """The analysis is valid for any catalog that gives the same answers to `lookups`."""

    analysis: Analysis
    lookups: Lookups

    @classmethod
    def decoded(cls, text: str) -> "ParseResult":
        return cls(*decode(text))


class _RecordedLookups:
    def __init__(self, tables: dict[AssetName, TableSchema]) -> None:
        self._tables = tables
        self.answers: dict[AssetName, TableSchema | None] = {}

    def get(self, name: AssetName, /) -> TableSchema | None:
        answer = self.answers[name] = self._tables.get(name)
        return answer


def analysis_of(
    text: str, context: Context, catalog: Catalog, language: str, tokens: "Tokens | None" = None
) -> Analysis:
    # Only workers pay for loading the readers.
    if language == "sql":
        from collector.analysis.sql.analyse import analyse

        return analyse(text, context, catalog, _read_python, tokens)
    return _read_python(text, context, catalog, language)


def _read_python(
    text: str, context: Context, catalog: Catalog, language: str = "python"
) -> Analysis:
    from collector.analysis.python.analyse import analyse as analyse_python

    return analyse_python(text, context, catalog, language)


def parse(task: ParseTask) -> Generator[None, None, str]:
    """Gives a `ParseResult` as the store keeps it. It pauses as `Workers.map` allows."""
    from collector.analysis.sql.ahead import read_ahead

    tokens = None
    if task.language == "sql":
        tokens = yield from read_ahead(task.text, task.context.dialect)
    catalog = _RecordedLookups(task.tables)
    analysis = analysis_of(task.text, task.context, catalog, task.language, tokens)
    yield
    return encode((analysis, tuple(catalog.answers.items())))
