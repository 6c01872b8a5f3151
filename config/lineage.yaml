# The general settings, at their defaults. docs/reference/settings.md describes each one, and the other
# files in this folder show a source of each kind.

# A SQLite file, or postgresql://lineage:${STORE_PASSWORD}@db.internal/lineage
store: sqlite:///lineage.db

# Literals in stored SQL and error messages are masked unless this is true.
keep_literals: false

sources:
  exports:
    type: files
    dialect: snowflake
    # Relative paths start at this file's folder.
    path: exports/history
    columns: exports/columns.csv
    # The namespace is part of each asset's identity: choose it before the first sync.
    namespace: snowflake://acme-prod
    # For `lineage run`: a cron line, or an interval such as 15m.
    schedule: "0 6 * * *"
    schedule_timezone: Europe/Paris
    exclude: ["*.SANDBOX_*"]

parsing:
  # A statement that needs more than this becomes a problem, and the next is served.
  timeout: 30s
  memory_mb: 1024

# Edges and their evidence never expire.
retention:
  sightings: 90d
  runs: 90d
  problems: 30d

# Send new and changed lineage to OpenLineage consumers: docs/reference/openlineage.md.
# forward:
#   marquez:
#     url: http://marquez:5000
#     schedule: 5m
#   datahub:
#     url: https://datahub.internal/openapi/openlineage/api/v1/lineage
#     token: {env: DATAHUB_TOKEN}
#     case: {snowflake: lower}

# Insights in plain language, from any OpenAI-compatible endpoint: docs/reference/explanations.md.
# explanations:
#   url: http://127.0.0.1:8081/v1
#   model: local
#   api_key: {env: MODEL_API_KEY}
#   timeout: 20s
#   # Statements and expressions are sent only if this is true.
#   send_sql: false
#   # Plain http is refused for another machine unless this is true.
#   allow_http: false

server:
  # On any other address, make a token first: lineage token create --role admin
  host: 127.0.0.1
  port: 8080
