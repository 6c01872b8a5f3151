import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.model.plugin import AssetKind, AssetName, Job, Reader, ReaderKind
from connectors.markers import DASHBOARD_CLUES, OWN_TAG, Markers, read_markers

DBT = '{"app": "dbt", "dbt_version": "1.10.0", "node_id": "model.shop.daily"}'
DAILY = Job("model.shop.daily", "dbt")
SQL = "insert into t select 'it''s', 'a\\'b', \"c\", a - b / 2, $1 from s"


@pytest.mark.parametrize(
    "text",
    [
        f"/* {DBT} */\n{SQL}",
        f"{SQL}\n/* {DBT} */",
        f"{SQL}\n/* {DBT} */;\n",
        f"{SQL} -- {DBT}",
        f"-- don't touch\n{SQL} // nor 'this\n# nor \"this\n/* {DBT} */",
        f"select '''it's''', '/*' /* {{junk}} */ /* {DBT} */",
    ],
)
def test_a_dbt_comment_names_the_model_wherever_it_stands(text):
    assert read_markers(text, None) == Markers(job=DAILY)


@pytest.mark.parametrize(
    "text",
    [
        f"insert into log values ('/* {DBT} */')",
        f"insert into log values ('\\' /* {DBT} */')",
        f"insert into log values ('\n-- {DBT}\n')",
        f"insert into log values ($$ /* {DBT} */ $$)",
        f"insert into log values (''' it's /* {DBT} */ ''')",
        f'insert into log values (""" /* {DBT} */ """)',
        f"insert into log values ('cut off /* {DBT} */",
        f"select parse_json('{DBT}')",
    ],
)
def test_a_marker_inside_a_literal_is_no_marker(text):
    assert read_markers(text, None) == Markers()


@pytest.mark.parametrize(
    ("tags", "job", "run_id"),
    [
        (
            '{"node_id": "model.shop.daily", "invocation_id": "i1", "node_meta": {"owner": "fin"}}',
            Job("model.shop.daily", "dbt", owner="fin"),
            "i1",
        ),
        (
            '{"dag_id": "load", "task_id": "orders", "dag_run_id": "r1", "owner": "ingest"}',
            Job("load.orders", "airflow", owner="ingest"),
            "r1",
        ),
        ({"airflow-dag": "load", "airflow-task": "orders"}, Job("load.orders", "airflow"), None),
        (
            {"airflow_dag_id": "load", "airflow_task_id": "orders", "airflow_run_id": "r1"},
            Job("load.orders", "airflow"),
            "r1",
        ),
        (
            {
                "dataform_repository_id": "shop",
                "dataform_workflow_execution_action_id_schema": "mart",
                "dataform_workflow_execution_action_id_name": "daily",
                "dataform_workflow_execution_id": "17-ab",
            },
            Job("shop.mart.daily", "dataform"),
            "17-ab",
        ),
        ({"dataform_repository_id": "shop"}, Job("shop", "dataform"), None),
        (
            {"data_source_id": "scheduled_query", "dts_config_id": "c1", "dts_run_id": "r2"},
            Job("scheduled_query.c1", "scheduled_query"),
            "r2",
        ),
        (
            {"databricks_job_id": "771", "databricks_job_run_id": "9001"},
            Job("job.771", "databricks_job"),
            "9001",
        ),
        ({"dbt_invocation_id": "i1", "team": None}, None, None),
        ('{"node_id": "worker-7"}', None, None),
        ("nightly", None, None),
    ],
)
def test_tags_and_labels_name_the_job_and_its_run(tags, job, run_id):
    assert read_markers(SQL, tags) == Markers(job=job, run_id=run_id)


def test_a_comment_outranks_the_labels_that_were_made_from_it():
    labels = {"node_id": "model_shop_daily", "dbt_invocation_id": "i1", "airflow-dag": "dbt"}
    assert read_markers(f"/* {DBT} */ {SQL}", labels) == Markers(job=DAILY, run_id="i1")


HEX = {
    "project_id": "p1",
    "project_name": "Churn",
    "project_url": "https://app.hex.tech/acme/hex/p1/draft/logic?cell=1",
}
SIGMA = "https://app.sigmacomputing.com/acme/workbook/Weekly-Sales-0123456789abcdefABCDEF"
SIGMA_MODEL = SIGMA.replace("workbook", "data-model")
MODE = "https://modeanalytics.com/acme/reports/0a1b2c3d4e5f"
DASHBOARDS = [
    ("", '{ "tableau-query-origins": {"dashboard-luid": "", "workbook-luid": "w1"} }',
     ("tableau", "workbook/w1", None, None)),
    ('/* "tableau-query-origins": {"dashboard-luid": "d1", "workbook-luid": "w1"} */', None,
     ("tableau", "dashboard/d1", None, None)),
    ("", {"requestor": "looker_studio", "looker_studio_report_id": "r1"},
     ("looker-studio", "report/r1", None, "https://lookerstudio.google.com/reporting/r1")),
    ("""-- Looker Query Context '{"user_id":7,"dashboard_id":12}'""", None,
     ("looker", "dashboard/12", None, None)),
    (f"-- Hex query metadata: {json.dumps(HEX)}", None,
     ("hex", "project/p1", "Churn", "https://app.hex.tech/acme/hex/p1")),
    (f'-- Sigma Σ {{"sourceUrl":"{SIGMA}?:node=1"}}', None,
     ("sigma", "workbook/0123456789abcdefABCDEF", "Weekly Sales", SIGMA)),
    ("", '{"app": "superset", "dashboard_id": 3, "dashboard_url": "javascript:alert(1)"}',
     ("superset", "dashboard/3", None, None)),
    ('-- {"client":"Metabase","userId":1,"cardId":4,"dashboardId":9,"pulseId":null}', None,
     ("metabase", "dashboard/9", None, None)),
    ('-- /* partner: "metabase", {"dashboard_id":9,"filter_values":{"a":["b"]}} */ Metabase', None,
     ("metabase", "dashboard/9", None, None)),
    ("-- Metabase:: userID: 1 queryType: MBQL queryHash: ab accountID: x dashboardID: 9 cardID: 4",
     None, ("metabase", "dashboard/9", None, None)),
    (f'-- {{"user":"@ann","email":"ann@example.com","url":"{MODE}/runs/r/queries/q"}}', None,
     ("mode", "report/0a1b2c3d4e5f", None, MODE)),
    ("", f'Sigma Σ {{"sourceUrl":"{SIGMA_MODEL}"}}',
     ("sigma", "data-model/0123456789abcdefABCDEF", "Weekly Sales", SIGMA_MODEL)),
]  # fmt: skip


@pytest.mark.parametrize(("comment", "tags", "expected"), DASHBOARDS)
def test_a_read_that_identifies_a_dashboard_names_it_and_passes_the_filter(comment, tags, expected):
    asset = read_markers(f"select a from t\n{comment}", tags).dashboard_asset()
    namespace, name, label, url = expected
    assert (asset.name, asset.kind) == (AssetName(name, namespace), AssetKind.DASHBOARD)
    assert (asset.label, asset.url) == (label, url)
    assert any(clue in f"{comment} {tags}" for clue in DASHBOARD_CLUES)


TOOLS = [
    ("""-- Looker Query Context '{"user_id":7,"history_slug":"ab"}'""", None, "Looker", "7"),
    ("", {"looker-context-user_id": "7", "looker-context-history_id": "1"}, "Looker", "7"),
    ('/* { "tableau-query-origins": { "user-luid": "u1", "workbook-luid": "" } } */', None,
     "Tableau", "u1"),
    ('/* { "tableau-query-origins": { "query-category": "Data" } } */', None, "Tableau", None),
    ("", '{"PowerQuery":true,"Host":"PBI_SemanticModel_MWC"}', "Power BI", None),
    ("", {"@@powerbi_dataset_id": "d1"}, "Power BI", None),
    ("-- Metabase:: userID: 12 queryType: native queryHash: ab", None, "Metabase", "12"),
    ("-- Metabase", None, "Metabase", None),
    ('-- {"client":"Metabase","userId":1,"cardId":4,"dashboardId":null}', None, "Metabase", "1"),
    ('-- Sigma Σ {"request-id":"r","email":"ann@example.com"}', None, "Sigma", "ann@example.com"),
    (f"-- Hex query metadata: {json.dumps(HEX | {'context': 'LOGIC_VIEW', 'user_email': 'a@b'})}",
     None, "Hex", "a@b"),
    ("", {"requestor": "looker_studio", "looker_studio_datasource_id": "d"}, "Looker Studio", None),
    ('/* {"app": "superset", "username": "ann", "dashboard_id": null} */', None, "Superset", "ann"),
]  # fmt: skip


@pytest.mark.parametrize(("comment", "tags", "tool", "user"), TOOLS)
def test_a_tool_that_names_no_dashboard_is_a_reader_with_its_user(comment, tags, tool, user):
    expected = Markers(reader=Reader(ReaderKind.TOOL, tool, user))
    assert read_markers(f"select a from t\n{comment}", tags) == expected
    assert read_markers(f"{comment}\nselect a from t", tags) == expected


@pytest.mark.parametrize(
    ("client", "tool"),
    [("Tableau", "Tableau"), ("Apache Superset", "Superset"), ("PowerBI", "Power BI")],
)
def test_the_client_application_names_a_tool(client, tool):
    assert read_markers("select 1", None, client).reader == Reader(ReaderKind.TOOL, tool)


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ('select 1 /* {"project_id": "p1", "dashboard_id": 4} */', None),
        ("select 1 -- Metabase is slow on this", None),
        ("select 1 -- like the Looker explore", "model_training"),
        ("select 1 -- Monte Carlo simulation of churn", "soda_sales"),
        ("select '-- Metabase:: userID: 1'", "hexagon"),
        ("select 1", "monte_carlo_simulation"),
        ('select 1 -- {"url": "https://example.com/acme/reports/1"}', None),
        ("select * from log where q like '%dbt_internal_test%'", None),
    ],
)
def test_a_mention_of_a_tool_is_no_mark(text, tags):
    assert read_markers(text, tags) == Markers()


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ('select 1 /* {"app": "dbt", "node_id": "test.shop.not_null_id.5f"} */', None),
        ('select 1 /* {"app": "dbt", "node_id": "source.shop.raw.orders"} */', None),
        ("select 1", {"app": "dbt", "node_id": "test_shop_not_null_id_5f"}),
        ("select count(*) as failures from (select id from t\n) dbt_internal_test", None),
        ('select 1 /* --ELEMENTARY-METADATA-- {"a": "b"} --END-ELEMENTARY-METADATA-- */', None),
        ('SELECT count(*) AS "table.row_count" FROM t', None),
        ("select 1", "great_expectations"),
        ("select 1", '{"app": "soda-core"}'),
        ("select 1", {"application": "monte-carlo"}),
    ],
)
def test_tests_and_quality_checks_are_no_use(text, tags):
    assert not read_markers(text, tags).is_use


@pytest.mark.parametrize("tags", [OWN_TAG, {OWN_TAG: ""}, {"app": OWN_TAG}])
def test_our_own_queries_are_recognised(tags):
    assert read_markers("select 1", tags).is_own


def test_a_mention_of_our_name_does_not_hide_a_statement():
    assert not read_markers(f"select '{OWN_TAG}'", f"before-{OWN_TAG}").is_own


PIECES = ["/*", "*/", "--", "\n", "'", '"', "{", "}", '"node_id"', ":", "[]", "1", "\ud800", DBT]
JUNK = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(JUNK, st.none() | JUNK | st.dictionaries(JUNK, st.none() | JUNK, max_size=2))
def test_junk_names_no_job_of_its_own_making(text, tags):
    assert read_markers(text, tags).job in (None, DAILY)


@pytest.mark.parametrize(
    "comment",
    ['{"app": "Power_B.I."}', '{"app": "\\u004cooker"}', '{"TOOL": 1, "tool": "APACHE superset"}'],
)
def test_a_tool_is_known_however_its_name_is_written(comment):
    assert read_markers(f"SELECT 1 /* {comment} */").reader


def test_a_comment_that_names_nothing_still_completes_another():
    markers = read_markers('/* {"owner": "ana"} */ SELECT 1', '{"dag_id": "load"}')
    assert (markers.job.name, markers.job.owner) == ("load", "ana")
