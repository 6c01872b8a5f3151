"""How Python jobs reach a warehouse, and how its DataFrames behave."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class PythonJobs:
    # Its own client libraries. What runs through another dialect's goes to another database.
    client_modules: tuple[str, ...] = ()
    # The scheme of its SQLAlchemy URLs.
    url_scheme: str | None = None
    other_url_schemes: tuple[str, ...] = ()
    # A word in the name of its Spark connector, as in `spark.read.format("snowflake")`.
    spark_format: str | None = None
    # With that format, `load` and `save` name a table and not a path.
    spark_format_names_tables: bool = True
    # DataFrames follow Snowpark where it differs from PySpark, as in the arguments of `unpivot`.
    snowpark_frames: bool = False
    # Appending a DataFrame to a table matches columns by position, unless an option says by name.
    appends_by_position: bool = False
