# A BigQuery source.
# docs/reference/bigquery.md explains every key.
# `lineage init bigquery --grants` prints the grants to make first.
store: sqlite:///lineage.db
sources:
  bigquery:
    type: bigquery
    schedule: "0 * * * *"

    # Runs and pays for the collector's own queries.
    project: acme-lineage
    # Projects that run jobs. A job is listed where it ran, not where its tables are.
    projects: [acme-etl, acme-bi]
    # Projects that only hold tables: their catalog is read, their history is not.
    catalog_projects: [acme-raw]
    # US does not include us-central1, and EU does not include europe-west2.
    location: [US, europe-west2]

    # Give one credential.
    credentials_file: /run/secrets/lineage-key.json
    # credentials_json: {env: BIGQUERY_KEY}
    # access_token: {env: BIGQUERY_TOKEN}
    # use_default_credentials: true
    # With any of them:
    # impersonate_service_account: lineage@acme-lineage.iam.gserviceaccount.com

    # The defaults:
    # discover_projects: false  # true: also read every other project that is visible
    # maximum_bytes_billed: 107374182400  # 100 GiB a query
    # timeout: 10m
    # longest_job: 48h
    # reads: true
    # job_details: true
    # data_lineage: false
    # data_lineage_max_calls: 1000
