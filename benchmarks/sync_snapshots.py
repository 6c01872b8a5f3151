"""The CPU time of a sync whose catalog, views, code or manifest are as they were.

    python -m benchmarks.sync_snapshots [--only columns views routines code dbt] [--size N]

The baseline is the same sync with `reread`, which plans everything with its parses cached.
"""

import argparse
import json
import tempfile
import time
from functools import partial
from pathlib import Path

from collector.model.plugin import Asset, AssetName, Column, Routine, Snapshot
from collector.process import prepare_process, printing_a_report
from collector.settings.schema import Settings, SourceSettings
from collector.store.store import Store
from collector.sync.run import sync_source
from collector.sync.sources import Source, source_of
from tests.harness import NAMESPACE, Warehouse, workers

FIELDS = [f"F{number}" for number in range(12)]
ROUNDS = 3


def query(number):
    kept = ", ".join(f"a.{field}" for field in FIELDS)
    return f"SELECT {kept} FROM DB.S.T{number} a JOIN DB.S.T{number + 1} b ON a.F0 = b.F0"


def live(records):
    shop = Warehouse()
    shop.feeds = lambda: [Snapshot("CATALOG", lambda _: records)]
    return Source("prod", SourceSettings(type="snowflake"), shop, NAMESPACE)


def columns(_folder, size):
    names = [f"C{number}" for number in range(25)]
    return live(
        [
            Asset(AssetName(f"DB.S.T{n}"), columns=tuple(Column(name, "TEXT") for name in names))
            for n in range(size * 10)
        ]
    )


def views(_folder, size):
    shop = Warehouse()
    for number in range(size):
        shop.view(f"V{number}", query(number))
    return live(list(shop.views.values()))


def routines(_folder, size):
    text = "CREATE PROCEDURE P{}() RETURNS INT LANGUAGE SQL AS $$ INSERT INTO X {} $$"
    return live([Routine(text.format(n, query(n)), "DB", "S") for n in range(size)])


def code(folder, size):
    for number in range(size):
        (folder / f"{number}.sql").write_text(f"CREATE TABLE DB.S.M{number} AS {query(number)}")
    own = SourceSettings(type="files", path=folder, dialect="snowflake")
    return source_of("code", own, Settings())


def dbt(folder, size):
    nodes = {
        f"model.shop.m{n}": {
            **{"unique_id": f"model.shop.m{n}", "resource_type": "model", "name": f"m{n}"},
            **{"package_name": "shop", "database": "DB", "schema": "S", "alias": f"m{n}"},
            **{"relation_name": f"DB.S.M{n}", "compiled_code": query(n)},
            "config": {"materialized": "table"},
            "columns": {field: {"name": field} for field in FIELDS},
        }
        for n in range(size)
    }
    (folder / "manifest.json").write_text(json.dumps({"nodes": nodes}))
    return source_of(
        "dbt", SourceSettings(type="dbt", path=folder, dialect="snowflake"), Settings()
    )


def seconds(sync, **options):
    start = time.process_time()
    report = sync(**options)
    if report.status != "succeeded" or report.problem:
        raise SystemExit(f"the sync failed: {report.as_json()}")
    return time.process_time() - start


def main():
    parts = {part.__name__: part for part in (columns, views, routines, code, dbt)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--size", type=int, default=2_000, help="times 250 for the columns")
    arguments = parser.parse_args()
    prepare_process()
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as scratch, printing_a_report():
            (folder := Path(scratch, "input")).mkdir()
            source = parts[name](folder, arguments.size)
            with Store(f"sqlite:///{scratch}/store.db") as store:
                sync = partial(sync_source, store, source, Settings(), workers())
                first, again = seconds(sync), seconds(sync, reread=True)
                idle = min(seconds(sync) for _ in range(ROUNDS))
            print(f"{name:<9}first {first:.2f} s, read again {again:.2f} s, idle {idle:.2f} s")


if __name__ == "__main__":
    main()
