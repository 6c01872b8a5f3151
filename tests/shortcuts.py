"""Work that would give the same result in every test, and that the quick tests do only once.

The slow tests take none of these shortcuts.
"""

import sys
from functools import cache, partialmethod
from importlib import metadata

from sqlalchemy import create_engine

from collector.store import store
from collector.sync import sources
from collector.workers.workers import Workers
from tests.harness import workers

_entry_points = metadata.entry_points
_dialects, _compiled_queries = {}, {}


def take_shortcuts(patch, test):
    for module in (metadata, sources):
        patch.setattr(module, "entry_points", _known_entry_points)
    patch.setattr(Workers, "configured", _sharing_workers(Workers.configured))
    if test.path.parent.name != "store":
        # No test cuts the power, so none need wait for the disk.
        patch.setattr(store.Store, "writing", partialmethod(store.Store.writing, repeatable=True))
        patch.setattr(store, "create_engine", _engine_with_known_queries)


def _known_entry_points(**selection):
    """Finding them reads a file of every installed package."""
    return _entry_points_on(tuple(sys.path), **selection)


@cache
def _entry_points_on(_path, **selection):
    return _entry_points(**selection)


def _sharing_workers(configured):
    """A test that sets its own limits gets its own workers."""

    def shared(parsing, **options):
        has_limits = parsing.model_fields_set - {"workers"}
        return configured(parsing, **options) if has_limits else workers()

    return shared


def _engine_with_known_queries(url, **options):
    """Each command opens the store anew, and would compile and prepare every query again."""
    if not str(url).startswith("sqlite"):
        return create_engine(url, **options)
    if "connect_args" in options:
        options["connect_args"] |= {"cached_statements": 2000}
        options["pool_use_lifo"] = True
    engine = create_engine(url, execution_options={"compiled_cache": _compiled_queries}, **options)
    # A compiled query is found only by the dialect object that compiled it.
    engine.dialect = _dialects.setdefault(engine.name, engine.dialect)
    return engine
