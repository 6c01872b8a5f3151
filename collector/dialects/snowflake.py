"""Snowflake's SQL."""

from collector.dialects.dialect import Dialect
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import Queries
from collector.dialects.traits.sessions import Sessions

SNOWFLAKE = Dialect(
    name="snowflake",
    default_namespace="snowflake://default",
    schemes=("snowflake",),
    quote='"',
    table_case="upper",
    quotes_keep_case=True,
    # Resolving columns.
    queries=Queries(),
    # Temporary tables and defaults.
    sessions=Sessions(),
    # Python jobs.
    python=PythonJobs(
        client_modules=("snowflake", "airflow.providers.snowflake"),
        url_scheme="snowflake",
        spark_format="snowflake",
        snowpark_frames=True,
        appends_by_position=True,
    ),
)
