import json

import pytest

from tests.connectors.dbt.test_manifest import model
from tests.harness import sync_configured
from tests.tagging import notice, stored


@pytest.fixture
def sync(tmp_path, empty_store):
    def run(sources=None, **nodes):
        nodes = {f"model.p.{name}": model(name, **more) for name, more in nodes.items()}
        (tmp_path / "manifest.json").write_text(json.dumps({"nodes": nodes, "sources": sources}))
        keys = {"type": "dbt", "path": str(tmp_path), "dialect": "snowflake"}
        return sync_configured(run.store, "dbt", keys)

    run.store = empty_store("dbt")
    return run


def test_tags_and_meta_are_read_wherever_dbt_puts_them(sync):
    columns = {
        "a": {"name": "a", "tags": ["PII"], "description": "Home"},
        "b": {"name": "b", "config": {"tags": "pii", "meta": {"level": 2}}},
        "c": {"name": "c", "meta": {"contains_pii": True, "pii": False, "gdpr": {"kind": ["x"]}}},
    }
    own = {"tags": ["daily"], "config": {"tags": ["core"], "meta": {"owner": "me"}}}
    metas = {"source_meta": {"pii": True, "vendor": "Acme"}, "meta": {"pii": False}}
    source = model("raw", resource_type="source", **metas)
    sync({"source.p.raw": source}, t={"columns": columns, "description": "People", **own})

    assert stored(sync.store) == {
        *("t: daily", "t: core", "t.a: pii", "t.b: pii", "t.b: level=2"),
        *("t.c: contains_pii", "t.c: kind=x", "raw: vendor=acme"),
    }
    assert stored(sync.store, "description") == {"t: People", "t.a: Home"}


def test_what_the_project_no_longer_says_goes(sync):
    sync(t={"tags": ["a", "b"], "description": "Old"})
    sync(t={"tags": ["b"], "description": "New"})

    assert stored(sync.store) | stored(sync.store, "description") == {"t: b", "t: New"}


def test_tags_on_an_ephemeral_models_columns_are_reported(sync):
    inlined = {"config": {"materialized": "ephemeral"}, "columns": {"a": {"tags": ["pii"]}}}

    assert "model.p.e" in notice(sync(e=inlined))
