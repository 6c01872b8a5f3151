"""The log of changes, undoing them, and notes that are not lost."""

import pytest

from tests.api.calling import Api, copies, short
from tests.harness import at, edges, pairs


@pytest.fixture
def api(store, warehouse):
    copies(warehouse, "a>b", "c>d", "secret>d")
    warehouse.sync(store)
    return Api(store)


def annotate(api, edge_id, note, status=200, **more):
    return api.call("PATCH", f"edges/{edge_id}", {"note": note, **more}, status)


def log(api, **query):
    return api.get("changes", **query)["items"]


def undo(api, change=None, status=200):
    return api.call("POST", f"changes/{(change or log(api)[0])['id']}/undo", status=status)


def test_a_save_that_expected_another_note_is_refused(api):
    id_ = api.edge("a", "b")["id"]
    assert "warning" not in annotate(api, id_, "first", expected_note=None)

    for refusal in (
        annotate(api, id_, "second", 409, expected_note=None),
        annotate(api, id_, None, 409, expected_note="older"),
        api.link("a", "b", 409, note="second", expected_note=None),
    ):
        assert (refusal["note"], refusal["note_withheld"]) == ("first", False)
    edge = api.edge("a", "b")
    assert (edge["note"], edge["origins"], len(log(api))) == ("first", ["collected"], 1)

    assert annotate(api, id_, "first", expected_note=None) == edge
    assert api.link("a", "b", expected_note=None)["note"] == "first"
    assert annotate(api, id_, "second", expected_note="first")["note"] == "second"


def test_a_save_without_an_expectation_works_and_says_what_it_replaced(api):
    id_ = api.edge("a", "b")["id"]
    assert "warning" not in annotate(api, id_, "first")
    assert 'the note "first"' in annotate(api, id_, "second")["warning"]
    assert 'the note "second"' in api.link("a", "b", note="third")["warning"]
    assert "warning" not in api.link("a", "b", 200, note="third")

    notes = [(change["detail"], change["earlier_note"]) for change in log(api)]
    assert notes == [("third", "second"), ("second", "first"), ("first", None)]


def test_a_withheld_note_is_not_replaced_unawares_or_found_by_guessing(api):
    id_, note = api.edge("a", "b")["id"], "as in DB.S.SECRET"
    annotate(api, id_, note)
    api.sign_in("manager", "DB.S.A", "DB.S.B")

    assert api.get(f"edges/{id_}")["note_withheld"]
    for guess in (None, note):
        refusal = annotate(api, id_, note, 409, expected_note=guess)
        assert (refusal["note"], refusal["note_withheld"]) == (None, True)
    [first] = log(api)
    assert (first["detail"], first["detail_withheld"], first["undoable"]) == (None, True, False)
    undo(api, first, 409)

    assert "withheld" in annotate(api, id_, "mine")["warning"]
    assert (log(api)[0]["earlier_note"], log(api)[0]["earlier_note_withheld"]) == (None, True)
    assert "SECRET" not in str([undo(api), log(api), log(api, q="secret")])
    assert edges(api.store)["DB.S.A", "DB.S.B"]["note"] == note


def test_only_the_last_note_can_be_undone_and_that_can_be_undone_too(api):
    id_ = api.edge("a", "b")["id"]
    for note in ("first", "second", None):
        annotate(api, id_, note)
    assert [change["undoable"] for change in log(api)] == [True, False, False]
    undo(api, log(api)[1], 409)

    assert undo(api)["detail"] == api.edge("a", "b")["note"] == "second"
    undo(api)
    assert api.edge("a", "b")["note"] is None


def test_a_deleted_edge_and_its_column_edges_say_who_deleted_them(api):
    table, column = (api.edge(*ends)["id"] for ends in (("a", "b"), ("a.id", "b.id")))
    before, who = edges(api.store), api.sign_in("manager")["name"]
    api.call("DELETE", f"edges/{table}", status=204)

    for gone in (api.get(f"edges/{table}", 404), api.get(f"edges/{column}", 404)):
        assert f"deleted by {who} at 2026-03-21" in gone["detail"]
        assert (gone["deletion"], gone["returned_as"]) == (log(api)[0], None)
    assert who in annotate(api, table, "late", 404)["detail"]
    assert "deletion" not in api.get("edges/999", 404)

    deletion = log(api)[0]
    assert undo(api)["action"] == "edge_restored"
    assert edges(api.store) == before
    undo(api, deletion, 409)
    undo(api)
    assert not {"A>B", "A.ID>B.ID"} & pairs(api.store)


def test_a_declared_edge_that_is_restored_is_found_from_its_old_id(api):
    column = api.link("b.id", "c.id", note="by hand")["id"]
    table = api.edge("b", "c")["id"]
    api.call("DELETE", f"edges/{table}", status=204)
    assert api.get(f"edges/{column}", 404)["deletion"]["edge_id"] == table

    undo(api)
    back = api.edge("b.id", "c.id")
    assert back["note"] == "by hand"
    assert api.get(f"edges/{column}", 404)["returned_as"] == back["id"]
    assert api.get(f"edges/{table}", 404)["returned_as"] == api.edge("b", "c")["id"]


def test_a_deletion_that_a_later_run_overtook_cannot_be_undone(api, warehouse):
    api.call("DELETE", f"edges/{api.edge('a', 'b')['id']}", status=204)
    warehouse.ran("insert into b select * from a", at(days=21))
    warehouse.sync(api.store, now=at(days=22))
    assert not log(api)[0]["undoable"]


def test_restoring_a_declaration_leaves_a_newer_note(api, warehouse):
    id_ = api.link("a", "b", note="old")["id"]
    api.call("DELETE", f"edges/{id_}", status=204)
    warehouse.ran("insert into b select * from a", at(days=21))
    warehouse.sync(api.store, now=at(days=22))
    annotate(api, id_, "new")

    undo(api, log(api, action="edge_deleted")[0])
    edge = api.edge("a", "b")
    assert (edge["note"], edge["origins"]) == ("new", ["collected", "manual"])


def test_undoing_a_declaration_leaves_all_that_was_there_before_it(api):
    annotate(api, api.edge("a", "b")["id"], "collected nightly")
    api.link("b.id", "c.id")
    before = edges(api.store)

    for ends in (("a", "b"), ("b", "c"), ("a", "d"), ("a.id", "d.id"), ("a.id", "b.id")):
        api.link(*ends, note="by hand")
        assert edges(api.store) != before
        undo(api)
        assert edges(api.store) == before


def test_roles_and_patterns_apply_to_the_log_and_to_undo(api):
    hidden = api.edge("secret", "d")["id"]
    api.call("DELETE", f"edges/{hidden}", status=204)
    annotate(api, api.edge("a", "b")["id"], "checked")
    annotation, deletion = log(api)

    api.sign_in("member")
    assert [change["undoable"] for change in log(api)] == [False, False]
    undo(api, annotation, 403)

    api.sign_in("manager", "DB.S.A", "DB.S.B", "DB.S.D")
    assert log(api) == [annotation]
    undo(api, deletion, 404)
    assert api.get(f"edges/{hidden}", 404)["detail"] == f"there is no edge {hidden}"

    api.sign_in("admin")
    assert log(api)[0]["action"] == "token_created"
    undo(api, status=409)


def test_the_log_is_narrowed_by_action_and_words(api):
    api.link("b", "c")
    who = api.sign_in("manager")["name"]
    api.post("quality", 200, asset="b", anomalies=1)

    def actions(**query):
        return [change["action"] for change in log(api, **query)]

    assert actions(q="db.s.B") == ["quality_reported", "edge_created"]
    assert actions(action="edge_*") == actions(q="s.b s.c") == ["edge_created"]
    assert actions(q=who) == ["quality_reported"]


def test_the_command_line_says_which_note_it_replaced(one_store, warehouse, command):
    copies(warehouse, "a>b")
    warehouse.sync(one_store)
    command("edge", "add", "a", "b", "--note", "first")
    assert 'replaced the note "first"' in command("edge", "add", "a", "b", "--note", "next").stdout


def test_the_last_change_to_each_tag_can_be_undone(api):
    def tagged(tag="pii"):
        return {short(item) for item in api.get("tagged", tag=tag)["items"]}

    api.post("tags", name="a.id", tag="pii")
    api.post("tags", name="a.id", tag="finance")
    api.post("tags/stops", name="b.id", tag="pii")
    assert [change["undoable"] for change in log(api)] == [True, True, True]
    assert undo(api)["action"] == "tag_unstopped"
    assert tagged() == {"A.ID", "B.ID"}

    added = log(api)[-1]
    api.call("DELETE", "tags", asset="a.id", tag="pii")
    undo(api, added, 409)
    assert undo(api)["action"] == "tag_added"
    assert tagged() == tagged("finance") == {"A.ID", "B.ID"}

    api.sign_in("manager", "DB.S.B")
    assert {change["subject"] for change in log(api)} == {"DB.S.B.ID"}
