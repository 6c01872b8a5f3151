from tests.connectors.snowflake.account import NOT_GRANTED
from tests.connectors.snowflake.relations import USAGE
from tests.tagging import notice, stored


def tag(account, domain, name, tag_name, value, column=None, **more):
    *outer, own = name.upper().split(".")
    where = dict(zip(("object_database", "object_schema"), outer, strict=False), object_name=own)
    said = {"domain": domain, "tag_name": tag_name, "tag_value": value, "column_name": column}
    account.seed("TAG_REFERENCES", where | said | more)


def test_tags_are_read_with_those_that_a_table_inherits(account, collector):
    account.table("shop.raw.people", ["ID", "EMAIL"], comment="Who has ordered")
    account.table("shop.raw.orders", ["ID"])
    account.table("shop.mart.sales", ["ID"])
    account.order(sql=f"UPDATE {USAGE}.COLUMNS SET COMMENT = 'Home' WHERE COLUMN_NAME = 'EMAIL'")
    tag(account, "COLUMN", "shop.raw.people", "PII", "Email", "EMAIL")
    tag(account, "COLUMN", "shop.raw.people", "PII", "FALSE", "ID")
    tag(account, "COLUMN", "shop.raw.old", "PII", "", "ID", object_deleted="2026-01-01")
    tag(account, "TABLE", "shop.raw.people", "LEVEL", "high")
    tag(account, "SCHEMA", "shop.raw", "LEVEL", "middle")
    tag(account, "DATABASE", "shop", "LEVEL", "low")
    tag(account, "WAREHOUSE", "etl", "COST", "a")
    collector.sync()

    assert stored(collector.store) == {
        "people.email: pii=email",
        "people: level=high",
        "orders: level=middle",
        "sales: level=low",
    }
    described = {"people: Who has ordered", "people.email: Home"}
    assert stored(collector.store, "description") == described


def test_a_missing_grant_removes_nothing_and_a_removed_tag_goes(account, collector):
    account.table("shop.raw.people", ["EMAIL"])
    tag(account, "COLUMN", "shop.raw.people", "PII", "", "EMAIL")
    collector.sync()
    account.order(sql=f"DELETE FROM {USAGE}.TAG_REFERENCES")
    account.fail("TAG_REFERENCES", **NOT_GRANTED)

    assert "GRANT DATABASE ROLE SNOWFLAKE.GOVERNANCE_VIEWER" in notice(collector.sync())
    assert stored(collector.store) == {"people.email: pii"}
    [check] = [check for check in collector.check() if "TAG_REFERENCES" in check.subject]
    assert check.ok and "GOVERNANCE_VIEWER" in check.detail

    account.heal()
    collector.sync()
    assert stored(collector.store) == set()
