"""The server's peak memory under 20 clients, each with the largest request of a kind."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from uuid import uuid4

import httpx
import orjson
from sqlalchemy import select

from benchmarks import graph_store
from benchmarks.graph_servers import Server, Stores
from benchmarks.graph_store import NAMESPACE, START
from collector.settings.schema import Settings
from collector.store.state.progress import register_source
from collector.store.store import Store
from collector.store.tables import lineage

CLIENTS = 20
LAYERS, WIDTH = 50, 200
OLD_FLOWS, OLD_COLUMNS = 2000, 199
QUESTIONS = {
    "why, 400,000 pieces of evidence": "why?source=DB.OLD.A&target=DB.OLD.B",
    "edges, the same": "edges?asset=DB.OLD.A&limit=1000",
    "column impact, limit 10,000": "impact?asset=DB.DEEP.ROOT&column=c0&limit=10000",
    "root cause, 10,000 tables": "root-cause?asset=DB.DEEP.T49_0&column=c0",
    "graph, limit 10,000": "graph?asset=DB.DEEP.T25_0&upstream=20&downstream=20&limit=10000",
}
Request = Callable[[httpx.Client], httpx.Response]


def fill(store: Store) -> None:
    """10,000 tables in 50 layers below one column, and 200 edges that 2,000 statements hold."""
    reads = {
        f"DB.DEEP.T{layer}_{place}": [
            f"DB.DEEP.T{layer - 1}_{(place + step) % WIDTH}" for step in (0, 7, 31, 73)
        ]
        if layer
        else ["DB.DEEP.ROOT"]
        for layer in range(LAYERS)
        for place in range(WIDTH)
    }
    with store.writing() as db:
        source_id = register_source(db, "bench", "snowflake", NAMESPACE)
        ids = graph_store.add_tables(db, ["DB.OLD.A", "DB.OLD.B"], OLD_COLUMNS)
        graph_store.add_flows(db, source_id, {"DB.OLD.B": ["DB.OLD.A"]}, ids, replacing=False)
        flow = db.execute(select(lineage.flows)).one()._asdict()
        held = db.execute(select(lineage.flow_edges)).all()
        copies = db.new_ids("flows", OLD_FLOWS - 1)
        db.insert_named(
            lineage.flows, (flow | {"id": n, "key": n, "last_seen": START + n} for n in copies)
        )
        db.insert(lineage.flow_edges, [(row[0], n, *row[2:]) for row in held for n in copies])
        ids = graph_store.add_tables(db, ["DB.DEEP.ROOT", *reads], 1)
        graph_store.add_flows(db, source_id, reads, ids)
        if db.is_postgres:
            db.connection.exec_driver_sql("ANALYZE")


def large_event() -> bytes:
    """29 MiB, all of it column lineage: 420,000 edges."""
    inputs = [{"namespace": NAMESPACE, "name": f"DB.S.A{n}"} for n in range(10)]
    fields = {
        f"C{n}": {"inputFields": [source | {"field": f"COL_{n}"} for source in inputs]}
        for n in range(42_000)
    }
    facets = {"columnLineage": {"fields": fields}}
    return orjson.dumps(
        {"eventType": "COMPLETE", "eventTime": "2026-03-01T10:00:00Z", "producer": "bench"}
        | {"run": {"runId": str(uuid4())}, "job": {"namespace": "bench", "name": "wide"}}
        | {"inputs": inputs, "outputs": [inputs[0] | {"name": "DB.S.B", "facets": facets}]}
    )


def under_load(server: Server, name: str, requests: list[Request]) -> float:
    """Prints what the requests got, and returns the server's peak size in MB."""
    peak, slowest_probe = 0, 0.0
    with ThreadPoolExecutor(len(requests) + 1) as pool:
        sent = [pool.submit(request, server.http) for request in requests]

        def probe() -> None:
            nonlocal slowest_probe
            while wait(sent, 0.5).not_done:
                reply = server.http.get(f"{server.address}/healthz").raise_for_status()
                slowest_probe = max(slowest_probe, reply.elapsed.total_seconds())

        probing = pool.submit(probe)
        while not probing.done():
            peak = max(peak, server.process.memory_info().rss >> 20)
            time.sleep(0.02)
        probing.result()
    replies = [each.result() for each in sent]
    statuses = Counter(reply.status_code for reply in replies)
    assert statuses[200] and set(statuses) <= {200, 503}, statuses
    assert all("retry-after" in reply.headers for reply in replies if reply.status_code == 503)
    largest = max(len(reply.content) for reply in replies) / 2**20
    figures = f"{peak:8}{largest:9.1f}{statuses[200]:9}{statuses[503]:6}{slowest_probe:9.2f}"
    print(f"  {name:36}{figures}", flush=True)
    return peak


def measure_memory(stores: Stores, kind: str) -> bool:
    most = Settings().server.memory_mb
    server = stores.server(stores.url(kind, "largest", fill))
    print(f"{CLIENTS} clients at once on {kind}: at most {most} MB")
    print(f"  {'':36}{'peak MB':>8}{'reply MB':>9}{'answered':>9}{'503':>6}{'probe s':>9}")
    under_load(server, "baseline: one search", [partial(httpx.Client.get, url="assets")])
    asks = {name: partial(httpx.Client.get, url=path) for name, path in QUESTIONS.items()}
    peaks = [under_load(server, name, [ask] * CLIENTS) for name, ask in asks.items()]
    # In a store of their own, so that a kept one stays as it was built.
    post = partial(httpx.Client.post, url="lineage", content=large_event())
    receiver = stores.server(stores.empty(kind))
    peaks.append(under_load(receiver, "an event of 29 MiB", [post] * CLIENTS))
    return max(peaks) <= most
