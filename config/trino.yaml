# A Trino source: one for each cluster.
# docs/reference/trino.md explains every key and the event listener.
# `lineage init trino --grants` prints the grants to make first.
store: sqlite:///lineage.db
sources:
  lake:
    type: trino
    # Syncs read the catalogs and views. Queries arrive at /api/v1/sources/lake/events.
    schedule: 6h
    url: https://trino.example:8443
    user: lineage
    password: {env: TRINO_PASSWORD}
    # access_token: {env: TRINO_TOKEN}

    # The catalogs to list, if not all.
    # catalogs: [hive, iceberg]

    # Catalogs whose tables another source owns: pg.public.orders is then that source's table.
    # catalog_sources:
    #   pg: app
    #   sf: {source: snowflake, database: SHOP}

    # The defaults:
    # poll: true
    # timeout: 10m
