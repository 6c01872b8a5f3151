BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE analyses (
	"key" INTEGER NOT NULL, 
	shape BIGINT NOT NULL, 
	value TEXT NOT NULL, 
	sync_id BIGINT NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE assets (
	id INTEGER NOT NULL, 
	"key" BIGINT NOT NULL, 
	namespace TEXT NOT NULL, 
	name TEXT NOT NULL, 
	search_name TEXT NOT NULL, 
	last_part TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	external BOOLEAN NOT NULL, 
	owner TEXT, 
	label TEXT, 
	url TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "assets" VALUES(1,3381746562960981069,'snowflake://acme-prod','DB.S.RAW','db.s.raw','raw','table',0,NULL,NULL,NULL);
INSERT INTO "assets" VALUES(2,-4734957929989469827,'snowflake://acme-prod','DB.S.PLANS','db.s.plans','plans','view',0,NULL,NULL,NULL);
INSERT INTO "assets" VALUES(3,1552635520772417233,'snowflake://acme-prod','DB.S.MAILS','db.s.mails','mails','table',1,NULL,NULL,NULL);
INSERT INTO "assets" VALUES(4,4209324385333374557,'snowflake://acme-prod','DB.S.TIERS','db.s.tiers','tiers','table',1,NULL,NULL,NULL);
INSERT INTO "assets" VALUES(5,-5813930700665517179,'s3://lake','ids','s3://lake/ids','ids','path',1,NULL,NULL,NULL);
CREATE TABLE changes (
	id INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	who TEXT NOT NULL, 
	action TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	edge_id BIGINT, 
	detail TEXT, 
	first_asset TEXT, 
	second_asset TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE checks (
	asset_key BIGINT NOT NULL, 
	checker TEXT NOT NULL, 
	anomalies BIGINT NOT NULL, 
	checked_at BIGINT NOT NULL, 
	detail TEXT, 
	PRIMARY KEY (asset_key, checker)
);
CREATE TABLE columns (
	id INTEGER NOT NULL, 
	"key" BIGINT NOT NULL, 
	asset_id BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	search_name TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "columns" VALUES(1,6279921114584126640,1,'ID','id');
INSERT INTO "columns" VALUES(2,-4213320074855905163,1,'V','v');
INSERT INTO "columns" VALUES(3,-8036161512031294891,2,'PLAN','plan');
INSERT INTO "columns" VALUES(4,2392833448952401318,3,'EMAIL','email');
INSERT INTO "columns" VALUES(5,7169220722321776391,4,'TIER','tier');
CREATE TABLE counters (
	name TEXT NOT NULL, 
	value BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "counters" VALUES('sources',1);
INSERT INTO "counters" VALUES('syncs',1);
INSERT INTO "counters" VALUES('assets',5);
INSERT INTO "counters" VALUES('columns',5);
INSERT INTO "counters" VALUES('schema_versions',1);
INSERT INTO "counters" VALUES('revision',2);
INSERT INTO "counters" VALUES('flows',4);
INSERT INTO "counters" VALUES('edges',7);
INSERT INTO "counters" VALUES('jobs',3);
CREATE TABLE cursor_marks (
	sync_id BIGINT NOT NULL, 
	relation TEXT NOT NULL, 
	mode TEXT NOT NULL, 
	start BIGINT NOT NULL, 
	position BIGINT NOT NULL, 
	PRIMARY KEY (sync_id, relation)
);
CREATE TABLE cursors (
	source_id BIGINT NOT NULL, 
	relation TEXT NOT NULL, 
	mode TEXT NOT NULL, 
	start BIGINT NOT NULL, 
	position BIGINT NOT NULL, 
	PRIMARY KEY (source_id, relation)
);
INSERT INTO "cursors" VALUES(1,'TABLES','snapshot',1774051200000000,1774051200000000);
INSERT INTO "cursors" VALUES(1,'VIEWS','snapshot',1774051200000000,1774051200000000);
INSERT INTO "cursors" VALUES(1,'QUERY_HISTORY','history',1771459200000000,1774051200000000);
INSERT INTO "cursors" VALUES(1,'ACCESS_HISTORY','history',1771459200000000,1774051200000000);
CREATE TABLE descriptions (
	asset_key INTEGER NOT NULL, 
	description TEXT NOT NULL, 
	PRIMARY KEY (asset_key)
);
CREATE TABLE edges (
	id INTEGER NOT NULL, 
	source_asset BIGINT NOT NULL, 
	source_column BIGINT NOT NULL, 
	target_asset BIGINT NOT NULL, 
	target_column BIGINT NOT NULL, 
	table_edge_id BIGINT, 
	note TEXT, 
	deleted_at BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "edges" VALUES(1,1,0,2,0,1,NULL,NULL);
INSERT INTO "edges" VALUES(2,1,2,2,3,1,NULL,NULL);
INSERT INTO "edges" VALUES(3,1,0,3,0,3,NULL,NULL);
INSERT INTO "edges" VALUES(4,1,2,3,4,3,NULL,NULL);
INSERT INTO "edges" VALUES(5,1,0,4,0,5,NULL,NULL);
INSERT INTO "edges" VALUES(6,1,2,4,5,5,NULL,NULL);
INSERT INTO "edges" VALUES(7,1,0,5,0,7,NULL,NULL);
CREATE TABLE endings (
	asset_key BIGINT NOT NULL, 
	flow_id BIGINT NOT NULL, 
	kind TEXT NOT NULL, 
	column_key BIGINT NOT NULL, 
	PRIMARY KEY (asset_key, flow_id, kind, column_key)
)
 WITHOUT ROWID

;
INSERT INTO "endings" VALUES(-4734957929989469827,1,'columns',0);
CREATE TABLE event_runs (
	"key" INTEGER NOT NULL, 
	facts BLOB NOT NULL, 
	execution BIGINT, 
	sync_id BIGINT NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE flow_edges (
	edge_id BIGINT NOT NULL, 
	flow_id BIGINT NOT NULL, 
	transformation TEXT, 
	expression TEXT, 
	PRIMARY KEY (edge_id, flow_id)
)
 WITHOUT ROWID

;
INSERT INTO "flow_edges" VALUES(1,1,NULL,NULL);
INSERT INTO "flow_edges" VALUES(2,1,'transformation','V:PLAN');
INSERT INTO "flow_edges" VALUES(3,2,NULL,NULL);
INSERT INTO "flow_edges" VALUES(4,2,'transformation','V:EMAIL');
INSERT INTO "flow_edges" VALUES(5,3,NULL,NULL);
INSERT INTO "flow_edges" VALUES(6,3,'transformation','V[?]');
INSERT INTO "flow_edges" VALUES(7,4,NULL,NULL);
CREATE TABLE flows (
	id INTEGER NOT NULL, 
	"key" BIGINT NOT NULL, 
	source_id BIGINT NOT NULL, 
	provider TEXT NOT NULL, 
	relation TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	computed_by TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	observed BOOLEAN NOT NULL, 
	fallback BOOLEAN NOT NULL, 
	all_sources BOOLEAN NOT NULL, 
	all_columns BOOLEAN NOT NULL, 
	job_id BIGINT, 
	subject BIGINT, 
	standing BOOLEAN NOT NULL, 
	statement_id TEXT, 
	sql TEXT, 
	user_name TEXT, 
	via TEXT, 
	first_seen BIGINT NOT NULL, 
	last_seen BIGINT NOT NULL, 
	first_sync BIGINT NOT NULL, 
	last_sync BIGINT NOT NULL, 
	expired_first_seen BIGINT, 
	expired_last_seen BIGINT, 
	expired_first_sync BIGINT, 
	expired_last_sync BIGINT, 
	revision BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "flows" VALUES(1,-1551409597969259829,1,'snowflake','VIEWS','view_definition','collector','collected',0,0,1,1,NULL,-7795843491662446415,1,'DB.S.PLANS','select v:plan as plan from raw',NULL,NULL,1772323200000000,1772323200000000,1,1,NULL,NULL,NULL,NULL,1);
INSERT INTO "flows" VALUES(2,-949883532644333379,1,'snowflake','QUERY_HISTORY','query_history','collector','collected',1,0,1,1,1,NULL,0,'q4','insert into mails (email, one) select v:email, ? from raw','ETL',NULL,1772323260000000,1772323440000000,1,1,NULL,NULL,NULL,NULL,2);
INSERT INTO "flows" VALUES(3,2727191476971170665,1,'snowflake','QUERY_HISTORY','query_history','collector','collected',1,0,1,1,2,NULL,0,'q5','insert into tiers (tier) select v[?] from raw','ETL',NULL,1772323320000000,1772323500000000,1,1,NULL,NULL,NULL,NULL,2);
INSERT INTO "flows" VALUES(4,-2013635580340172297,1,'snowflake','QUERY_HISTORY','query_history','collector','collected',1,0,1,1,3,NULL,0,'q6','copy into ''s3://lake/ids/'' from (select id from raw) header = true','ETL',NULL,1772323380000000,1772323560000000,1,1,NULL,NULL,NULL,NULL,2);
CREATE TABLE forward_cursors (
	source_id INTEGER NOT NULL, 
	choice BIGINT NOT NULL, 
	revision BIGINT NOT NULL, 
	PRIMARY KEY (source_id)
);
CREATE TABLE forwarded (
	source_id BIGINT NOT NULL, 
	asset_key BIGINT NOT NULL, 
	namespace TEXT NOT NULL, 
	name TEXT NOT NULL, 
	digest BIGINT, 
	marks BIGINT, 
	PRIMARY KEY (source_id, asset_key)
);
CREATE TABLE indirect_uses (
	edge_id BIGINT NOT NULL, 
	column_id BIGINT NOT NULL, 
	kind TEXT NOT NULL, 
	flow_id BIGINT NOT NULL, 
	PRIMARY KEY (edge_id, column_id, kind, flow_id)
)
 WITHOUT ROWID

;
CREATE TABLE job_uses (
	asset_key BIGINT NOT NULL, 
	writes BOOLEAN NOT NULL, 
	job_id BIGINT NOT NULL, 
	sync_id BIGINT NOT NULL, 
	PRIMARY KEY (asset_key, writes, job_id)
)
 WITHOUT ROWID

;
CREATE TABLE jobs (
	id INTEGER NOT NULL, 
	"key" BIGINT NOT NULL, 
	namespace TEXT NOT NULL, 
	name TEXT NOT NULL, 
	search_name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	label TEXT, 
	owner TEXT, 
	url TEXT, 
	parent TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "jobs" VALUES(1,-7296550534852416110,'snowflake://acme-prod','statement.95de14d31748','statement.95de14d31748','statement','INSERT DB.S.MAILS',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(2,3897521311201529555,'snowflake://acme-prod','statement.0a53082822b8','statement.0a53082822b8','statement','INSERT DB.S.TIERS',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(3,-556182447027926594,'snowflake://acme-prod','statement.bd28712e713b','statement.bd28712e713b','statement','COPY s3://lake/ids',NULL,NULL,NULL);
CREATE TABLE ledger (
	execution BIGINT NOT NULL, 
	record BIGINT NOT NULL, 
	flow_id BIGINT NOT NULL, 
	source_id BIGINT NOT NULL, 
	gaps BIGINT NOT NULL, 
	PRIMARY KEY (execution, record, flow_id)
)
 WITHOUT ROWID

;
INSERT INTO "ledger" VALUES(-8694170103548376467,1403946208,4,1,0);
INSERT INTO "ledger" VALUES(-2529823489592633602,1403946208,2,1,0);
INSERT INTO "ledger" VALUES(-2164135872091403741,1403946208,4,1,0);
INSERT INTO "ledger" VALUES(1492064239385041374,1403946208,3,1,0);
INSERT INTO "ledger" VALUES(3326219345656302050,1403946208,3,1,0);
INSERT INTO "ledger" VALUES(6190220952412015079,1403946208,2,1,0);
CREATE TABLE listings (
	asset_id BIGINT NOT NULL, 
	source_id BIGINT NOT NULL, 
	sync_id BIGINT NOT NULL, 
	entry_key BIGINT NOT NULL, 
	columns_key BIGINT, 
	location_key BIGINT, 
	PRIMARY KEY (asset_id, source_id)
)
 WITHOUT ROWID

;
INSERT INTO "listings" VALUES(1,1,1,-2647835412582085005,891809388486743894,NULL);
INSERT INTO "listings" VALUES(2,1,1,1750129473369313339,NULL,NULL);
CREATE TABLE namespaces (
	name TEXT NOT NULL, 
	dialect TEXT, 
	alias_of TEXT, 
	PRIMARY KEY (name)
);
INSERT INTO "namespaces" VALUES('snowflake://acme-prod','snowflake',NULL);
CREATE TABLE open_rows (
	scope BIGINT NOT NULL, 
	at BIGINT NOT NULL, 
	execution BIGINT NOT NULL, 
	record BIGINT NOT NULL, 
	"row" TEXT NOT NULL, 
	source_id BIGINT NOT NULL, 
	sync_id BIGINT NOT NULL, 
	PRIMARY KEY (scope, at, execution, record)
);
INSERT INTO "open_rows" VALUES(-4923674157460306642,1772323260000000,6190220952412015079,1403946208,'[8958381874772957877,"q1",-4923674157460306642,0,"ETL",null,null,5242913255603207897]',1,1);
INSERT INTO "open_rows" VALUES(-4923674157460306642,1772323320000000,3326219345656302050,1403946208,'[9206801109121757793,"q2",-4923674157460306642,0,"ETL",null,null,5242913255603207897]',1,1);
INSERT INTO "open_rows" VALUES(-4923674157460306642,1772323380000000,-8694170103548376467,1403946208,'[-2035046200310856914,"q3",-4923674157460306642,0,"ETL",null,null,5242913255603207897]',1,1);
INSERT INTO "open_rows" VALUES(-4923674157460306642,1772323440000000,-2529823489592633602,1403946208,'[8958381874772957877,"q4",-4923674157460306642,0,"ETL",null,null,5242913255603207897]',1,1);
INSERT INTO "open_rows" VALUES(-4923674157460306642,1772323500000000,1492064239385041374,1403946208,'[9206801109121757793,"q5",-4923674157460306642,0,"ETL",null,null,5242913255603207897]',1,1);
INSERT INTO "open_rows" VALUES(-4923674157460306642,1772323560000000,-2164135872091403741,1403946208,'[-2035046200310856914,"q6",-4923674157460306642,0,"ETL",null,null,5242913255603207897]',1,1);
CREATE TABLE problems (
	id INTEGER NOT NULL, 
	"key" BIGINT NOT NULL, 
	sync_id BIGINT NOT NULL, 
	source_id BIGINT NOT NULL, 
	relation TEXT NOT NULL, 
	code TEXT NOT NULL, 
	message TEXT NOT NULL, 
	statement_id TEXT, 
	sql TEXT, 
	job_key BIGINT, 
	at BIGINT, 
	rows BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE runs (
	id INTEGER NOT NULL, 
	"key" BIGINT NOT NULL, 
	job_id BIGINT NOT NULL, 
	run_id TEXT NOT NULL, 
	status TEXT NOT NULL, 
	weight BIGINT NOT NULL, 
	decided_at BIGINT NOT NULL, 
	started_at BIGINT NOT NULL, 
	ended_at BIGINT NOT NULL, 
	error TEXT, 
	source_id BIGINT NOT NULL, 
	sync_id BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE schema_versions (
	id INTEGER NOT NULL, 
	asset_id BIGINT NOT NULL, 
	at BIGINT NOT NULL, 
	from_ddl BOOLEAN NOT NULL, 
	columns TEXT, 
	earlier TEXT, 
	source_id BIGINT NOT NULL, 
	sync_id BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "schema_versions" VALUES(1,1,1774051200000000,0,'[["ID",null],["V","VARIANT"]]',NULL,1,1);
CREATE TABLE sightings (
	flow_id BIGINT NOT NULL, 
	at BIGINT NOT NULL, 
	execution BIGINT NOT NULL, 
	record BIGINT NOT NULL, 
	sync_id BIGINT NOT NULL, 
	statement_id TEXT, 
	run_id TEXT
);
INSERT INTO "sightings" VALUES(1,1772323200000000,0,0,1,NULL,NULL);
INSERT INTO "sightings" VALUES(2,1772323260000000,6190220952412015079,1403946208,1,'q1',NULL);
INSERT INTO "sightings" VALUES(2,1772323440000000,-2529823489592633602,1403946208,1,'q4',NULL);
INSERT INTO "sightings" VALUES(3,1772323320000000,3326219345656302050,1403946208,1,'q2',NULL);
INSERT INTO "sightings" VALUES(3,1772323500000000,1492064239385041374,1403946208,1,'q5',NULL);
INSERT INTO "sightings" VALUES(4,1772323380000000,-8694170103548376467,1403946208,1,'q3',NULL);
INSERT INTO "sightings" VALUES(4,1772323560000000,-2164135872091403741,1403946208,1,'q6',NULL);
CREATE TABLE sources (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	type TEXT NOT NULL, 
	namespace TEXT, 
	enabled BOOLEAN NOT NULL, 
	holder TEXT, 
	held_until BIGINT, 
	next_run_at BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "sources" VALUES(1,'prod','snowflake','snowflake://acme-prod',1,NULL,NULL,NULL);
CREATE TABLE syncs (
	id INTEGER NOT NULL, 
	source_id BIGINT NOT NULL, 
	started_at BIGINT NOT NULL, 
	finished_at BIGINT, 
	status TEXT NOT NULL, 
	report TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "syncs" VALUES(1,1,1774051200000000,1774051200000000,'succeeded','{"id": 1, "source": "prod", "status": "succeeded", "error": null, "seconds": 2.555, "rows": {"read": 7, "lineage": 7, "no_data": 0, "skipped": 0, "problem": 0}, "partial_rows": 0, "skipped": {}, "assets": 1, "cache": {"statements": 7, "parsed": 4}, "edges": {"new": 7, "refreshed": 0, "bridged": 0}, "problems": [], "disagreements": {"executions": 0, "examples": []}, "notices": [], "relations": [{"relation": "TABLES", "status": "ok", "rows": 1, "since": null, "until": null, "error": null, "remedy": null}, {"relation": "VIEWS", "status": "ok", "rows": 1, "since": null, "until": null, "error": null, "remedy": null}, {"relation": "QUERY_HISTORY", "status": "ok", "rows": 6, "since": "2026-02-19T00:00:00Z", "until": "2026-03-21T00:00:00Z", "error": null, "remedy": null}, {"relation": "ACCESS_HISTORY", "status": "ok", "rows": 0, "since": "2026-02-19T00:00:00Z", "until": "2026-03-21T00:00:00Z", "error": null, "remedy": null}]}');
CREATE TABLE tallies (
	"key" INTEGER NOT NULL, 
	executions BIGINT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "tallies" VALUES(-7051202129513837055,2);
INSERT INTO "tallies" VALUES(2014268979504181100,2);
INSERT INTO "tallies" VALUES(8150806168444344502,2);
CREATE TABLE tally_flows (
	flow_id BIGINT NOT NULL, 
	tally_key BIGINT NOT NULL, 
	PRIMARY KEY (flow_id, tally_key)
)
 WITHOUT ROWID

;
INSERT INTO "tally_flows" VALUES(2,2014268979504181100);
INSERT INTO "tally_flows" VALUES(3,-7051202129513837055);
INSERT INTO "tally_flows" VALUES(4,8150806168444344502);
CREATE TABLE temp_versions (
	scope BIGINT NOT NULL, 
	at BIGINT NOT NULL, 
	execution BIGINT NOT NULL, 
	name_key BIGINT NOT NULL, 
	lane BIGINT NOT NULL, 
	statement_id TEXT NOT NULL, 
	born_at BIGINT NOT NULL, 
	content BIGINT, 
	via TEXT NOT NULL, 
	source_id BIGINT NOT NULL, 
	sync_id BIGINT NOT NULL, 
	PRIMARY KEY (scope, at, execution, name_key, lane)
);
CREATE TABLE texts (
	"key" INTEGER NOT NULL, 
	value TEXT NOT NULL, 
	sync_id BIGINT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "texts" VALUES(-2035046200310856914,'[["copy into ''s3://lake/ids/'' from (select id from raw) header = true","DB","S",null,null,false,[],false,[],[],false,"sql"],["snowflake","QUERY_HISTORY","query_history","collector","collected",true,false]]',1);
INSERT INTO "texts" VALUES(8958381874772957877,'[["insert into mails (email, one) select v:email, 0 from raw","DB","S",null,null,false,[],false,[],[],false,"sql"],["snowflake","QUERY_HISTORY","query_history","collector","collected",true,false]]',1);
INSERT INTO "texts" VALUES(9206801109121757793,'[["insert into tiers (tier) select v[''?''] from raw","DB","S",null,null,false,[],false,[],[],false,"sql"],["snowflake","QUERY_HISTORY","query_history","collector","collected",true,false]]',1);
CREATE TABLE tokens (
	id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	patterns TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	created_by TEXT NOT NULL, 
	revoked_at BIGINT, 
	PRIMARY KEY (id)
);
CREATE INDEX analyses_by_shape ON analyses (shape);
CREATE UNIQUE INDEX assets_by_key ON assets ("key");
CREATE INDEX assets_by_last_part ON assets (last_part);
CREATE INDEX changes_by_edge_id ON changes (edge_id);
CREATE UNIQUE INDEX columns_by_asset_id_key ON columns (asset_id, "key");
CREATE INDEX columns_by_search_name ON columns (search_name);
CREATE UNIQUE INDEX edges_by_source ON edges (source_asset, source_column, target_asset, target_column);
CREATE INDEX edges_by_table_edge_id ON edges (table_edge_id);
CREATE INDEX edges_by_target ON edges (target_asset, target_column, source_asset, source_column);
CREATE INDEX edges_deleted ON edges (deleted_at) WHERE deleted_at IS NOT NULL;
CREATE INDEX endings_by_flow_id ON endings (flow_id);
CREATE INDEX event_runs_by_sync_id ON event_runs (sync_id);
CREATE INDEX flow_edges_by_flow_id ON flow_edges (flow_id);
CREATE INDEX flows_by_job_id ON flows (job_id);
CREATE UNIQUE INDEX flows_by_key ON flows ("key");
CREATE INDEX flows_by_revision ON flows (revision);
CREATE INDEX flows_by_source_id_relation ON flows (source_id, relation);
CREATE INDEX flows_by_subject ON flows (subject);
CREATE INDEX indirect_uses_by_column_id ON indirect_uses (column_id);
CREATE INDEX indirect_uses_by_flow_id ON indirect_uses (flow_id);
CREATE INDEX job_uses_by_job_id ON job_uses (job_id);
CREATE INDEX job_uses_by_sync_id ON job_uses (sync_id);
CREATE UNIQUE INDEX jobs_by_key ON jobs ("key");
CREATE INDEX listings_by_location_key ON listings (location_key);
CREATE INDEX open_rows_by_sync_id ON open_rows (sync_id);
CREATE INDEX problems_by_job_key ON problems (job_key);
CREATE UNIQUE INDEX problems_by_key ON problems ("key");
CREATE INDEX problems_by_sync_id ON problems (sync_id);
CREATE INDEX runs_by_job_id_ended_at ON runs (job_id, ended_at);
CREATE UNIQUE INDEX runs_by_key ON runs ("key");
CREATE INDEX runs_by_sync_id ON runs (sync_id);
CREATE INDEX schema_versions_by_asset_id_at ON schema_versions (asset_id, at);
CREATE INDEX sightings_by_flow_id_at ON sightings (flow_id, at);
CREATE INDEX sightings_by_sync_id ON sightings (sync_id);
CREATE UNIQUE INDEX sources_by_name ON sources (name);
CREATE INDEX syncs_by_source_id_id ON syncs (source_id, id);
CREATE INDEX temp_versions_by_sync_id ON temp_versions (sync_id);
CREATE UNIQUE INDEX tokens_by_digest ON tokens (digest);
CREATE VIEW edge_states AS
SELECT e.id, e.source_asset, e.source_column, e.target_asset, e.target_column,
  e.table_edge_id, e.note,
  (SELECT fe.transformation FROM flow_edges fe JOIN flows f ON f.id = fe.flow_id WHERE fe.edge_id = e.id ORDER BY fe.transformation = 'unknown', f.last_seen DESC, f.key LIMIT 1) AS transformation,
  (SELECT fe.expression FROM flow_edges fe JOIN flows f ON f.id = fe.flow_id WHERE fe.edge_id = e.id ORDER BY fe.transformation = 'unknown', f.last_seen DESC, f.key LIMIT 1) AS expression,
  EXISTS (SELECT 1 FROM flow_edges fe JOIN flows f ON f.id = fe.flow_id WHERE fe.edge_id = e.id AND f.observed) AS observed,
  (SELECT COALESCE(MIN(CASE WHEN f.observed THEN f.first_seen END), MIN(f.first_seen))
   FROM flow_edges fe JOIN flows f ON f.id = fe.flow_id WHERE fe.edge_id = e.id) AS first_seen,
  (SELECT COALESCE(MAX(CASE WHEN f.observed THEN f.last_seen END), MAX(f.last_seen))
   FROM flow_edges fe JOIN flows f ON f.id = fe.flow_id WHERE fe.edge_id = e.id) AS last_seen,
  (SELECT CAST(COALESCE(SUM(t.executions), 0) AS BIGINT) FROM tallies t WHERE t.key IN (
     SELECT tf.tally_key FROM flow_edges fe JOIN tally_flows tf ON tf.flow_id = fe.flow_id
     WHERE fe.edge_id = e.id)) AS executions,
  EXISTS (
    SELECT 1 FROM assets a
    JOIN endings n ON n.asset_key = a.key
    JOIN flows ending ON ending.id = n.flow_id
    WHERE a.id IN (e.source_asset, e.target_asset)
      AND (n.kind = 'dropped' OR a.id = e.target_asset)
      AND (n.column_key = 0 OR EXISTS (
        SELECT 1 FROM columns c WHERE c.id IN (e.source_column, e.target_column)
          AND c.asset_id = a.id AND c.key = n.column_key))
      AND (n.kind <> 'sources' OR e.table_edge_id IS NOT NULL)
      AND EXISTS (SELECT 1 FROM flow_edges fe JOIN flows f ON f.id = fe.flow_id WHERE fe.edge_id = e.id AND f.origin = ending.origin)
      AND NOT EXISTS (
        SELECT 1 FROM flow_edges fe JOIN flows f ON f.id = fe.flow_id WHERE fe.edge_id = CASE WHEN n.kind = 'sources' THEN e.table_edge_id ELSE e.id END
        AND ((f.last_seen >= ending.last_seen AND (f.observed OR f.origin = ending.origin))
          OR f.origin IN ('manual', 'managed')
          OR (f.standing AND n.kind = 'dropped' AND f.origin = ending.origin)
          OR (ending.origin <> 'collected' AND (f.standing OR f.origin = 'collected'))))
  ) AS superseded
FROM edges e
WHERE e.deleted_at IS NULL;
CREATE VIEW lineage_edges AS
SELECT e.id,
  sa.namespace AS source_namespace, sa.name AS source_name, sc.name AS source_column,
  ta.namespace AS target_namespace, ta.name AS target_name, tc.name AS target_column,
  sa.external AS source_external, ta.external AS target_external,
  e.transformation, e.expression,
  COALESCE(sc.search_name <> tc.search_name, FALSE) AS renamed,
  e.observed, e.superseded,
  strftime('%Y-%m-%dT%H:%M:%fZ', e.first_seen / 1000000.0, 'unixepoch') AS first_seen, strftime('%Y-%m-%dT%H:%M:%fZ', e.last_seen / 1000000.0, 'unixepoch') AS last_seen,
  e.executions AS count, e.note
FROM edge_states e
JOIN assets sa ON sa.id = e.source_asset
JOIN assets ta ON ta.id = e.target_asset
LEFT JOIN columns sc ON sc.id = e.source_column
LEFT JOIN columns tc ON tc.id = e.target_column;
CREATE VIEW lineage_evidence AS
SELECT fe.edge_id, s.name AS source, f.provider, f.kind, f.computed_by, f.relation, f.origin,
  f.observed, f.fallback, f.statement_id, f.sql, f.user_name, j.name AS job,
  f.first_sync, f.last_sync,
  strftime('%Y-%m-%dT%H:%M:%fZ', f.first_seen / 1000000.0, 'unixepoch') AS first_seen, strftime('%Y-%m-%dT%H:%M:%fZ', f.last_seen / 1000000.0, 'unixepoch') AS last_seen
FROM flow_edges fe
JOIN edges e ON e.id = fe.edge_id AND e.deleted_at IS NULL
JOIN flows f ON f.id = fe.flow_id
JOIN sources s ON s.id = f.source_id
LEFT JOIN jobs j ON j.id = f.job_id;
COMMIT;
