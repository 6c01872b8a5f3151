"""One search over assets, columns, jobs and tags."""

import pytest

from collector.model.records import Job
from tests.api.calling import short


@pytest.fixture
def found(api, store, warehouse):
    warehouse.table("db.raw.customers", "id email email_domain")
    warehouse.table("db.mart.customers", "id email")
    warehouse.table("email_log", "sent_at")
    load = "insert into db.mart.customers select id, email from db.raw.customers"
    warehouse.ran(load, job=Job("clean_emails", "airflow"))
    warehouse.sync(store)

    def search(q, **query):
        pages = {key: page["items"] for key, page in api.get("search", q=q, **query).items()}
        columns = [f"{short(match['asset'])}.{match['column']}" for match in pages["columns"]]
        return [*map(short, pages["assets"]), *columns, *map(short, pages["jobs"])]

    return search


def test_one_word_finds_assets_columns_and_jobs(found):
    table, *columns, job = found("email")
    assert (table, job) == ("EMAIL_LOG", "clean_emails")
    assert sorted(columns[:2]) == ["DB.MART.CUSTOMERS.EMAIL", "DB.RAW.CUSTOMERS.EMAIL"]
    assert columns[2:] == ["DB.RAW.CUSTOMERS.EMAIL_DOMAIN"]
    assert found("email", kind="view") == []


def test_a_column_is_found_by_its_table_too(found):
    both = ["DB.RAW.CUSTOMERS.EMAIL", "DB.RAW.CUSTOMERS.EMAIL_DOMAIN"]
    for typed in ("raw.customers.email", 'DB."RAW".Customers.EM', "raw customers email"):
        assert found(typed) == both
    assert found("raw.customers") == ["DB.RAW.CUSTOMERS"]
    assert found("mart.*.id") == ["DB.MART.CUSTOMERS.ID"]


def test_a_tag_is_found_where_it_was_put(api, found):
    def tags(q, **query):
        items = api.get("search", q=q, **query)["tags"]["items"]
        return [(item["tag"], short(item["asset"]), item["column"]) for item in items]

    api.post("tags", name="raw.customers.email", tag="PII=email")
    api.post("tags", name="email_log", tag="pii")
    both = [("pii", "EMAIL_LOG", None), ("pii=email", "DB.RAW.CUSTOMERS", "EMAIL")]
    assert tags("Pii") == both
    assert tags("email", only="tags") == both[1:]
    assert found("email", only="tags") == []
    api.sign_in("member", "db.s.*")
    assert tags("pii") == both[:1]


def test_a_withheld_end_is_not_called_renamed_or_by_its_id(api, found):
    api.sign_in("member", "db.mart.*")
    [edge] = api.get("graph", asset="customers.email")["edges"]
    assert (edge["transformation"], edge["renamed"]) == ("identity", False)
    summary = api.get("insights", asset="customers.email")["items"][0]["message"]
    assert "is made from 1 withheld column." in summary


def test_a_limited_token_finds_only_what_it_may_see(api, found):
    api.sign_in("member", "db.mart.*")
    assert found("email") == ["DB.MART.CUSTOMERS.EMAIL"]
    assert found("raw.customers.email") == []


def test_the_candidates_for_an_ambiguous_name_keep_its_column(api, found):
    candidates = api.get("graph", 409, asset="customers.email")["candidates"]
    assert list(map(short, candidates)) == ["DB.MART.CUSTOMERS.email", "DB.RAW.CUSTOMERS.email"]
