"""Which table a name in a statement means."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True, kw_only=True)
class Tables:
    # The schema that is current after a change of database.
    default_schema: str | None = None
    # Where a query looks for a table that the current schema lacks.
    fallback_schema: str | None = None
    # The schema that `db..t` leaves out. Without one, such a name is an error.
    omitted_schema: str | None = None
    # USE x and USE DATABASE x change the database, not the schema.
    use_means_database: bool = False
    # A database or schema becomes the current one when it is created.
    create_sets_current: bool = False
    # What completes short names in the body of a view or task: the object's own schema, only
    # its database, or the session's defaults.
    body_defaults: Literal["schema", "database", "session"] = "schema"
    # What an object's body calls the object itself.
    self_name: str | None = None
    # The schema that stands for the running pipeline's own, as in LIVE.t.
    pipeline_schema: str | None = None
    # The schema of GLOBAL TEMPORARY views.
    global_temp_schema: str | None = None
    # Each schema has its own INFORMATION_SCHEMA, so s.INFORMATION_SCHEMA.v lacks its database.
    information_schema_per_schema: bool = False
    # The formats in which a path is queried as a table, as in delta.`/mnt/orders`.
    path_formats: frozenset[str] = frozenset()
    # The current schema is a list, such as `sales,public`. A table is in the first that has it.
    search_path: bool = False
    # How the names of pg_catalog's relations and functions start. They need no schema.
    system_prefixes: tuple[str, ...] = ()
    # `d.t` may be in the default schema of the database d.
    schema_optional: bool = False
    # ONLY before a table's name leaves out the tables that inherit from it.
    inheritance: bool = False
    # `CREATE VIEW v (a) AS SELECT x, y` has the columns a and y.
    short_column_lists: bool = False
