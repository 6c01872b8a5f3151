# A dbt project, read from the artifacts in its target folder. dbt is never run, so first run
# `dbt docs generate` there. docs/reference/dbt.md explains every key.
store: sqlite:///lineage.db
sources:
  dbt:
    type: dbt
    # The project, its target folder or manifest.json. A relative path starts at this file's folder.
    path: .
    # The project's warehouse: snowflake, bigquery, databricks, postgres, redshift, trino or duckdb.
    dialect: snowflake

    # The namespace of the warehouse's own source, if there are several of that dialect.
    # namespace: snowflake://acme-prod
    # For `lineage run`: a cron line, or an interval.
    # schedule: 1h
