"""Databricks' system tables, with the documented columns that matter, in DuckDB types."""

TIME = "TIMESTAMPTZ"


def texts(names):
    return dict.fromkeys(names.split(), "VARCHAR")


def times(names):
    return dict.fromkeys(names.split(), TIME)


def struct(names, **nested):
    fields = {**texts(names), **nested}
    return f"STRUCT({', '.join(f'{name} {kind}' for name, kind in fields.items())})"


NAME = texts("table_catalog table_schema table_name")
TAG = "catalog_name schema_name table_name tag_name tag_value"
ENTITIES = "notebook_id sql_query_id dashboard_id legacy_dashboard_id genie_space_id alert_id"
LINEAGE = {
    **texts("workspace_id entity_type entity_id entity_run_id created_by"),
    **texts("record_id event_id statement_id"),
    **texts("source_table_full_name source_path source_type"),
    **texts("target_table_full_name target_path target_type"),
    "event_time": TIME,
    "event_date": "DATE",
    "direct_access": "BOOLEAN",
    "entity_metadata": struct(
        ENTITIES,
        job_info=struct("job_id job_run_id"),
        dlt_pipeline_info=struct("dlt_pipeline_id dlt_update_id"),
    ),
}
PERIOD = {**texts("workspace_id result_state"), **times("period_start_time period_end_time")}
TABLES = {
    "access_table_lineage": LINEAGE,
    "access_column_lineage": {**LINEAGE, **texts("source_column_name target_column_name")},
    "query_history": {
        **texts("workspace_id statement_id session_id execution_status statement_type"),
        **texts("statement_text error_message executed_by executed_as client_application"),
        **times("start_time end_time"),
        "compute": struct("type warehouse_id cluster_id"),
        "query_source": struct(
            ENTITIES,
            job_info=struct("job_id job_run_id job_task_run_id"),
            pipeline_info=struct("pipeline_id update_id"),
        ),
        "query_tags": "MAP(VARCHAR, VARCHAR)",
    },
    "information_schema_schemata": texts("catalog_name schema_name"),
    "information_schema_tables": {
        **NAME,
        **texts("table_type table_owner storage_path comment"),
        **times("created last_altered"),
    },
    "information_schema_columns": {
        **NAME,
        **texts("column_name full_data_type comment"),
        "ordinal_position": "INTEGER",
    },
    "information_schema_catalog_tags": texts("catalog_name tag_name tag_value"),
    "information_schema_schema_tags": texts("catalog_name schema_name tag_name tag_value"),
    "information_schema_table_tags": texts(TAG),
    "information_schema_column_tags": texts(f"{TAG} column_name"),
    "information_schema_views": {**NAME, **texts("view_definition")},
    "information_schema_routines": {
        **texts("routine_catalog routine_schema routine_name specific_name routine_type"),
        **texts("full_data_type external_language routine_definition"),
        **times("created"),
    },
    "information_schema_parameters": {
        **texts("specific_catalog specific_schema specific_name parameter_name full_data_type"),
        "ordinal_position": "INTEGER",
    },
    "lakeflow_jobs": {**texts("workspace_id job_id name run_as"), **times("change_time")},
    "lakeflow_job_run_timeline": {**PERIOD, **texts("job_id run_id run_name")},
    "lakeflow_pipelines": {**texts("workspace_id pipeline_id name"), **times("change_time")},
    "lakeflow_pipeline_update_timeline": {**PERIOD, **texts("pipeline_id update_id")},
}
