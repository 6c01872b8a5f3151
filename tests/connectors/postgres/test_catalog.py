"""What a real server's catalog gives, to a role with only the shipped grants."""

from tests.connectors.contract.syncing import kinds


def rows(db, sql):
    with db.store.reading() as reading:
        return [tuple(row) for row in reading.connection.exec_driver_sql(sql)]


def test_views_meet_their_dependencies_in_a_schema_that_the_role_may_not_use(db):
    db.setup(
        'CREATE SCHEMA "Mart"',
        'CREATE VIEW "Mart".v AS SELECT s.id AS "Key" FROM src s JOIN a USING (v)',
        'CREATE MATERIALIZED VIEW m AS SELECT * FROM "Mart".v',
    )
    assert db.sync()["problems"] == []

    edges = db.edges()
    views = {"src>Mart.v", "a>Mart.v", "Mart.v>m"}
    assert set(edges) == views | {"src.id>Mart.v.Key", "Mart.v.Key>m.Key"}
    assert all(kinds(edges[ends]) == {"view_definition", "native_lineage"} for ends in views)
    assert rows(db, "SELECT kind FROM assets WHERE name LIKE '%.m'") == [("materialized_view",)]


def test_partitions_fold_into_their_parent_and_dropping_one_ends_nothing(db):
    db.setup(
        "CREATE TABLE p (id int, v int) PARTITION BY LIST (id)",
        "CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1) PARTITION BY LIST (v)",
        "CREATE TABLE p11 PARTITION OF p1 DEFAULT",
        "CREATE VIEW w AS SELECT v FROM p11",
    )
    db.run(
        "INSERT INTO p11 SELECT * FROM src",
        "INSERT INTO a SELECT * FROM p1",
        "CREATE TABLE p_20260102 PARTITION OF p FOR VALUES IN (2)",
        "INSERT INTO p_20260102 SELECT * FROM b",
        "DROP TABLE p_20260102",
        "CREATE TABLE p3 AS SELECT * FROM c",
        "ALTER TABLE p ATTACH PARTITION p3 FOR VALUES IN (3)",
    )
    assert db.sync()["problems"] == []

    edges = db.edges()
    assert db.tables() == {"src>p", "b>p", "c>p", "p>a", "p>w"}
    assert {"src.v>p.v", "b.id>p.id", "p.v>a.v", "p.v>w.v"} <= set(edges)
    assert not any(edge["superseded"] for edge in edges.values())
    assert rows(db, "SELECT name FROM assets WHERE name LIKE '%public.p_%'") == []


def test_a_foreign_table_leads_to_its_remote_table(db):
    wrapper = "FOREIGN DATA WRAPPER postgres_fdw OPTIONS"
    db.setup(
        "CREATE EXTENSION postgres_fdw",
        f"CREATE SERVER far {wrapper} (host 'CRM.invalid', dbname 'crm')",
        f"CREATE SERVER near {wrapper} (port '{db.server.port}', dbname '{db.name}')",
        f"CREATE SERVER vague {wrapper} (host 'crm.invalid')",
        "CREATE FOREIGN TABLE x (id int OPTIONS (column_name 'Key')) SERVER far"
        " OPTIONS (schema_name 'sales', table_name 'people')",
        "CREATE FOREIGN TABLE y (id int) SERVER near OPTIONS (table_name 'src')",
        "CREATE FOREIGN TABLE z (id int) SERVER vague",
    )
    [problem] = db.sync()["problems"]

    remote = db.edges()["crm.sales.people.Key>x.id"]["source"]
    assert remote["namespace"] == "postgres://crm.invalid:5432"
    assert db.tables() == {"crm.sales.people>x", "src>y"}
    assert problem["code"] == "unresolved_name"


def test_calls_are_read_through_the_catalogs_definitions(db):
    db.setup(
        "CREATE PROCEDURE load(least_v int) LANGUAGE plpgsql AS"
        " $$ BEGIN INSERT INTO a SELECT id, v FROM src WHERE v > least_v; END $$",
        "CREATE PROCEDURE atomic() BEGIN ATOMIC INSERT INTO b SELECT id, v FROM src; END",
        "CREATE FUNCTION ids() RETURNS TABLE (id int) LANGUAGE sql AS 'SELECT id FROM src'",
        "CREATE FUNCTION fill() RETURNS void LANGUAGE sql AS 'INSERT INTO d TABLE src'",
    )
    db.run(("CALL load(%s)", [0]), "CALL atomic()", "INSERT INTO c (id) SELECT id FROM ids()")
    assert (db.sync()["problems"], db.filled()) == ([], "abc")
    db.run("SELECT fill()")
    db.sync()
    assert db.filled() == "abcd"
    assert {"src.v>a.v", "src.v>b.v", "src.id>c.id"} <= set(db.edges())


def test_a_short_name_is_looked_for_along_the_path(db):
    db.setup("CREATE SCHEMA mart", "CREATE TABLE mart.a (id int, v int)")
    db.run("SET search_path = mart, public", "INSERT INTO a SELECT * FROM src")
    db.sync()
    assert db.tables() == {"src>mart.a"}


def test_a_generated_column_has_its_inputs_and_a_writing_trigger_is_reported(db):
    db.setup(
        "ALTER TABLE a ADD twice int GENERATED ALWAYS AS (v * 2) STORED",
        "CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS"
        " $$ BEGIN INSERT INTO b VALUES (NEW.id); RETURN NEW; END $$",
        "CREATE TRIGGER t AFTER INSERT ON a FOR EACH ROW EXECUTE FUNCTION audit()",
    )
    notices = {notice["code"]: notice["message"] for notice in db.sync()["notices"]}
    assert set(db.edges()) == {"a.v>a.twice"}
    assert f"{db.name}.public.a" in notices["triggers_not_followed"]
