"""A pipeline's views, which any of its files may read, before or after their definition."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from collector.model.keys import key_of
from collector.model.names import last_part
from collector.model.problems import Problem, ProblemCode
from collector.model.records import Code
from collector.sync.catalog.tables import Table
from collector.sync.plan.nearby import best, shared_length
from collector.sync.plan.replay import Inputs, Played, Replay
from collector.sync.sessions.state import PARSED, TempKey, Version

_PIPELINE = re.compile(
    r"(?i)\b(?:dlt|dp|pipelines)\.(?:\w*(?:table|view|flow)|read|apply_changes)"
    r"|\bpyspark\b.*\bpipelines\b"
    r"|\bLIVE(?:\.|\s++(?:TABLE|VIEW)\b)|\bOR\s++REFRESH\b|\bSTREAMING\s++TABLE\b"
    r"|\bMATERIALIZED\s++VIEW\b|\bAPPLY\s++CHANGES\b|\bCREATE\s++FLOW\b|\bAUTO\s++CDC\b"
)


class _Definition(NamedTuple):
    file: PurePath
    # None for a table.
    view: Version | None


class PipelineViews:
    """No file says which pipeline it is in, so a name means its nearest definition."""

    def __init__(self, files: Iterable[Code]) -> None:
        self._files = {key_of(code.id): code for code in files}
        self._marked = {key for key, code in self._files.items() if _PIPELINE.search(code.text)}

    def share(self, replay: Replay) -> Inputs | None:
        """Each file that asked for a view in vain starts with it next time."""
        if not (self._marked and replay.cache.dialect.statements.pipelines):
            return None
        members = self._members(replay.played)
        defined: dict[str, dict[int, _Definition]] = {}
        for scope, played in members:
            for name, view in _defined_by(played):
                file = PurePath(self._files[scope].id)
                defined.setdefault(name, {})[scope] = _Definition(file, view)
        views, unclear = dict(replay.inputs.views), {}
        for scope, played in members:
            row = played.row
            for table in _views_asked_for(replay, scope, played):
                found = self._nearest(scope, defined.get(last_part(table.name.name), {}).values())
                if len({_content_key(each.view) for each in found}) > 1:
                    key = row.parse_key._replace(problems=(_defined_twice(table),))
                    unclear[row] = replace(row, parse_key=key)
                elif found and found[0].view:
                    views[TempKey(scope, table.key, PARSED)] = found[0].view
        if not unclear and _contents(views) == _contents(replay.inputs.views):
            return None
        return replace(replay.inputs.with_rows(unclear), views=views)

    def _members(self, played: list[Played]) -> list[tuple[int, Played]]:
        """The rows of pipelines' files. A file of SQL that only makes views is one too."""
        others = {p.row.scope for p in played if not (p.row.parse_key.is_sql and p.outcome.temps)}
        return [
            (scope, each)
            for each in played
            if (scope := each.row.scope) is not None and scope in self._files
            if scope in self._marked or scope not in others
        ]

    def _nearest(self, scope: int, definitions: Iterable[_Definition]) -> list[_Definition]:
        own = PurePath(self._files[scope].id)
        return best(definitions, lambda each: (shared_length(each.file.parts, own.parts),))


def _views_asked_for(replay: Replay, scope: int, played: Played) -> Iterator[Table]:
    """The temporary names that a definition looked up, and that its file had not yet made."""
    row, outcome, _, _ = played
    if not (outcome.temps or _PIPELINE.search(row.text)):
        return
    # A statement that makes a view and reads that name means the table.
    own = {table for table, _ in outcome.temps if row.parse_key.is_sql}
    for table, state in outcome.depends:
        is_open = state is None or TempKey(scope, table.key, PARSED) in replay.inputs.views
        if is_open and table not in own and replay.cache.dialect.is_temp_name(table.name):
            yield table


def _defined_by(played: Played) -> Iterator[tuple[str, Version | None]]:
    row, outcome, _, via = played
    for write in outcome.writes:
        yield last_part(write.target.name), None
    for table, content in outcome.temps:
        if content:
            onward = (*via, (row.id, outcome.shape.text_key))
            yield last_part(table.name.name), Version(row.order, 0, row.at, content, onward)


def _contents(views: Mapping[TempKey, Version]) -> dict[TempKey, int | None]:
    return {key: _content_key(view) for key, view in views.items()}


def _content_key(view: Version | None) -> int | None:
    return view.content.key if view and view.content else None


def _defined_twice(table: Table) -> Problem:
    name = last_part(table.name.name)
    cause = f"several files define {name}: sync each pipeline's own files apart"
    return Problem(ProblemCode.UNRESOLVED_NAME, cause)
