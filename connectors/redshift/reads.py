"""The successful SELECTs of the query history, in groups."""

from collections.abc import Iterator

from collector.model.plugin import Record, Statement, Window
from connectors.markers import OWN_TAG
from connectors.read_groups import PER_RUN_ID, SESSION_REACH, from_midnight, read_group
from connectors.redshift.client import Query, timestamp, within
from connectors.redshift.history import (
    CHANGES_NAMES,
    IS_SELECT,
    NOT_SYSTEM,
    SUCCEEDED,
    QueryHistory,
)
from connectors.redshift.rows import QUERY_HISTORY
from connectors.redshift.text import PIECE

_OPTIONAL = ("h.username", "h.query_label", "h.generic_query_hash")
# A looser CHANGES_NAMES, for text whose line breaks may be escaped.
_MAY_CHANGE_NAMES = (
    "LOWER(h.query_text) ~ 'temp(orary)?[^a-z_].{0,20}table|(table|into).{1,20}#"
    "|into.{1,20}temp|search_path'"
)
# The hash ignores comments, where tools leave their marks. Of a long text, too little is here.
_SHAPE = f"""CASE WHEN OCTET_LENGTH(RTRIM(h.query_text)) > {PIECE - 100}
        THEN CAST(h.query_id AS varchar)
    WHEN STRPOS(h.query_text, '--') > 0 OR STRPOS(h.query_text, '/*') > 0
        THEN MD5(REGEXP_REPLACE(RTRIM(h.query_text), '{PER_RUN_ID}', ''))
    ELSE COALESCE(NULLIF(TRIM(h.generic_query_hash), ''), MD5(RTRIM(h.query_text)), '') END"""


def _groups(window: Window) -> str:
    """Each group with a read in the slice, and the statements that shaped its session."""
    days = from_midnight(window)
    reach = days._replace(start=days.start - SESSION_REACH)
    scanned = f"""SELECT h.query_id, h.user_id, h.username AS user_name, h.query_label AS query_tag,
            h.session_id, h.database_name, h.end_time, RTRIM(h.query_text) AS query_text,
            CASE WHEN {IS_SELECT} THEN 1 ELSE 0 END AS is_select, {_SHAPE} AS shape
        FROM sys_query_history h
        WHERE {within("h.end_time", reach)} AND {NOT_SYSTEM} AND {SUCCEEDED}
            AND STRPOS(h.query_text, '"app": "{OWN_TAG}"') = 0
            AND ({IS_SELECT} OR {_MAY_CHANGE_NAMES})"""
    shared = "query_id, user_id, user_name, query_tag, session_id, database_name, end_time"
    in_sessions = f"""SELECT {shared}, query_text, is_select, shape,
            MAX(CASE WHEN is_select = 0 THEN end_time END) OVER (PARTITION BY session_id
                ORDER BY end_time, query_id ROWS UNBOUNDED PRECEDING) AS changed,
            MAX(CASE WHEN is_select = 1 THEN end_time END) OVER (PARTITION BY session_id)
                AS last_read
        FROM ({scanned}) AS scanned"""
    # By the read's own day, so that its key does not depend on where the slice begins.
    in_session = f"changed >= DATE_TRUNC('day', end_time) - INTERVAL '{SESSION_REACH.days} day'"
    keyed = f"""SELECT {shared}, query_text, is_select,
            CASE WHEN is_select = 1 THEN end_time ELSE last_read END AS needed_at,
            CASE WHEN {in_session} THEN 1 ELSE 0 END AS in_session,
            MD5(TO_CHAR(end_time, 'YYYYMMDD') || '|' || shape || '|' || CAST(user_id AS varchar)
                || '|' || COALESCE(TRIM(database_name), '')
                || '|' || REGEXP_REPLACE(COALESCE(TRIM(query_tag), ''), '{PER_RUN_ID}', '')
                || '|' || CASE WHEN is_select = 0 THEN CAST(query_id AS varchar)
                    WHEN {in_session} THEN CAST(session_id AS varchar) || CAST(changed AS varchar)
                    ELSE '' END) AS group_key
        FROM ({in_sessions}) AS in_sessions"""
    return f"""SELECT group_key, COUNT(*) AS group_size, MIN(query_id) AS query_id,
            MAX(user_id) AS user_id, MAX(user_name) AS user_name, MAX(query_tag) AS query_tag,
            MAX(session_id) AS session_id, MAX(database_name) AS database_name,
            MAX(end_time) AS end_time, MAX(query_text) AS query_text, MAX(is_select) AS is_select,
            MAX(in_session) AS in_session
        FROM ({keyed}) AS keyed GROUP BY group_key
        HAVING MAX(needed_at) >= {timestamp(window.start)}"""


def read_groups(history: QueryHistory, window: Window) -> Iterator[Record]:
    query = Query(QUERY_HISTORY, _groups(window), _OPTIONAL, sliced=True)
    for page in history.client.pages(query, "MIN(keyed.query_id)"):
        history.complete(page)
        for row in page:
            one = history.record(row)
            if row["is_select"]:
                in_session = bool(row["in_session"])
                yield read_group(one, row["group_key"], row["group_size"], in_session=in_session)
            elif isinstance(one, Statement) and CHANGES_NAMES.search(one.text):
                # Sync may have forgotten the session by now, and would misread its names.
                yield one
    yield from history.catalog.notices()
