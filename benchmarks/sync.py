"""Speed and memory of the whole `lineage sync`, each beside its baseline in one run.

python -m benchmarks.sync [--only repeats first idle peers memory cores] [--statements N]
                          [--generator SCRIPT]
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import mean, median

from benchmarks.parse import BARE
from benchmarks.sync_bench import HERE, SHAPES, Bench, check_edges
from tests.postgres import Postgres, find_binaries

ROUNDS = 3
IDLE_ROUNDS = 9
OLD_EXPORTS = 60
COLUMNS_A_TABLE = 25


def beside_bare_parse(bench, folder, statements, rounds):
    """Each round's run and rate, and the bare parse's rate around it.

    A shared machine changes pace from minute to minute, so the two sides take turns.
    """
    bare, runs = [bench.peer(BARE, folder)], []
    for _ in range(rounds):
        runs.append(bench.sync(folder))
        bare.append(bench.peer(BARE, folder))
    return runs, [statements / run.seconds for run in runs], [*map(mean, pairwise(bare))]


def show(ratios, what):
    rounds = ", ".join(f"{ratio:.2f}" for ratio in ratios)
    print(f"  {median(ratios):.2f}x {what} (rounds: {rounds})")


def repeats(bench, statements):
    folder = bench.history(statements, SHAPES)
    _, ours, bare = beside_bare_parse(bench, folder, statements, ROUNDS)
    print(f"{statements:,} statements of {SHAPES:,} shapes, one core")
    print(f"  {median(ours):,.0f} a second, and the bare parse {median(bare):,.0f}")
    show([rate / beside for rate, beside in zip(ours, bare, strict=True)], "the bare parse's rate")


def never_repeating(bench, about):
    # Five loads are six statements, so this many shapes never repeat.
    rows = about // 6 * 6
    return rows, bench.history(rows, rows // 6 * 5)


def first(bench, statements):
    rows, folder = never_repeating(bench, statements // 25)
    runs, ours, bare = beside_bare_parse(bench, folder, rows, 2)
    print(f"A first sync of {rows:,} statements that never repeat, one core")
    print(f"  {median(ours):,.0f} a second, and the bare parse {median(bare):,.0f}")
    show([beside / rate for rate, beside in zip(ours, bare, strict=True)], "the bare parse's time")
    share = mean(run.main_share for run in runs)
    print(f"  the main process has {share:.0%} of it, so more cores give at most {1 / share:.1f}x")


def old_exports(bench, statements):
    """A folder of daily exports and a catalog, and the history that they were cut from."""
    whole, folder = bench.history(statements // 5, SHAPES // 5), bench.scratch / "exports"
    folder.mkdir()
    rows = (whole / "history.jsonl").read_text().splitlines(keepends=True)
    for day in range(OLD_EXPORTS):
        own = rows[len(rows) * day // OLD_EXPORTS : len(rows) * (day + 1) // OLD_EXPORTS]
        (folder / f"day-{day:02}.jsonl").write_text("".join(own))
    listed = (whole / "columns.csv").read_text().splitlines(keepends=True)
    more = range(statements * 5 // 3 - len(listed) + 1)
    places = (divmod(number, COLUMNS_A_TABLE) for number in more)
    listed += (f"OTHER,WIDE,T{table},C{n},{n + 1}\n" for table, n in places)
    (bench.scratch / "columns.csv").write_text("".join(listed))
    print(f"A sync with nothing new, of {OLD_EXPORTS} old exports with {len(rows):,} statements")
    print(f"and a catalog of {len(listed) - 1:,} columns, one core")
    return folder, bench.scratch / "columns.csv", whole


def idle(bench, statements):
    def seconds(history, columns, url):
        start = time.perf_counter()
        if bench.start(history, columns, url).wait():
            raise SystemExit(f"the sync of {history.name} failed")
        return time.perf_counter() - start

    *files, whole = old_exports(bench, statements)
    tiny, url = bench.history(1, 1), bench.new_store()
    sides = (*files, url), (tiny / "history.jsonl", tiny / "columns.csv", bench.new_store())
    # The first round fills both stores.
    _, *rounds = [[seconds(*side) for side in sides] for _ in range(IDLE_ROUNDS + 1)]
    check_edges(url, whole)
    large, small = map(median, zip(*rounds, strict=True))
    print(f"  {large:.2f} s, and {small:.2f} s for a sync of one old statement")
    show([large / small for large, small in rounds], "its time")


def peers(bench, statements):
    folder = bench.history(statements, SHAPES)
    rates = {tool: bench.peer(tool, folder) for tool in (BARE, "DataHub")}
    rates["sync into SQLite"] = statements / bench.sync(folder).seconds
    if binaries := find_binaries():
        server = Postgres(binaries, durable=True)
        try:
            run = bench.sync(folder, url=server.new_database())
        finally:
            server.remove()
        rates["sync into PostgreSQL"] = statements / run.seconds
    print(f"{statements:,} statements of {SHAPES:,} shapes, one core")
    for name, rate in rates.items():
        against = (
            f"{rate / rates[BARE]:.2f}x the bare parse, {rate / rates['DataHub']:.0f}x DataHub"
        )
        print(f"  {name:<22}{rate:>8,.0f} a second  {against}")


def memory(bench, statements):
    sizes = statements, statements * 10
    small, large = (bench.sync(bench.history(size, SHAPES)).peak_mb for size in sizes)
    print(f"Peak memory: {small:.0f} MB at {sizes[0]:,} rows, {large:.0f} MB at {sizes[1]:,}")
    print(f"  {large / small:.2f}x")


def cores(bench, statements):
    rows, folder = never_repeating(bench, statements // 25)
    (one, _, _), (two, peak, _) = bench.sync(folder, 1), bench.sync(folder, 2)
    print(f"{rows:,} statements that never repeat ({peak:.0f} MB at the peak)")
    print(f"  one core {rows / one:,.0f} a second, two {rows / two:,.0f}: {one / two:.2f}x")
    # Virtual cores may share one real core, and then nothing doubles.
    with ThreadPoolExecutor(2) as threads:
        together = sum(threads.map(partial(bench.peer, BARE, folder), bench.cores[-2:]))
    print(f"  two bare parses at once: {together / bench.peer(BARE, folder):.2f}x one")


def main():
    parts = {part.__name__: part for part in (repeats, first, idle, peers, memory, cores)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--statements", type=int, default=300_000, help="scales every input")
    parser.add_argument("--generator", type=Path, default=HERE / "sync_history.py")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), arguments.generator)
        for part in arguments.only:
            parts[part](bench, arguments.statements)


if __name__ == "__main__":
    main()
