# Lineage imported from Collibra. The user must be able to view the assets and their relations.
# Sync your warehouses first, so that there are assets to match.
# docs/reference/catalogs.md explains every key.
store: sqlite:///lineage.db
sources:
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

    # The defaults:
    # pair_all: false
    # timeout: 1m
    # deadline: 4h
    # retries: 4
    # retry_wait: 1s
