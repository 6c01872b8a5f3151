# A Redshift source: one for each cluster or Serverless workgroup.
# docs/reference/redshift.md explains every key.
# `lineage init redshift --grants` prints the grants to make first.
store: sqlite:///lineage.db
sources:
  redshift:
    type: redshift
    # Redshift keeps 7 days of history. Each sync wakes a Serverless workgroup.
    schedule: "0 */6 * * *"

    host: analytics.abc123xyz789.eu-west-1.redshift.amazonaws.com
    database: dev
    user: lineage
    password: {env: REDSHIFT_PASSWORD}

    # In place of a password. Only then are AWS credentials looked for.
    # iam: true
    # profile: lineage

    # The databases whose views and procedures are read. By default, all local ones.
    # databases: [dev, marts]

    # The defaults:
    # port: 5439
    # sslmode: verify-full
    # search_path: [$user, public]
    # reads: true
    # timeout: 5m
