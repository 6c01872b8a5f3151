# Lineage imported from Atlan. The token's personas must cover the connections.
# Sync your warehouses first, so that there are assets to match.
# docs/reference/catalogs.md explains every key.
store: sqlite:///lineage.db
sources:
  atlan:
    type: atlan
    schedule: "@daily"
    url: https://acme.atlan.com
    token: {env: ATLAN_TOKEN}
    # namespaces:
    #   default/snowflake/1700000001: snowflake://acme-prod

    # The defaults:
    # pair_all: false
    # timeout: 1m
    # deadline: 4h
    # retries: 4
    # retry_wait: 1s
