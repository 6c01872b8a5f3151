"""A throwaway PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.loopback import free_port


def find_binaries():
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


class Postgres:
    def __init__(self, binaries, *, durable=False, settings=None, folder=None):
        """A `folder` that holds a server from before is started as it is."""
        self.binaries = binaries
        self.durable = durable
        self.port = free_port()
        self.folder = Path(folder or tempfile.mkdtemp(prefix="lineage-postgres-"))
        # The server refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        if not (self.folder / "data").exists():
            self._run("initdb", "--no-sync", "-A", "trust", "-U", "lineage", "-E", "UTF8")
        with (self.folder / "data" / "postgresql.conf").open("a") as file:
            file.writelines(f"{key} = '{value}'\n" for key, value in (settings or {}).items())
        self.start()

    def _run(self, program, *args):
        command = [self.binaries / program, "-D", self.folder / "data", *args]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        fsync = "on" if self.durable else "off"
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync={fsync}"
        self._run("pg_ctl", "start", "-w", "-o", options, "-l", self.folder / "log")

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def remove(self):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def new_database(self, template="template1"):
        name = f"t{uuid.uuid4().hex}"
        server = f"postgresql://lineage@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"{server}/{name}"
