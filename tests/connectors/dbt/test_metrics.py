"""Metrics and semantic models, from the manifest that dbt itself writes and from other versions."""

import json
import shutil
import subprocess

import pytest

from tests.api.calling import Api
from tests.conftest import missing
from tests.connectors.dbt.test_manifest import model
from tests.connectors.dbt.test_real_dbt import HERE, PYTHON, collect


@pytest.fixture(scope="module")
def artifacts(tmp_path_factory):
    if not PYTHON.exists():
        missing("dbt's environment")
    project = tmp_path_factory.mktemp("metrics")
    shutil.copytree(HERE / "metrics_project", project, dirs_exist_ok=True)
    arguments = ["compile", "--no-version-check", "--profiles-dir", "."]
    done = subprocess.run(
        [PYTHON, "-c", "from dbt.cli.main import cli; cli()", *arguments],
        cwd=project,
        env={"HOME": str(project), "DO_NOT_TRACK": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return project


def metrics_reached(api, column):
    reached = api.get("impact", asset=column)["definitions"]
    names = {item["name"]: item["usage"] for item in reached}
    return {name.split(".")[-1]: how for name, how in names.items() if name.startswith("metric.")}


def test_a_column_reaches_the_metrics_that_need_it(artifacts, store):
    assert collect(store, artifacts)["problems"] == []
    api = Api(store)

    assert metrics_reached(api, "main.orders.amount") == dict.fromkeys(
        ("revenue", "northern_share"), "column"
    )
    assert metrics_reached(api, "main.orders.status") == dict.fromkeys(
        ("paid_orders", "northern_share"), "indirect"
    )
    for column in ("main.customers.region", "main.customers.id", "main.orders.customer_id"):
        assert metrics_reached(api, column) == {"northern_share": "indirect"}
    assert len(metrics_reached(api, "main.orders.ordered_at")) == 4
    [semantic] = api.get("impact", asset="main.orders.id")["definitions"]
    assert (semantic["name"], semantic["columns"]) == ("semantic_model.shop.orders", ["ORDER"])
    assert [item["name"] for item in api.get("unused")["items"]] == [
        "SHOP.MAIN.METRICFLOW_TIME_SPINE"
    ]


ON_MODEL = {"depends_on": {"nodes": ["model.p.t"]}}
OWN_AGGREGATION = {"expr": "amount", "metric_aggregation_params": {"semantic_model": "sales"}}


@pytest.mark.parametrize(
    ("metric", "of_amount", "of_note"),
    [
        ({**ON_MODEL, "calculation_method": "sum", "expression": "amount"}, "column", None),
        ({"depends_on": {"nodes": ["s"]}, "type_params": OWN_AGGREGATION}, "column", None),
        ({**ON_MODEL, "type_params": {"measure": {"name": "absent"}}}, "possible", "possible"),
    ],
)
def test_metrics_of_other_dbt_versions(tmp_path, store, metric, of_amount, of_note):
    manifest = {
        "nodes": {"model.p.t": model("t", compiled_code="select amount, note from db.s.raw")},
        "semantic_models": {"s": {**ON_MODEL, "name": "sales"}},
        "metrics": {"metric.p.m": metric},
    }
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    collect(store, tmp_path)

    assert metrics_reached(Api(store), "t.amount").get("m") == of_amount
    assert metrics_reached(Api(store), "t.note").get("m") == of_note
