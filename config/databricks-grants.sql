-- The least that a `databricks` source needs. It can read no table data.
-- Run as a metastore admin, after an account admin has enabled the system schemas access, query
-- and lakeflow. Replace <principal> with the service principal's application id.
-- Also give the principal CAN USE on one SQL warehouse.

GRANT USE CATALOG ON CATALOG system TO `<principal>`;

-- Tables are granted one by one, since a grant on system.access would expose the audit log.
GRANT USE SCHEMA ON SCHEMA system.access TO `<principal>`;
GRANT SELECT ON TABLE system.access.table_lineage TO `<principal>`;
GRANT SELECT ON TABLE system.access.column_lineage TO `<principal>`;

GRANT USE SCHEMA ON SCHEMA system.information_schema TO `<principal>`;
GRANT SELECT ON TABLE system.information_schema.schemata TO `<principal>`;
GRANT SELECT ON TABLE system.information_schema.tables TO `<principal>`;
GRANT SELECT ON TABLE system.information_schema.columns TO `<principal>`;
GRANT SELECT ON TABLE system.information_schema.views TO `<principal>`;
GRANT SELECT ON TABLE system.information_schema.routines TO `<principal>`;
GRANT SELECT ON TABLE system.information_schema.parameters TO `<principal>`;

-- Not needed with `tags: false`. Without them, a sync goes on and says that it read no tags.
GRANT SELECT ON TABLE system.information_schema.catalog_tags TO `<principal>`;
GRANT SELECT ON TABLE system.information_schema.schema_tags TO `<principal>`;
GRANT SELECT ON TABLE system.information_schema.table_tags TO `<principal>`;
GRANT SELECT ON TABLE system.information_schema.column_tags TO `<principal>`;

-- Repeat for each catalog to collect. It must also be bound to the warehouse's workspace.
-- No grant shows a view's definition: only its owner sees it. Other views take their edges from
-- native lineage. For their expressions too, add the principal to the group that owns them.
GRANT BROWSE ON CATALOG main TO `<principal>`;

-- Run as a workspace admin. Not needed with `hive_metastore: false`, or without that catalog.
GRANT USAGE, READ_METADATA ON CATALOG hive_metastore TO `<principal>`;

-- Not needed with `query_history: false`. The SQL text is redacted unless the principal is also
-- in the account group databricks_pii_access, which shows all users' SQL with its literals.
GRANT USE SCHEMA ON SCHEMA system.query TO `<principal>`;
GRANT SELECT ON TABLE system.query.history TO `<principal>`;

-- Not needed with `job_runs: false`.
GRANT USE SCHEMA ON SCHEMA system.lakeflow TO `<principal>`;
GRANT SELECT ON TABLE system.lakeflow.jobs TO `<principal>`;
GRANT SELECT ON TABLE system.lakeflow.job_run_timeline TO `<principal>`;
GRANT SELECT ON TABLE system.lakeflow.pipelines TO `<principal>`;
GRANT SELECT ON TABLE system.lakeflow.pipeline_update_timeline TO `<principal>`;
