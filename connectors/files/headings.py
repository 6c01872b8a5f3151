"""The columns that we read from each export, with the other headings that they go by."""

from connectors.files.rows import Fields

TEXT_HEADINGS = ("query_text", "statement_text", "query", "sql_text", "sql", "statement")
# Not `id` or `job_id`: rows that wrongly shared an id would be dropped as repeats.
_ID = ("query_id", "statement_id")
_USER = ("user_name", "user_email", "executed_by", "executed_as", "principal_subject", "user")
_STATUS = ("execution_status", "state", "status")
_TAGS = ("query_tag", "query_tags", "labels")
_TABLE_PARTS = ("project_id", "dataset_id", "table_id")

_EVERY_WAREHOUSE = {
    "end_time": ("ended", "ended_at", "query_end_time_ms"),
    "start_time": ("started", "started_at", "creation_time", "query_start_time_ms"),
    "schema_name": ("schema", "default_dataset"),
    "session_id": ("session_info.session_id", "session"),
}

# Fields with a dot are members of a struct that the export has flattened.
_BIGQUERY_STRUCTS = (
    *("destination_table", "referenced_tables", "referenced_logical_views"),
    *("error_result", "session_info", "labels.key", "labels.value"),
    *(f"destination_table.{part}" for part in _TABLE_PARTS),
    *(f"referenced_tables.{part}" for part in _TABLE_PARTS),
)
_DATABRICKS_STRUCTS = (
    *("compute", "compute.type", "query_source"),
    *(f"query_source.{part}_id" for part in ("notebook", "sql_query", "dashboard")),
    *("query_source.legacy_dashboard_id", "query_source.pipeline_info.pipeline_id"),
    *("query_source.job_info.job_id", "query_source.job_info.job_run_id"),
    "query_source.pipeline_info.update_id",
)

# For a dialect that has no layout of its own.
PLAIN_HISTORY = {
    **_EVERY_WAREHOUSE,
    "database_name": ("database",),
    "query_id": _ID,
    "query_text": TEXT_HEADINGS,
    "user_name": _USER,
    "execution_status": _STATUS,
    "query_tag": _TAGS,
    **dict.fromkeys(("error_code", "error_message"), ()),
}
SNOWFLAKE_HISTORY = {**PLAIN_HISTORY, "query_type": ()}
REDSHIFT_HISTORY = {
    **PLAIN_HISTORY,
    "query_tag": ("query_label",),
    **dict.fromkeys(("user_id", "sequence", "text"), ()),
}
BIGQUERY_HISTORY = {
    **_EVERY_WAREHOUSE,
    "job_id": _ID,
    "query": TEXT_HEADINGS,
    "project_id": ("database_name",),
    "user_email": _USER,
    "state": _STATUS,
    "labels": (),
    "error_message": ("error_result.message",),
    **dict.fromkeys(("parent_job_id", "job_type", "statement_type", "query_dialect"), ()),
    "transaction_id": (),
    **dict.fromkeys(_BIGQUERY_STRUCTS, ()),
    # `SELECT error_result.reason` names its column by the last part alone.
    "error_result.reason": ("error_reason", "reason"),
}
DATABRICKS_HISTORY = {
    **_EVERY_WAREHOUSE,
    "catalog_name": ("catalog", "database_name"),
    "statement_id": _ID,
    "statement_text": TEXT_HEADINGS,
    "executed_by": _USER,
    "execution_status": _STATUS,
    "query_tags": (),
    **dict.fromkeys(("statement_type", "workspace_id", "error_message"), ()),
    "client_application": (),
    **dict.fromkeys(_DATABRICKS_STRUCTS, ()),
}

_CATALOG = {
    "table_catalog": ("database_name", "catalog_name", "database", "catalog", "project_id"),
    "table_schema": ("schema_name", "schema", "dataset_id", "dataset"),
    "table_name": ("table", "view_name"),
    "column_name": ("column",),
    "ordinal_position": ("position", "ordinal"),
    "data_type": ("type",),
    # Databricks' data_type is a bare STRUCT, and this has its fields.
    "full_data_type": (),
    **dict.fromkeys(("table_type", "table_owner", "view_definition", "deleted", "is_hidden"), ()),
}
CATALOG = Fields(_CATALOG)

_ROUTINES = {
    **{
        f"routine_{part}": (f"function_{part}", f"procedure_{part}")
        for part in ("catalog", "schema", "name", "definition")
    },
    "external_language": ("function_language", "procedure_language"),
    **dict.fromkeys(("routine_type", "argument_signature", "full_data_type", "ddl"), ()),
}
ROUTINES = Fields({**_ROUTINES, "data_type": (), "deleted": ()})

# Enough to find a header, and to tell which export it belongs to.
ANY_EXPORT = Fields(
    {
        **_CATALOG,
        **_ROUTINES,
        "text": TEXT_HEADINGS,
        "id": (*_ID, "job_id"),
        "time": ("end_time", "start_time", "creation_time"),
        "user": _USER,
        "status": _STATUS,
        "session_id": (),
    }
)
