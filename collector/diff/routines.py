"""The routines that a file calls, with the literals that the planner's copies have lost."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from collector.analysis.sql.declarations import routines_in
from collector.analysis.sql.masking import mentioned_names
from collector.diff.versions import File, Version
from collector.model.routines import Earlier, RoutineDefinition


def give_routines(version: Version) -> None:
    """So a change to a function or procedure is a change to each file that calls it."""
    by_word: dict[str, list[tuple[File, RoutineDefinition]]] = defaultdict(list)
    for file in version.files:
        for routine in _defined_in(file, version):
            by_word[routine.word].append((file, routine))
    for file in version.files if by_word else ():
        words, called = sorted(by_word.keys() & file.words), list[RoutineDefinition]()
        for word in words:
            for owner, routine in by_word[word]:
                named = mentioned_names(routine.text or "")
                words += sorted((by_word.keys() & named).difference(words))
                if owner is not file:
                    called.insert(0, routine)
                    file.words |= named
        if called and file.is_sql:
            own = {routine.identity for routine in called}
            planned = (r for c in file.contexts if c.earlier for r in c.earlier.routines)
            others = dict.fromkeys(routine for routine in planned if routine.identity not in own)
            earlier = Earlier(routines=(*others, *called))
            file.contexts = [replace(context, earlier=earlier) for context in file.contexts]


def _defined_in(file: File, version: Version) -> Iterator[RoutineDefinition]:
    if file.is_sql and not file.words.isdisjoint(("function", "procedure")):
        for text, context in zip(file.texts, file.contexts, strict=True):
            for declared in routines_in(text, version.dialect, context.database, context.schema):
                if declared.routine.text and not declared.routine.temporary:
                    yield declared.routine
