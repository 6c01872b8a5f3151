"""Holding replies to the shape that we expect. A wrong shape is named, and never quoted."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from collector.model.plugin import ConnectorError, Problem, Record, Unreadable
from connectors.catalogs.http import Reply

UNEXPECTED = "unexpected_reply"


class Shape(BaseModel):
    """The part of a reply that we read. Its keys are in camel case, and others are ignored."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


S = TypeVar("S", bound=BaseModel)


def page_of(shape: type[S], reply: Reply) -> S:
    try:
        return shape.model_validate(reply.json)
    except ValidationError as error:
        raise ConnectorError(
            f"unexpected reply to {reply.request}: {fault_in(error)}",
            remedy="check that url is this catalog's API",
        ) from None


def record_of(shape: type[S], item: object, id_key: str, read: Callable[[S], Record]) -> Record:
    """One entity of a page. If it has another shape, the rest of the page still counts."""
    try:
        entity = shape.model_validate(item)
    except ValidationError as error:
        return unreadable(error, item.get(id_key) if isinstance(item, dict) else None)
    return read(entity)


def unreadable(error: ValidationError, where: object) -> Unreadable:
    return Unreadable(Problem(UNEXPECTED, fault_in(error)), str(where or "an entity without an id"))


def fault_in(error: ValidationError) -> str:
    first = error.errors()[0]
    place = ".".join(str(part) for part in first["loc"] if isinstance(part, str)) or "the whole"
    return f"{place} is missing" if first["type"] == "missing" else f"{place} has another form"
