"""The form that an answer must have, and the edges that it cites."""

import json
import re
import unicodedata
from typing import Annotated, Any, get_args

from pydantic import BaseModel, BeforeValidator, Field, field_validator

from collector.graph.replies.explanations import Confidence, Status

SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "explanation": {"type": "string"},
        "edges": {"type": "array", "items": {"type": "integer"}},
        "confidence": {"type": "string", "enum": list(get_args(Confidence))},
    },
    "required": ["explanation", "edges", "confidence"],
    "additionalProperties": False,
}

_FEWEST_WORDS = 4
_MOST_CHARACTERS = 1500
# Such as "edge 7", "edges 7, 8 and 9", "edge ids: [7]", "#7" and "[7]".
_CITATION = re.compile(
    r"(?:\bedges?(?:[ _]ids?)?[ :=#(\[]*|[#\[])\d+(?:(?:[ ,&#–-]|\band\b|\bor\b)+\d+)*", re.I
)


class NoExplanation(Exception):
    """`reason` is shown to the caller, so it never quotes the endpoint or its address."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status
        self.reason = reason


class Answer(BaseModel):
    text: str = Field(alias="explanation")
    edges: list[int]
    confidence: Annotated[Confidence, BeforeValidator(lambda value: str(value).lower())]

    @field_validator("text", mode="before")
    @classmethod
    def _as_it_will_be_seen(cls, value: object) -> object:
        return visible(value) if isinstance(value, str) else value

    @property
    def cited(self) -> list[int]:
        """The edges in the list, and those that the sentences mention."""
        mentions = " ".join(_CITATION.findall(self.text))
        return list(dict.fromkeys([*self.edges, *map(int, re.findall(r"\d+", mentions))]))


def read_answer(content: str) -> Answer:
    """Thoughts, a code fence or a greeting may surround the object. They are never shown."""
    text = content.rpartition("</think>")[2]
    try:
        answer = Answer.model_validate(json.JSONDecoder().raw_decode(text, text.index("{"))[0])
    except (ValueError, RecursionError):
        raise NoExplanation("dropped", "the model's answer was not in the form asked for") from None
    if len(answer.text.split()) < _FEWEST_WORDS:
        raise NoExplanation("dropped", "the model's answer was not a sentence")
    if len(answer.text) > _MOST_CHARACTERS:
        raise NoExplanation("dropped", "the model's answer was too long")
    if not answer.cited:
        raise NoExplanation("dropped", "the model's answer cited no edge")
    return answer


def visible(text: str) -> str:
    """One line, without characters that could hide inside a name or steer a terminal."""
    line = " ".join(unicodedata.normalize("NFKC", text).split())
    return "".join(filter(str.isprintable, line)).strip()
