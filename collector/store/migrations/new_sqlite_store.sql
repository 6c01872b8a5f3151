-- Written from the migrations by `python -m tests.store.test_released`.
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0009');
CREATE TABLE analyses (
	"key" INTEGER NOT NULL,
	shape BIGINT NOT NULL,
	value TEXT NOT NULL,
	sync_id BIGINT NOT NULL,
	PRIMARY KEY ("key")
);
CREATE TABLE annotations (
	"key" INTEGER NOT NULL,
	asset_key BIGINT NOT NULL,
	column_name TEXT NOT NULL,
	tag TEXT,
	stops BOOLEAN NOT NULL,
	description TEXT,
	source_id BIGINT NOT NULL,
	relation TEXT NOT NULL,
	at BIGINT NOT NULL,
	first_sync BIGINT NOT NULL,
	last_sync BIGINT NOT NULL,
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
CREATE TABLE changes (
	id INTEGER NOT NULL,
	at BIGINT NOT NULL,
	who TEXT NOT NULL,
	action TEXT NOT NULL,
	subject TEXT NOT NULL,
	edge_id BIGINT,
	detail TEXT,
	first_asset TEXT,
	second_asset TEXT, undo TEXT,
	PRIMARY KEY (id)
);
CREATE TABLE checks (
	asset_key BIGINT NOT NULL,
	checker TEXT NOT NULL,
	anomalies BIGINT NOT NULL,
	checked_at BIGINT NOT NULL,
	detail TEXT, source_id BIGINT, relation TEXT, sync_id BIGINT,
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
CREATE TABLE counters (
	name TEXT NOT NULL,
	value BIGINT NOT NULL,
	PRIMARY KEY (name)
);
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
CREATE TABLE deleted_declarations (
	edge_id BIGINT NOT NULL,
	"key" BIGINT NOT NULL,
	declaration TEXT NOT NULL,
	PRIMARY KEY (edge_id, "key")
);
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
CREATE TABLE endings (
	asset_key BIGINT NOT NULL,
	flow_id BIGINT NOT NULL,
	kind TEXT NOT NULL,
	column_key BIGINT NOT NULL,
	PRIMARY KEY (asset_key, flow_id, kind, column_key)
)
 WITHOUT ROWID

;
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
	expression TEXT, fields TEXT, by_name BOOLEAN,
	PRIMARY KEY (edge_id, flow_id)
)
 WITHOUT ROWID

;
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
	flow_id BIGINT NOT NULL, fields TEXT,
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
CREATE TABLE namespaces (
	name TEXT NOT NULL,
	dialect TEXT,
	alias_of TEXT,
	PRIMARY KEY (name)
);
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
	rows BIGINT NOT NULL, mended_by BIGINT,
	PRIMARY KEY (id)
);
CREATE TABLE read_files (
	source_id BIGINT NOT NULL,
	"key" BIGINT NOT NULL,
	relation TEXT NOT NULL,
	version BIGINT NOT NULL,
	first_at BIGINT,
	last_at BIGINT,
	catalog BIGINT,
	summary TEXT NOT NULL,
	PRIMARY KEY (source_id, "key")
);
CREATE TABLE read_ledger (
	id INTEGER NOT NULL,
	source_id BIGINT NOT NULL,
	sync_id BIGINT NOT NULL,
	first_at BIGINT NOT NULL,
	last_at BIGINT NOT NULL,
	keys BLOB NOT NULL,
	counts BLOB,
	PRIMARY KEY (id)
);
CREATE TABLE read_periods (
	sync_id BIGINT NOT NULL,
	relation TEXT NOT NULL,
	source_id BIGINT NOT NULL,
	collected BOOLEAN NOT NULL,
	start BIGINT NOT NULL,
	"end" BIGINT NOT NULL,
	PRIMARY KEY (sync_id, relation)
);
CREATE TABLE read_sets (
	id INTEGER NOT NULL,
	"key" BIGINT NOT NULL,
	source_id BIGINT NOT NULL,
	PRIMARY KEY (id)
);
CREATE TABLE read_targets (
	asset_id BIGINT NOT NULL,
	column_id BIGINT NOT NULL,
	set_id BIGINT NOT NULL, fields TEXT,
	PRIMARY KEY (asset_id, column_id, set_id)
)
 WITHOUT ROWID

;
CREATE TABLE read_totals (
	set_id BIGINT NOT NULL,
	first_day BIGINT NOT NULL,
	grouped BOOLEAN NOT NULL,
	last_at BIGINT NOT NULL,
	last_sync BIGINT NOT NULL,
	compact_size BIGINT NOT NULL,
	totals BLOB NOT NULL,
	PRIMARY KEY (set_id, first_day, grouped)
);
CREATE TABLE readers (
	id INTEGER NOT NULL,
	"key" BIGINT NOT NULL,
	kind TEXT NOT NULL,
	name TEXT NOT NULL,
	user TEXT,
	PRIMARY KEY (id)
);
CREATE TABLE routine_versions (
	"key" BIGINT NOT NULL,
	at BIGINT NOT NULL,
	namespace TEXT NOT NULL,
	word TEXT NOT NULL,
	definition TEXT NOT NULL,
	source_id BIGINT NOT NULL,
	sync_id BIGINT NOT NULL,
	PRIMARY KEY ("key", at)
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
	sync_id BIGINT NOT NULL, types TEXT,
	PRIMARY KEY (id)
);
CREATE TABLE sightings (
	flow_id BIGINT NOT NULL,
	at BIGINT NOT NULL,
	execution BIGINT NOT NULL,
	record BIGINT NOT NULL,
	sync_id BIGINT NOT NULL,
	statement_id TEXT,
	run_id TEXT
);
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
CREATE TABLE syncs (
	id INTEGER NOT NULL,
	source_id BIGINT NOT NULL,
	started_at BIGINT NOT NULL,
	finished_at BIGINT,
	status TEXT NOT NULL,
	report TEXT NOT NULL,
	PRIMARY KEY (id)
);
CREATE TABLE tallies (
	"key" INTEGER NOT NULL,
	executions BIGINT NOT NULL,
	PRIMARY KEY ("key")
);
CREATE TABLE tally_flows (
	flow_id BIGINT NOT NULL,
	tally_key BIGINT NOT NULL,
	PRIMARY KEY (flow_id, tally_key)
)
 WITHOUT ROWID

;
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
CREATE TABLE written_columns (
	column_id BIGINT NOT NULL,
	flow_id BIGINT NOT NULL,
	windows TEXT,
	PRIMARY KEY (column_id, flow_id)
)
 WITHOUT ROWID

;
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
  (EXISTS (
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
  ) OR (
    NOT EXISTS (SELECT 1 FROM flow_edges fe JOIN flows f ON f.id = fe.flow_id WHERE fe.edge_id = e.id AND (f.origin <> 'code' OR f.standing))
    AND NOT EXISTS (
      SELECT 1 FROM flow_edges fe JOIN flows f ON f.id = fe.flow_id WHERE fe.edge_id = e.table_edge_id
      AND f.origin = 'code' AND f.standing AND NOT f.all_columns))) AS superseded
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
LEFT JOIN columns tc ON tc.id = e.target_column
WHERE (e.source_column = 0
  OR (sa.kind NOT IN ('stage', 'path') AND ta.kind NOT IN ('stage', 'path'))
  OR EXISTS (
    SELECT 1 FROM flow_edges held JOIN flows told ON told.id = held.flow_id
    WHERE held.edge_id = e.id AND told.computed_by <> 'collector'))
  AND (e.table_edge_id IS NOT NULL
  OR EXISTS (SELECT 1 FROM flow_edges held WHERE held.edge_id = e.id AND held.by_name IS NULL));
CREATE VIEW lineage_evidence AS
SELECT fe.edge_id, s.name AS source, f.provider, f.kind, f.computed_by, f.relation, f.origin,
  f.observed, f.fallback, f.statement_id, f.sql, f.user_name, j.name AS job,
  f.first_sync, f.last_sync,
  strftime('%Y-%m-%dT%H:%M:%fZ', f.first_seen / 1000000.0, 'unixepoch') AS first_seen, strftime('%Y-%m-%dT%H:%M:%fZ', f.last_seen / 1000000.0, 'unixepoch') AS last_seen
FROM flow_edges fe
JOIN edges e ON e.id = fe.edge_id AND e.deleted_at IS NULL
JOIN assets sa ON sa.id = e.source_asset
JOIN assets ta ON ta.id = e.target_asset
JOIN flows f ON f.id = fe.flow_id
JOIN sources s ON s.id = f.source_id
LEFT JOIN jobs j ON j.id = f.job_id
WHERE (e.source_column = 0
  OR (sa.kind NOT IN ('stage', 'path') AND ta.kind NOT IN ('stage', 'path'))
  OR EXISTS (
    SELECT 1 FROM flow_edges held JOIN flows told ON told.id = held.flow_id
    WHERE held.edge_id = e.id AND told.computed_by <> 'collector'))
  AND (e.table_edge_id IS NOT NULL
  OR EXISTS (SELECT 1 FROM flow_edges held WHERE held.edge_id = e.id AND held.by_name IS NULL));
CREATE INDEX analyses_by_shape ON analyses (shape);
CREATE INDEX annotations_by_asset_key ON annotations (asset_key);
CREATE INDEX annotations_by_source_id_relation ON annotations (source_id, relation);
CREATE INDEX annotations_by_tag ON annotations (tag);
CREATE INDEX assets_by_last_part ON assets (last_part);
CREATE INDEX changes_by_edge_id ON changes (edge_id);
CREATE INDEX columns_by_search_name ON columns (search_name);
CREATE INDEX edges_by_table_edge_id ON edges (table_edge_id);
CREATE INDEX edges_by_target ON edges (target_asset, target_column, source_asset, source_column);
CREATE INDEX edges_deleted ON edges (deleted_at) WHERE deleted_at IS NOT NULL;
CREATE INDEX endings_by_flow_id ON endings (flow_id);
CREATE INDEX event_runs_by_sync_id ON event_runs (sync_id);
CREATE INDEX flow_edges_by_flow_id ON flow_edges (flow_id);
CREATE INDEX flow_edges_with_fields ON flow_edges (edge_id) WHERE fields IS NOT NULL;
CREATE INDEX flows_by_job_id ON flows (job_id);
CREATE INDEX flows_by_revision ON flows (revision);
CREATE INDEX flows_by_source_id_relation ON flows (source_id, relation);
CREATE INDEX flows_by_subject ON flows (subject);
CREATE INDEX indirect_uses_by_column_id ON indirect_uses (column_id);
CREATE INDEX indirect_uses_by_flow_id ON indirect_uses (flow_id);
CREATE INDEX job_uses_by_job_id ON job_uses (job_id);
CREATE INDEX job_uses_by_sync_id ON job_uses (sync_id);
CREATE INDEX listings_by_location_key ON listings (location_key);
CREATE INDEX open_rows_by_sync_id ON open_rows (sync_id);
CREATE INDEX problems_by_job_key ON problems (job_key);
CREATE INDEX problems_by_sync_id ON problems (sync_id);
CREATE INDEX read_ledger_by_last_at ON read_ledger (last_at);
CREATE INDEX routine_versions_by_word ON routine_versions (word);
CREATE INDEX runs_by_job_id_ended_at ON runs (job_id, ended_at);
CREATE INDEX runs_by_sync_id ON runs (sync_id);
CREATE INDEX schema_versions_by_asset_id_at ON schema_versions (asset_id, at);
CREATE INDEX sightings_by_flow_id_at ON sightings (flow_id, at);
CREATE INDEX sightings_by_sync_id ON sightings (sync_id);
CREATE INDEX syncs_by_source_id_id ON syncs (source_id, id);
CREATE INDEX temp_versions_by_sync_id ON temp_versions (sync_id);
CREATE INDEX written_columns_by_flow_id ON written_columns (flow_id);
CREATE UNIQUE INDEX assets_by_key ON assets ("key");
CREATE UNIQUE INDEX columns_by_asset_id_key ON columns (asset_id, "key");
CREATE UNIQUE INDEX edges_by_source ON edges (source_asset, source_column, target_asset, target_column);
CREATE UNIQUE INDEX flows_by_key ON flows ("key");
CREATE UNIQUE INDEX jobs_by_key ON jobs ("key");
CREATE UNIQUE INDEX problems_by_key ON problems ("key");
CREATE UNIQUE INDEX read_sets_by_key ON read_sets ("key");
CREATE UNIQUE INDEX readers_by_key ON readers ("key");
CREATE UNIQUE INDEX runs_by_key ON runs ("key");
CREATE UNIQUE INDEX sources_by_name ON sources (name);
CREATE UNIQUE INDEX tokens_by_digest ON tokens (digest);
