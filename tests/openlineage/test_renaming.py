"""Names in the case and namespace of the catalog that receives them."""

import json
import re
from datetime import timedelta
from pathlib import Path

import pytest

from collector.exchange.openlineage.forwarding import forward
from collector.exchange.openlineage.renaming import Renaming
from collector.model.names import AssetName
from collector.settings.load import forward_targets, load_settings
from collector.settings.schema import ForwardTarget
from tests.api.calling import Api
from tests.harness import NAMESPACE, pairs

THEIRS = "snowflake://xy12345"


@pytest.fixture
def shop(one_store, warehouse):
    warehouse.ran("create table b as select id from a where kept")
    warehouse.sync(one_store)
    return one_store


def names_in(event):
    """Every dataset and column that an event names, wherever it does."""
    text = json.dumps([event["inputs"], event["outputs"]])
    fields = event["outputs"][0]["facets"]["columnLineage"]["fields"]
    return {*re.findall(r'"(?:namespace|name|field)": "([^"]+)"', text), *fields}


@pytest.mark.parametrize(
    ("cases", "name", "spelled"),
    [
        ("lower", AssetName("D.S.T", NAMESPACE), "d.s.t"),
        ("upper", AssetName("p.d.t", "bigquery"), "P.D.T"),
        ("lower", AssetName("Exports/Orders", "s3://lake"), "Exports/Orders"),
        ("lower", AssetName("Board", "looker://acme"), "Board"),
        ({"snowflake": "lower"}, AssetName("p.d.Mixed", "bigquery"), "p.d.Mixed"),
        ({"Snowflake": "lower"}, AssetName("D.S.T", NAMESPACE), "d.s.t"),
        ({"snowflake": "lower", NAMESPACE: "keep"}, AssetName("D.S.T", NAMESPACE), "D.S.T"),
        ({"s3": "lower"}, AssetName("Exports", "s3://lake"), "exports"),
    ],
)
def test_the_nearest_key_decides_the_case(cases, name, spelled):
    target = ForwardTarget(url="http://localhost", case=cases)

    assert Renaming.of(target.case, {}).asset(name) == AssetName(spelled, name.namespace)


def test_the_command_and_the_route_rename_tables_and_columns_alike(shop, command):
    options = ("--case", "snowflake=lower", "--map-namespace", f"{NAMESPACE}={THEIRS}")
    event = json.loads(command("export", "--format", "openlineage", *options).stdout)
    query = {"case": "lower", "map_namespace": f"snowflake={THEIRS}"}

    assert names_in(event) == {THEIRS, "db.s.a", "db.s.b", "id", "kept"}
    assert Api(shop).get("export", format="openlineage", **query) == event


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--format", "openlineage", "--case", "small"), "lower, upper or keep"),
        (("--format", "openlineage", "--map-namespace", "x"), "OURS=THEIRS"),
        (("--format", "openlineage", "--case", "snowflak=lower"), "snowflak"),
        (("--format", "csv", "--case", "lower"), "openlineage"),
    ],
)
def test_a_wrong_rule_is_refused(shop, command, options, cause):
    done = command("export", *options, status=2)

    assert cause in done.stderr
    assert done.stdout == ""


def test_an_export_that_cannot_start_gives_its_error_as_json(shop, command):
    done = command("export", "nowhere", "--format", "json", status=2)

    assert json.loads(done.stdout)["status"] == 404


def test_renamed_events_that_come_back_make_no_duplicates(shop, command, tmp_path):
    before = pairs(shop)
    events = command("export", "--format", "openlineage", "--case", "lower").stdout
    (tmp_path / "events.jsonl").write_text(events)

    command("import", "events.jsonl")

    assert pairs(shop) == before


def test_a_change_of_spelling_sends_everything_again_under_the_same_job(shop, catcher):
    def sent(**keys):
        target = ForwardTarget(url=catcher.url, **keys)
        return forward(shop, "tool", target, timedelta(minutes=1)).sent

    assert (sent(), sent(case="keep")) == (1, 0)
    renamed = {"case": {"snowflake": "lower"}, "namespaces": {NAMESPACE: THEIRS}}
    assert (sent(**renamed), sent(**renamed)) == (1, 0)

    first, second = catcher.taken
    assert names_in(second) == {THEIRS, "db.s.a", "db.s.b", "id", "kept"}
    assert first["job"] == second["job"]


def test_the_recipes_load(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/reference/forwarding.md").read_text()
    for variable in re.findall(r"env: (\w+)", page):
        monkeypatch.setenv(variable, "example")
    loaded = {}
    for recipe in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL):
        (tmp_path / "lineage.yaml").write_text(recipe)
        loaded |= forward_targets(load_settings(tmp_path / "lineage.yaml"))

    assert loaded.keys() >= {"datahub", "openmetadata", "marquez"}
