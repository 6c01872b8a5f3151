import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from collector.model.errors import LineageError, UsageError
from collector.settings.schema import Settings, SourceSettings
from collector.store.store import Store
from collector.sync.run import sync_source
from collector.sync.sources import Source
from collector.workers import cluster as worker_cluster
from collector.workers.workers import Limits, Workers
from tests.harness import NAMESPACE, Warehouse, at, facts
from tests.loopback import free_port
from tests.sync.dask_node import cluster
from tests.sync.worker_tasks import act, eventually, pid_in


@pytest.mark.slow
def test_limits_hold_on_a_cluster_and_a_lost_worker_costs_no_item(tmp_path, monkeypatch):
    with cluster(tmp_path, workers=2) as (address, nodes):
        with Workers.dask(address, Limits(seconds=2, memory_mb=100)) as workers:
            first, *problems, last = workers.map(act, [1, "hang", "crash", "grow", 2])
        assert (first, last) == (1, 2)
        assert [p.code for p in problems] == ["timeout", "worker_died", "out_of_memory"]

        held = ("touch and wait", tmp_path / "holder", tmp_path / "go")
        items = [*range(100), held, *range(100)]
        with Workers.dask(address, Limits(seconds=120)) as workers:
            results = workers.map(act, items)
            [holder] = [node for node in nodes if node.pid == pid_in(tmp_path / "holder")]
            holder.kill()
            (tmp_path / "go").touch()
            assert list(results) == items

            for node in nodes:
                node.kill()
            monkeypatch.setattr(worker_cluster, "NO_WORKER_SECONDS", 0)
            monkeypatch.setattr(worker_cluster, "_POLL_SECONDS", 0.05)
            with pytest.raises(LineageError, match="has no workers"):
                list(workers.map(act, [1]))


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(worker_cluster, "CONNECT_SECONDS", 0.3)
    address = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(LineageError, match=f"no Dask scheduler answers at {address}"):
        Workers.dask(address, Limits())


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match=r"lineage-collector\[dask\]"):
        Workers.dask("tcp://127.0.0.1:1", Limits())


@pytest.mark.slow
def test_a_sync_that_loses_a_dask_worker_gives_the_store_of_a_local_one(tmp_path):
    warehouse = Warehouse()
    warehouse.table("t0", "a b")
    for n in range(1, 400):
        warehouse.ran(f"create table t{n} as select a + {n} as a, b from t0")
    local, remote = (Store(f"sqlite:///{tmp_path / name}") for name in ("local.db", "remote.db"))
    warehouse.sync(local)
    source = Source("prod", SourceSettings(type="snowflake"), warehouse, NAMESPACE)

    with cluster(tmp_path, workers=2) as (address, nodes), ThreadPoolExecutor(1) as background:
        settings = Settings.model_validate({"parsing": {"dask": address}})
        with Workers.configured(settings.parsing) as workers:
            clock = {"clock": lambda: at(days=20)}
            sync = background.submit(sync_source, remote, source, settings, workers, **clock)
            # A Dask worker starts its child when it gets its first batch.
            eventually(lambda: [n for n in nodes if n.children()])[0].kill()
            sync.result()
    assert facts(remote) == facts(local) and len(facts(local)) == 399 * 3
    local.close()
    remote.close()
