"""Databricks's SQL."""

from collector.dialects.dialect import Dialect
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import Queries
from collector.dialects.traits.sessions import Sessions

DATABRICKS = Dialect(
    name="databricks",
    default_namespace="unitycatalog://default",
    schemes=("unitycatalog", "databricks"),
    quote="`",
    table_case="lower",
    temp_prefix="system.session",
    # Resolving columns.
    queries=Queries(),
    # Temporary tables and defaults.
    sessions=Sessions(),
    # Python jobs.
    python=PythonJobs(
        client_modules=("databricks.sql",),
        url_scheme="databricks",
        spark_format="databricks",
        spark_format_names_tables=False,
    ),
)
