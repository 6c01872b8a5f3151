"""Each function's and procedure's definition at any moment of the history."""

import json
import re
from bisect import bisect_right, insort
from collections.abc import Iterable
from operator import itemgetter

from collector.analysis.sql.declarations import Declared
from collector.model.keys import key_of, storable_json
from collector.model.routines import RoutineDefinition, RoutineKind
from collector.store.state.reader import StateReader
from collector.store.state.routines import RoutineVersion

# A file's definition may never have been run, so it holds only where no other is known.
IN_CODE = -2
# The time of a catalog's first definition, if it gives none.
_ALWAYS = 0
_AT = itemgetter(0)
_FROM = re.compile(r"(?i)\bFROM\b")

Dated = tuple[int, RoutineDefinition]
# The versions of all routines of one short name, by identity and in time order.
_Namesakes = dict[tuple[object, ...], list[Dated]]


class KnownRoutines:
    """The stored versions of one namespace, read a name at a time."""

    def __init__(self, stored: StateReader, namespace: str) -> None:
        self._stored = stored
        self._namespace = namespace
        self.words = stored.routine_words(namespace)
        self._loaded: dict[str, _Namesakes] = {}

    def named(self, word: str) -> _Namesakes:
        if word not in self._loaded:
            self._loaded[word] = {}
            for row in self._stored.routines([word] if word in self.words else []):
                if row.namespace == self._namespace:
                    _insert(self._loaded[word], (row.at, from_json(json.loads(row.definition))))
        return self._loaded[word]

    def add(self, versions: Iterable[Dated]) -> None:
        for version in versions:
            _insert(self.named(version[1].word), version)
            self.words.add(version[1].word)

    def rows(self, versions: Iterable[Dated]) -> list[RoutineVersion]:
        return [
            RoutineVersion(
                key_of(self._namespace, routine.kind, *routine.name, routine.signature),
                at,
                self._namespace,
                routine.word,
                storable_json(tuple(routine)),
            )
            for at, routine in versions
        ]

    def listed(self, declared: Declared, changed_at: int | None, now: int) -> list[Dated]:
        """The versions that a catalog's entry adds."""
        routine = declared.routine
        known = self.named(routine.word).get(routine.identity, [])
        ran = [version for version in known if version[0] >= _ALWAYS]
        if not ran and (changed_at is None or not _FROM.search(routine.text or "")):
            return [(_ALWAYS, routine)]
        if ran and (ran[-1][1] == routine or ran[-1][0] > (changed_at or now)):
            return []
        if known or routine.kind != RoutineKind.FUNCTION:
            return [(changed_at or now, routine)]
        # Earlier calls ran a body that may have read other tables. Each of them is a problem.
        unknown = routine._replace(text=f"{declared.head} LANGUAGE SQL")
        return [(IN_CODE + 1, unknown), (changed_at or now, routine)]

    def in_code(self, routine: RoutineDefinition) -> list[Dated]:
        known = self.named(routine.word).get(routine.identity, [])
        return [] if (IN_CODE, routine) in known else [(IN_CODE, routine)]


class RoutinesDraft:
    """The known routines with one replay's DDL on top."""

    def __init__(self, known: KnownRoutines) -> None:
        self._known = known
        self._changed: dict[str, _Namesakes] = {}
        self.words = set(known.words)
        self.added: list[Dated] = []

    def at(self, word: str, at: int) -> list[RoutineDefinition]:
        found = (_at(versions, at) for versions in self._named(word).values())
        return [routine for routine in found if routine and routine.text]

    def define(self, declared: Declared, at: int) -> None:
        routine, word = declared.routine, declared.routine.word
        versions = self._named(word).get(routine.identity, [])
        current = _at(versions, at)
        if current == routine or (declared.if_absent and current and current.text):
            return
        if word not in self._changed:
            self._changed[word] = {key: [*held] for key, held in self._named(word).items()}
        _insert(self._changed[word], (at, routine))
        self.words.add(word)
        self.added.append((at, routine))

    def _named(self, word: str) -> _Namesakes:
        return self._changed.get(word) or self._known.named(word)


def from_json(fields: list[object]) -> RoutineDefinition:
    routine = RoutineDefinition._make(fields)
    return routine._replace(name=tuple(routine.name))


def _at(versions: list[Dated], at: int) -> RoutineDefinition | None:
    place = bisect_right(versions, at, key=_AT)
    return versions[place - 1][1] if place else None


def _insert(namesakes: _Namesakes, version: Dated) -> None:
    insort(namesakes.setdefault(version[1].identity, []), version, key=_AT)
