"""Discovering the projects that the credential can see."""

import pytest

from tests.connectors.bigquery.contract import DENIED
from tests.connectors.bigquery.server import Trouble
from tests.connectors.records import connector_for, flows


@pytest.fixture(autouse=True)
def projects(bigquery):
    bigquery.projects = ["shop", "etl", "closed"]
    bigquery.add_table("etl.raw.orders", ["id"])
    bigquery.add_table("etl.mart.s", ["id"])
    for project in ("shop", "etl"):
        bigquery.add_job(project, "insert mart.s select * from etl.raw.orders", project_id=project)
    bigquery.troubles += [Trouble("`closed`", DENIED), Trouble("/closed/", DENIED)]


def test_visible_projects_are_read_and_one_that_refuses_is_named(collector):
    report = collector.sync(discover_projects=True)

    assert set(flows(collector)) == {"etl.raw.orders > mart.s", "etl.raw.orders > etl.mart.s"}
    assert "etl.raw.orders.id > etl.mart.s.id" in flows(collector, columns=True)
    [notice] = report["notices"]
    assert "add-iam-policy-binding closed" in notice["message"]
    assert not any(relation.startswith("closed") for relation in collector.cursors())


def test_configured_projects_are_read_when_discovery_fails(bigquery, collector):
    bigquery.troubles.append(Trouble("list /", DENIED))
    collector.sync("partial", discover_projects=True)
    assert set(flows(collector)) == {"etl.raw.orders > mart.s"}


def test_discovery_is_off_until_asked_for_and_check_offers_it(bigquery, collector):
    collector.sync()
    assert set(flows(collector)) == {"etl.raw.orders > mart.s"}

    with connector_for(bigquery.settings()) as connector:
        [offer] = [check for check in connector.check() if check.subject == "projects.list"]
    assert offer.ok
    assert "closed, etl" in offer.detail and "discover_projects" in offer.detail
