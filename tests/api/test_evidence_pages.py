import json

import pytest

from collector.store.reads.edges import load_edges
from collector.store.reads.evidence import EvidencePage
from tests.api.calling import Api
from tests.harness import Warehouse, at

PIECES = 24
LATEST_FIRST = [f"q{n}" for n in range(PIECES, 0, -1)]


def many_statements(store):
    """A>B through statements an hour apart, of which only the oldest also reads SECRET."""
    warehouse = Warehouse()
    for name in ("a", "b", "secret"):
        warehouse.table(name, "id")
    warehouse.ran("insert into b select a.id + s.id from a, secret s", at(hours=1))
    for n in range(2, PIECES + 1):
        warehouse.ran(f"insert into b select -id from a x{'y' * n}", at(hours=n))
    warehouse.sync(store)
    return Api(store)


@pytest.fixture
def api(store):
    return many_statements(store)


def ids(pieces):
    return [piece["statement_id"] for piece in pieces]


def test_an_edge_has_its_latest_evidence_and_a_cursor_for_the_rest(api):
    [edge] = api.get("edges", asset="a", level="table")["items"]
    assert (ids(edge["evidence"]), edge["evidence_left_out"]) == (LATEST_FIRST[:20], 4)
    assert (edge["first_seen"], edge["count"]) == ("2026-03-01T01:00:00Z", PIECES)

    path = f"edges/{edge['id']}/evidence"
    second = api.get(path, cursor=edge["evidence_next"], limit=3)
    third = api.get(path, cursor=second["next"])
    assert ids(second["items"] + third["items"]) == LATEST_FIRST[20:] and third["next"] is None
    assert api.get(path, cursor=99) == {"items": [], "next": None}
    assert ids(api.get(path, as_of="2026-03-01T02:30:00Z")["items"]) == ["q2", "q1"]
    api.get(path, 404, as_of="2026-02-01")

    why = api.get("why", source="a", target="b")
    assert (why["edges"][0]["evidence_left_out"], why["edges"][0]["evidence_next"]) == (0, None)
    assert why["column_edges"][0]["evidence_left_out"] == 4

    with api.store.reading() as db:
        both = [edge["id"], why["column_edges"][0]["id"]]
        for characters, pieces in ((0, [1, 1]), (1500, [3, 2])):
            loaded = load_edges(db, both, EvidencePage(characters=characters))
            assert [len(each.evidence) for each in loaded] == pieces


def test_hidden_evidence_beyond_the_page_still_withholds_the_expression(api):
    assert api.get("edges", asset="a", level="column")["items"][0]["expression"] == "- ID"
    api.sign_in("member", "db.s.a", "db.s.b")
    [edge] = api.get("edges", asset="a", level="column")["items"]
    assert edge["expression"] is None and edge["evidence"][0]["sql"]
    oldest = api.get(f"edges/{edge['id']}/evidence")["items"][-1]
    assert oldest["sql"] is None


def test_commands_say_what_is_left_out_and_give_all_of_it(one_store, command):
    api = many_statements(one_store)
    edge_id = api.edge("a", "b")["id"]

    assert (
        f"evidence {edge_id} --cursor 3"
        in command("edge", "evidence", edge_id, "--limit", 3).stdout
    )
    last = command("edge", "evidence", edge_id, "--cursor", 23, "--format", "json").stdout
    assert ids(json.loads(last)["items"]) == ["q1"]

    def exported(*options):
        lines = command("export", "--level", "table", *options).stdout.splitlines()
        [edge] = (edge for edge in map(json.loads, lines) if edge["id"] == edge_id)
        return ids(edge["evidence"]), edge["evidence_left_out"]

    assert exported() == (LATEST_FIRST[:20], 4)
    assert exported("--all-evidence") == (LATEST_FIRST, 0)
