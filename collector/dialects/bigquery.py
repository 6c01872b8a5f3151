"""BigQuery's SQL."""

from collector.dialects.dialect import Dialect
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import Queries
from collector.dialects.traits.sessions import Sessions

BIGQUERY = Dialect(
    name="bigquery",
    default_namespace="bigquery",
    schemes=("bigquery",),
    quote="`",
    table_case="kept",
    folds_shards=True,
    temp_prefix="_SESSION",
    # Resolving columns.
    queries=Queries(),
    # Temporary tables and defaults.
    sessions=Sessions(),
    # Python jobs.
    python=PythonJobs(
        client_modules=("google.cloud.bigquery", "pandas_gbq", "bigframes", "bigquery"),
        url_scheme="bigquery",
        spark_format="bigquery",
    ),
)
