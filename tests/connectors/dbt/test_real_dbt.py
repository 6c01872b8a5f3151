"""Artifacts that dbt itself writes for the project beside this file, through the real sync."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from collector.model.plugin import Asset, AssetKind, Export, JobRun, RunStatus
from connectors.dbt import DbtConnector
from tests.commands import run_here
from tests.conftest import missing
from tests.harness import NAMESPACE, edges, facts, sync_configured

HERE = Path(__file__).parent
PYTHON = HERE.parents[2] / ".venv-dbt/bin/python"
# DuckDB ignores case even in quotes.
SETTINGS = {"dialect": "snowflake", "quoted_identifiers_ignore_case": True}

ORDERS, CUSTOMERS = "SHOP.RAW.ORDERS_V2", "SHOP.RAW.CUSTOMERS"
STAGED, COUNTRIES = "SHOP.MAIN.STG_ORDERS", "SHOP.MAIN.COUNTRIES"
REVENUE, HISTORY = "SHOP.MAIN_MARTS.REVENUE_BY_REGION", "SHOP.MAIN.CUSTOMER_HISTORY"
BROKEN, AFTER = "SHOP.MAIN.BROKEN", "SHOP.MAIN.AFTER_BROKEN"
TABLE_EDGES = {
    (ORDERS, STAGED),
    (STAGED, REVENUE),
    (COUNTRIES, REVENUE),
    (STAGED, BROKEN),
    (BROKEN, AFTER),
    (CUSTOMERS, HISTORY),
    (REVENUE, "exposure.shop.board"),
    (STAGED, "exposure.shop.board"),
    (HISTORY, "exposure.shop.churn"),
}
COLUMN_EDGES = {
    (f"{ORDERS}.ID", f"{STAGED}.ORDER_ID"),
    (f"{ORDERS}.AMOUNT", f"{STAGED}.AMOUNT"),
    (f"{ORDERS}.COUNTRY", f"{STAGED}.COUNTRY"),
    (f"{STAGED}.AMOUNT", f"{REVENUE}.TOTAL"),
    (f"{COUNTRIES}.REGION", f"{REVENUE}.REGION"),
    (f"{STAGED}.AMOUNT", f"{BROKEN}.AMOUNT"),
    (f"{BROKEN}.AMOUNT", f"{AFTER}.AMOUNT"),
    *((f"{CUSTOMERS}.{c}", f"{HISTORY}.{c}") for c in ("ID", "EMAIL", "UPDATED_AT")),
}


@pytest.fixture(scope="session")
def artifacts(tmp_path_factory):
    """A folder with `parsed`, `built` and `documented`. Parallel workers share one run."""
    if not PYTHON.exists():
        missing("dbt's environment")
    base = tmp_path_factory.getbasetemp()
    project = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "dbt-project"
    with project.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (project / "documented").exists():
            shutil.copytree(HERE / "project", project, dirs_exist_ok=True)
            quiet = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
            done = subprocess.run(
                [PYTHON, HERE / "run_dbt.py"],
                cwd=project,
                env={"HOME": str(project), **quiet},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stdout + done.stderr
    return project


def collect(store, path):
    keys = {"type": "dbt", "path": str(path), "namespace": NAMESPACE, **SETTINGS}
    return sync_configured(store, "dbt", keys)


def records(path, kind):
    feeds = DbtConnector(DbtConnector.Settings(path=path, **SETTINGS)).feeds()
    found = (r for f in feeds for r in (f.read() if isinstance(f, Export) else f.read(None)))
    return [record for record in found if isinstance(record, kind)]


def test_compiled_models_give_edges_from_code_with_ephemeral_ones_bridged(artifacts, store):
    report = collect(store, artifacts)
    found = edges(store)
    assert (report["status"], report["problems"]) == ("succeeded", [])
    assert set(found) == TABLE_EDGES | COLUMN_EDGES
    assert {(e["observed"], *e["origins"]) for e in found.values()} == {(False, "code")}
    total = found[f"{STAGED}.AMOUNT", f"{REVENUE}.TOTAL"]
    assert total["transformation"] == "aggregation"
    assert [e["job"] for e in total["evidence"]] == ["model.shop.revenue"]


def test_a_manifest_without_sql_gives_table_edges_and_says_so(artifacts, store):
    report = collect(store, artifacts / "parsed/manifest.json")
    assert set(edges(store)) == TABLE_EDGES
    assert [notice["code"] for notice in report["notices"]] == ["not_compiled"]


def test_a_later_manifest_without_sql_withdraws_nothing(artifacts, store):
    collect(store, artifacts / "documented")
    collect(store, artifacts / "parsed")
    current = {ends for ends, edge in edges(store).items() if not edge["superseded"]}
    assert current == TABLE_EDGES | COLUMN_EDGES


def test_reading_the_same_artifacts_again_adds_nothing(artifacts, store):
    collect(store, artifacts / "built")
    before = set(facts(store))
    assert collect(store, artifacts / "built")["edges"]["new"] == 0
    assert set(facts(store)) == before


def test_history_turns_a_models_edges_observed_under_the_same_job(artifacts, store, tmp_path):
    collect(store, artifacts / "documented")
    history = tmp_path / "history.tsv"
    history.write_text(
        f"query_text\ncreate view {AFTER} as select amount from {BROKEN} "
        '/* {"app": "dbt", "node_id": "model.shop.after_broken"} */'
    )
    keys = {"type": "files", "path": str(history), "dialect": "snowflake", "namespace": NAMESPACE}
    sync_configured(store, "warehouse", keys)
    observed = {ends: edge for ends, edge in edges(store).items() if edge["observed"]}
    assert set(observed) == {(BROKEN, AFTER), (f"{BROKEN}.AMOUNT", f"{AFTER}.AMOUNT")}
    evidence = {(e["kind"], e["job"]) for e in observed[BROKEN, AFTER]["evidence"]}
    assert evidence == {(kind, "model.shop.after_broken") for kind in ("code", "query_history")}


def test_exposures_and_models_have_their_owners(artifacts):
    assets = {asset.name.name: asset for asset in records(artifacts / "documented", Asset)}
    board, churn = assets["exposure.shop.board"], assets["exposure.shop.churn"]
    assert (board.kind, board.label) == (AssetKind.DASHBOARD, "Board report")
    assert (board.owner, board.url) == ("leadership@example.com", "https://bi.example.com/board")
    assert (churn.kind, churn.owner) == (AssetKind.ML_MODEL, "data-science")
    assert [assets[n].owner for n in (ORDERS, STAGED, REVENUE)] == [
        "ingest",
        "analytics",
        "finance",
    ]
    assert [column.name for column in assets[COUNTRIES].columns] == ["CODE", "REGION"]


def test_a_model_that_dbt_has_built_is_shown_as_built(artifacts, store, store_url):
    collect(store, artifacts / "built")

    said = run_here("upstream", "revenue_by_region", "--depth", 1, "--store", store_url).stdout

    assert "built" in said
    assert "derived" not in said


def test_a_build_records_runs_and_skips_but_compiling_does_not(artifacts):
    runs = {run.job.name: run for run in records(artifacts / "built", JobRun)}
    assert {name: run.status for name, run in runs.items()} == {
        "seed.shop.countries": RunStatus.SUCCEEDED,
        "snapshot.shop.customer_history": RunStatus.SUCCEEDED,
        "model.shop.stg_orders": RunStatus.SUCCEEDED,
        "model.shop.revenue": RunStatus.SUCCEEDED,
        "model.shop.broken": RunStatus.FAILED,
        "model.shop.after_broken": RunStatus.SKIPPED,
    }
    assert "no_such_function" in runs["model.shop.broken"].error
    assert records(artifacts / "documented", JobRun) == []
