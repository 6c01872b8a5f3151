"""What reads cost: the rate beside repeating writes, peak memory, and store for each repeat.

python -m benchmarks.reads [--statements N]

Nine in ten statements are reads of 2,000 shapes by 200 users, each in a session of its own, over
thirty days. The rest, and the history that they are compared with, are those of `sync_history`.
"""

import argparse
import json
import random
import resource
import tempfile
from datetime import timedelta
from pathlib import Path

from benchmarks.sync_bench import HERE, SHAPES, Bench
from benchmarks.sync_history import FIELDS, FIRST_RUN, plan_loads, rows
from collector.store.reads.usage import last_reads, reads_by_reader
from collector.store.store import Store
from collector.store.tables.reads import THE_TABLE

READ_SHAPES, USERS, PERIOD = 2_000, 200, timedelta(days=30)


def read_shapes(tables, rng):
    for _ in range(READ_SHAPES):
        (facts, lookup), (a, b, c, d) = rng.sample(tables, 2), rng.sample(FIELDS, 4)
        yield (
            f"SELECT f.{a}, k.{b}, SUM(f.{c}) AS total FROM {facts} f JOIN {lookup} k "
            f"ON f.F0 = k.F0 WHERE f.{d} > RUN GROUP BY 1, 2 ORDER BY total DESC LIMIT 100"
        )


def write_history(bench, statements, reads):
    """A tenth of `statements` as writes, with this many reads among them."""
    writes, rng = statements // 10, random.Random(2)
    tables, loads, _ = plan_loads(SHAPES, random.Random(1))
    shapes, loading = list(read_shapes(tables, rng)), rows(loads)
    folder = bench.scratch / f"reads-{statements}-{reads}"
    folder.mkdir()
    for name in ("columns.csv", "edges.json"):
        (folder / name).write_bytes((bench.history(writes, SHAPES) / name).read_bytes())
    with (folder / "history.jsonl").open("w") as history:
        for number in range(writes):
            ended = FIRST_RUN + PERIOD * number / writes
            print(json.dumps(next(loading) | {"end_time": ended.isoformat()}), file=history)
        for number in range(reads):
            shape = shapes[number] if number < READ_SHAPES else rng.choice(shapes)
            row = {
                "query_id": f"read-{number:08x}",
                "query_text": shape.replace("RUN", str(number)),
                "database_name": "LAKE",
                "schema_name": "MODELS",
                "session_id": statements + number,
                "user_name": f"USER{rng.randrange(USERS)}",
                "end_time": (FIRST_RUN + PERIOD * number / reads).isoformat(),
                "execution_status": "SUCCESS",
            }
            print(json.dumps(row), file=history)
    return folder


def measure(bench, folder, reads):
    """Wall and CPU seconds, peak megabytes, and the store's bytes."""
    path = bench.scratch / f"{folder.name}.db"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, peak, _ = bench.sync(folder, url=f"sqlite:///{path}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    with Store(f"sqlite:///{path}", create=False) as store, store.reading() as db:
        tables = [target for target in last_reads(db) if target[1] == THE_TABLE]
        if sum(total.reads for total in reads_by_reader(db, tables).values()) != reads:
            raise SystemExit(f"the sync of {folder.name} did not count every read once")
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, cpu, peak, path.stat().st_size


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--statements", type=int, default=1_000_000)
    statements = parser.parse_args().statements
    reads = statements - statements // 10
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), HERE / "sync_history.py")
        writes = measure(bench, bench.history(statements, SHAPES), 0)
        mixed = measure(bench, write_history(bench, statements, reads), reads)
        unrepeated = measure(bench, write_history(bench, statements, READ_SHAPES), READ_SHAPES)
        tenth = measure(bench, write_history(bench, statements // 10, reads // 10), reads // 10)
    print(f"{statements:,} statements, one core")
    for name, (seconds, cpu, *_) in (("repeating writes", writes), ("nine in ten reads", mixed)):
        print(f"  {name:<19}{statements / seconds:>8,.0f} a second, {cpu:.1f} s of CPU")
    print(f"  Peak memory: {tenth[2]:.0f} MB at a tenth of the rows, {mixed[2]:.0f} MB at all")
    print(
        f"  Store: {(mixed[3] - unrepeated[3]) / (reads - READ_SHAPES):.1f} bytes a repeated read"
    )


if __name__ == "__main__":
    main()
