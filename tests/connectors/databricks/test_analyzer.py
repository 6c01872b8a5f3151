"""DuckDB accepts SQL that Databricks would refuse, so Apache Spark plans it too.

It needs Java and half a gigabyte of packages, and so runs only on request:

    python -m venv .cache/spark && .cache/spark/bin/pip install pyspark==4.3.0
    LINEAGE_TEST_SPARK=.cache/spark/bin/python pytest tests/connectors/databricks/test_analyzer.py
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.connectors.databricks.contract import DENIED
from tests.connectors.databricks.server import Trouble
from tests.connectors.databricks.tables import TABLES
from tests.connectors.records import failed_checks, read

PYTHON = os.environ.get("LINEAGE_TEST_SPARK")


@pytest.mark.skipif(not PYTHON, reason="set LINEAGE_TEST_SPARK to a Python that has pyspark")
def test_spark_accepts_every_query(databricks, tmp_path):
    databricks.add_view("main.stg.v", ["id"], "select id from raw.orders")
    databricks.add_view("main.stg.hidden", ["id"], None)
    databricks.add_lineage("s0", "main.raw.orders", "main.stg.hidden", target_type="VIEW")
    databricks.add_statement("s1", "insert into hive_metastore.a.b select 1")
    failed_checks(databricks.settings())
    read(databricks.settings(), "")
    # As in an account without the newer columns, and with a catalog too big for one query.
    databricks.troubles += [
        Trouble("LIMIT 0", DENIED),
        Trouble("c.table_schema <>", "returned too much data"),
    ]
    read(databricks.settings(), "")
    sent = {
        request.statement: [(p.name, p.type, p.value.stringValue) for p in request.parameters or ()]
        for request in databricks.received
        if "*/ SHOW " not in request.statement
    }
    wrong = ("SELECT nothing FROM system.query.history", [])

    done = subprocess.run(
        [Path(PYTHON).absolute(), "-P", Path(__file__).with_name("analyze.py")],
        input=json.dumps({"tables": TABLES, "queries": [*sent.items(), wrong]}),
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )

    assert done.returncode == 0, done.stderr
    *errors, expected = json.loads(done.stdout.splitlines()[-1])
    assert dict(zip(sent, errors, strict=True)) == dict.fromkeys(sent)
    assert "UNRESOLVED_COLUMN" in expected
