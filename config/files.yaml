# A source of files: exported query history, or a folder of SQL and Python.
# docs/reference/files.md explains every key. It needs only to read the files.
store: sqlite:///lineage.db
sources:
  files:
    type: files
    # A file or a folder. A relative path starts at this file's folder.
    path: exports
    # Whose SQL it is: snowflake, bigquery, databricks, postgres, redshift, trino or duckdb.
    dialect: snowflake

    # An export of INFORMATION_SCHEMA.COLUMNS. Without it, `*` often gives table edges only.
    # columns: columns.csv
    # Where names point that give no database or schema.
    # database: analytics
    # schema: public
    # The namespace is part of each asset's identity: choose it before the first sync.
    # namespace: snowflake://acme-prod
    # For `lineage run`: a cron line, or an interval.
    # schedule: 1h
