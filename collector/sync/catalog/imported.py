"""Another catalog's claims, put into our names and into an order that can be played."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from collector.model.names import is_scratch
from collector.model.records import NativeLineage
from collector.model.steps import Write
from collector.store.store import Store
from collector.sync.catalog.matching import Matcher, names_in

_Other = TypeVar("_Other")


def imported(
    store: Store, records: Sequence[NativeLineage | _Other]
) -> list[NativeLineage | _Other]:
    claims = [record for record in records if isinstance(record, NativeLineage)]
    others = [record for record in records if not isinstance(record, NativeLineage)]
    matcher = Matcher(store)
    matcher.load(name for claim in claims for write in _writes(claim) for name in names_in(write))
    return [*others, *sorted((_matched(claim, matcher) for claim in claims), key=_turn)]


def _writes(claim: NativeLineage) -> list[Write]:
    return [step for step in claim.steps if isinstance(step, Write)]


def _matched(claim: NativeLineage, matcher: Matcher) -> NativeLineage:
    writes, problems = matcher.writes(_writes(claim))
    rest = (step for step in claim.steps if not isinstance(step, Write))
    return replace(claim, steps=(*writes, *rest), problems=claim.problems + problems)


def _turn(claim: NativeLineage) -> tuple[bool, bool]:
    """A catalog has no order, and a scratch table is bridged only if it is filled first."""
    writes = _writes(claim)
    fills = any(is_scratch(write.target) for write in writes)
    return not fills, any(is_scratch(source) for write in writes for source in write.sources)
