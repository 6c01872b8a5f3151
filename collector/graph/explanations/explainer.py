"""Insights, and then a reading of them. No transaction is open while the model works."""

import asyncio
from threading import BoundedSemaphore

import structlog

from collector.graph.explanations.answer import SCHEMA, Answer, read_answer
from collector.graph.explanations.brief import Brief, write_brief
from collector.graph.explanations.endpoint import complete
from collector.graph.explanations.errors import NoReading
from collector.graph.explanations.mentions import stray_name
from collector.graph.inquiry import Caller
from collector.graph.names import Named, find
from collector.graph.questions.insights import insights
from collector.graph.replies.explanations import Explanation, Reading, Status
from collector.graph.replies.questions import Insights
from collector.settings.explanations import Explanations
from collector.store.store import Store, StoreError

MOST_AT_ONCE = 4
# One reason for all, so that it does not tell what exists beyond the caller's patterns.
_NOT_GIVEN = "the model's answer cited an edge or used a name that it was not given"


class Explainer:
    def __init__(self, settings: Explanations) -> None:
        self._settings = settings
        self._places = BoundedSemaphore(MOST_AT_ONCE)

    def gather(self, caller: Caller, named: Named, explain: bool) -> tuple[Insights, Brief | None]:
        """The insights, and a brief if a reading is wanted and there is a model to ask."""
        with caller.asking() as ask:
            found = insights(ask, find(ask, named))
            if not (explain and self._settings.url):
                return found, None
            return found, write_brief(ask, found, send_sql=self._settings.send_sql)

    async def explain(self, store: Store, brief: Brief | None) -> Explanation:
        """Whatever the endpoint does, this says how it went, and does not raise."""
        if not self._settings.url:
            return _without_reading("not_configured", "no endpoint is set in explanations.url")
        if brief is None:
            return _without_reading("not_requested", "none was asked for")
        if not brief.edge_ids:
            return _without_reading("no_evidence", "there are no edges to explain")
        try:
            answer = read_answer(await self._ask(brief))
            await asyncio.to_thread(self._check, store, brief, answer)
        except NoReading as refusal:
            structlog.get_logger().warning("no_reading", status=refusal.status, why=refusal.reason)
            return _without_reading(refusal.status, refusal.reason)
        message = "Written by a language model, which may be wrong. Check the edges that it cites."
        return {"status": "ready", "message": message, "reading": self._reading(brief, answer)}

    async def _ask(self, brief: Brief) -> str:
        if not self._places.acquire(blocking=False):
            raise NoReading("busy", f"the model is already writing {MOST_AT_ONCE} others")
        try:
            return await complete(self._settings, brief.messages, SCHEMA)
        finally:
            self._places.release()

    def _check(self, store: Store, brief: Brief, answer: Answer) -> None:
        key = self._settings.key
        if not brief.edge_ids.issuperset(answer.cited) or _repeats(key, answer.reading):
            raise NoReading("dropped", _NOT_GIVEN)
        try:
            with store.reading() as db:
                stray = stray_name(db, answer.reading, brief.texts)
        except StoreError:
            raise NoReading("failed", "the store could not be read to check the answer") from None
        if stray:
            raise NoReading("dropped", _NOT_GIVEN)

    def _reading(self, brief: Brief, answer: Answer) -> Reading:
        overstated = answer.confidence == "high" and not brief.doubted.isdisjoint(answer.cited)
        return {
            "text": answer.reading,
            "confidence": "medium" if overstated else answer.confidence,
            "edge_ids": answer.cited,
            "model": self._settings.model,
        }


def _repeats(key: str, text: str) -> bool:
    """Local servers take any key, and one such as `x` is no secret but is in many words."""
    return len(key) >= 8 and key.casefold() in text.casefold()


def _without_reading(status: Status, reason: str) -> Explanation:
    message = f"No plain-language reading: {reason}. The insights come from recorded evidence."
    return {"status": status, "message": message, "reading": None}
