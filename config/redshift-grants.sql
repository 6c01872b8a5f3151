-- What a `redshift` source needs. Run it as a superuser, with a password of your own.
-- For a login through IAM, write PASSWORD DISABLE.
CREATE USER lineage PASSWORD '<password>';

-- Without this, the SYS views show the user's own statements alone, and raise no error.
-- It shows all users' SQL with its literals.
ALTER USER lineage SYSLOG ACCESS UNRESTRICTED;

-- The system views and the catalog.
GRANT ROLE sys:monitor TO lineage;

-- Optional: it tells of transactions that ended without a COMMIT.
GRANT SELECT ON sys_transaction_history TO lineage;

-- Repeat in each database, for each schema to collect. It gives no right to a local table's rows.
-- On an external schema it does allow queries, so leave those out if that is too much.
GRANT USAGE ON SCHEMA public TO lineage;
