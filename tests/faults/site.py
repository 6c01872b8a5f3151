"""Real `lineage` processes that collect from scripted warehouses."""

import json
import os
import random
import re
import shutil
import time
from contextlib import suppress
from datetime import timedelta
from functools import cached_property

import httpx
import psutil
import yaml
from prometheus_client.parser import text_string_to_metric_families

from collector.model.times import utc_now
from collector.settings.schema import Settings, SourceSettings
from collector.store.state.progress import recent_syncs
from collector.store.store import Store
from collector.sync.run import sync_source
from collector.sync.sources import Source
from tests.faults.forks import fork_lineage
from tests.faults.plugin.scripted import Scripted
from tests.harness import facts, workers

NEVER_AGAIN = "52w"
_DEADLINE_SECONDS = 120
_SCRIPTS = [
    ["insert into b select id, v + {n} from a"],
    ["create or replace table c as select id, sum(v) as v from b where id > {n} group by id"],
    ["create or replace temp table t as select * from c", "insert into d select * from t"],
    ["select {n} from a"],
    ["insert into e select from where {n}"],
]


def until(condition):
    """The condition's first true value."""
    deadline = time.monotonic() + _DEADLINE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


class Folder:
    """One scripted warehouse. Its history spans four daily slices, and sessions cross them."""

    def __init__(self, path, scripts):
        self.path = path
        path.mkdir()
        chance, now = random.Random(7), utc_now()
        self.rows = []
        for n in range(scripts):
            at = now - timedelta(days=3.9 - 3.8 * n / scripts)
            for step, text in enumerate(chance.choice(_SCRIPTS)):
                later = min(at + timedelta(hours=9 * step), now - timedelta(minutes=1))
                self.rows.append((f"q{n}.{step}", later.isoformat(), str(n), text.format(n=n)))
        self._save()

    def ran(self, text):
        self.rows.append((f"r{len(self.rows)}", utc_now().isoformat(), "late", text))
        self._save()

    def _save(self):
        self.tell("history.json", json.dumps(self.rows))

    def tell(self, name, text=""):
        (self.path / "next").write_text(str(text))
        (self.path / "next").rename(self.path / name)

    def untell(self, name):
        (self.path / name).unlink()

    def wait_for_hang(self):
        until((self.path / "hanging").exists)
        self.untell("hanging")
        return psutil.Process(self.readers()[-1])

    def readers(self):
        reads = self.path / "reads"
        return [int(pid) for pid in reads.read_text().split()] if reads.exists() else []


class Process:
    def __init__(self, folder, log, args, **options):
        self._log = log
        self._process = fork_lineage(folder, log, args, **options)
        self.pid = self._process.pid

    def signal(self, number):
        os.kill(self.pid, number)

    def close(self):
        self._process.kill()
        self._process.join()

    @property
    def output(self):
        return self._log.read_text()

    def ends_with(self, status):
        self._process.join(_DEADLINE_SECONDS)
        assert self._process.exitcode == status, self.output
        assert "Traceback" not in self.output
        return self.output

    def family(self):
        return psutil.Process(self.pid).children(recursive=True)

    def is_paused(self):
        return psutil.Process(self.pid).status() == psutil.STATUS_STOPPED

    def call(self, path, method="GET", **options):
        def address():
            assert self._process.is_alive(), self.output
            return re.search(r'"url": "([^"]+)"', self.output)

        url = until(address)[1] + path
        # Plain HTTP needs no certificates, and loading them takes longer than the call.
        options |= {"timeout": _DEADLINE_SECONDS, "trust_env": False, "verify": False}
        return httpx.request(method, url, **options)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.call("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return next((s.value for s in samples if (s.name, s.labels) == (name, labels)), None)


class Site:
    """A settings file, a store, and the processes started on them."""

    def __init__(self, folder, url, empty_file):
        self._empty_file = empty_file
        self.folder = folder
        self.url = url
        self.settings = {"store": url, "sources": {}, "parsing": {"workers": 1}, "daemon": {}}
        self._processes = []

    @cached_property
    def store(self):
        return Store(self.url)

    def source(self, name="prod", scripts=40, **keys):
        folder = Folder(self.folder / name, scripts)
        own = {"type": "scripted", "folder": str(folder.path), "lookback": "4d"}
        self.settings["sources"][name] = {**own, "schedule": NEVER_AGAIN, **keys}
        return folder

    def start(self, *args, **options):
        (self.folder / "next.yaml").write_text(yaml.safe_dump(self.settings))
        (self.folder / "next.yaml").rename(self.folder / "lineage.yaml")
        log = self.folder / f"{len(self._processes)}.log"
        self._processes.append(Process(self.folder, log, args, **options))
        return self._processes[-1]

    def daemon(self):
        return self.start("run", "--port", "0")

    def statuses(self, source="prod"):
        """Oldest first."""
        with self.store.reading() as db:
            return [sync.status for sync in recent_syncs(db, source=source, limit=1000)][::-1]

    def facts(self):
        return facts(self.store)

    def sync_here(self, folder, store=None):
        """A sync in this process, which costs far less than a new one."""
        connector = Scripted(Scripted.Settings(folder=folder.path))
        own = SourceSettings(type="scripted", lookback="4d")
        source = Source(folder.path.name, own, connector, connector.info.namespace)
        store = store or self.store
        assert sync_source(store, source, Settings(), workers()).status == "succeeded"
        return facts(store)

    def clean_run(self, folder):
        file = shutil.copy(self._empty_file, self.folder / "clean.db")
        with Store(f"sqlite:///{file}") as store:
            expected = self.sync_here(folder, store)
        assert ("DB.S.C.V", "DB.S.D.V") in expected
        folder.untell("reads")
        return expected

    def close(self):
        for process in self._processes:
            process.close()
        if "store" in vars(self):
            self.store.close()
