"""`lineage diff` with one file changed, beside one sync of the same repository.

python -m benchmarks.diff [--models N] [--rounds N]
"""

import argparse
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LAYERS = 8
OPTIONS = ["--dialect", "snowflake", "--database", "SHOP", "--schema", "MAIN"]
MEASURES = [f"v{n}" for n in range(10)]
EDITS = {
    "a literal": ("v0 * 2", "v0 * 3"),
    "a renamed column": ("as v1,", "as other,"),
}


def query(chance, parents):
    first, second = chance.sample(parents, 2)
    if chance.random() < 0.25:
        return f"select * from {first} where v9 > {chance.randrange(100)}"
    measures = ",\n  ".join(
        f"a.{v} + coalesce(b.{v}, {chance.randrange(9)}) as {v}" for v in MEASURES
    )
    return (
        f"with recent as (\n  select * from {first} where day > '2026-01-01'\n)\n"
        f"select a.id, a.day,\n  {measures}\nfrom recent a\nleft join {second} b on a.id = b.id"
    )


def write_repository(folder, models):
    """Layers of models, each of which reads the layer before. A quarter are `SELECT *`."""
    chance, width = random.Random(0), models // LAYERS
    folder.mkdir()
    measures = ", ".join(f"{v} * 2 as {v}" for v in MEASURES)
    for layer in range(LAYERS):
        parents = [f"m{layer - 1}_{n}" for n in range(width)]
        for n in range(width):
            body = query(chance, parents) if layer else f"select id, day, {measures} from raw.t{n}"
            (folder / f"m{layer}_{n}.sql").write_text(f"create table m{layer}_{n} as\n{body}\n")


def timed(folder, *arguments):
    """Wall seconds, and the CPU seconds of the command with its workers."""
    start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "collector", *map(str, arguments), *OPTIONS]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 4), done.stderr
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, rounds = Path(scratch), range(given.rounds)
        write_repository(folder / "base", given.models)
        sync = min(
            timed(folder, "sync", "--from", "base", "--store", f"sqlite:///{n}.db") for n in rounds
        )
        print(f"sync into a new store: {sync[0]:.1f} s, {sync[1]:.1f} s of CPU")
        for name, (old, new) in EDITS.items():
            shutil.copytree(folder / "base", folder / "head", dirs_exist_ok=True)
            file = folder / "head/m0_0.sql"
            file.write_text(file.read_text().replace(old, new))
            wall, cpu = min(timed(folder, "diff", "base", "head") for _ in rounds)
            print(
                f"diff of {name}: {wall:.1f} s, {cpu:.1f} s of CPU; "
                f"{wall / sync[0]:.2f} syncs, {cpu / sync[1]:.2f} by CPU"
            )


if __name__ == "__main__":
    main()
