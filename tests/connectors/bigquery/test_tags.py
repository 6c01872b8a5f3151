import pytest

from tests.connectors.bigquery.contract import DENIED
from tests.connectors.bigquery.server import Trouble
from tests.tagging import notice, stored

TAXONOMY = "projects/governance/locations/us/taxonomies/1"
PII, EMAIL = (f"{TAXONOMY}/policyTags/{number}" for number in (2, 3))
PEOPLE = {"table_catalog": "shop", "table_schema": "raw", "table_name": "people", "_location": "us"}
TAGS = {"people.contact.email: privacy=email", "people.contact.email: privacy=pii"}


@pytest.fixture
def tagged(bigquery):
    bigquery.add_table("raw.people", ["id", "contact"])
    bigquery.add_table("mart.sales", ["id"])
    field = {"field_path": "contact.email", "description": "Home", "policy_tags": [EMAIL]}
    bigquery.db.insert("COLUMN_FIELD_PATHS", [PEOPLE | field, PEOPLE | {"field_path": "id"}])
    option = {"option_name": "description", "option_value": r'"Who has \"ordered\""'}
    bigquery.db.insert("TABLE_OPTIONS", [PEOPLE | option])
    bigquery.taxonomies = {
        TAXONOMY: {"displayName": "Privacy"},
        PII: {"displayName": "PII"},
        EMAIL: {"displayName": "Email", "parentPolicyTag": PII},
    }
    return bigquery


def test_a_fields_policy_tag_is_named_with_its_parents(tagged, collector):
    collector.sync()

    assert stored(collector.store) == TAGS
    described = {'people: Who has "ordered"', "people.contact.email: Home"}
    assert stored(collector.store, "description") == described


def test_a_policy_tag_keeps_its_number_until_its_name_may_be_read(tagged, collector):
    tagged.troubles.append(Trouble("/taxonomies/", DENIED))

    message = notice(collector.sync())
    assert "governance" in message and "roles/datacatalog.viewer" in message
    assert stored(collector.store) == {f"people.contact.email: {EMAIL.lower()}"}

    tagged.troubles.clear()
    collector.sync()
    assert stored(collector.store) == TAGS


@pytest.mark.parametrize("refused", [["COLUMN_FIELD_PATHS"], ["region-us`", "`raw`"]])
def test_a_missing_grant_removes_nothing_and_a_removed_tag_goes(tagged, collector, refused):
    collector.sync()
    tagged.db.run("DELETE FROM COLUMN_FIELD_PATHS")
    for where in refused:
        view = "" if where.isupper() else ".INFORMATION_SCHEMA.COLUMN_FIELD_PATHS"
        tagged.troubles.append(Trouble(where + view, DENIED))

    assert "roles/bigquery.metadataViewer" in notice(collector.sync())
    assert stored(collector.store) == TAGS

    tagged.troubles.clear()
    collector.sync()
    assert stored(collector.store) == set()
