"""A real Trino on loopback, from conda-forge's `trino-server`, which `.ci/run` installs."""

import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import trino

from tests.loopback import free_port

INSTALLED = Path(__file__).parents[3] / ".cache" / "trino"
_SERVER = INSTALLED / "opt" / "trino-server"
_PLUGINS = ("memory", "tpch", "tpcds", "postgresql", "iceberg", "http-event-listener")
# The quick compiler alone starts sooner, and the tables are tiny.
_JAVA_OPTIONS = ("-Xmx2g", "-XX:TieredStopAtLevel=1", "-Djdk.attach.allowAttachSelf=true")
_START_SECONDS = 280


def is_installed():
    return _SERVER.is_dir()


class Engine:
    def __init__(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"

    def connect(self, **defaults):
        return trino.dbapi.connect("127.0.0.1", self.port, **{"user": "etl", **defaults})

    def run(self, sql, **defaults):
        """Returns the query's id and its rows."""
        with self.connect(**defaults) as connection:
            cursor = connection.cursor()
            rows = cursor.execute(sql).fetchall()
            return cursor.query_id, rows


def _write(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))


def _configure(folder, port, listeners):
    (folder / "plugin").mkdir(parents=True)
    for name in _PLUGINS:
        (folder / "plugin" / name).symlink_to(_SERVER / "plugin" / name)
    for number, settings in enumerate(listeners):
        own = {f"http-event-listener.{key}": value for key, value in settings.items()}
        _write(folder / f"etc/listener{number}.properties", {"event-listener.name": "http", **own})
    files = ",".join(f"etc/listener{number}.properties" for number in range(len(listeners)))
    config = {
        "node.environment": "test",
        # Without these three it listens on every address, and looks up the host's.
        "node.bind-ip": "127.0.0.1",
        "node.internal-address": "127.0.0.1",
        "node.external-address": "127.0.0.1",
        "http-server.http.port": port,
        "http-server.log.enabled": "false",
        "discovery.uri": f"http://127.0.0.1:{port}",
        "plugin.dir": folder / "plugin",
        "catalog.management": "dynamic",
        "catalog.store": "memory",
        "event-listener.config-files": files,
        "task.concurrency": 1,
    }
    _write(folder / "etc/config.properties", config)


@contextmanager
def running(folder, listeners):
    """`listeners` has the settings of each HTTP event listener. Catalogs are made with SQL."""
    engine = Engine(free_port())
    _configure(folder, engine.port, listeners)
    command = [
        INSTALLED / "lib/jvm/bin/java",
        *_JAVA_OPTIONS,
        "-Dconfig=etc/config.properties",
        *("-cp", f"{_SERVER}/lib/*", "io.trino.server.TrinoServer"),
    ]
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _is_ready(engine):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
            time.sleep(0.5)
        yield engine
    finally:
        process.kill()
        process.wait()


def _is_ready(engine):
    with suppress(httpx.HTTPError, ValueError, trino.exceptions.Error):
        if not httpx.get(f"{engine.url}/v1/info").json()["starting"]:
            return bool(engine.run("SELECT node_id FROM system.runtime.nodes")[1])
    return False
