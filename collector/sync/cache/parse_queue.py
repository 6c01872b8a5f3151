"""Has the workers parse new shapes, and keeps them busy with the next batch's meanwhile."""

from collections.abc import Callable, Iterator
from itertools import chain

from collector.model.problems import Problem
from collector.model.steps import Analysis, Write
from collector.sync.cache.parse_task import ParseResult, ParseTask, parse
from collector.sync.cache.shapes import CachedParse, Shape
from collector.workers.workers import Workers

Wanted = list[tuple[Shape, ParseTask]]
_Started = Iterator[tuple[Shape, str | Problem]]

_HEAD = 300
# Workers take tasks first come, first served. Only this share of the next batch is queued early,
# so that the current batch's later rounds do not wait behind all of it.
_EARLY_SHARE = 0.3


class ParseQueue:
    """Each result is added to its shape's parses."""

    def __init__(self, workers: Workers, check_stop: Callable[[], None] = lambda: None) -> None:
        self.workers = workers
        self._check_stop = check_stop
        self._this_batch: list[_Started] = []
        self._next_batch: list[_Started] = []
        self._held_back: Wanted = []
        self.parsed = 0

    def start(self, wanted: Wanted) -> None:
        self._this_batch.append(self._started(wanted))

    def start_for_next_batch(self, wanted: Wanted) -> None:
        early = int(len(wanted) * _EARLY_SHARE)
        self._next_batch.append(self._started(wanted[:early]))
        self._held_back = wanted[early:]

    def release(self) -> None:
        """Queues the rest of the next batch, once this one has asked for most of what it needs."""
        self._next_batch.append(self._started(self._held_back))
        self._held_back = []

    def next_batch(self) -> None:
        self.release()
        self._this_batch, self._next_batch = self._next_batch, []

    def finish(self) -> None:
        """Waits for all that was started for the current batch."""
        started, self._this_batch = self._this_batch, []
        for shape, result in chain.from_iterable(started):
            self.parsed += 1
            self._check_stop()
            if isinstance(result, Problem):
                analysis = Analysis(self._temps_made_by(shape), (result,))
                shape.parses.append(CachedParse(ParseResult(analysis, ()), lasting=False))
            else:
                shape.add_parse(result)

    def _started(self, wanted: Wanted) -> _Started:
        results = self.workers.map(parse, [task for _, task in wanted])
        return zip([shape for shape, _ in wanted], results, strict=True)

    def _temps_made_by(self, shape: Shape) -> tuple[Write, ...]:
        """If a worker failed on a statement, its start may still show a temporary table's name."""
        if not shape.may_make_temp or not shape.parse_key.is_sql:
            return ()
        [result] = self.workers.map(
            parse, [ParseTask(shape.parse_key.text[:_HEAD], shape.context, {})]
        )
        steps = () if isinstance(result, Problem) else ParseResult.decoded(result).analysis.steps
        return tuple(
            Write(step.target, replaces=True, temporary=True, all_sources=False, all_columns=False)
            for step in steps
            if isinstance(step, Write) and step.temporary
        )
