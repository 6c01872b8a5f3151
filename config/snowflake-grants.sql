-- The least that lineage-collector needs in Snowflake. It gives no access to any table's rows.
-- Run it as ACCOUNTADMIN, with your public key in place of <public key>. To make a key pair:
--   openssl genpkey -algorithm RSA -out lineage_svc.p8
--   openssl pkey -in lineage_svc.p8 -pubout

CREATE ROLE IF NOT EXISTS lineage_reader;

-- TAG_REFERENCES, and QUERY_HISTORY and ACCESS_HISTORY, which hold the text of every user's queries.
GRANT DATABASE ROLE SNOWFLAKE.GOVERNANCE_VIEWER TO ROLE lineage_reader;
-- TABLES, COLUMNS, VIEWS, FUNCTIONS, PROCEDURES, STAGES, PIPES, TASKS and OBJECT_DEPENDENCIES.
GRANT DATABASE ROLE SNOWFLAKE.OBJECT_VIEWER TO ROLE lineage_reader;
-- TASK_HISTORY and COPY_HISTORY. Without it, a sync goes on and says what it misses.
GRANT DATABASE ROLE SNOWFLAKE.USAGE_VIEWER TO ROLE lineage_reader;

CREATE WAREHOUSE IF NOT EXISTS lineage_wh
    WAREHOUSE_SIZE = XSMALL AUTO_SUSPEND = 60 AUTO_RESUME = TRUE INITIALLY_SUSPENDED = TRUE;
GRANT USAGE ON WAREHOUSE lineage_wh TO ROLE lineage_reader;

CREATE USER IF NOT EXISTS lineage_svc
    TYPE = SERVICE DEFAULT_ROLE = lineage_reader DEFAULT_WAREHOUSE = lineage_wh
    RSA_PUBLIC_KEY = '<public key>';
GRANT ROLE lineage_reader TO USER lineage_svc;

-- Optional, for each database with dynamic tables, materialized views or pipes: their definitions.
-- ON ALL covers what exists today, and ON FUTURE what is created or rebuilt later. A schema with
-- future grants of its own for a kind of object ignores the database's: repeat them IN SCHEMA there.
-- GRANT USAGE ON DATABASE analytics TO ROLE lineage_reader;
-- GRANT USAGE ON ALL SCHEMAS IN DATABASE analytics TO ROLE lineage_reader;
-- GRANT USAGE ON FUTURE SCHEMAS IN DATABASE analytics TO ROLE lineage_reader;
-- GRANT MONITOR ON ALL DYNAMIC TABLES IN DATABASE analytics TO ROLE lineage_reader;
-- GRANT MONITOR ON FUTURE DYNAMIC TABLES IN DATABASE analytics TO ROLE lineage_reader;
-- GRANT REFERENCES ON ALL MATERIALIZED VIEWS IN DATABASE analytics TO ROLE lineage_reader;
-- GRANT REFERENCES ON FUTURE MATERIALIZED VIEWS IN DATABASE analytics TO ROLE lineage_reader;
-- GRANT MONITOR ON FUTURE PIPES IN DATABASE analytics TO ROLE lineage_reader;
-- For each pipe that exists already. `lineage check` prints this for those that it finds hidden.
-- GRANT MONITOR ON PIPE analytics.raw.orders_pipe TO ROLE lineage_reader;

-- Optional, for `get_lineage`.
-- GRANT RESOLVE ALL ON ACCOUNT TO ROLE lineage_reader;

-- In place of the database roles, for `account_usage: false`: the optional grants on the database
-- and its schemas above, and these.
-- GRANT REFERENCES ON ALL TABLES IN DATABASE analytics TO ROLE lineage_reader;
-- GRANT REFERENCES ON FUTURE TABLES IN DATABASE analytics TO ROLE lineage_reader;
-- GRANT REFERENCES ON ALL VIEWS IN DATABASE analytics TO ROLE lineage_reader;
-- GRANT REFERENCES ON FUTURE VIEWS IN DATABASE analytics TO ROLE lineage_reader;
-- GRANT MONITOR ON WAREHOUSE etl_wh TO ROLE lineage_reader;
