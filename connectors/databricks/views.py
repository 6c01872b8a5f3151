"""View definitions, and native lineage in their place where Databricks hides them.

A short name in a view means what it meant in the session that made the view, which need not be
the view's own catalog or schema. Nothing that can be read in bulk holds those defaults, so they
are worked out from the view's native lineage or from the catalog, or else left unknown.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from textwrap import dedent
from typing import NamedTuple

from collector.model.plugin import (
    DATABRICKS,
    Asset,
    AssetKind,
    AssetName,
    Definition,
    NativeLineage,
    Notice,
    Problem,
    ProblemCode,
    Record,
    Stored,
    Unreadable,
    utc_now,
)
from connectors.databricks import queries
from connectors.databricks.catalog import Catalog, Table, listed_name
from connectors.databricks.listing import list_metastore
from connectors.databricks.native import write_of
from connectors.databricks.objects import is_internal, quoted
from connectors.databricks.session import Session
from connectors.databricks.view_lineage import ViewLineage
from connectors.mentions import tables_in

_OWNERS_ONLY = (
    "Databricks shows a view's definition to its owner. To read it, add the principal to the "
    "group that owns the view"
)
_HIDDEN = Problem(
    ProblemCode.HIDDEN_DEFINITION, f"no native lineage was found for it. {_OWNERS_ONLY}"
)
# What a metric view, or one of its joins, reads: a table's name or a query.
_METRIC_SOURCE = re.compile(r"^[ \t-]*source:[ \t]*['\"]?([^'\"\n]*)", re.MULTILINE)
# Tells a view's native lineage from its definition.
_NATIVE = " native"
_LATEST_ROWS = timedelta(hours=24)

Parts = tuple[str, ...]
Defaults = tuple[str | None, str | None]


class ViewTexts(NamedTuple):
    texts: dict[AssetName, str]
    hidden: list[AssetName]
    missed: list[Unreadable]


class Views:
    def __init__(self, session: Session, catalog: Catalog) -> None:
        self._session, self._catalog = session, catalog

    def texts(self) -> ViewTexts:
        tables, texts = self._catalog.tables_if_listed(), {}
        listing = list_metastore(self._session, queries.LIST_VIEWS, [queries.VIEWS])
        missed = tuple(f"{schema.where}." for schema in listing.missed)
        views = [n for n, t in tables.items() if t.type == "VIEW" and not n.name.startswith(missed)]
        for row in listing.rows:
            name, text = listed_name(row), (row["view_definition"] or "").strip()
            kind = tables[name].type if name in tables else None
            # A pipeline refreshes a streaming table, so its edges are in native lineage.
            if is_internal(name) or kind == "STREAMING_TABLE":
                continue
            if kind == "METRIC_VIEW":
                if _METRIC_SOURCE.search(text):
                    texts[name] = _metric_view(name, dedent(row["view_definition"]).strip())
            elif text and text.upper() != "<REDACTED>":
                texts[name] = text
            elif name not in tables:
                views.append(name)
        return ViewTexts(texts, [name for name in views if name not in texts], listing.missed)

    def read(self, last_read: datetime | None, stored: Stored | None = None) -> Iterator[Record]:
        is_first_sync = stored is not None and last_read is None
        stored = stored or Stored()
        tables, (texts, hidden, missed) = self._catalog.tables_if_listed(), self.texts()
        stored.keeps_all = bool(missed)
        short = {name: names for name, text in texts.items() if (names := _short_names(text))}
        metric_views = (name for name, table in tables.items() if table.type == "METRIC_VIEW")
        textless = hidden + [name for name in metric_views if name not in texts]
        for_defaults = _due(short, tables, last_read, stored, "")
        for_edges = _due(textless, tables, last_read, stored, _NATIVE)

        lineage = ViewLineage(self._session)
        sources = lineage.sources(
            for_defaults | for_edges, any_day=for_edges if is_first_sync else ()
        )
        columns = lineage.columns({name: sources[name] for name in for_edges if name in sources})

        # These go first, since `lineage check` reads only the first records.
        if hidden:
            yield _hidden_notice(hidden)
        yield from lineage.notices
        yield from missed

        everywhere = _by_ending(tables) if short else {}
        for name, text in texts.items():
            defaults: Defaults = (None, None)
            if name in short:
                if (name not in for_defaults or lineage.notices) and stored.keep(name.name):
                    continue
                recorded = {source.name for _, source in sources.get(name, ())}
                native = _defaults(short[name], _by_ending(recorded))
                defaults = (
                    native if native[0] else _if_own(_defaults(short[name], everywhere), name)
                )
            view = tables[name].asset if name in tables else Asset(name, AssetKind.VIEW)
            yield Definition(name, text, view.kind, *defaults, changed_at=view.changed_at)
        for name in textless:
            if rows := sources.get(name):
                read = sorted({*(source for _, source in rows), *columns.get(name, ())}, key=repr)
                write = write_of(name, AssetKind.VIEW, read, all_sources=False)
                yield NativeLineage(name.name, (write,), max(at for at, _ in rows), _NATIVE)
            elif not stored.keep(name.name + _NATIVE) and _is_plain_view(name, tables):
                yield Unreadable(_HIDDEN, name.name)


def _hidden_notice(hidden: list[AssetName]) -> Notice:
    return Notice(
        _HIDDEN.code,
        f"Hidden definitions: {len(hidden)}, such as that of {hidden[0].name}. Such views take "
        f"their edges from native lineage, without expressions. {_OWNERS_ONLY}.",
    )


def _is_plain_view(name: AssetName, tables: Mapping[AssetName, Table]) -> bool:
    return name not in tables or tables[name].type == "VIEW"


def _due(
    views: Collection[AssetName],
    tables: Mapping[AssetName, Table],
    last_read: datetime | None,
    stored: Stored,
    part: str,
) -> dict[AssetName, Table]:
    """The views whose native lineage this sync looks up, since for all it may scan a year.

    A changed view is due at once, and so are those of a newly granted catalog. One that has no
    lineage yet is due once a day, and every view once a week.
    """
    listed, now = {name: tables[name] for name in views if name in tables}, utc_now()
    if last_read is None or last_read.isocalendar()[:2] != now.isocalendar()[:2]:
        return listed
    known = {name for name in listed if stored.has(name.name + part)}
    catalogs = {DATABRICKS.parts(name)[0] for name in known}
    since, is_new_day = last_read - _LATEST_ROWS, last_read.date() != now.date()
    return {
        name: view
        for name, view in listed.items()
        if (view.asset.changed_at or view.created or now) >= since
        or (name not in known and (is_new_day or DATABRICKS.parts(name)[0] not in catalogs))
    }


def _metric_view(name: AssetName, text: str) -> str:
    """The catalog holds the YAML alone."""
    if text[:7].upper() == "CREATE ":
        return text
    full_name = quoted(*DATABRICKS.parts(name))
    return f"CREATE VIEW {full_name} WITH METRICS LANGUAGE YAML AS $$\n{text}\n$$"


def _short_names(text: str) -> set[Parts]:
    sources = (s if " " in s.strip() else f"FROM {s}" for s in _METRIC_SOURCE.findall(text))
    read = tables_in(text).union(*map(tables_in, sources))
    names = {tuple(name.lower().split(".")) for name in read}
    return {parts for parts in names if len(parts) < 3}


def _by_ending(names: Iterable[AssetName]) -> dict[Parts, list[Parts]]:
    endings: dict[Parts, list[Parts]] = {}
    for parts in map(DATABRICKS.parts, names):
        for ending in (parts[1:], parts[2:]):
            endings.setdefault(ending, []).append(parts)
    return endings


def _defaults(short: set[Parts], endings: Mapping[Parts, list[Parts]]) -> Defaults:
    """What the short names that fit exactly one table agree on."""
    matches = {name: endings[name][0] for name in short if len(endings.get(name, ())) == 1}
    catalogs = {full[0] for full in matches.values()}
    schemas = {full[1] for name, full in matches.items() if len(name) == 1}
    if len(catalogs) != 1:
        return None, None
    return catalogs.pop(), schemas.pop() if len(schemas) == 1 else None


def _if_own(defaults: Defaults, view: AssetName) -> Defaults:
    """The only visible table of a name is weak evidence, unless it sits beside the view."""
    catalog, schema, _ = DATABRICKS.parts(view)
    if defaults[0] != catalog:
        return None, None
    return catalog, schema if defaults[1] == schema else None
