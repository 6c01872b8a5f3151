"""Which tests `make test` leaves to `make test-all`, told by what they use.

A test that is slow for a reason of its own says so with `@pytest.mark.slow`.
"""

# Each starts PostgreSQL or Chromium, or runs dbt.
FIXTURES = {"postgres", "stoppable_postgres", "tab", "artifacts"}

# By the start of the test's id.
TESTS = (
    # Crash loops, and daemons that wait for the clock.
    "tests/faults/test_crashes.py",
    "tests/faults/test_replicas.py",
    "tests/faults/test_daemon.py::test_a_sync_that_makes_no_progress",
    "tests/faults/test_daemon.py::test_failing_and_hanging_sources",
    "tests/faults/test_daemon.py::test_it_follows_its_schedule",
    "tests/faults/test_daemon.py::test_sigterm",
    # Builds and installs.
    "tests/deploy/test_image.py::test_its_install_steps",
    "tests/test_package.py",
    # A Dask cluster.
    "tests/sync/test_workers_dask.py::test_a_sync_that_loses",
    "tests/sync/test_workers_dask.py::test_limits_hold",
)


def is_slow(item):
    return (
        not FIXTURES.isdisjoint(item.fixturenames)
        or item.nodeid.startswith(TESTS)
        or _is_on_postgres(item)
        or _is_on_fakesnow(item)
    )


def _parameters(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


def _is_on_postgres(item):
    """These fixtures ask for the server only when they run, so it is not among their names."""
    return "postgres" in map(_parameters(item).get, ("store", "store_url", "site"))


def _is_on_fakesnow(item):
    warehouse = _parameters(item).get("warehouse_type", item.path.parent.name)
    return warehouse == "snowflake" and "start_stand_in" in item.fixturenames
