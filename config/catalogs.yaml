# Lineage imported from other catalogs. Keep the sources that you have, and sync your
# warehouses first, so that there are assets to match. docs/reference/catalogs.md explains every key.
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

    # The defaults, for every catalog:
    # pair_all: false
    # timeout: 1m
    # deadline: 4h
    # retries: 4
    # retry_wait: 1s

  atlan:
    type: atlan
    schedule: "@daily"
    url: https://acme.atlan.com
    token: {env: ATLAN_TOKEN}
    # namespaces:
    #   default/snowflake/1700000001: snowflake://acme-prod

  alation:
    type: alation
    schedule: "@daily"
    url: https://acme.alationcloud.com
    refresh_token: {env: ALATION_REFRESH_TOKEN}
    user_id: 7
    # By the data source's id.
    # namespaces:
    #   "12": snowflake://acme-prod

  collibra:
    type: collibra
    schedule: "@daily"
    url: https://acme.collibra.com
    # Or else client_id and client_secret.
    user: lineage_svc
    password: {env: COLLIBRA_PASSWORD}
    # By the first part of an asset's full name.
    namespaces:
      Sales warehouse: snowflake://acme-prod

  purview:
    type: purview
    schedule: "@daily"
    url: https://acme.purview.azure.com
    # A service principal with the Data Reader role.
    tenant_id: 00000000-0000-0000-0000-000000000000
    client_id: 00000000-0000-0000-0000-000000000000
    client_secret: {env: PURVIEW_CLIENT_SECRET}
    # object_types: [Tables]
