"""Tags that people set, and where lineage takes them."""

import csv
import io
import json

import pytest

from collector import local
from collector.model.plugin import AssetKind, AssetName, Description, Notice, Snapshot, Tag
from collector.store.maintenance.forgetting import find_source, forget
from tests.api.calling import Api, copies, short
from tests.harness import Warehouse


class Tagging(Warehouse):
    """A warehouse with tags of its own."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.said = []

    def feeds(self):
        yield from super().feeds()
        yield Snapshot("TAGS", lambda _: self.said, warehouse_tags=True)


def tag(api, name, text="pii", path="tags", status=201):
    return api.post(path, status, name=name, tag=text)


def stop(api, name, text="pii"):
    return tag(api, name, text, "tags/stops")


def hows(api, text="pii", **query):
    return {short(item): item["how"] for item in api.get("tagged", tag=text, **query)["items"]}


def codes(report):
    return {spot["code"] for spot in report["blind_spots"]}


@pytest.fixture
def shop(api, store):
    shop = Tagging()
    copies(shop, "people>staged", columns="id email")
    shop.ran("create table hashed as select id, md5(email) as hash from staged")
    shop.ran("create table counts as select count(hash) as n from hashed")
    shop.ran("create table filtered as select id from staged where email like 'a%'")
    shop.sync(store)
    tag(api, "people.email")
    return shop


REACHED = {
    "PEOPLE.EMAIL": "origin",
    "STAGED.EMAIL": "copied",
    "HASHED.HASH": "transformed",
    "COUNTS.N": "aggregated",
}


def test_a_tag_follows_direct_edges_and_a_change_counts_at_once(api, store, shop):
    assert hows(api, "PII") == REACHED

    shop.ran("insert into people (email) select hash from hashed")
    shop.ran("create table later as select email from staged")
    shop.sync(store, since=shop.history[0].at)
    assert hows(api) == REACHED | {"LATER.EMAIL": "copied"}

    api.call("DELETE", f"edges/{api.edge('staged', 'hashed')['id']}", status=204)
    assert hows(api).keys() == {"PEOPLE.EMAIL", "STAGED.EMAIL", "LATER.EMAIL"}

    api.call("DELETE", "tags", asset="people.email", tag="pii")
    assert hows(api) == {}


def test_a_path_that_avoids_a_stop_still_carries_the_tag(api, shop):
    stop(api, "hashed.hash")
    assert hows(api).keys() == {"PEOPLE.EMAIL", "STAGED.EMAIL"}

    api.link("people.email", "counts.n", transformation="transformation")
    report = api.get("tagged", tag="pii")
    [item] = [item for item in report["items"] if short(item) == "COUNTS.N"]
    assert [short(step) for step in item["path"]] == ["PEOPLE.EMAIL", "COUNTS.N"]
    assert [short(each) for each in report["stops"]] == ["HASHED.HASH"]

    api.call("DELETE", "tags/stops", asset="hashed.hash", tag="pii")
    assert hows(api) == REACHED | {"COUNTS.N": "transformed"}


def test_the_least_changed_path_is_shown_and_superseded_ones_are_marked(api, store, shop):
    shop.ran("create table both_ as select upper(email) as e from people")
    shop.ran("insert into both_ (e) select email from staged")
    shop.ran("create or replace table hashed as select id, 'x' as hash from staged")
    shop.sync(store, since=shop.history[0].at)
    items = api.get("tagged", tag="pii")["items"]

    assert hows(api)["BOTH_.E"] == "copied"
    assert {short(item) for item in items if item["superseded"]} == {"HASHED.HASH", "COUNTS.N"}


def test_a_word_means_keys_and_values_and_a_stop_only_what_it_means(api, shop):
    tag(api, "people.id", " Level = PII ")
    tag(api, "people.id", "PII=Id")
    assert hows(api, "level").keys() == hows(api, "pii=id").keys() > {"PEOPLE.ID", "HASHED.ID"}

    stop(api, "staged.id", "pii=id")
    assert "HASHED.ID" in hows(api) and "HASHED.ID" not in hows(api, "pii=id")
    stop(api, "staged.id", "pii")
    assert "HASHED.ID" not in hows(api, "level")
    assert api.get("tags", q="=id")["items"] == [{"tag": "pii=id", "places": 1, "stops": 1}]
    for wrong in ("pii=false", " ", "=x", "x" * 501):
        tag(api, "people.id", wrong, status=422)


def test_a_tables_tag_is_on_each_column_that_is_not_stopped(api, shop):
    tag(api, "hashed", "secret")
    stop(api, "hashed.id", "secret")

    expected = {"HASHED": "origin", "HASHED.HASH": "origin", "COUNTS.N": "aggregated"}
    assert hows(api, "secret") == expected


def test_a_fields_tag_goes_with_whole_copies_and_not_with_other_fields(api, store, warehouse):
    copies(warehouse, "events>copied", columns="v:VARIANT")
    warehouse.ran("create table flat as select v:email as mail, v:plan as plan from copied")
    warehouse.sync(store)
    tag(api, "events.v.email")
    tag(api, "events.v", "raw")
    stop(api, "copied.v.plan", "raw")

    assert hows(api).keys() == {"EVENTS.V.email", "COPIED.V.email", "FLAT.MAIL"}
    assert hows(api, "raw").keys() == {"EVENTS.V", "COPIED.V", "FLAT.MAIL"}
    [held] = [t for t in api.asset("copied")["columns"][0]["tags"] if t["tag"] == "pii"]
    assert (held["field"], held["how"]) == ("V.email", "copied")


def test_unknown_columns_are_followed_and_reported(api, shop):
    file = {"name": "s3://lake/export"}
    api.link("staged", file)
    api.link(file, "filtered")
    api.link("counts", {"name": "kpis", "namespace": "looker"}, target_kind="dashboard")
    report = api.get("tagged", tag="pii")

    assert hows(api) == REACHED | dict.fromkeys(("export", "FILTERED", "kpis"), "unknown")
    assert [node["label"] for node in report["files"]] == ["s3://lake/export"]
    assert [node["label"] for node in report["dashboards"]] == ["kpis"]
    assert "s3://lake/export" in str(report["blind_spots"])
    assert [held["how"] for held in api.asset("filtered")["tags"]] == ["unknown"]
    stop(api, "filtered")
    assert "FILTERED" not in hows(api)


def test_the_report_has_owners_readers_and_missing_warehouse_tags(api, store, shop):
    shop.said = [Tag(shop.named("staged"), "EMAIL", "PII", "mail")]
    shop.ran("select hash from hashed", user="ANA")
    shop.ran("select id from hashed", user="BOB")
    board = {"target": AssetName("board", "looker"), "target_kind": AssetKind.DASHBOARD}
    shop.ran("select n from counts", **board)
    shop.sync(store, since=shop.history[0].at)
    report = api.get("tagged", tag="pii")
    items = {short(item): item for item in report["items"]}

    assert (items["HASHED.HASH"]["owner"], items["HASHED.HASH"]["read_by"]) == ("ETL", ["ANA"])
    assert {reader["name"] for reader in report["readers"]} == {"ANA", "board"}
    assert [node["name"] for node in report["dashboards"]] == ["board"]
    missing = {name for name, item in items.items() if item["warehouse_tag"] == "missing"}
    assert missing == REACHED.keys() - {"STAGED.EMAIL"}

    shop.said = [Notice("tags_not_read", "grant it")]
    shop.sync(store)
    report = api.get("tagged", tag="pii")
    assert {item["warehouse_tag"] for item in report["items"]} == {"unknown", None}
    assert {"code": "source_behind", "message": "prod: grant it"} in report["blind_spots"]


def test_a_source_and_a_person_each_keep_their_own_tag(api, store, shop):
    people = shop.named("people")
    shop.said = [Tag(people, "email", "pii"), Tag(people, "unlisted", "pii")]
    shop.said += [Description(people, None, "Customers"), Description(people, "email", "Home")]
    shop.sync(store)
    api.call("DELETE", "tags", asset="people.email", tag="pii")

    assert hows(api) == REACHED | {"PEOPLE.unlisted": "origin"}
    assert (
        "from prod"
        in api.call("DELETE", "tags", None, 409, asset="people.email", tag="pii")["detail"]
    )
    detail = api.asset("people")
    described = {column["name"]: column["description"] for column in detail["columns"]}
    assert (detail["description"], described) == ("Customers", {"ID": None, "EMAIL": "Home"})

    tag(api, "people.email")
    shop.said = []
    shop.sync(store)
    assert hows(api) == REACHED
    log = [(c["who"], c["action"]) for c in api.get("changes", action="tag_*")["items"]]
    assert log.count(("source:prod", "tag_withdrawn")) == 2
    assert log.count(("source:prod", "tag_collected")) == 2


def test_forgetting_a_source_takes_its_tags_and_leaves_peoples(api, store, shop):
    shop.said = [Tag(shop.named("staged"), "ID", "pii")]
    shop.sync(store)
    with store.writing() as db:
        forget(db, find_source(db, "prod"), keep_source=False)
    assert hows(api) == {"PEOPLE.EMAIL": "origin"}
    stop(api, "people.email", "other")

    shop.said = []
    shop.sync(store)
    assert hows(api) == REACHED


def test_a_tag_crosses_a_file_by_its_columns(api, store, shop):
    shop.table("loaded", "id email")
    parquet = "file_format = (type = parquet)"
    shop.ran(f"copy into 's3://lake/people/' from staged {parquet} header = true")
    by_name = "match_by_column_name = case_insensitive"
    shop.ran(f"copy into loaded from 's3://lake/people/' {parquet} {by_name}")
    shop.sync(store, since=shop.history[0].at)

    assert hows(api) == REACHED | {"people.EMAIL": "copied", "LOADED.EMAIL": "copied"}


def test_assets_tell_their_own_and_inherited_tags(api, shop):
    stop(api, "counts.n")
    ids = [api.asset(name)["id"] for name in ("people", "hashed", "counts", "filtered")]
    items = api.get("tags/assets", node=[*ids, "987654"])["items"]

    held = {c: (t["how"], short(t["origin"])) for i in items for c, [t] in i["columns"].items()}
    assert held == {
        "EMAIL": ("origin", "PEOPLE.EMAIL"),
        "HASH": ("transformed", "PEOPLE.EMAIL"),
        "N": ("stopped", "COUNTS.N"),
    }
    columns = api.asset("hashed")["columns"]
    assert [(c["name"], t["inherited"]) for c in columns for t in c["tags"]] == [("HASH", True)]


def test_an_unknown_tag_and_a_cut_report_say_so(api, shop):
    unknown = api.get("tagged", tag="pi")
    assert codes(unknown) == {"unknown_tag"} and "Did you mean pii?" in unknown["message"]

    cut = api.get("tagged", tag="pii", limit=2)
    assert (len(cut["items"]), cut["truncated"], "cut_short" in codes(cut)) == (2, True, True)
    text = api.http.get("tagged", params={"tag": "pii", "limit": 2, "format": "csv"}).text
    assert text.splitlines()[-1].startswith("INCOMPLETE")
    assert "cut_short" not in codes(api.get("tagged", tag="pii", limit=4))


def test_changes_need_a_manager_and_are_logged_once(api, shop):
    api.sign_in("member")
    tag(api, "people.id", status=403)
    api.call("DELETE", "tags", None, 403, asset="people.email", tag="pii")
    who = api.sign_in("manager")["name"]
    tag(api, "people.email", status=200)
    assert stop(api, "people.email")["before"] == "added"

    last, first = api.get("changes", action="tag_*")["items"]
    assert (last["who"], last["action"], last["detail"]) == (who, "tag_stopped", "pii")
    assert first["action"] == "tag_added"


def test_a_limited_token_learns_nothing_of_the_hidden_assets_on_a_path(api, store):
    shop = Tagging()
    copies(shop, "db.zq.zqpay>db.zq.zqstep", columns="zqmail")
    shop.ran("create table open_ as select zqmail as mail from db.zq.zqstep")
    shop.table("db.zq.zqalone", "id")
    shop.said = [Description(shop.named("open_"), None, "From db.zq.zqpay")]
    shop.sync(store)
    tag(api, "zqpay.zqmail")
    tag(api, "zqalone", "secret")
    stop(api, "zqalone.id")
    api.sign_in("manager", "db.s.*")

    report, detail = api.get("tagged", tag="pii"), api.asset("open_")
    assert (hows(api), report["hidden"]) == ({"OPEN_.MAIL": "copied"}, 2)
    assert detail["columns"][0]["tags"][0]["origin"]["label"] == "restricted"
    replies = [report, detail, api.get("tags"), api.get("changes")]
    replies.append(api.http.get("tagged", params={"tag": "pii", "format": "csv"}).text)
    assert "zq" not in str(replies).lower()
    hidden, absent = (str(api.get("tagged", tag=word)) for word in ("secret", "absent"))
    assert hidden.replace("secret", "absent") == absent
    tag(api, "zqpay.zqmail", status=404)


def test_the_commands(one_store, warehouse, command):
    copies(warehouse, "people>staged", columns=["id", "=mail"])
    warehouse.sync(one_store)

    assert command("tag", "add", "people.=mail", "PII").stdout.startswith(
        "Tagged DB.S.PEOPLE.=MAIL"
    )
    assert "DB.S.PEOPLE.=MAIL -> DB.S.STAGED.=MAIL" in command("tagged", "pii").stdout
    rows = csv.DictReader(io.StringIO(command("tagged", "pii", "--format", "csv").stdout))
    assert [(row["column"], row["how"]) for row in rows] == [
        ("'=MAIL", "origin"),
        ("'=MAIL", "copied"),
    ]
    assert "pii (copied)" in command("show", "staged").stdout
    assert "tag stop" in command("tag", "remove", "staged.=mail", "pii", status=2).stderr
    command("tag", "stop", "staged.=mail", "pii")
    assert command("tag", "list").stdout.split()[3:] == ["pii", "1", "1"]
    command("tag", "unstop", "staged.=mail", "pii")
    report = json.loads(command("tagged", "pii", "--format", "json").stdout)
    assert report == Api(one_store).get("tagged", tag="pii") | {
        "blind_spots": report["blind_spots"]
    }
    assert "tag_unstopped" in command("tag", "log").stdout


def test_the_client(one_store, warehouse):
    copies(warehouse, "people>staged")
    warehouse.sync(one_store)

    with local.open_store(f"sqlite:///{one_store.file}") as client:
        assert client.add_tag("people", "pii", column="id")["state"] == "added"
        _, copy = client.tagged("pii")["items"]
        assert client.asset_tags(copy["node_id"])["items"][0]["columns"]["ID"][0]["inherited"]
        client.stop_tag("staged.id", "pii")
        assert list(client.tags()) == [{"tag": "pii", "places": 1, "stops": 1}]
        assert client.unstop_tag("staged.id", "pii")["before"] == "stopped"
        assert client.remove_tag("people.id", "pii")["state"] is None


def test_a_tags_graph_has_the_assets_on_its_paths(api, shop):
    def names(**query):
        found = api.get("tagged/graph", **{"tag": "pii", **query})
        nodes = found["nodes"] + found["external_nodes"]
        shown = ["?" if node["restricted"] else short(node) for node in nodes]
        return shown, len(found["edges"] + found["external_edges"]), found["left_out"]["nodes"]

    assert names() == (["PEOPLE", "STAGED", "HASHED", "COUNTS"], 3, 0)
    assert names(limit=2) == (["PEOPLE", "STAGED"], 1, 2)
    assert names(tag="nowhere") == ([], 0, 0)
    api.sign_in("member", "DB.S.STAGED")
    assert names() == (["?", "STAGED"], 1, 0)
