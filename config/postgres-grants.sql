-- The role of a PostgreSQL source. Run this as a superuser, connected to the source's database:
--   psql -d app -f postgres-grants.sql
-- Then give the role a password, with \password lineage.
-- It can read no table's rows: every role may read pg_catalog, and that is all it asks for.
CREATE ROLE lineage LOGIN;

DO $$ BEGIN
    EXECUTE format('GRANT CONNECT ON DATABASE %I TO lineage', current_database());
END $$;

-- Needed only without `logs`: it shows other roles' statements in pg_stat_statements.
GRANT pg_read_all_stats TO lineage;

-- For `logs`, the server needs these in postgresql.conf. The first takes a restart.
--   logging_collector = on
--   log_destination = 'jsonlog'      # or 'csvlog', before PostgreSQL 15
--   log_min_duration_statement = 0   # or for some roles: ALTER ROLE etl SET …
--   log_file_mode = 0640             # so that the server's group can read the files
--   lc_messages = 'C'
