"""Speed and memory of the whole `lineage sync`, beside a bare parse and DataHub, in one run.

python -m benchmarks.sync [--only speed memory cores] [--statements N] [--generator SCRIPT]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from statistics import mean, median

import psutil

from benchmarks.parse import BARE, python_of
from collector.store.reads.edge_lists import EdgeChoice, edge_ids
from collector.store.reads.edges import load_edges
from collector.store.store import Store
from tests.postgres import Postgres, find_binaries

HERE = Path(__file__).parent
SHAPES = 1_000
ROUNDS = 3
# The peers keep no state between statements that would make a longer run faster.
PEER_ROWS = {BARE: 30_000, "DataHub": 1_200}


class Bench:
    def __init__(self, scratch, generator):
        self.scratch, self.generator = scratch, generator
        self.cores = sorted(os.sched_getaffinity(0))
        self._stores = count()

    def history(self, statements, shapes):
        folder = self.scratch / f"{statements}-{shapes}"
        if not folder.exists():
            sizes = ["--statements", str(statements), "--shapes", str(shapes)]
            subprocess.run([sys.executable, self.generator, folder, *sizes], check=True)
        return folder

    def pinned(self, cores):
        return lambda: os.sched_setaffinity(0, self.cores[-cores:])

    def sync(self, folder, cores=1, url=None):
        """Wall seconds from start to exit, and the peak memory of the command with its workers."""
        url = url or f"sqlite:///{self.scratch}/{next(self._stores)}.db"
        files = ["--from", folder / "history.jsonl", "--columns", folder / "columns.csv"]
        command = [sys.executable, "-m", "collector", "sync", *files, "--dialect", "snowflake"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        start, peak = time.perf_counter(), 0
        process = psutil.Popen([*command, "--store", url], preexec_fn=self.pinned(cores), **quiet)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children()]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        seconds = time.perf_counter() - start
        check_edges(url, folder)
        return seconds, peak / 2**20

    def peer(self, tool, folder, core=None):
        command = [python_of(tool), HERE / "sync_peers.py", tool, folder, str(PEER_ROWS[tool])]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            os.sched_setaffinity(process.pid, [self.cores[-1] if core is None else core])
            return float(process.communicate()[0])


def check_edges(url, folder):
    with Store(url, create=False) as store, store.reading() as db:
        edges = load_edges(db, edge_ids(db, EdgeChoice()))
    found = {(edge.source.label, edge.target.label) for edge in edges}
    if found != {tuple(edge) for edge in json.loads((folder / "edges.json").read_text())}:
        raise SystemExit(f"the sync of {folder.name} did not give the right edges")


def speed(bench, statements):
    folder = bench.history(statements, SHAPES)
    # A shared machine changes pace from minute to minute, so the two sides take turns.
    bare, ours = [bench.peer(BARE, folder)], []
    for _ in range(ROUNDS):
        ours.append(statements / bench.sync(folder)[0])
        bare.append(bench.peer(BARE, folder))
    rates = {BARE: median(bare), "DataHub": bench.peer("DataHub", folder)}
    rates["sync into SQLite"] = median(ours)
    if binaries := find_binaries():
        server = Postgres(binaries, durable=True)
        try:
            seconds, _ = bench.sync(folder, url=server.new_database())
        finally:
            server.remove()
        rates["sync into PostgreSQL"] = statements / seconds
    print(f"{statements:,} statements of {SHAPES:,} shapes, one core")
    for name, rate in rates.items():
        against = (
            f"{rate / rates[BARE]:.2f}x the bare parse, {rate / rates['DataHub']:.0f}x DataHub"
        )
        print(f"  {name:<22}{rate:>8,.0f} a second  {against}")
    each = (rate / mean(beside) for rate, beside in zip(ours, pairwise(bare), strict=True))
    print(f"  SQLite's rounds: {', '.join(f'{ratio:.2f}x' for ratio in each)} the bare parse")


def memory(bench, statements):
    sizes = statements, statements * 10
    small, large = (bench.sync(bench.history(size, SHAPES))[1] for size in sizes)
    print(f"Peak memory: {small:.0f} MB at {sizes[0]:,} rows, {large:.0f} MB at {sizes[1]:,}")
    print(f"  {large / small:.2f}x")


def cores(bench, statements):
    # Five loads are six statements, so this many shapes never repeat.
    rows = statements // 60 * 6
    folder = bench.history(rows, rows // 6 * 5)
    (one, _), (two, peak) = bench.sync(folder, 1), bench.sync(folder, 2)
    print(f"{rows:,} statements that never repeat ({peak:.0f} MB at the peak)")
    print(f"  one core {rows / one:,.0f} a second, two {rows / two:,.0f}: {one / two:.2f}x")
    # Virtual cores may share one real core, and then nothing doubles.
    with ThreadPoolExecutor(2) as threads:
        together = sum(threads.map(partial(bench.peer, BARE, folder), bench.cores[-2:]))
    print(f"  two bare parses at once: {together / bench.peer(BARE, folder):.2f}x one")


def main():
    parts = {"speed": speed, "memory": memory, "cores": cores}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--statements", type=int, default=300_000)
    parser.add_argument("--generator", type=Path, default=HERE / "sync_history.py")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), arguments.generator)
        for part in arguments.only:
            parts[part](bench, arguments.statements)


if __name__ == "__main__":
    main()
