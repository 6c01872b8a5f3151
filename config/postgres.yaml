# A PostgreSQL source: one for each server.
# docs/reference/postgres.md explains every key.
# `lineage init postgres --grants` prints the grants to make first.
store: sqlite:///lineage.db
sources:
  postgres:
    type: postgres
    schedule: "*/15 * * * *"

    # Any of libpq's options may follow, such as ?sslmode=verify-full.
    url: postgresql://lineage@db.example:5432/app
    password: {env: POSTGRES_PASSWORD}
    # Further databases of the same server.
    # databases: [billing]

    # The server's log_directory, with jsonlog or csvlog files.
    # Without it, history comes from pg_stat_statements, which loses much.
    logs: /var/log/postgresql

    # The deadline of each query.
    # timeout: 5m
