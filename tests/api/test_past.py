"""A view as of an earlier date, or of one run, tells nothing of what came later."""

import pytest

from collector.model.records import Job, RunStatus
from tests.harness import at

LOAD = "insert into b select id from a"


@pytest.fixture(params=[Job("load", "airflow"), None], ids=["tool", "statement"])
def daily(request, api, store, warehouse):
    """Succeeds on 2 to 5 March, and fails on the 6th."""
    warehouse.table("a", "id")
    warehouse.table("b", "id")
    for day in range(1, 6):
        failure = {"status": RunStatus.FAILED, "error": "disk full"} if day == 5 else {}
        run = {"job": request.param, "run_id": f"r{day}"} if request.param else {"id": f"r{day}"}
        warehouse.ran(LOAD, at(days=day), **run, **failure)
    api.now = at(days=20)
    warehouse.sync(store, now=api.now)


def test_jobs_have_the_status_that_they_had_then(api, daily):
    def state(**past):
        graph = api.get("graph", asset="b", **past)
        [job] = graph["jobs"]
        assert graph["summary"]["last_run"] == job["last_run"]
        assert api.get(f"jobs/{job['id']}", **past)["last_run"] == job["last_run"]
        return job["status"], job["last_run"]["started_at"][:10], job["overdue"]

    assert state() == state(as_of="2026-03-10") == ("failed", "2026-03-06", True)
    assert state(as_of="2026-03-04") == ("succeeded", "2026-03-04", False)
    assert state(run="r2") == ("succeeded", "2026-03-03", False)


def test_the_last_run_is_of_the_job_that_wrote_it_then(api, store, warehouse, daily):
    warehouse.ran(LOAD, at(days=21), job=Job("successor", "dbt"), run_id="s1")
    warehouse.sync(store, now=at(days=22))
    assert api.get("graph", asset="b")["summary"]["last_run"]["job"] == "successor"
    then = api.get("graph", asset="b", as_of="2026-03-04")["summary"]["last_run"]
    assert then["started_at"] == "2026-03-04T00:00:00Z"


def test_an_edge_has_the_evidence_that_it_had_then(api, daily):
    path = f"edges/{api.edge('a', 'b')['id']}"
    assert api.get(path)["count"] == 4
    for past in ({"as_of": "2026-03-03"}, {"run": "r2"}):
        edge = api.get(path, **past)
        assert (edge["count"], edge["last_seen"]) == (2, "2026-03-03T00:00:00Z")
        assert api.get(f"{path}/evidence", **past)["items"] == edge["evidence"]
    for past in ({"as_of": "2026-02-01"}, {"run": "another"}):
        assert "at that time or in that run" in api.get(path, 404, **past)["detail"]
