"""People's tags and stops. Every change is recorded with who and when."""

from typing import Literal

import orjson

from collector.graph.errors import Conflict, NotFound
from collector.graph.names import Named, find
from collector.graph.permissions.transaction import Transaction
from collector.graph.replies.tags import TagChange
from collector.graph.tags.places import Placed, Places, holds, typed_tag
from collector.graph.words import listed
from collector.model.tags import means
from collector.store.admin.annotations import Annotation, remove_tags, save_tag
from collector.store.reads.annotations import tags_on

State = Literal["added", "stopped"] | None


def set_tag(tx: Transaction, named: Named, typed: str, state: State) -> TagChange:
    """People say one thing of a tag at a place, so a stop replaces their tag, and the reverse."""
    tag, place = typed_tag(typed), find(tx, named)
    own = [each for each in _at(tx, named) if each.row.source is None and each.row.tag == tag]
    before: State = None if not own else "stopped" if own[0].row.stops else "added"
    name = place.asset.name
    where = {"namespace": name.namespace, "name": name.name, "column": place.column_name}
    if state != before:
        remove_tags(tx.db, [each.row.key for each in own])
        column = ""
        if place.column:
            parts = (f'"{part}"' if {".", "["} & set(part) else part for part in place.path)
            column = ".".join((place.column.name, *parts))
        if state:
            said = Annotation(name, column, tag)
            save_tag(tx.db, said, tx.access.who, tx.now, stops=state == "stopped")
        action = state or ("removed" if before == "added" else "unstopped")
        undo = orjson.dumps(where | {"column": column or None, "tag": tag, "before": before})
        tx.record(f"tag_{action}", place.label, [name], detail=tag, undo=undo.decode())
    return {
        "namespace": name.namespace,
        "name": name.name,
        "column": place.column_name,
        "tag": tag,
        "state": state,
        "before": before,
    }


def remove_tag(tx: Transaction, named: Named, typed: str, *, only_stop: bool = False) -> TagChange:
    """Takes back a person's tag or stop. What a source gives can be removed only there."""
    tag, label, here = typed_tag(typed), find(tx, named).label, _at(tx, named)
    rows = [each.row for each in here if each.row.stops or not only_stop]
    if any(row.source is None and row.tag == tag for row in rows):
        return set_tag(tx, named, tag, None)
    if sources := [row.source for row in rows if row.source and means(tag, row.tag)]:
        raise Conflict(
            f"{label} has the tag {tag} from {listed(sources)}. Remove it there, and it goes at "
            "the next sync; or end it here with `lineage tag stop`."
        )
    others = sorted({row.tag for row in rows if row.source is None})
    if only_stop:
        raise NotFound(f"{tag} is not stopped at {label}", others)
    raise NotFound(
        f"nobody has tagged {label} with {tag}. A tag that it inherits is removed where it was "
        "set, or ended here with `lineage tag stop`",
        others,
    )


def _at(tx: Transaction, named: Named) -> list[Placed]:
    point = find(tx, named).point
    places = Places(tx, tags_on(tx.db, [point[0]]))
    every = (*places.tags, *places.stops)
    return [each for each in every if holds(point, each.point) and holds(each.point, point)]
