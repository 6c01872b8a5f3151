"""The stores and `lineage serve` processes that the benchmark of questions runs against."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

from collector.store.store import Store
from tests.postgres import Postgres, find_binaries

LINEAGE = [sys.executable, "-m", "collector"]


class Took(NamedTuple):
    """In milliseconds."""

    wall: float
    cpu: float


@contextmanager
def running(*arguments: object) -> Iterator[subprocess.Popen[str]]:
    command = [*LINEAGE, *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as p:
        try:
            yield p
        finally:
            p.terminate()


class Server:
    """`database` is the process of the store's own server, whose CPU time counts too."""

    def __init__(self, store: str, stack: ExitStack, database: psutil.Process | None) -> None:
        started = stack.enter_context(
            running("serve", "--store", store, "--host", "127.0.0.1", "--port", 0)
        )
        self.store, self.process, self._database = store, psutil.Process(started.pid), database
        self.address = json.loads(started.stderr.readline())["url"]
        client = httpx.Client(base_url=f"{self.address}/api/v1", trust_env=False, timeout=600)
        self.http = stack.enter_context(client)

    def time(self, path: str) -> Took:
        used, start = self._cpu_seconds(), time.perf_counter()
        self.http.get(path).raise_for_status()
        wall = time.perf_counter() - start
        after = self._cpu_seconds()
        return Took(wall * 1000, sum(after[p] - used.get(p, 0) for p in after) * 1000)

    def _cpu_seconds(self) -> dict[int, float]:
        found = {}
        for process in [self.process, *(self._database.children() if self._database else ())]:
            with suppress(psutil.NoSuchProcess):
                found[process.pid] = sum(process.cpu_times()[:2])
        return found


class Stores:
    """Each is built in `folder`, unless an earlier run has left it there."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder, self._stack = folder.resolve(), stack
        (self.folder / "postgres").mkdir(parents=True, exist_ok=True)
        # PostgreSQL may run as another user.
        self.folder.chmod(0o755)
        self._servers: dict[str, Server] = {}

    @cached_property
    def _postgres(self) -> Postgres:
        binaries = find_binaries() or sys.exit("PostgreSQL is not installed")
        server = Postgres(binaries, folder=self.folder / "postgres")
        self._stack.callback(server.stop)
        return server

    def url(self, kind: str, name: str, fill: Callable[[Store], None]) -> str:
        built = self.folder / f"{name}.{kind}.built"
        if kind == "sqlite":
            start = f"sqlite:///{self.folder}"
        else:
            start = f"postgresql://lineage@127.0.0.1:{self._postgres.port}"
        if not built.exists():
            url = self.empty(kind)
            with Store(url) as store:
                fill(store)
            built.write_text(url.removeprefix(start))
        return start + built.read_text()

    def empty(self, kind: str) -> str:
        if kind == "sqlite":
            return f"sqlite:///{self.folder}/{time.time_ns()}.db"
        return self._postgres.new_database()

    def server(self, url: str) -> Server:
        if url not in self._servers:
            database = None
            if not url.startswith("sqlite"):
                pid = (self._postgres.folder / "data" / "postmaster.pid").read_text().split()[0]
                database = psutil.Process(int(pid))
            self._servers[url] = Server(url, self._stack, database)
        return self._servers[url]
