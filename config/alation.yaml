# Lineage imported from Alation. The user needs the Server Admin role.
# Sync your warehouses first, so that there are assets to match.
# docs/reference/catalogs.md explains every key.
store: sqlite:///lineage.db
sources:
  alation:
    type: alation
    schedule: "@daily"
    url: https://acme.alationcloud.com
    refresh_token: {env: ALATION_REFRESH_TOKEN}
    user_id: 7
    # By the data source's id.
    # namespaces:
    #   "12": snowflake://acme-prod

    # The defaults:
    # pair_all: false
    # timeout: 1m
    # deadline: 4h
    # retries: 4
    # retry_wait: 1s
