from collector.cli.lineage_text import path_label
from collector.graph.walking import walks
from tests.api.calling import Api, copies


def test_past_a_number_of_steps_the_farthest_paths_keep_their_ends(
    one_store, warehouse, monkeypatch
):
    copies(warehouse, "a>b", "b>c", "c>d", "d>e", "e>f", "a>g")
    warehouse.sync(one_store)
    api = Api(one_store)
    whole = {item["name"]: item["path"] for item in api.get("impact", asset="a")["assets"]}
    assert not any("steps_left_out" in step for path in whole.values() for step in path)

    monkeypatch.setattr(walks, "MOST_STEPS", 2 + 2 + 3 + 4)
    cut = {item["name"]: item["path"] for item in api.get("impact", asset="a")["assets"]}

    assert [name for name in whole if whole[name] != cut[name]] == ["DB.S.E", "DB.S.F"]
    start, *_, before, last = whole["DB.S.F"]
    assert cut["DB.S.F"] == [start, before | {"steps_left_out": 3}, last]
    assert path_label(cut["DB.S.F"]) == "DB.S.A -> (3 more steps) -> DB.S.E -> DB.S.F"


def test_a_node_counts_all_its_edges_when_the_graph_is_cut(one_store, warehouse):
    copies(warehouse, "a>hub", *(f"hub>r{n}" for n in range(9)))
    warehouse.sync(one_store)

    for column in ("", "id"):
        graph = Api(one_store).get("graph", asset="hub", column=column, limit=4)
        hub = graph["nodes"][0]
        assert (hub["upstream_count"], hub["downstream_count"], hub["more_downstream"]) == (1, 9, 7)
        assert graph["left_out"] == {"nodes": 7, "edges": 7}
