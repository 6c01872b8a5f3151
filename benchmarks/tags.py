"""What a tag costs that reaches 10,000 columns in a store of a million edges.

    python -m benchmarks.tags [--keep FOLDER] [--rounds 5]

Prints median CPU seconds. With --keep, the store is built there, and used again by the next run.
"""

import argparse
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import orjson

from benchmarks.graph_servers import LINEAGE, Stores
from benchmarks.graph_store import LAYERS, WIDTH, fill, table_name
from collector.graph.editing.tags import set_tag
from collector.graph.names import Named, find
from collector.graph.permissions.access import Access
from collector.graph.permissions.transaction import Caller
from collector.graph.questions.tagged import tagged
from collector.graph.tags.held import tags_of_assets
from collector.process import prepare_process
from collector.store.store import Store

TABLES = 50_000
# Each tagged column reaches one more in each later layer.
TAGGED = {
    "dense": [Named(table_name(12, 0, n), f"C{c}") for n in range(WIDTH) for c in range(10)],
    "scattered": [Named(table_name(b, 0, n), "C0") for b in range(2, 12) for n in range(WIDTH)],
}


def cpu_seconds(work: Callable[[], object], rounds: int) -> float:
    def spent() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times = []
    for _ in range(rounds):
        before = spent()
        work()
        times.append(spent() - before)
    return median(times)


def measure(url: str, tag: str, rounds: int) -> None:
    with Store(url) as store:
        caller = Caller(store, Access("benchmark"))
        with caller.changing() as tx:
            for named in TAGGED[tag]:
                set_tag(tx, named, tag, "added")
            block = 2 if tag == "scattered" else 12
            cards = [find(tx, Named(table_name(block, LAYERS - 1, n))).asset.id for n in range(30)]

        def report() -> bytes:
            with caller.asking() as tx:
                return orjson.dumps(tagged(tx, tag))

        def tags_of_cards() -> object:
            with caller.asking() as tx:
                return tags_of_assets(tx, cards)

        print(orjson.loads(report())["message"])
        print(f"  the report, as JSON       {cpu_seconds(report, rounds):.2f}")
        print(f"  the tags of 30 cards      {cpu_seconds(tags_of_cards, rounds):.2f}")
    for output in ("json", "csv"):
        command = [*LINEAGE, "tagged", tag, "--store", url, "--format", output]
        run = partial(subprocess.run, command, capture_output=True, check=True)
        print(f"  the whole command, {output:<7}{cpu_seconds(run, rounds):.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    prepare_process()
    with ExitStack() as stack:
        stores = Stores(
            options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory())), stack
        )
        url = stores.url("sqlite", f"tags{TABLES}", lambda store: fill(store, TABLES))
        for tag in TAGGED:
            measure(url, tag, options.rounds)


if __name__ == "__main__":
    main()
