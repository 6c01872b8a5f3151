"""`lineage init`."""

import json
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from collector.cli import starter
from collector.model.connector import ENTRY_POINT_GROUP
from collector.settings.load import load_settings

CONFIG = Path(__file__).parents[2] / "config"
BUILT_IN = [
    point.name
    for point in entry_points(group=ENTRY_POINT_GROUP)
    if point.module.startswith("connectors.")
]


@pytest.mark.parametrize("type_", BUILT_IN)
def test_every_type_gets_its_example_and_its_grants(here, tmp_path, type_):
    done = here("init", type_)

    written = tmp_path / "lineage.yaml"
    assert written.read_text() == (CONFIG / f"{type_}.yaml").read_text()
    assert [source.type for source in load_settings(written).sources.values()] == [type_]
    assert done.stdout == "".join(path.read_text() for path in CONFIG.glob(f"{type_}-*"))
    assert "lineage check" in done.stderr
    assert starter.settings_of(type_, "sqlite:///mine.db").count("mine.db") == 1


def test_nothing_is_overwritten(here, tmp_path):
    (tmp_path / "lineage.yaml").write_text("mine")
    (tmp_path / "link.yaml").symlink_to("elsewhere")

    assert "lineage.yaml exists" in here("init", "postgres", status=2).stderr
    here("init", "postgres", "--config", "link.yaml", status=2)
    grants = json.loads(here("init", "postgres", "--grants", "--format", "json").stdout)

    assert "CREATE ROLE lineage" in grants["grants"]
    assert (tmp_path / "lineage.yaml").read_text() == "mine"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["lineage.yaml", "link.yaml"]


def test_a_wrong_type_or_folder_is_named(here):
    assert "snowflake, trino" in here("init", "oracle", status=2).stderr
    assert "cannot write no/x" in here("init", "dbt", "--config", "no/x", status=2).stderr


def test_a_connector_without_an_example_gets_its_keys_listed(here, tmp_path, monkeypatch):
    monkeypatch.setattr(starter, "_STARTERS", tmp_path)

    here("init", "dbt")

    assert "    path:\n" in (tmp_path / "lineage.yaml").read_text()
    assert "    # columns:\n" in (tmp_path / "lineage.yaml").read_text()
    assert "path: this setting is required" in here("sync", status=2).stderr


def test_a_sync_works_from_what_it_wrote(here, tmp_path, one_store):
    here("init", "files")
    (tmp_path / "exports").mkdir()
    (tmp_path / "exports" / "job.sql").write_text("create table d.s.b as select id from d.s.a")

    assert "lineage impact D.S.A" in here("sync").stdout
