"""DuckDB accepts SQL that BigQuery would refuse, so Google's own analyzer checks it too.

It takes about a minute and a gigabyte, and so runs only on request:

    python -m venv .cache/zetasql && .cache/zetasql/bin/pip install zetasql==0.1.5
    LINEAGE_TEST_ZETASQL=.cache/zetasql/bin/python pytest tests/connectors/bigquery/test_analyzer.py
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from connectors.bigquery import queries
from connectors.bigquery.settings import Region
from tests.connectors.bigquery.views import VIEWS

PYTHON = os.environ.get("LINEAGE_TEST_ZETASQL")
TIMES = ("created_from", "created_until", "window_start", "window_end", "slice_start")


@pytest.mark.skipif(not PYTHON, reason="set LINEAGE_TEST_ZETASQL to a Python that has zetasql")
def test_googles_analyzer_accepts_every_query():
    schema = Region("acme-etl", "us").schema
    ours = {
        "jobs": queries.jobs(schema, with_views=True),
        "jobs without views": queries.jobs(schema, with_views=False),
        "reads": queries.reads(schema, with_views=True),
        "any job": queries.any_job(schema),
        "rolled back": queries.rolled_back(schema),
        "columns": queries.columns(schema),
        "annotations": queries.annotations(schema),
        "views": queries.views(schema),
        "derived tables": queries.derived_tables(schema),
    }
    wrong = {
        "unknown column": f"SELECT nothing FROM {schema}.JOBS",
        "wrong type": f"SELECT 1 FROM {schema}.JOBS WHERE job_id = @window_end",
    }
    given = {
        "views": VIEWS,
        "parameters": {**dict.fromkeys(TIMES, "TIMESTAMPTZ"), "transactions": "VARCHAR[]"},
        "queries": ours | wrong,
    }
    done = subprocess.run(
        [PYTHON, "-P", Path(__file__).with_name("analyze.py")],
        input=json.dumps(given),
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    errors = json.loads(done.stdout)
    assert {name: errors[name] for name in ours} == dict.fromkeys(ours)
    assert all(errors[name] for name in wrong)
