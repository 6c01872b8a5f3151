# A Snowflake source. `lineage init snowflake --grants` prints the grants to make first.
# Commented keys show their defaults, or an example where there is none.
store: sqlite:///lineage.db
sources:
  prod:
    type: snowflake
    schedule: "0 * * * *"

    # The account also gives the namespace, snowflake://myorg-myaccount, which is part of every
    # asset's identity. With a legacy locator here, set `namespace` before the first sync.
    account: myorg-myaccount
    user: lineage_svc
    role: lineage_reader
    warehouse: lineage_wh

    # Give one credential. A relative path starts at this file's folder.
    private_key_file: lineage_svc.p8
    # private_key: {env: SNOWFLAKE_PRIVATE_KEY}
    # private_key_passphrase: {env: SNOWFLAKE_KEY_PASSPHRASE}
    # token: {file: /run/secrets/snowflake-token}
    # password: {env: SNOWFLAKE_PASSWORD}
    # A token is taken as a programmatic access token, unless:
    # authenticator: oauth

    # For private connectivity.
    # host: myorg-myaccount.privatelink.snowflakecomputing.com
    # port: 443
    # protocol: https

    # Deadlines for one statement and for the login.
    # timeout: 10m
    # login_timeout: 30s

    # With false, only INFORMATION_SCHEMA and SHOW are read.
    # account_usage: true
    # The databases whose INFORMATION_SCHEMA is read. By default, all that the role sees.
    # databases: [analytics, '"Mixed Case"']

    # Parts to leave out. On Standard edition, ACCESS_HISTORY is empty but slow.
    # skip: [access_history]
    # reads: true

    # Between full reads, only changed tables and views are fetched.
    # full_catalog_every: 1d

    # Set this if the account sets the parameter of the same name.
    # quoted_identifiers_ignore_case: false

    # One call per table or column, so it is off unless asked for. `true` takes the defaults.
    # get_lineage:
    #   tables: [analytics.mart.daily_sales]
    #   columns: false
    #   max_calls: 100
