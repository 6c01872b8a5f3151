# Lineage imported from Microsoft Purview. The service principal needs the Data Reader role.
# Sync your warehouses first, so that there are assets to match.
# docs/reference/catalogs.md explains every key.
store: sqlite:///lineage.db
sources:
  purview:
    type: purview
    schedule: "@daily"
    url: https://acme.purview.azure.com
    # A service principal with the Data Reader role.
    tenant_id: 00000000-0000-0000-0000-000000000000
    client_id: 00000000-0000-0000-0000-000000000000
    client_secret: {env: PURVIEW_CLIENT_SECRET}
    # object_types: [Tables]

    # The defaults:
    # pair_all: false
    # timeout: 1m
    # deadline: 4h
    # retries: 4
    # retry_wait: 1s
