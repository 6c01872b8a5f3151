"""Fields are stored within column edges, and every question takes and gives them."""

from datetime import timedelta

import pytest
from sqlalchemy import text

from collector.model.plugin import ColumnFlow, TableRead, Write
from tests.api.calling import pair, short
from tests.harness import Warehouse, at, facts, pairs


def events():
    shop = Warehouse()
    shop.table("raw", "id:NUMBER v:VARIANT")
    return shop


def places(api, column):
    return {
        short({**place["asset"], "column": place["column"]}): place["how"]
        for place in api.get("trace", column=column)["places"]
    }


def reached(api, name):
    found = api.get("impact", asset=name)
    return {short(item): item["columns"] or item["usage"] for item in found["assets"]}


def test_a_field_reaches_what_reads_it_or_its_whole_column(api):
    shop = events()
    shop.ran("create table mails as select v:email as email from raw")
    shop.ran("create table plans as select v:plan.name as plan from raw")
    shop.ran("create table kept as select v as payload from raw")
    shop.ran("create table dumped as select md5(v) as body from raw")
    shop.ran("create table later as select payload:plan as p, payload:email as e from kept")
    shop.ran("create table paying as select id from raw where v:plan = 'pro'")
    shop.ran("create table mailed as select id from raw where v:email is not null")
    shop.sync(api.store)

    assert reached(api, "raw.v.plan") == {
        "PLANS": ["PLAN"],
        "KEPT": ["PAYLOAD.plan"],
        "DUMPED": ["BODY"],
        "LATER": ["P"],
        "PAYING": "indirect",
    }
    assert places(api, "raw.v.never.named") == {
        "RAW.V.never.named": "origin",
        "KEPT.PAYLOAD.never.named": "copied",
        "DUMPED.BODY": "transformed",
    }
    assert places(api, "v.email")["LATER.E"] == "copied"
    assert places(api, "raw.v")["MAILS.EMAIL"] == "transformed"
    assert len(reached(api, "raw.v")) == 7
    listed = api.get("edges", asset="raw.v.email")["items"]
    assert {short(edge["target"]) for edge in listed} == {
        "MAILS.EMAIL",
        "KEPT.PAYLOAD",
        "DUMPED.BODY",
    }


def test_a_graph_has_fields_at_its_ends_only_when_asked_about_them(api):
    shop = events()
    shop.table("people", "mail phone")
    shop.ran("create table c as select object_construct('m', mail, 'p', phone) as o from people")
    shop.ran("create table d as select o:m as m from c")
    shop.sync(api.store)

    assert api.drawn(asset="d.m", upstream=5) == {"PEOPLE.MAIL>C.O", "C.O>D.M"}
    assert api.drawn(asset="d.m", upstream=5, fields=True) == {"PEOPLE.MAIL>C.O.m", "C.O.m>D.M"}
    assert api.drawn(asset="c.o.p") == {"PEOPLE.PHONE>C.O.p"}
    [flow] = api.edge("c.o.m", "d.m")["fields"]
    assert api.get(f"edges/{api.edge('c.o', 'd.m')['id']}")["fields"] == [flow]
    assert (flow["source"], flow["target"], flow["transformation"]) == ("O.m", "M", "identity")
    assert list(map(pair, api.get("why", source="people.mail", target="d.m")["edges"])) == [
        "PEOPLE.MAIL>C.O",
        "C.O>D.M",
    ]
    api.get("why", 404, source="people.phone", target="d.m")
    assert api.asset("c")["columns"][0]["fields"] == ["O.m", "O.p"]
    assert "O.m" not in api.http.get("export", params={"format": "jsonl"}).text


@pytest.mark.parametrize("between_syncs", [False, True])
def test_fields_are_bridged_through_temporary_tables(api, between_syncs):
    shop = events()
    shop.ran("create temp table t as select v:user as u, object_construct('k', id) as o from raw")
    shop.ran("insert into t (u) select v:guest from raw")
    if between_syncs:
        shop.sync(api.store, now=at(2.5))
    shop.ran("create table b as select u:email as e, o:other as x from t where u:age > 1")
    shop.sync(api.store)

    assert [flow["source"] for flow in api.edge("raw.v", "b.e")["fields"]] == [
        "V.guest.email",
        "V.user.email",
    ]
    assert reached(api, "raw.v.user.age") == {"B": "indirect"}
    assert reached(api, "raw.v.user.name") == {}
    assert places(api, "b.x") == {"B.X": "origin"}


def test_a_known_type_rules_fields_out_and_resolves_bare_names(api):
    shop = Warehouse("bigquery", namespace="bigquery")
    shop.table("e", ["id:INT64", "items:ARRAY<STRUCT<sku STRING>>", "tags:ARRAY<STRUCT<k STRING>>"])
    shop.ran("create table s as select sku from e, unnest(items), unnest(tags)")
    shop.ran("create table made (n int64, d struct<os string>)")
    shop.sync(api.store)

    assert api.get("impact", asset="e.items[0].SKU")["assets"][0]["columns"] == ["sku"]
    refusal = api.get("impact", 404, asset="e.items.skuu")
    assert "has no field skuu: its type is ARRAY<STRUCT<sku STRING>>" in refusal["detail"]
    assert refusal["suggestions"] == ["items.sku"]
    api.get("usage", 404, asset="made.n.x")
    assert api.asset("made")["columns"][1]["fields"] == ["d.os"]


def test_a_replaced_table_supersedes_the_fields_that_it_took_before(api):
    shop = events()
    shop.ran("create or replace table b as select v:email as x from raw")
    shop.ran("create or replace table b as select v:plan as x from raw")
    shop.sync(api.store)

    found = api.get("impact", asset="raw.v.email")
    assert (found["assets"], list(map(short, found["superseded"]))) == ([], ["B"])
    assert api.get("trace", column="raw.v.email")["places"][1]["superseded"]
    assert reached(api, "raw.v.plan") == {"B": ["X"]}
    api.call("DELETE", f"edges/{api.edge('raw.v', 'b.x')['id']}", status=204)
    assert places(api, "raw.v.plan") == {"RAW.V.plan": "origin"}


def test_a_warehouses_record_of_whole_columns_does_not_blur_the_fields(api):
    shop = events()
    raw, b = shop.named("raw"), shop.named("b")
    made = shop.ran("create table b as select v:email as x from raw")
    shop.recorded(made, Write(b, (raw,), (ColumnFlow(raw, "V", "X"),)))
    shop.ran("select v:email from raw", user="ANN", reads=(TableRead(raw, ("V",)),))
    shop.ran("select v from raw", user="BOB")
    shop.sync(api.store)

    assert reached(api, "raw.v.plan") == {}
    assert [r["name"] for r in api.get("impact", asset="raw.v.plan")["readers"]] == ["BOB"]
    assert api.get("usage", asset="raw.v.email.domain")["reads"] == 2
    assert [(f["name"], f["reads"]) for f in api.get("usage", asset="raw")["fields"]] == [
        ("V.email", 2)
    ]


def test_a_limited_token_sees_no_field_of_a_hidden_table(api):
    shop = events()
    shop.ran("create table b as select v:secret as x, rank() over (order by v:hush) as r from raw")
    shop.sync(api.store)
    api.sign_in("member", "db.s.b")

    replies = [api.get("graph", asset=f"b.{column}", fields=True) for column in "xr"]
    replies += [api.asset("b"), api.get("edges", asset="b.x"), api.get("trace", column="b.r")]
    assert replies[1]["windows"]
    assert not any(word in str(replies) for word in ("secret", "hush", "RAW"))


def test_every_written_column_is_known_with_what_orders_it(api):
    shop = Warehouse()
    shop.table("p", "id dob")
    shop.table("cal", "day")
    shop.ran("create temp table t as select dense_rank() over (order by id, dob) as rn from p")
    shop.ran("insert into out (n, one) select rn, 1 from t")
    shop.ran("create table days as select c.day from cal c join p on p.dob = c.day")
    shop.sync(api.store)

    assert places(api, "out.one") == {"OUT.ONE": "origin"}
    windows = api.get("graph", asset="out.n")["windows"]
    assert [short(window["source"]) for window in windows] == ["P.ID", "P.DOB"]
    assert {c["name"]: c["windows"] for c in api.asset("out")["columns"]} == {
        "N": windows,
        "ONE": [],
    }
    found = api.get("trace", column="p.dob")
    assert found["windows"] == windows[1:]
    [join] = found["joins"]
    assert (join["target"], list(map(short, join["joined_with"]))) == ("DB.S.DAYS", ["CAL.DAY"])


UNLOAD = (
    "copy into @out/users/2026-03-01/ from (select id, email from users) "
    "file_format = (type = parquet) header = true"
)


def exporting():
    shop = Warehouse()
    shop.table("users", "id email phone")
    shop.ran("create stage out url = 's3://lake/exports/'")
    return shop


@pytest.mark.parametrize("loads_first", [False, True])
@pytest.mark.parametrize(
    "load",
    [
        "create table u as select * from parquet.`s3://lake/exports/users/`",
        "create table u as select email from parquet.`s3://lake/exports/users/part-1.parquet`",
        "copy into u from 's3://lake/exports/users/2026-03-02' fileformat = parquet",
    ],
)
def test_a_column_is_followed_through_cloud_storage(api, load, loads_first):
    shop, lake = exporting(), Warehouse("databricks", "lake", "databricks://lake")
    shop.ran(UNLOAD)
    lake.ran(load)
    for source in (lake, shop) if loads_first else (shop, lake):
        source.sync(api.store)

    found = {name.lower(): how for name, how in places(api, "users.email").items()}
    assert found["db.s.u.email"] == "copied"
    assert places(api, "users.phone") == {"USERS.PHONE": "origin"}
    before = facts(api.store)
    lake.sync(api.store, since=at())
    assert facts(api.store) == before


@pytest.mark.parametrize("options", ["", "match_by_column_name = case_insensitive"])
def test_the_folders_of_one_stage_are_kept_apart(api, options):
    shop = exporting()
    shop.table("orders", "id email")
    shop.ran(UNLOAD)
    for table in ("orders", "unlisted"):
        shop.ran(f"copy into {table} from @out/orders/ {options}")
    shop.sync(api.store)

    assert set(places(api, "users.email")) == {
        "USERS.EMAIL",
        "@DB.S.OUT.EMAIL",
        "exports/users.EMAIL",
    }
    assert "ORDERS" not in reached(api, "users.email")


def test_an_unload_from_before_its_stage_had_a_url_may_feed_any_load(api):
    shop = Warehouse()
    shop.table("users", "id email")
    shop.ran(UNLOAD)
    shop.sync(api.store, now=at(1.5))
    shop.ran("create or replace stage out url = 's3://lake/exports/'")
    shop.ran("copy into back from @out/users/ match_by_column_name = case_insensitive")
    shop.sync(api.store, since=at(1.5))

    assert places(api, "users.email")["BACK.*"] == "unknown"
    assert reached(api, "users.email")["BACK"] == "possible"


def test_a_trace_goes_on_from_an_unload_of_unknown_columns(api):
    shop = Warehouse()
    shop.table("back", "email")
    shop.ran("create table seen as select email from unlisted")
    shop.ran("copy into @inner from unlisted")
    shop.ran("copy into back from @inner match_by_column_name = case_insensitive")
    shop.sync(api.store)

    found = places(api, "unlisted.email")
    assert (found["@DB.S.INNER.*"], found["BACK.EMAIL"]) == ("unknown", "unknown")


def test_views_and_exports_leave_out_the_columns_of_files(api):
    shop = exporting()
    shop.ran(UNLOAD)
    shop.sync(api.store)

    assert pairs(api.store) == {"USERS>@DB.S.OUT", "USERS>s3://lake/exports/users"}
    assert len(api.http.get("export", params={"asset": "users"}).text.splitlines()) == 2
    with api.store.reading() as db:
        for view in ("lineage_edges", "lineage_evidence"):
            assert db.execute(text(f"SELECT count(*) FROM {view}")).scalar() == 2
    assert len(api.drawn(asset="users.email")) == 2


def test_a_trace_goes_on_as_unknown_through_a_load_by_position(api):
    shop = exporting()
    shop.table("back", "a b")
    shop.ran(UNLOAD)
    shop.ran("copy into back from @out/users/")
    shop.ran("create table last as select a from back")
    shop.sync(api.store)

    found = places(api, "users.email")
    assert (found["BACK.*"], found["LAST.*"]) == ("unknown", "unknown")
    [spot, *_] = api.get("trace", column="users.email")["blind_spots"]
    assert "not known which columns go from" in spot["message"]
    assert reached(api, "users.email")["LAST"] == "possible"


def test_a_column_that_is_wrapped_in_itself_gives_paths_that_end(api):
    shop = events()
    shop.ran("create table b as select object_construct('old', v) as v from raw")
    shop.ran("insert into raw (v) select v from b")
    shop.sync(api.store)

    found = api.get("trace", column="raw.v.email")
    assert not found["truncated"]
    assert len(found["places"]) < 60


def test_a_renamed_column_is_followed_under_its_new_name(api):
    shop = events()
    shop.ran("create table a as select v from raw")
    shop.ran("alter table a rename column v to payload")
    shop.ran("create table b as select payload:email as e, payload:plan as p from a")
    shop.sync(api.store)

    assert places(api, "raw.v.email") == {
        "RAW.V.email": "origin",
        "A.V.email": "copied",
        "A.PAYLOAD.email": "copied",
        "B.E": "copied",
    }


def test_columns_that_only_constants_fill_are_known(api):
    shop = events()
    shop.ran("insert into unlisted (kind) values ('a')")
    shop.ran("create table made as select 1 as one")
    shop.sync(api.store)

    assert places(api, "unlisted.kind") == {"UNLISTED.KIND": "origin"}
    assert places(api, "made.one") == {"MADE.ONE": "origin"}
    assert pairs(api.store) == set()


def test_json_keys_that_differ_in_case_are_two_fields(api):
    shop, query = events(), Warehouse("bigquery", "query", "bigquery")
    shop.ran("create table a as select v:email as lower, v:EMAIL as upper, v:Plan as p from raw")
    query.ran("create table s.x as select u.email as a from s.e")
    query.ran("create table s.y as select u.EMAIL as a from s.e")
    for source in (shop, query):
        source.sync(api.store)

    assert reached(api, "raw.v.email") == {"A": ["LOWER"]}
    assert reached(api, "raw.v.EMAIL") == {"A": ["UPPER"]}
    assert places(api, "raw.v.plan").keys() == {"RAW.V.Plan", "A.P"}
    # The fields of a struct have no case.
    assert reached(api, "e.u.email").keys() == {"db.s.x", "db.s.y"}


def test_a_field_is_followed_when_it_moves_within_its_column(api):
    shop = events()
    shop.ran("create table a as select v from raw")
    shop.ran("update a set v = object_insert(v, 'contact', v:email)")
    shop.ran("alter table a rename column v to w")
    shop.ran("create table b as select w:contact as c, w:plan as p from a")
    shop.sync(api.store)

    assert reached(api, "raw.v.email")["B"] == ["C"]
    assert "RAW.V.email>A.V.email" in api.drawn(asset="b.c", upstream=9, fields=True)
    listed = {"RAW>A", "RAW.V>A.V", "A>B", "A.W>B.C", "A.W>B.P"}
    assert pairs(api.store) == listed
    with api.store.reading() as db:
        for view in ("lineage_edges", "lineage_evidence"):
            assert db.execute(text(f"SELECT count(*) FROM {view}")).scalar() == len(listed)


def test_a_stop_at_a_field_goes_along_with_copies_of_its_column(api):
    shop = events()
    shop.ran("create table safe as select v from raw")
    shop.ran("create table kept as select v:user as u from safe")
    shop.ran("create table parts as select {'e': u:email, 'a': u:age} as o from kept")
    shop.ran("create table mixed as select u from kept union all select v:user from raw")
    shop.ran("create table mails as select u:email as e from mixed")
    shop.sync(api.store)
    api.http.post("tags", json={"name": "raw.v", "tag": "pii"})
    api.http.post("tags/stops", json={"name": "safe.v.user.email", "tag": "pii"})

    assert set(map(short, api.get("tagged", tag="pii")["items"])) == {
        *("RAW.V", "SAFE.V", "KEPT.U", "PARTS.O.a", "MIXED.U", "MAILS.E")
    }


def plain(names):
    return {name.lower().removeprefix("db.s.") for name in names}


def tagged(api, name):
    api.post("tags", 201, name=name, tag="pii")
    return plain(map(short, api.get("tagged", tag="pii")["items"]))


@pytest.mark.parametrize(
    ("dialect", "scrubbed", "read"),
    [
        ("snowflake", "object_delete(v, 'email')", "o:{}"),
        ("snowflake", "object_insert(v, 'email', 'x', true)", "o:{}"),
        ("bigquery", "json_remove(v, '$.email')", "json_value(o, '$.{}')"),
        ("bigquery", "json_set(v, '$.email', null)", "json_value(o, '$.{}')"),
        ("postgres", "v - 'phone' - 'email'", "o ->> '{}'"),
        ("postgres", "v #- '{email}'", "o ->> '{}'"),
        ("postgres", "jsonb_set(v, '{email}', 'null')", "o ->> '{}'"),
    ],
)
def test_a_removed_or_replaced_key_is_not_carried(api, dialect, scrubbed, read):
    shop = Warehouse(dialect)
    shop.table("raw", "id v")
    shop.ran(f"create table s.a as select {scrubbed} as o from s.raw")
    shop.ran(f"create table s.b as select {read.format('email')} as e from s.a")
    shop.ran(f"create table s.c as select {read.format('plan')} as p from s.a")
    shop.sync(api.store)

    assert tagged(api, "raw.v.email") == {"raw.v.email"}
    assert plain(places(api, "raw.v.plan")) == {"raw.v.plan", "a.o.plan", "c.p"}
    assert not any("raw" in edge.lower() for edge in api.drawn(asset="b.e", upstream=5))


@pytest.mark.parametrize(
    ("dialect", "value"),
    [
        ("snowflake", "coalesce(object_delete(v, 'email'), v)"),
        ("snowflake", "object_delete(v, 'EMAIL')"),
        ("postgres", "v #- '{0,email}'"),
    ],
)
def test_a_key_that_may_remain_is_still_carried(api, dialect, value):
    shop = Warehouse(dialect)
    shop.table("raw", "id v")
    shop.ran(f"create table a as select {value} as o from raw")
    shop.sync(api.store)

    assert tagged(api, "raw.v.email") == {"raw.v.email", "a.o.email"}


def test_a_removed_key_stays_removed_through_temporary_tables(api):
    shop = events()
    shop.ran("create temp table t as select object_delete(v, 'email') as o from raw")
    shop.ran("create table a as select object_delete(o, 'phone') as o, o:email as e from t")
    shop.sync(api.store)

    assert tagged(api, "raw.v.email") == {"raw.v.email"}
    assert places(api, "raw.v.phone").keys() == {"RAW.V.phone"}
    assert places(api, "raw.v.plan").keys() == {"RAW.V.plan", "A.O.plan"}


@pytest.mark.parametrize(
    ("dialect", "query"),
    [
        (
            "snowflake",
            "f.index i, f.seq n, f.value:email e from raw, lateral flatten(v) f",
        ),
        ("databricks", "i, x.email as e from raw lateral view posexplode(v) f as i, x"),
        ("bigquery", "i, x.email as e from s.raw, unnest(v) x with offset i"),
        (
            "postgres",
            "i, x->>'email' e from raw, json_array_elements(v) with ordinality f(x, i)",
        ),
    ],
)
def test_a_position_takes_nothing_from_an_elements_field(api, dialect, query):
    shop = Warehouse(dialect)
    shop.table("raw", "id v")
    shop.ran(f"create table s.a as select {query}")
    shop.sync(api.store)

    assert tagged(api, "raw.v.email") == {"raw.v.email", "a.e"}
    assert "a.i" in plain(places(api, "raw.v"))


@pytest.mark.parametrize(
    ("dialect", "built"),
    [
        ("databricks", "map('k', x, 'j', y, 'n', 1)"),
        ("databricks", "map_from_arrays(array('k', 'j'), array(x, y))"),
        ("trino", "map(array['k', 'j'], array[x, y])"),
        ("duckdb", "map(['k', 'j'], [x, y])"),
        ("duckdb", "map {'k': x, 'j': y}"),
    ],
)
def test_the_constant_keys_of_a_map_are_fields(api, dialect, built):
    shop = Warehouse(dialect)
    shop.table("raw", "x y")
    shop.ran(f"create table a as select {built} as m from raw")
    shop.ran("create table b as select m['k'] as k, m['j'] as j from a")
    shop.sync(api.store)

    assert tagged(api, "raw.x") == {"raw.x", "a.m.k", "b.k"}


def test_a_renamed_field_is_followed_under_its_new_name(api):
    lake = Warehouse("databricks")
    lake.table("raw", "email plan")
    lake.ran("create table a as select named_struct('m', email, 'p', plan) as s from raw")
    lake.ran("alter table a rename column s.m to mail")
    lake.ran("create table b as select s.mail as e, s.p as p from a")
    lake.sync(api.store)

    assert tagged(api, "raw.email") == {"raw.email", "a.s.m", "a.s.mail", "b.e"}


@pytest.mark.parametrize(
    "filling",
    [
        ["create table a location 's3://lake/files' as select email, id from raw"],
        [
            "create table a (email string, id int) using delta location 's3://lake/files/'",
            "alter table a add column n int",
            "insert into a select email, id, 1 from raw",
        ],
    ],
)
@pytest.mark.parametrize("is_listed", [False, True])
def test_a_table_is_followed_to_the_readers_of_its_location(api, filling, is_listed):
    lake = Warehouse("databricks")
    lake.table("raw", "email id")
    if is_listed:
        lake.table("a", location="s3://lake/files")
    for sql in (*filling, "create table b as select email as e, id from delta.`s3://lake/files`"):
        lake.ran(sql)
        lake.sync(api.store, now=lake.history[-1].at + timedelta(seconds=1))

    found = tagged(api, "raw.email")
    assert {"a.email", "b.e"} < found
    assert len(found) == (3 if is_listed else 4)
