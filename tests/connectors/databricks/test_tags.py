import pytest

from tests.connectors.databricks.contract import DENIED
from tests.connectors.databricks.server import Trouble
from tests.tagging import notice, stored

PEOPLE = {"catalog_name": "shop", "schema_name": "raw", "table_name": "people"}


@pytest.fixture
def tagged(databricks):
    databricks.add_table("shop.raw.people", ["id", "email"], comment="Who has ordered")
    databricks.add_table("shop.mart.sales", ["id"])
    tags = [{**PEOPLE, "column_name": "email", "tag_name": "PII", "tag_value": ""}]
    databricks.db.insert("information_schema_column_tags", tags)
    return databricks


def test_tags_are_read_with_those_that_a_table_inherits(tagged, collector):
    db, level = tagged.db, {"catalog_name": "shop", "tag_name": "level"}
    db.insert("information_schema_table_tags", [{**PEOPLE, "tag_name": "gdpr"}])
    db.insert("information_schema_catalog_tags", [level | {"tag_value": "low"}])
    db.insert(
        "information_schema_schema_tags", [level | {"schema_name": "raw", "tag_value": "top"}]
    )
    db.run("UPDATE information_schema_columns SET comment = 'Home' WHERE column_name = 'email'")
    collector.sync()

    own = {"people.email: pii", "people: gdpr"}
    assert stored(collector.store) == own | {"people: level=top", "sales: level=low"}
    described = {"people: Who has ordered", "people.email: Home"}
    assert stored(collector.store, "description") == described


def test_a_missing_grant_removes_nothing_and_a_removed_tag_goes(tagged, collector):
    collector.sync()
    tagged.db.run("DELETE FROM information_schema_column_tags")
    tagged.troubles.append(Trouble("column_tags", DENIED))

    assert "SELECT ON TABLE system.information_schema.column_tags" in notice(collector.sync())
    assert stored(collector.store) == {"people.email: pii"}
    [check] = [check for check in collector.check() if "column_tags" in check.subject]
    assert check.ok and "GRANT" in check.detail

    tagged.troubles.clear()
    collector.sync()
    assert stored(collector.store) == set()


def test_a_schema_that_can_no_longer_be_browsed_keeps_its_tags(tagged, collector):
    collector.sync()
    tagged.db.run("DELETE FROM information_schema_column_tags")
    tagged.db.run("DELETE FROM information_schema_tables WHERE table_schema = 'raw'")
    collector.sync()

    assert stored(collector.store) == {"people.email: pii"}
