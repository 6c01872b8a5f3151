# A Databricks source: one for each metastore, however many workspaces share it.
# docs/reference/databricks.md explains every key.
# `lineage init databricks --grants` prints the grants to make first.
store: sqlite:///lineage.db
sources:
  databricks:
    type: databricks
    # Each sync wakes the warehouse, and the system tables lag by an hour or more.
    schedule: "0 */6 * * *"

    # Both are on the SQL warehouse's "Connection details" tab.
    server_hostname: dbc-a1b2c3d4-e5f6.cloud.databricks.com
    http_path: /sql/1.0/warehouses/ab12cd34ef56

    # A service principal's OAuth secret, or else a token.
    client_id: 00000000-0000-0000-0000-000000000000
    client_secret: {env: DATABRICKS_CLIENT_SECRET}
    # access_token: {env: DATABRICKS_TOKEN}

    # Where short names point when neither native lineage nor a USE statement says.
    # Set these only if every session starts there.
    # catalog: main
    # schema: default

    # The defaults:
    # query_history: true
    # reads: true
    # job_runs: true
    # hive_metastore: true
    # timeout: 10m
    # longest_statement: 48h
    # use_cloud_fetch: false
