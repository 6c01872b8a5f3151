"""The planner's one loop: replay a batch until nothing learnt from it changes its inputs."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

from collector.sync.plan.replay import Inputs, Replay
from collector.sync.plan.rows import Row
from collector.sync.plan.source_cache import SourceCache
from collector.sync.sessions.state import StoredSessions


class Rule(NamedTuple):
    """A way in which a later row changes what an earlier one meant.

    `revise` looks at a finished replay, and returns better inputs or None. It changes nothing.
    """

    revise: Callable[[Replay], Inputs | None]
    most_times: float = inf


def replay_until_stable(
    cache: SourceCache, rows: Sequence[Row], sessions: StoredSessions, rules: Sequence[Rule]
) -> Replay:
    """Each replay starts afresh, so nothing is ever undone. Most batches need only one."""
    inputs, applied, parse_round = Inputs(rows), Counter[Rule](), 0
    while True:
        cache.queue.finish()
        if inputs.rows:
            sessions = sessions.covering(inputs.rows[0].at, inputs.rows[-1].at)
        replay = Replay(cache, inputs, sessions)
        cache.queue.start(replay.run(parse_round))
        cache.queue.release()
        if not replay.is_complete:
            parse_round += 1
            continue
        for rule in rules:
            if applied[rule] < rule.most_times and (revised := rule.revise(replay)):
                applied[rule] += 1
                inputs, parse_round = revised, 0
                break
        else:
            return replay
