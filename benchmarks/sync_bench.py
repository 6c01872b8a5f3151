"""Runs the whole `lineage sync`, or a peer, on generated histories and on chosen cores."""

import compileall
import json
import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.parse import BARE, python_of
from collector.store.reads.edge_lists import EdgeChoice, edge_ids
from collector.store.reads.edges import load_edges
from collector.store.store import Store

HERE = Path(__file__).parent
SHAPES = 1_000
# The peers keep no state between statements that would make a longer run faster.
PEER_ROWS = {BARE: 12_000, "DataHub": 1_200}


class Run(NamedTuple):
    # From start to exit.
    seconds: float
    # Of the command with its workers.
    peak_mb: float
    # The command's own part of the CPU time, without its workers'.
    main_share: float


class Bench:
    def __init__(self, scratch, generator):
        self.scratch, self.generator = scratch, generator
        self.cores = sorted(os.sched_getaffinity(0))
        self._stores = count()
        # As an installation does, and as the peers are.
        for package in ("collector", "connectors"):
            compileall.compile_dir(HERE.parent / package, quiet=1)

    def history(self, statements, shapes):
        folder = self.scratch / f"{statements}-{shapes}"
        if not folder.exists():
            sizes = ["--statements", str(statements), "--shapes", str(shapes)]
            subprocess.run([sys.executable, self.generator, folder, *sizes], check=True)
        return folder

    def new_store(self):
        return f"sqlite:///{self.scratch}/{next(self._stores)}.db"

    def start(self, history, columns, url, cores=1):
        files = ["--from", history, "--columns", columns, "--dialect", "snowflake"]
        return subprocess.Popen(
            [sys.executable, "-m", "collector", "sync", *files, "--store", url],
            preexec_fn=lambda: os.sched_setaffinity(0, self.cores[-cores:]),
            stdout=subprocess.DEVNULL,
        )

    def sync(self, folder, cores=1, url=None):
        url = url or self.new_store()
        start, cpu_before, peak, own_cpu = time.perf_counter(), _children_cpu(), 0, 0
        started = self.start(folder / "history.jsonl", folder / "columns.csv", url, cores)
        process = psutil.Process(started.pid)
        while started.poll() is None:
            with suppress(psutil.Error):
                own_cpu = sum(process.cpu_times()[:2])
                family = [process, *process.children()]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        seconds = time.perf_counter() - start
        check_edges(url, folder)
        return Run(seconds, peak / 2**20, own_cpu / (_children_cpu() - cpu_before))

    def peer(self, tool, folder, core=None):
        """Its statements a second."""
        command = [python_of(tool), HERE / "sync_peers.py", tool, folder, str(PEER_ROWS[tool])]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            os.sched_setaffinity(process.pid, [self.cores[-1] if core is None else core])
            return float(process.communicate()[0])


def _children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def check_edges(url, folder):
    with Store(url, create=False) as store, store.reading() as db:
        edges = load_edges(db, edge_ids(db, EdgeChoice()))
    found = {(edge.source.label, edge.target.label) for edge in edges}
    if found != {tuple(edge) for edge in json.loads((folder / "edges.json").read_text())}:
        raise SystemExit(f"the sync of {folder.name} did not give the right edges")
