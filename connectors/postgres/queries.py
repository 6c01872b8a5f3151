"""The queries of `pg_catalog`. They join by oid, which needs no grant on any schema."""

TABLES = "pg_catalog.pg_class"
ROUTINES = "pg_catalog.pg_proc"
VIEWS = "pg_catalog.pg_rewrite"
GENERATED = "pg_catalog.pg_attrdef"
FOREIGN_TABLES = "pg_catalog.pg_foreign_table"
DEPENDENCIES = "pg_catalog.pg_depend"

_USER_SCHEMA = "n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'"
_RELATIONS = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
_LIVE_COLUMNS = "pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped"


def _not_of_an_extension(catalog: str, oid: str) -> str:
    return f"""NOT EXISTS (SELECT FROM pg_depend e
        WHERE e.classid = '{catalog}'::regclass AND e.objid = {oid} AND e.deptype = 'e')"""


_OWN_VIEW = (
    f"c.relkind IN ('v', 'm') AND {_USER_SCHEMA} AND {_not_of_an_extension('pg_class', 'c.oid')}"
)
_OWN_TABLE = f"c.relkind IN ('r', 'p', 'f') AND {_USER_SCHEMA}"

LOGIN = """
SELECT current_user AS role, current_setting('server_version') AS version,
       current_setting('server_version_num')::int AS version_number"""

LIST_TABLES = f"""
SELECT n.nspname AS schema, c.relname AS name, c.relkind::text AS kind,
       pg_get_userbyid(c.relowner) AS owner,
       (SELECT json_agg(json_build_array(a.attname, format_type(a.atttypid, a.atttypmod))
                        ORDER BY a.attnum) FROM {_LIVE_COLUMNS}) AS columns,
       (SELECT json_build_array(rn.nspname, r.relname)
        FROM pg_class r JOIN pg_namespace rn ON rn.oid = r.relnamespace
        WHERE c.relispartition AND r.oid = pg_partition_root(c.oid)) AS root
FROM {_RELATIONS} WHERE ({_OWN_TABLE}) OR ({_OWN_VIEW})"""

LIST_SCHEMAS = "SELECT nspname AS name FROM pg_namespace"

# The most specific comes last, and wins. A setting of no role or database is for all of them.
LIST_ROLE_SETTINGS = """
SELECT r.rolname AS role, s.setconfig AS settings
FROM pg_db_role_setting s
LEFT JOIN pg_roles r ON r.oid = s.setrole LEFT JOIN pg_database d ON d.oid = s.setdatabase
WHERE s.setdatabase = 0 OR d.datname = current_database()
ORDER BY s.setrole <> 0, s.setdatabase <> 0"""

# What this session began with. `LIST_ROLE_SETTINGS` shows if that was the server's own value.
STARTING_PATH = "SELECT reset_val, boot_val FROM pg_settings WHERE name = 'search_path'"

LIST_VIEWS = f"""
SELECT n.nspname AS schema, c.relname AS name, c.relkind::text AS kind,
       pg_get_viewdef(c.oid) AS text
FROM {_RELATIONS} WHERE {_OWN_VIEW}"""

LIST_ROUTINES = f"""
SELECT n.nspname AS schema, pg_get_functiondef(p.oid) AS text
FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
JOIN pg_language l ON l.oid = p.prolang
WHERE p.prokind IN ('f', 'p') AND l.lanname NOT IN ('c', 'internal') AND {_USER_SCHEMA}
  AND p.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
  AND {_not_of_an_extension("pg_proc", "p.oid")}"""

# Triggers whose function writes, and rules: they move data that no logged statement shows.
LIST_HIDDEN_WRITERS = f"""
SELECT n.nspname AS schema, c.relname AS name FROM {_RELATIONS}
WHERE {_USER_SCHEMA} AND NOT c.relispartition AND (
    EXISTS (SELECT FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid
            WHERE t.tgrelid = c.oid AND NOT t.tgisinternal AND t.tgenabled <> 'D'
              AND p.prosrc ~* '\\m((insert|merge)\\s+into|update\\s+\\S+\\s+(\\w+\\s+)*set)\\M')
    OR EXISTS (SELECT FROM pg_rewrite w WHERE w.ev_class = c.oid AND w.ev_type <> '1'))
ORDER BY 1, 2"""

LIST_GENERATED = f"""
SELECT n.nspname AS schema, c.relname AS name,
       format('UPDATE %I.%I SET ', n.nspname, c.relname) || string_agg(
           format('%I = %s', a.attname, pg_get_expr(d.adbin, d.adrelid)), ', ' ORDER BY a.attnum
       ) AS text
FROM {_RELATIONS} JOIN pg_attribute a ON a.attrelid = c.oid
JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum
WHERE a.attgenerated <> '' AND NOT c.relispartition AND {_OWN_TABLE} GROUP BY 1, 2"""

LIST_FOREIGN_TABLES = f"""
SELECT n.nspname AS schema, c.relname AS name, t.ftoptions AS options, s.srvname AS server,
       s.srvoptions AS server_options, coalesce(h.proname, w.fdwname) AS handler,
       (SELECT json_agg(json_build_array(a.attname, a.attfdwoptions) ORDER BY a.attnum)
        FROM {_LIVE_COLUMNS}) AS columns
FROM {_RELATIONS} JOIN pg_foreign_table t ON t.ftrelid = c.oid
JOIN pg_foreign_server s ON s.oid = t.ftserver JOIN pg_foreign_data_wrapper w ON w.oid = s.srvfdw
LEFT JOIN pg_proc h ON h.oid = w.fdwhandler
WHERE {_USER_SCHEMA}"""

LIST_DEPENDENCIES = f"""
SELECT n.nspname AS schema, c.relname AS name, c.relkind::text AS kind,
       jsonb_agg(DISTINCT jsonb_build_array(un.nspname, u.relname)) AS sources
FROM {_RELATIONS} JOIN pg_rewrite w ON w.ev_class = c.oid AND w.ev_type = '1'
JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid
                AND d.refclassid = 'pg_class'::regclass AND d.refobjid <> c.oid
JOIN pg_class u ON u.oid = d.refobjid AND u.relkind IN ('r', 'p', 'f', 'v', 'm')
JOIN pg_namespace un ON un.oid = u.relnamespace
WHERE {_OWN_VIEW} GROUP BY 1, 2, 3"""

# Every transaction holds a lock on its own virtual id, and any role may see the locks.
LIST_OPEN_TRANSACTIONS = """
SELECT pid, virtualxid FROM pg_locks WHERE locktype = 'virtualxid' AND granted"""

LOG_SETTINGS = """
SELECT name, setting FROM pg_settings WHERE name IN (
    'log_destination', 'logging_collector', 'log_statement', 'log_min_duration_statement',
    'lc_messages')"""
