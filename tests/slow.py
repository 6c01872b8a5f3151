"""Which tests `make test` leaves to `make test-all`, told by what they use.

A test that is slow for a reason of its own says so with `@pytest.mark.slow`.
"""

# Each starts PostgreSQL or Chromium, or runs dbt.
_FIXTURES = {"postgres", "stoppable_postgres", "logging_server", "tab", "artifacts"}
# These may ask for PostgreSQL as they run, so only their parameter tells.
_STORE_FIXTURES = ("store", "store_url", "site")


def is_slow(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    is_on_postgres = "postgres" in map(parameters.get, _STORE_FIXTURES)
    warehouse = parameters.get("warehouse_type", item.path.parent.name)
    # Of the tests that serve a warehouse, only the contract's graph on Trino is quick. The other
    # stand-ins and their drivers take a second or more to start.
    has_slow_stand_in = "start_stand_in" in item.fixturenames and (
        item.path.name != "test_graph.py" or warehouse != "trino"
    )
    is_a_further_seed = parameters.get("seed", 0) != 0
    return (
        not _FIXTURES.isdisjoint(item.fixturenames)
        or is_on_postgres
        or has_slow_stand_in
        or is_a_further_seed
    )
