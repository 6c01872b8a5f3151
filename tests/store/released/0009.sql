BEGIN TRANSACTION;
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
INSERT INTO "assets" VALUES(1,6632811969835315916,'snowflake://acme-prod','DB.S.A','db.s.a','a','table',0,NULL,NULL,NULL);
INSERT INTO "assets" VALUES(2,5800739064481656899,'snowflake://acme-prod','DB.S.B','db.s.b','b','table',0,NULL,NULL,NULL);
INSERT INTO "assets" VALUES(3,-1679614340979258428,'snowflake://acme-prod','DB.S.C','db.s.c','c','table',0,NULL,NULL,NULL);
INSERT INTO "assets" VALUES(4,2465472880337036010,'snowflake://acme-prod','DB.S.V','db.s.v','v','view',0,NULL,NULL,NULL);
INSERT INTO "assets" VALUES(5,3631416669433780720,'snowflake://acme-prod','DB.S.GONE','db.s.gone','gone','table',1,NULL,NULL,NULL);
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
INSERT INTO "columns" VALUES(1,6279921114584126640,1,'ID','id');
INSERT INTO "columns" VALUES(2,-2520120290657228539,1,'AMOUNT','amount');
INSERT INTO "columns" VALUES(3,6279921114584126640,2,'ID','id');
INSERT INTO "columns" VALUES(4,-2520120290657228539,2,'AMOUNT','amount');
INSERT INTO "columns" VALUES(5,6279921114584126640,3,'ID','id');
INSERT INTO "columns" VALUES(6,-2520120290657228539,3,'AMOUNT','amount');
INSERT INTO "columns" VALUES(7,6279921114584126640,4,'ID','id');
INSERT INTO "columns" VALUES(8,6279921114584126640,5,'ID','id');
CREATE TABLE counters (
	name TEXT NOT NULL, 
	value BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "counters" VALUES('sources',1);
INSERT INTO "counters" VALUES('syncs',1);
INSERT INTO "counters" VALUES('assets',5);
INSERT INTO "counters" VALUES('columns',8);
INSERT INTO "counters" VALUES('schema_versions',5);
INSERT INTO "counters" VALUES('revision',3);
INSERT INTO "counters" VALUES('flows',5);
INSERT INTO "counters" VALUES('edges',7);
INSERT INTO "counters" VALUES('jobs',2);
INSERT INTO "counters" VALUES('runs',1);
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
INSERT INTO "edges" VALUES(1,1,0,4,0,1,NULL,NULL);
INSERT INTO "edges" VALUES(2,1,1,4,7,1,NULL,NULL);
INSERT INTO "edges" VALUES(3,1,0,2,0,3,NULL,NULL);
INSERT INTO "edges" VALUES(4,1,1,2,3,3,NULL,NULL);
INSERT INTO "edges" VALUES(5,1,2,2,4,3,NULL,NULL);
INSERT INTO "edges" VALUES(6,2,0,5,0,6,NULL,NULL);
INSERT INTO "edges" VALUES(7,2,3,5,8,6,NULL,NULL);
CREATE TABLE endings (
	asset_key BIGINT NOT NULL, 
	flow_id BIGINT NOT NULL, 
	kind TEXT NOT NULL, 
	column_key BIGINT NOT NULL, 
	PRIMARY KEY (asset_key, flow_id, kind, column_key)
)
 WITHOUT ROWID

;
INSERT INTO "endings" VALUES(2465472880337036010,1,'columns',0);
INSERT INTO "endings" VALUES(3631416669433780720,3,'columns',0);
INSERT INTO "endings" VALUES(3631416669433780720,4,'dropped',0);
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
INSERT INTO "flow_edges" VALUES(1,1,NULL,NULL,NULL,NULL);
INSERT INTO "flow_edges" VALUES(2,1,'identity',NULL,NULL,NULL);
INSERT INTO "flow_edges" VALUES(3,2,NULL,NULL,NULL,NULL);
INSERT INTO "flow_edges" VALUES(3,5,NULL,NULL,NULL,NULL);
INSERT INTO "flow_edges" VALUES(4,2,'identity',NULL,NULL,NULL);
INSERT INTO "flow_edges" VALUES(5,2,'transformation','AMOUNT * ?',NULL,NULL);
INSERT INTO "flow_edges" VALUES(6,3,NULL,NULL,NULL,NULL);
INSERT INTO "flow_edges" VALUES(7,3,'identity',NULL,NULL,NULL);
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
INSERT INTO "flows" VALUES(1,6628542045617828230,1,'snowflake','VIEWS','view_definition','collector','collected',0,0,1,1,NULL,8401407429360285765,1,'DB.S.V','select id from a',NULL,NULL,1772323200000000,1772323200000000,1,1,NULL,NULL,NULL,NULL,1);
INSERT INTO "flows" VALUES(2,2476732796082594576,1,'snowflake','QUERY_HISTORY','query_history','collector','collected',1,0,1,1,1,NULL,0,'q1','insert into b select id, amount * ? from a','ETL',NULL,1772323260000000,1772323260000000,1,1,NULL,NULL,NULL,NULL,2);
INSERT INTO "flows" VALUES(3,-8514215769636210042,1,'snowflake','QUERY_HISTORY','query_history','collector','collected',1,0,1,1,2,NULL,0,'q2','create table gone as select id from b where amount > ?','ETL',NULL,1772323320000000,1772323320000000,1,1,NULL,NULL,NULL,NULL,2);
INSERT INTO "flows" VALUES(4,332407195739299978,1,'snowflake','QUERY_HISTORY','query_history','collector','collected',1,0,1,1,NULL,NULL,0,'q3','drop table gone','ETL',NULL,1772323380000000,1772323380000000,1,1,NULL,NULL,NULL,NULL,2);
INSERT INTO "flows" VALUES(5,6125509594475910675,1,'snowflake','ACCESS_HISTORY','native_lineage','warehouse','collected',1,0,1,1,NULL,NULL,0,'q1',NULL,NULL,NULL,1772323260000000,1772323260000000,1,1,NULL,NULL,NULL,NULL,3);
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
INSERT INTO "indirect_uses" VALUES(6,4,'filter',3,NULL);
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
INSERT INTO "jobs" VALUES(1,-5428656336364464025,'snowflake://acme-prod','load','load','airflow',NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(2,2356362890280365946,'snowflake://acme-prod','statement.d78fc4a9c646','statement.d78fc4a9c646','statement','CREATE DB.S.GONE',NULL,NULL,NULL);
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
INSERT INTO "ledger" VALUES(-8694170103548376467,1403946208,4,1,-1);
INSERT INTO "ledger" VALUES(-2529823489592633602,1403946208,0,1,-1);
INSERT INTO "ledger" VALUES(1492064239385041374,1403946208,0,1,-1);
INSERT INTO "ledger" VALUES(3326219345656302050,1403946208,3,1,-1);
INSERT INTO "ledger" VALUES(6190220952412015079,1403946208,2,1,-1);
INSERT INTO "ledger" VALUES(6190220952412015079,1722718757,5,1,-1);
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
INSERT INTO "listings" VALUES(1,1,1,-2647835412582085005,-3526185430045750927,NULL);
INSERT INTO "listings" VALUES(2,1,1,-2647835412582085005,-3526185430045750927,NULL);
INSERT INTO "listings" VALUES(3,1,1,-2647835412582085005,-3526185430045750927,NULL);
INSERT INTO "listings" VALUES(4,1,1,1750129473369313339,NULL,NULL);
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
INSERT INTO "open_rows" VALUES(-8129417250796892292,1772323320000000,3326219345656302050,1403946208,'[-8516441645618947135,"q2",-4923674157460306642,0,"ETL",null,null,5242913255603207897]',1,1);
INSERT INTO "open_rows" VALUES(-8129417250796892292,1772323380000000,-8694170103548376467,1403946208,'[373004744271522221,"q3",-4923674157460306642,0,"ETL",null,null,5242913255603207897]',1,1);
INSERT INTO "open_rows" VALUES(-4923674157460306642,1772323320000000,3326219345656302050,1403946208,'[-8516441645618947135,"q2",-4923674157460306642,0,"ETL",null,null,5242913255603207897]',1,1);
INSERT INTO "open_rows" VALUES(-4923674157460306642,1772323500000000,1492064239385041374,1403946208,'[-4225377239813164677,"q5",-4923674157460306642,0,"ETL",null,null,4619078659679051908]',1,1);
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
INSERT INTO "read_files" VALUES(1,-1311499561594431313,'',-5492695654040700221,NULL,NULL,6245887529406375414,'[[6628542045617828230],[],-1970711489451281740,[1,0,0,0,1],{},{},[]]');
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
INSERT INTO "read_periods" VALUES(1,'QUERY_HISTORY',1,1,1771459200000000,1774051200000000);
INSERT INTO "read_periods" VALUES(1,'ACCESS_HISTORY',1,1,1771459200000000,1774051200000000);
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
INSERT INTO "runs" VALUES(1,1432860773121299673,1,'q1','succeeded',2,1772323260000000,1772323260000000,1772323260000000,NULL,1,1);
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
INSERT INTO "schema_versions" VALUES(1,1,1774051200000000,0,'[["ID",null],["AMOUNT",null]]',NULL,1,1,NULL);
INSERT INTO "schema_versions" VALUES(2,2,1774051200000000,0,'[["ID",null],["AMOUNT",null]]',NULL,1,1,NULL);
INSERT INTO "schema_versions" VALUES(3,3,1774051200000000,0,'[["ID",null],["AMOUNT",null]]',NULL,1,1,NULL);
INSERT INTO "schema_versions" VALUES(4,5,1772323320000000,1,'[["ID",null]]',NULL,1,1,NULL);
INSERT INTO "schema_versions" VALUES(5,5,1772323380000000,1,NULL,NULL,1,1,NULL);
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
INSERT INTO "sightings" VALUES(0,1772323440000000,-2529823489592633602,1403946208,1,'q4',NULL);
INSERT INTO "sightings" VALUES(0,1772323500000000,1492064239385041374,1403946208,1,'q5',NULL);
INSERT INTO "sightings" VALUES(2,1772323260000000,6190220952412015079,1403946208,1,'q1','q1');
INSERT INTO "sightings" VALUES(3,1772323320000000,3326219345656302050,1403946208,1,'q2',NULL);
INSERT INTO "sightings" VALUES(4,1772323380000000,-8694170103548376467,1403946208,1,'q3',NULL);
INSERT INTO "sightings" VALUES(5,1772323260000000,6190220952412015079,1722718757,1,'q1',NULL);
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
INSERT INTO "syncs" VALUES(1,1,1774051200000000,1774051200000000,'succeeded','{"id": 1, "source": "prod", "status": "succeeded", "error": null, "seconds": 7.479, "rows": {"read": 7, "lineage": 6, "no_data": 1, "skipped": 0, "problem": 0}, "reads": 0, "partial_rows": 0, "skipped": {}, "assets": 3, "unchanged_files": 0, "cache": {"statements": 6, "parsed": 6}, "edges": {"new": 7, "refreshed": 0, "bridged": 0}, "problems": [], "open_problems": [], "variables": [], "next_steps": [], "disagreements": {"executions": 0, "examples": []}, "notices": [], "relations": [{"relation": "TABLES", "status": "ok", "rows": 3, "since": null, "until": null, "error": null, "remedy": null}, {"relation": "VIEWS", "status": "ok", "rows": 1, "since": null, "until": null, "error": null, "remedy": null}, {"relation": "QUERY_HISTORY", "status": "ok", "rows": 5, "since": "2026-02-19T00:00:00Z", "until": "2026-03-21T00:00:00Z", "error": null, "remedy": null}, {"relation": "ACCESS_HISTORY", "status": "ok", "rows": 1, "since": "2026-02-19T00:00:00Z", "until": "2026-03-21T00:00:00Z", "error": null, "remedy": null}]}');
CREATE TABLE tallies (
	"key" INTEGER NOT NULL, 
	executions BIGINT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "tallies" VALUES(-8691879109249517559,1);
INSERT INTO "tallies" VALUES(-7051202129513837055,1);
INSERT INTO "tallies" VALUES(8150806168444344502,1);
CREATE TABLE tally_flows (
	flow_id BIGINT NOT NULL, 
	tally_key BIGINT NOT NULL, 
	PRIMARY KEY (flow_id, tally_key)
)
 WITHOUT ROWID

;
INSERT INTO "tally_flows" VALUES(2,-8691879109249517559);
INSERT INTO "tally_flows" VALUES(3,-7051202129513837055);
INSERT INTO "tally_flows" VALUES(4,8150806168444344502);
INSERT INTO "tally_flows" VALUES(5,-8691879109249517559);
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
INSERT INTO "temp_versions" VALUES(-4923674157460306642,1772323440000000,-2529823489592633602,4051577536622329692,0,'q4',1772323440000000,-2840186750334128045,'[["q4",6238578732745593218]]',1,1);
INSERT INTO "temp_versions" VALUES(-4923674157460306642,1772323500000000,1492064239385041374,4051577536622329692,0,'q5',1772323440000000,-1963509789489418923,'[["q4",6238578732745593218],["q5",2824643353408267576]]',1,1);
INSERT INTO "temp_versions" VALUES(8129417250796892291,1772323320000000,3326219345656302050,3631416669433780720,1,'q2',781040246903851121,NULL,'[]',1,1);
INSERT INTO "temp_versions" VALUES(8129417250796892291,1772323380000000,-8694170103548376467,3631416669433780720,3,'q3',0,NULL,'[]',1,1);
CREATE TABLE texts (
	"key" INTEGER NOT NULL, 
	value TEXT NOT NULL, 
	sync_id BIGINT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "texts" VALUES(-8516441645618947135,'[["create table gone as select id from b where amount > 0","DB","S",null,null,false,[],false,[],[],false,"sql",null,true,[],[]],["snowflake","QUERY_HISTORY","query_history","collector","collected",true,false]]',1);
INSERT INTO "texts" VALUES(-4225377239813164677,'[["insert into t select id from b","DB","S",null,null,false,[],false,[],[],false,"sql",null,true,[],[]],["snowflake","QUERY_HISTORY","query_history","collector","collected",true,false]]',1);
INSERT INTO "texts" VALUES(-2840186750334128045,'{"write":[{"name":["DB.S.T",""]},[{"name":["DB.S.A",""]}],{"flows":[["DB.S.A","","ID","ID","identity",null]]},[],{"kind":["table"]},true,false,true,{"schema":[["ID"],true,[]]},[],true,true,false,[],[],[],[],[],[],[],"",[]]}',1);
INSERT INTO "texts" VALUES(-1963509789489418923,'[-2840186750334128045,{"write":[{"name":["DB.S.T",""]},[{"name":["DB.S.B",""]}],{"flows":[["DB.S.B","","ID","ID","identity",null]]},[],{"kind":["table"]},true,false,true,{"schema":[["ID"],true,[]]},[],true,true,false,[],[],[],[],[],[],[],"",[]]}]',1);
INSERT INTO "texts" VALUES(373004744271522221,'[["drop table gone","DB","S",null,null,false,[],false,[],[],false,"sql",null,true,[],[]],["snowflake","QUERY_HISTORY","query_history","collector","collected",true,false]]',1);
INSERT INTO "texts" VALUES(2824643353408267576,'insert into t select id from b',1);
INSERT INTO "texts" VALUES(6238578732745593218,'create temp table t as select id from a',1);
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
CREATE INDEX routine_versions_by_word ON routine_versions (word);
CREATE UNIQUE INDEX readers_by_key ON readers ("key");
CREATE UNIQUE INDEX read_sets_by_key ON read_sets ("key");
CREATE INDEX read_ledger_by_last_at ON read_ledger (last_at);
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
CREATE INDEX annotations_by_asset_key ON annotations (asset_key);
CREATE INDEX annotations_by_tag ON annotations (tag);
CREATE INDEX annotations_by_source_id_relation ON annotations (source_id, relation);
CREATE INDEX flow_edges_with_fields ON flow_edges (edge_id) WHERE fields IS NOT NULL;
CREATE INDEX written_columns_by_flow_id ON written_columns (flow_id);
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
COMMIT;
