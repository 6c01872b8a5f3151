"""Files of code, rendered and cut into the statements that become rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from collector.analysis.python.cells import language_of
from collector.analysis.sql.masking import shape_of
from collector.analysis.sql.procedure_calls import Calls
from collector.analysis.sql.splitting import split
from collector.analysis.templates.unset import Unset
from collector.dialects import Dialect
from collector.model.keys import storable
from collector.model.problems import Problem
from collector.model.records import Code
from collector.sync.cache.shapes import ParseKey
from collector.workers.workers import Workers

_DEFINING = frozenset({"DECLARE", "SET", "LET"})
_BEGINNING = frozenset({"BEGIN", "START"})
ROUTINE_WORDS = frozenset({"FUNCTION", "PROCEDURE"})
# Without one of these, and without variables, a file needs no worker to render it.
_TEMPLATE_SIGN = re.compile(r"(?i)\{|<%|\b(?:MODEL|AUDIT|METRIC)\s*+\(")
_QUERY = re.compile(r"(?i)[\s(]*+(?:SELECT|WITH|FROM)\b")


class FileStatement(NamedTuple):
    id: str
    text: str
    key: ParseKey


class CodeFiles:
    """The files of one batch."""

    def __init__(self, files: Sequence[Code], dialect: Dialect, workers: Workers) -> None:
        self._dialect = dialect
        self.unset = Unset()
        # The files that end in a query of tables, and do not say where its result goes.
        self.bare_queries: dict[str, Code] = {}
        self._problems: dict[str, Problem] = {}
        self._alternatives: dict[str, tuple[str, ...]] = {}
        self._files = {
            code.id: replace(code, text=storable(code.text)) for code in files if code.template
        }
        self._render(workers)
        self._calls = Calls(dialect)
        for code in map(self.plain, files):
            if code.language == "sql":
                self._calls.read(code.text)

    def plain(self, code: Code) -> Code:
        """With its template rendered."""
        return self._files.get(code.id, code)

    def _render(self, workers: Workers) -> None:
        if not self._files:
            return
        # A sync of history alone is spared loading Jinja.
        from collector.analysis.templates.sql_file import SqlFile, plain_sql

        wanted = {
            code.id: SqlFile(code.text, self._dialect.name, code.vars, code.template)
            for code in self._files.values()
            if code.template and language_of(code.text, code.language) == "sql"
            if code.vars or _TEMPLATE_SIGN.search(code.text)
        }
        for id_, result in zip(wanted, workers.map(plain_sql, wanted.values()), strict=True):
            if isinstance(result, Problem):
                self._problems[id_] = Problem(result.code, f"in the template, {result.message}")
            elif result.problem:
                self._problems[id_] = result.problem
            else:
                self.unset.update(result.unset)
                self._alternatives[id_] = result.alternatives
            text = "" if isinstance(result, Problem) else storable(result.text)
            self._files[id_] = replace(self._files[id_], text=text)

    def statements(self, code: Code) -> Iterator[FileStatement]:
        code, dialect = self.plain(code), self._dialect.name
        text = storable(code.text)
        language = language_of(text, code.language)
        key = ParseKey(text, code.database, code.schema, defaults_assumed=True, language=language)
        if not code.target:
            key = key._replace(steps=code.fallback)
        filling = key._replace(
            target=code.target, target_kind=code.target_kind, steps=code.fallback
        )
        if problem := self._problems.get(code.id):
            yield FileStatement(code.id, "", filling._replace(problems=(problem,)))
        elif language != "sql":
            yield FileStatement(code.id, text, filling._replace(vars=code.vars))
        elif code.target and not code.template:
            shape = shape_of(text, dialect)
            yield FileStatement(code.id, text, filling._replace(text=shape, target_replaced=True))
        else:
            filling = filling._replace(target_replaced=True)
            for each in (*self._alternatives.get(code.id, ()), text):
                yield from self._sql(replace(code, text=each), key, filling)

    def _sql(self, code: Code, key: ParseKey, filling: ParseKey) -> Iterator[FileStatement]:
        """The file's target is for its last query. Another file's statements name their own."""
        dialect = self._dialect.name
        statements = list(split(storable(code.text), dialect))
        queries = [at for at, (_, part) in enumerate(statements) if self._may_fill(code, part)]
        last = queries[-1] if queries else -1
        if queries and code.template and not code.target:
            self.bare_queries[code.id] = code
        for covered, line, part in self._scripts(statements):
            own = filling if code.target and last in covered else key
            yield FileStatement(
                f"{code.id}:{line}", part, own._replace(text=shape_of(part, dialect))
            )

    def _may_fill(self, code: Code, statement: str) -> bool:
        is_query = _QUERY.match(statement) is not None
        return is_query and bool(code.target or re.search(r"(?i)\bFROM\b", statement))

    def _scripts(self, statements: Sequence[tuple[int, str]]) -> Iterator[tuple[range, int, str]]:
        """The texts to parse, each with its line and the places of the statements that it holds.

        Once a statement defines a variable or a routine, or begins a transaction that may be
        rolled back, the later ones depend on it. It and the rest of the file are then one script.
        """
        rolls_back = any("rollback" in part.lower() for _, part in statements)
        binding = _DEFINING | _BEGINNING if rolls_back else _DEFINING
        for at, (line, part) in enumerate(statements):
            words = shape_of(part, self._dialect.name)[:80].upper().split()[:6]
            is_routine = words[:1] == ["CREATE"] and not ROUTINE_WORDS.isdisjoint(words)
            if is_routine and (call := self._calls.missing_call(part)):
                yield range(at, at + 1), line, _script([part, call])
            elif is_routine or (words and words[0] in binding):
                rest = [text for _, text in statements[at:]]
                calls = filter(None, map(self._calls.missing_call, rest))
                yield range(at, len(statements)), line, _script([*rest, *calls])
                return
            else:
                yield range(at, at + 1), line, part


def _script(statements: Iterable[str]) -> str:
    return "\n;\n".join(statements)
