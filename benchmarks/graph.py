"""What questions cost: in a large store, around a hub, on PostgreSQL, in memory and at the prompt.

    python -m benchmarks.graph [LINE ...] [--keep FOLDER] [--stores sqlite postgres] [--rounds 25]

The lines are scale, syncing, hub, postgres, memory and startup; all run if none is named. Each is
measured in turns with its baseline, so both meet the same machine. Exits with 1 if a line is past
its limit. With --keep, the stores are built in that folder, and used again by the next run.
"""

import argparse
import csv
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.graph_memory import measure_memory
from benchmarks.graph_servers import LINEAGE, Server, Stores, Took, running
from benchmarks.graph_store import HUB, fill, table_name

SMALL = 5000
AROUND = "upstream=3&downstream=3"
PLAIN = f"graph?asset={table_name(0, 5, 0)}&{AROUND}"
NEIGHBOURHOODS = {
    "table, depth 3": PLAIN,
    "column, depth 3": f"{PLAIN}&column=c0",
    "without superseded": f"{PLAIN}&superseded=false",
    "with cycles": f"graph?asset={table_name(1, 5, 0)}&{AROUND}",
    "5,000 readers": f"graph?asset={HUB}&{AROUND}",
}
OTHERS = {
    "impact": f"impact?asset={table_name(0, 5, 0)}",
    "column impact": f"impact?asset={table_name(0, 5, 0)}&column=c0",
    "root cause": f"root-cause?asset={table_name(0, 5, 0)}",
    "column root cause": f"root-cause?asset={table_name(0, 5, 0)}&column=c0",
    "search": "assets?q=t0_5&limit=20",
}


def in_turns(requests: Sequence[tuple[Server, str]], rounds: int) -> list[Took]:
    """Each request's median wall time and mean CPU time, once it is warm."""
    times = [[server.time(path) for server, path in requests] for _ in range(rounds + 8)][8:]
    return [
        Took(median(took.wall for took in own), sum(took.cpu for took in own) / rounds)
        for own in zip(*times, strict=True)
    ]


def report(name: str, baseline: Took, measured: Took) -> float:
    """Returns the ratio of the wall times."""
    pairs = zip(baseline, measured, strict=True)
    print(f"  {name:32}", *(f"{a:9.1f}{b:9.1f}{b / a:7.2f}" for a, b in pairs), flush=True)
    return measured.wall / baseline.wall


def heading(title: str) -> None:
    print(f"{title}\n  {'ms':32} {'baseline':>9}{'wall':>9}{'ratio':>7} {'baseline':>9}{'CPU':>9}")


class Lines:
    """Each method prints a line's figures, and returns whether they are within its limit."""

    def __init__(self, stores: Stores, options: argparse.Namespace) -> None:
        self._stores, self._options = stores, options

    def _url(self, kind: str, tables: int = SMALL) -> str:
        return self._stores.url(kind, f"tables{tables}", lambda store: fill(store, tables))

    def _small_and_large(self, kind: str) -> list[Server]:
        urls = self._url(kind), self._url(kind, self._options.tables)
        return [self._stores.server(url) for url in urls]

    def scale(self) -> bool:
        heading(f"{self._options.tables:,} tables over {SMALL:,}: a neighbourhood at most 1.5")
        ratios = []
        for kind in self._options.stores:
            servers = self._small_and_large(kind)
            for name, path in (NEIGHBOURHOODS | OTHERS).items():
                sizes = {len(each.http.get(path).json().get("nodes", ())) for each in servers}
                assert len(sizes) == 1, f"{name} differs between the stores"
                times = in_turns([(each, path) for each in servers], self._options.rounds)
                ratio = report(f"{kind}, {name}", *times)
                ratios += [ratio] if name in NEIGHBOURHOODS else []
        return max(ratios) <= 1.5

    def syncing(self) -> bool:
        heading(f"During a sync, {self._options.tables:,} tables over {SMALL:,}: at most 1.5")
        ratios = [
            report(kind, *map(during_a_sync, self._small_and_large(kind)))
            for kind in self._options.stores
        ]
        return max(ratios) <= 1.5

    def hub(self) -> bool:
        heading("A table with 5,000 readers over an ordinary neighbourhood: at most 2")
        ratios = []
        for kind in self._options.stores:
            server, hub = self._stores.server(self._url(kind)), NEIGHBOURHOODS["5,000 readers"]
            nodes = len(server.http.get(PLAIN).json()["nodes"])
            paths = PLAIN, hub, f"{hub}&limit={nodes}"
            plain, capped, alike = in_turns([(server, p) for p in paths], self._options.rounds)
            ratios.append(report(f"{kind}, 250 nodes over {nodes}", plain, capped))
            report(f"{kind}, {nodes} nodes each", plain, alike)
        return max(ratios) <= 2

    def postgres(self) -> bool:
        heading("PostgreSQL over SQLite: at most 2")
        servers = [self._stores.server(self._url(kind)) for kind in ("sqlite", "postgres")]
        ratios = [
            report(name, *in_turns([(each, path) for each in servers], self._options.rounds))
            for name, path in (NEIGHBOURHOODS | OTHERS).items()
        ]
        return max(ratios) <= 2

    def memory(self) -> bool:
        held = [measure_memory(self._stores, kind) for kind in self._options.stores]
        return all(held)

    def startup(self) -> bool:
        heading("A command over a process that only imports SQLAlchemy, Typer and pydantic")
        table, url = table_name(0, 5, 0), self._url("sqlite")
        bare = [sys.executable, "-c", "import sqlalchemy, typer; from pydantic import BaseModel"]
        questions = ["impact", table], ["upstream", table], ["why", table_name(0, 4, 0), table]
        for words in questions:
            commands = bare, [*LINEAGE, *words, "--store", url]
            times = [[self._time(command) for command in commands] for _ in range(8)][1:]
            by_command = zip(*times, strict=True)
            report(words[0], *(Took(*map(median, zip(*t, strict=True))) for t in by_command))
        return True

    def _time(self, command: list[str]) -> Took:
        # With compiled modules kept, as in any installed package.
        cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": self._stores.folder / "pyc"}
        start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, env=os.environ | cached, stdout=subprocess.DEVNULL, check=True)
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
        return Took((time.perf_counter() - start) * 1000, used * 1000)


def during_a_sync(server: Server) -> Took:
    # A kept store has seen the statements of earlier runs.
    schema = f"x.y{time.time_ns()}"
    with tempfile.NamedTemporaryFile("w", newline="", suffix=".csv") as file:
        rows = csv.writer(file)
        rows.writerow(["query_id", "query_text", "end_time"])
        for n in range(150_000):
            target, source = f"{schema}.t{n % 2000}", f"{schema}.s{n % 2000}"
            sql = f"insert into {target} (a) select a from {source} where b > {n}"
            rows.writerow([f"{schema}.{n}", sql, f"2026-03-{1 + n // 10_000:02}T00:00:00Z"])
        file.flush()
        options = "--from", file.name, "--dialect", "snowflake", "--store", server.store
        with running("sync", *options) as sync:
            while (
                not server.http.get(f"edges?asset={schema}.t0").is_success and sync.poll() is None
            ):
                time.sleep(0.1)
            times = []
            while sync.poll() is None:
                times.append(server.time(PLAIN))
            if sync.returncode or not times:
                sys.exit(f"the sync failed, or ended too soon to measure: {sync.stderr.read()}")
    return Took(median(took.wall for took in times), sum(took.cpu for took in times) / len(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    kinds = ["sqlite", "postgres"]
    known = [name for name in vars(Lines) if not name.startswith("_")]
    parser.add_argument("lines", nargs="*", metavar="LINE", help=", ".join(known))
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the stores")
    parser.add_argument("--stores", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--tables", type=int, default=50_000, help="in the larger store")
    parser.add_argument("--rounds", type=int, default=25)
    options = parser.parse_args()
    if unknown := set(options.lines) - set(known):
        parser.error(f"no line is named {', '.join(unknown)}")
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        lines = Lines(Stores(folder, stack), options)
        missed = [name for name in options.lines or known if not getattr(lines, name)()]
    sys.exit(f"past the limit: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
