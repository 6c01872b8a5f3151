"""Gathers insights, then has a language model explain them, with no transaction open."""

import asyncio
from threading import BoundedSemaphore

import structlog

from collector.graph.explanations.answer import SCHEMA, Answer, NoExplanation, read_answer
from collector.graph.explanations.endpoint import complete
from collector.graph.explanations.mentions import stray_name
from collector.graph.explanations.prompt import Prompt, build_prompt
from collector.graph.names import Named, find
from collector.graph.permissions.transaction import Caller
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

    def gather(self, caller: Caller, named: Named, explain: bool) -> tuple[Insights, Prompt | None]:
        """The insights, and a prompt if an explanation is wanted and a model is configured."""
        with caller.asking() as tx:
            found = insights(tx, find(tx, named))
            if not (explain and self._settings.url):
                return found, None
            return found, build_prompt(tx, found, send_sql=self._settings.send_sql)

    async def explain(self, store: Store, prompt: Prompt | None) -> Explanation:
        """Never raises: a failure of the endpoint is returned as a status."""
        if not self._settings.url:
            return _unexplained("not_configured", "no endpoint is set in explanations.url")
        if prompt is None:
            return _unexplained("not_requested", "none was asked for")
        if not prompt.edge_ids:
            return _unexplained("no_evidence", "there are no edges to explain")
        try:
            answer = read_answer(await self._ask(prompt))
            await asyncio.to_thread(self._check, store, prompt, answer)
        except NoExplanation as refusal:
            structlog.get_logger().warning("no_reading", status=refusal.status, why=refusal.reason)
            return _unexplained(refusal.status, refusal.reason)
        message = "Written by a language model, which may be wrong. Check the edges that it cites."
        return {"status": "ready", "message": message, "reading": self._reading(prompt, answer)}

    async def _ask(self, prompt: Prompt) -> str:
        if not self._places.acquire(blocking=False):
            raise NoExplanation("busy", f"the model is already writing {MOST_AT_ONCE} others")
        try:
            return await complete(self._settings, prompt.messages, SCHEMA)
        finally:
            self._places.release()

    def _check(self, store: Store, prompt: Prompt, answer: Answer) -> None:
        key = self._settings.key
        if not prompt.edge_ids.issuperset(answer.cited) or _repeats(key, answer.text):
            raise NoExplanation("dropped", _NOT_GIVEN)
        try:
            with store.reading() as db:
                stray = stray_name(db, answer.text, prompt.texts)
        except StoreError:
            raise NoExplanation(
                "failed", "the store could not be read to check the answer"
            ) from None
        if stray:
            raise NoExplanation("dropped", _NOT_GIVEN)

    def _reading(self, prompt: Prompt, answer: Answer) -> Reading:
        overstated = answer.confidence == "high" and not prompt.edges_with_gaps.isdisjoint(
            answer.cited
        )
        return {
            "text": answer.text,
            "confidence": "medium" if overstated else answer.confidence,
            "edge_ids": answer.cited,
            "model": self._settings.model,
        }


def _repeats(key: str, text: str) -> bool:
    """Whether the text leaks the API key. A short dummy key, such as `x`, is in many words."""
    return len(key) >= 8 and key.casefold() in text.casefold()


def _unexplained(status: Status, reason: str) -> Explanation:
    message = f"No plain-language reading: {reason}. The insights come from recorded evidence."
    return {"status": status, "message": message, "reading": None}
