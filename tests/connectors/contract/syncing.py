"""Real syncs of one configured source into a store of its own, and what they leave there."""

import socket
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import text

from collector.settings.schema import Settings, SourceSettings
from collector.store.reads.usage import reads_by_reader
from collector.store.tables.reads import THE_TABLE
from collector.sync.sources import open_source
from tests.harness import edges, sync_configured


class Collector:
    def __init__(self, store, settings):
        self.store = store
        self.settings = {"lookback": "2d", "slice": "30d", **settings}

    def sync(self, expect="succeeded", *, since=None, until=None, **changes):
        keys = self.settings | changes
        report = sync_configured(self.store, "prod", keys, since=since, until=until)
        failed = [relation for relation in report["relations"] if relation["error"]]
        assert report["status"] == expect, failed or report
        return report

    def check(self, **changes):
        settings = Settings(sources={"prod": SourceSettings(**self.settings | changes)})
        with closing(open_source("prod", settings).connector) as connector:
            return list(connector.check())

    def edges(self):
        """By ends such as "raw.a.x > mart.b.y": in lower case, without the database."""
        return {
            " > ".join(end.lower().replace("shop.", "", 1) for end in ends): edge
            for ends, edge in edges(self.store).items()
        }

    def rows(self, sql):
        with self.store.reading() as db:
            return [tuple(row) for row in db.execute(text(sql))]

    def readers(self, table, column=None):
        """How often each read it, by the name of the reader and of its user, if any."""
        [(asset,)] = self.rows(f"SELECT id FROM assets WHERE lower(name) = 'shop.{table}'")
        columns = dict(self.rows(f"SELECT lower(name), id FROM columns WHERE asset_id = {asset}"))
        with self.store.reading() as db:
            found = reads_by_reader(db, [(asset, columns[column] if column else THE_TABLE)])
        return {" ".join(filter(None, who[1:])): total.reads for who, total in found.items()}

    def cursors(self):
        return dict(self.rows("SELECT relation, position FROM cursors"))


def kinds(edge):
    return {evidence["kind"] for evidence in edge["evidence"]}


@contextmanager
def dead_end_proxy():
    """Python's audit hook sees neither native code nor subprocesses, but they heed a proxy."""
    with socket.create_server(("127.0.0.1", 0)) as proxy, pytest.MonkeyPatch.context() as patch:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        for case in (str.upper, str.lower):
            patch.setenv(case("no_proxy"), "127.0.0.1,localhost")
            for scheme in ("http", "https"):
                patch.setenv(case(f"{scheme}_proxy"), address)
        yield
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
