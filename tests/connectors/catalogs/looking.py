"""Short views of a store and a report."""

import pytest

from collector.store.naming.spellings import spellings_ending_in
from tests.harness import edges


def table_edges(store):
    """Each end as its namespace and name."""
    return {
        tuple(f"{edge[end]['namespace']} {edge[end]['name']}" for end in ("source", "target"))
        for edge in edges(store).values()
    }


def is_listed(store, last_part):
    """For each stored asset with this last part, whether a warehouse lists it."""
    with store.reading() as db:
        return [found.history.listed for found in spellings_ending_in(db, [last_part])]


def codes(report, kind="problems"):
    return {each["code"] for each in report[kind]}


def failure(report):
    """What the first relation that failed says, with the remedy."""
    return next(f"{r['error']}; {r['remedy']}" for r in report["relations"] if r["error"])


def kind_is(kind):
    """Runs a test for one catalog alone."""
    return pytest.mark.parametrize("catalog", [kind], ids=[kind.__name__.lower()], indirect=True)
