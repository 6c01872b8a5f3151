# Lineage imported from DataHub. The token must be able to read datasets and jobs.
# Sync your warehouses first, so that there are assets to match.
# docs/reference/catalogs.md explains every key.
store: sqlite:///lineage.db
sources:
  datahub:
    type: datahub
    schedule: "@daily"
    # The metadata service. On DataHub Cloud: https://acme.acryl.io/gms
    url: https://datahub-gms.internal:8080
    token: {env: DATAHUB_TOKEN}
    # Needed when a warehouse has several connections. A key is a connection or a platform.
    namespaces:
      snowflake/PROD: snowflake://acme-prod
      snowflake/DEV: snowflake://acme-dev
      # dbt's models are the warehouse's own tables.
      dbt/PROD: snowflake://acme-prod

    # The defaults:
    # pair_all: false
    # timeout: 1m
    # deadline: 4h
    # retries: 4
    # retry_wait: 1s
