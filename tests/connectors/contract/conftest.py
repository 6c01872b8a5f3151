import pytest


@pytest.fixture(params=["snowflake", "bigquery", "databricks", "redshift", "postgres", "trino"])
def warehouse_type(request):
    return request.param


@pytest.fixture(autouse=True)
def _skip_what_cannot_apply(request):
    """A stand-in's optional `left_out` has the reason for each such test, by its name."""
    if "stand_in" in request.fixturenames:
        left_out = getattr(request.getfixturevalue("stand_in"), "left_out", {})
        if reason := left_out.get(request.node.originalname):
            pytest.skip(reason)
