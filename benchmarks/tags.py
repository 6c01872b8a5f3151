"""What a tag costs that reaches 10,000 columns in a store of a million edges.

    python -m benchmarks.tags [--keep FOLDER] [--tables 50000] [--rounds 5]

Prints median CPU seconds. With --keep, the store is built there, and used again by the next run.
"""

import argparse
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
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
from collector.store.store import Store

# Each tagged column reaches one more in each later layer.
TAGGED_BLOCKS = range(2, 12)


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


def measure(url: str, rounds: int) -> None:
    with Store(url) as store:
        caller = Caller(store, Access("benchmark"))
        with caller.changing() as tx:
            for name in (table_name(b, 0, place) for b in TAGGED_BLOCKS for place in range(WIDTH)):
                set_tag(tx, Named(name, "C0"), "pii", "added")
            cards = [find(tx, Named(table_name(2, LAYERS - 1, n))).asset.id for n in range(30)]

        def report() -> bytes:
            with caller.asking() as tx:
                return orjson.dumps(tagged(tx, "pii"))

        def tags_of_cards() -> object:
            with caller.asking() as tx:
                return tags_of_assets(tx, cards)

        print(orjson.loads(report())["message"])
        print(f"the report, as JSON       {cpu_seconds(report, rounds):.2f}")
        print(f"the tags of 30 cards      {cpu_seconds(tags_of_cards, rounds):.2f}")
    for output in ("text", "json", "csv"):
        command = [*LINEAGE, "tagged", "pii", "--store", url, "--format", output]

        def run(command: list[str] = command) -> object:
            return subprocess.run(command, capture_output=True, check=True)

        print(f"the whole command, {output:<7}{cpu_seconds(run, rounds):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--tables", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with ExitStack() as stack:
        stores = Stores(
            options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory())), stack
        )
        url = stores.url("sqlite", f"tags{options.tables}", lambda s: fill(s, options.tables))
        measure(url, options.rounds)


if __name__ == "__main__":
    main()
