"""BigQuery's INFORMATION_SCHEMA views, with the documented columns that matter, in DuckDB types."""

TEXT, TIME = "VARCHAR", "TIMESTAMPTZ"
TABLE = "STRUCT(project_id VARCHAR, dataset_id VARCHAR, table_id VARCHAR)"


def texts(names):
    return dict.fromkeys(names.split(), TEXT)


NAME = texts("table_catalog table_schema table_name")
VIEWS = {
    "JOBS": {
        **texts("project_id job_id parent_job_id transaction_id state job_type statement_type"),
        **texts("query query_dialect user_email principal_subject"),
        **dict.fromkeys(("creation_time", "start_time", "end_time"), TIME),
        "error_result": "STRUCT(reason VARCHAR, location VARCHAR, message VARCHAR)",
        "destination_table": TABLE,
        "referenced_tables": f"{TABLE}[]",
        "referenced_logical_views": f"{TABLE}[]",
        "query_info": "STRUCT(query_hashes STRUCT(normalized_literals VARCHAR))",
        "session_info": "STRUCT(session_id VARCHAR)",
        "labels": "STRUCT(key VARCHAR, value VARCHAR)[]",
    },
    "TABLES": {
        **NAME,
        **texts("table_type ddl base_table_catalog base_table_schema base_table_name"),
        **texts("replica_source_catalog replica_source_schema replica_source_name"),
        "creation_time": TIME,
    },
    "COLUMNS": {**NAME, **texts("column_name data_type is_hidden"), "ordinal_position": "BIGINT"},
    "COLUMN_FIELD_PATHS": {**NAME, **texts("field_path description"), "policy_tags": "VARCHAR[]"},
    "TABLE_OPTIONS": {**NAME, **texts("option_name option_value")},
    "ROUTINES": {**texts("routine_catalog routine_schema ddl"), "last_altered": TIME},
    "VIEWS": {**NAME, **texts("view_definition use_standard_sql")},
}
