"""Real syncs in the test's own process, from a warehouse that the test makes up."""

from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count

from collector.model.plugin import (
    DIALECTS,
    Asset,
    Column,
    Definition,
    History,
    NativeLineage,
    Snapshot,
    SourceInfo,
    Statement,
)
from collector.settings.load import load_settings
from collector.settings.schema import Settings, SourceSettings
from collector.store.reads.edge_lists import EdgeChoice, edge_ids
from collector.store.reads.edges import load_edges
from collector.sync.run import sync_source
from collector.sync.sources import Source, open_source
from collector.workers.workers import Limits, Workers

START = datetime(2026, 3, 1, tzinfo=UTC)
NAMESPACE = "snowflake://acme-prod"


def at(minutes=0, *, hours=0, days=0):
    return START + timedelta(minutes=minutes, hours=hours, days=days)


class _LastingWorkers(Workers):
    def close(self):
        """Their process ends with ours."""


@cache
def workers():
    """One pool for the whole run."""
    return _LastingWorkers.local(1, Limits(60, 2048))


class Warehouse:
    """A connector whose catalog, views, history and native lineage are lists."""

    def __init__(self, dialect="snowflake", name="prod", namespace=NAMESPACE):
        self.info = SourceInfo(dialect, dialect, namespace)
        self.name = name
        self.rules = DIALECTS[dialect]
        self.tables, self.views, self.history, self.native = {}, {}, [], []
        self.defaults = {"database": self.rules.fold("db"), "schema": self.rules.fold("s")}
        self._ids = count(1)

    def named(self, text):
        return self.rules.parse(text if "." in text else f"db.s.{text}")

    def table(self, name, columns="", **more):
        """`columns` is such as "id amount:NUMBER", or a list of those."""
        listed = columns.split() if isinstance(columns, str) else columns
        described = (column.partition(":") for column in listed)
        listed = tuple(Column(self.rules.column(c), kind or None) for c, _, kind in described)
        self.tables[name] = Asset(self.named(name), columns=listed or None, **more)

    def view(self, name, text, **more):
        self.views[name] = Definition(self.named(name), text, **{**self.defaults, **more})

    def ran(self, text, when=None, **more):
        """Unless told otherwise: a minute after the last statement, in one session."""
        when = when or (self.history[-1].at + timedelta(minutes=1) if self.history else at(1))
        given = {
            "id": f"q{next(self._ids)}",
            "session": "1",
            "user": "ETL",
            **self.defaults,
            **more,
        }
        self.history.append(Statement(text=text, at=when, **given))
        return self.history[-1]

    def recorded(self, statement, *steps, **more):
        """The warehouse's own lineage for a statement."""
        given = {"at": statement.at, "session": statement.session, **more}
        self.native.append(NativeLineage(statement.id, steps, **given))

    def feeds(self):
        def within(rows):
            return lambda window: [row for row in rows if window.start <= row.at < window.end]

        yield Snapshot("TABLES", lambda _: list(self.tables.values()))
        yield Snapshot("VIEWS", lambda _: list(self.views.values()))
        yield History("QUERY_HISTORY", within(self.history), slice=timedelta(days=30))
        yield History(
            "ACCESS_HISTORY", within(self.native), timedelta(hours=3), None, timedelta(30)
        )

    def check(self):
        return []

    def close(self):
        pass

    def sync(self, store, *, now=None, since=None, until=None, settings=None, reread=False, **keys):
        """Returns the report's JSON. The clock stands at `now`: by default, 20 days after START."""
        own = SourceSettings(type=self.info.provider, **{"backoff": 0, **keys})
        source = Source(self.name, own, self, self.info.namespace)
        limits = {"since": since, "until": until, "clock": lambda: now or at(days=20)}
        settings = settings or Settings()
        return sync_source(store, source, settings, workers(), reread=reread, **limits).as_json()


def sync_configured(store, name, keys, *, settings=None, **options):
    """Syncs a source given as its keys in the settings file. Options go to `sync_source`."""
    base = settings or load_settings()
    whole = base.model_copy(update={"sources": {name: SourceSettings(**{"backoff": 0, **keys})}})
    return sync_source(store, open_source(name, whole), whole, workers(), **options).as_json()


def edges(store):
    """Every edge's JSON, by its two ends such as ("DB.S.A.ID", "DB.S.B.ID")."""
    with store.reading() as db:
        edges = load_edges(db, edge_ids(db, EdgeChoice()))
    return {(edge.source.label, edge.target.label): edge.as_json() for edge in edges}


def pairs(store):
    """The edges as text such as "A.ID>B.ID", without the default database and schema."""
    prefixes = ("DB.S.", "db.s.")
    return {
        ">".join(end[5:] if end.startswith(prefixes) else end for end in ends)
        for ends in edges(store)
    }


def facts(store):
    """All that replay must leave alone: ids and sync numbers are not part of it."""
    said = ("kind", "relation", "job", "statement_id", "first_seen", "last_seen")
    return {
        ends: {
            **edge,
            "id": None,
            "evidence": sorted([str(e[key]) for key in said] for e in edge["evidence"]),
        }
        for ends, edge in edges(store).items()
    }
