"""Settings for the whole process, which only its entry point may make."""

import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from structlog.typing import EventDict

_COLLECT_AFTER_OBJECTS = 500_000
_HAS_REPORT = "has_report"


def prepare_process() -> None:
    prepare_silent_process()
    _configure_logs()


def prepare_silent_process() -> None:
    """Enough for a process that writes no log, which is spared importing the library for it."""
    # Imports and syncs make many small objects and few cycles, so the default pace is a waste.
    gc.set_threshold(_COLLECT_AFTER_OBJECTS)
    # Libraries quote SQL and URLs in their own logs, which may hold literals and credentials.
    logging.getLogger().addHandler(logging.NullHandler())


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """For a process that only syncs. Its parse cache holds millions of objects and no cycle."""
    before = gc.get_threshold()
    gc.set_threshold(10 * _COLLECT_AFTER_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def printing_a_report() -> AbstractContextManager[None]:
    """Within it only warnings are logged, unless LINEAGE_LOG asks: the report tells the rest."""
    import structlog

    return structlog.contextvars.bound_contextvars(**{_HAS_REPORT: True})


def _unless_reported(_: object, level: str, event: "EventDict") -> "EventDict":
    import structlog

    if event.pop(_HAS_REPORT, False) and level != "warning" and not os.environ.get("LINEAGE_LOG"):
        raise structlog.DropEvent
    return event


def _configure_logs() -> None:
    """To standard error: JSON lines, or plain text on a terminal."""
    import structlog

    level = logging.getLevelNamesMapping().get(os.environ.get("LINEAGE_LOG", "").upper())
    renderer: structlog.typing.Processor
    if sys.stderr.isatty():
        # The progress bar speaks for routine work.
        renderer, level = structlog.dev.ConsoleRenderer(colors=False), level or logging.WARNING
    else:
        renderer, level = structlog.processors.JSONRenderer(), level or logging.INFO
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            _unless_reported,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", utc=True),
            structlog.processors.format_exc_info,
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )
