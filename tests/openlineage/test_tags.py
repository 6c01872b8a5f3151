from itertools import permutations

import pytest

from tests.openlineage.making import dataset, event
from tests.tagging import stored


def tagging(run, *tags, **facets):
    listed = [dict(zip(("key", "value", "field"), tag.split(), strict=False)) for tag in tags]
    return event(["a"], [dataset("b", **{"tags": {"tags": listed}, **facets})], run=run, minute=run)


def test_tags_and_descriptions_are_kept_for_datasets_and_fields(one_store, send):
    fields = [{"name": "who", "fields": [{"name": "email", "description": "Home"}]}]
    described = {"schema": {"fields": fields}, "documentation": {"description": "People"}}
    send(one_store, tagging(1, "pii true who.email", "pii false id", "Tier Gold", **described))

    assert stored(one_store) == {"b.who.email: pii", "b: tier=gold"}
    assert stored(one_store, "description") == {"b: People", "b.who.email: Home"}


@pytest.mark.parametrize("order", list(permutations(range(3)))[::2])
def test_the_latest_facet_stands_and_silence_removes_nothing(one_store, send, order):
    events = [tagging(1, "old x"), tagging(2, "new x"), event(["a"], ["b"], run=3, minute=3)]
    send(one_store, *(events[n] for n in order))

    assert stored(one_store) == {"b: new=x"}


def test_a_producer_takes_back_only_its_own_tags(one_store, send):
    other = tagging(2, "theirs x") | {"producer": "https://example.com/scanner/1.0"}
    send(one_store, tagging(1, "ours x"), other, tagging(3, tags={"_deleted": True}))
    assert stored(one_store) == {"b: theirs=x"}

    send(one_store, tagging(4) | {"producer": "https://example.com/scanner/1.1"})
    assert stored(one_store) == set()
