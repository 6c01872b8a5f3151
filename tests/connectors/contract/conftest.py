import pytest


@pytest.fixture(params=["snowflake", "bigquery", "databricks", "redshift"])
def warehouse_type(request):
    return request.param
