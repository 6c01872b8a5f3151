import re
from datetime import timedelta
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from collector.daemon.metrics import Metrics
from collector.model.times import utc_now
from collector.store.state.progress import Cursor, recent_syncs, save_cursor
from collector.store.state.status import set_next_run
from tests.harness import at

DOCS = Path(__file__).parents[2] / "docs/reference/operations.md"


def samples(metrics):
    families = text_string_to_metric_families(metrics.metrics().body.decode())
    return [sample for family in families for sample in family.samples]


def test_the_docs_list_exactly_the_metrics_and_labels_that_exist(store, warehouse):
    warehouse.ran("insert into b select from")
    warehouse.sync(store)
    metrics = Metrics(store)
    with store.writing() as db:
        set_next_run(db, 1, 0)
        metrics.count(recent_syncs(db, limit=1)[0])

    rows = re.findall(r"(?m)^\| `(lineage_\w+)` \|([^|]*)\|", DOCS.read_text())

    assert {name: set(re.findall(r"\w+", labels)) for name, labels in rows} == {
        sample.name: set(sample.labels)
        for sample in samples(metrics)
        if sample.name.startswith("lineage_")
    }
    assert set(re.findall(r"lineage_\w+", DOCS.read_text())) == dict(rows).keys()


def test_lag_leaves_out_a_relation_that_is_no_longer_read(store, warehouse):
    warehouse.sync(store, now=at(days=20))
    with store.writing() as db:
        save_cursor(db, 1, Cursor("A FALLBACK", "history", 0, 0))

    lags = {
        sample.labels["relation"]: sample.value
        for sample in samples(Metrics(store))
        if sample.labels.get("mode") == "history"
    }

    assert lags.keys() == {"QUERY_HISTORY", "ACCESS_HISTORY"}
    behind = timedelta(seconds=lags["QUERY_HISTORY"])
    assert abs(utc_now() - behind - at(days=20)) < timedelta(hours=1)
