"""The HTTP service."""

from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Any

from fastapi import APIRouter, FastAPI

from collector.api import lineage_events, problems, source_events, viewer
from collector.api.capacity import Capacity
from collector.api.gate import PREFIX, Gate
from collector.api.routes import (
    asking,
    editing,
    exporting,
    finding,
    health,
    operating,
    tagging,
    usage,
)
from collector.api.unknown_parameters import UnknownParameters
from collector.exchange.openlineage.receiving import Receiver
from collector.exchange.posted_events import PostedEvents
from collector.graph.explanations.explainer import Explainer
from collector.graph.permissions.access import Access
from collector.model.times import Clock, utc_now
from collector.settings.load import explanation_settings
from collector.settings.schema import Settings
from collector.store.store import Store


class _Service(FastAPI):
    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        schemas = description.setdefault("components", {}).setdefault("schemas", {})
        schemas["Problem"] = problems.SCHEMA
        return description


def create_app(
    store: Store,
    *,
    start_sync: Callable[[str], None] | None = None,
    routers: Sequence[APIRouter] = (),
    clock: Clock = utc_now,
    settings: Settings | None = None,
    access: Access | None = None,
) -> FastAPI:
    """`start_sync` queues a sync of the named source, or raises NotFound or Conflict.
    `routers` are served outside the API's prefix. With `access`, every request has it and needs
    no token: that is for an app which listens on no socket."""
    app = _Service(
        title="lineage-collector",
        summary="Table and column lineage, with the evidence for every edge.",
        version=metadata.version("lineage-collector"),
        # These pages would load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.store, app.state.clock, app.state.start_sync = store, clock, start_sync
    settings = settings or Settings()
    app.state.receiver = Receiver(store, settings, clock=clock)
    app.state.posted_events = PostedEvents(store, settings, clock)
    app.state.explainer = Explainer(explanation_settings(settings))
    app.add_middleware(UnknownParameters)
    app.state.capacity = Capacity(settings.server.memory_mb)
    app.add_middleware(
        Gate, store=store, server=settings.server, capacity=app.state.capacity, access=access
    )
    problems.answer_errors(app)
    for routes in (finding, asking, usage, tagging, exporting, editing, operating, lineage_events):
        app.include_router(routes.router, prefix=PREFIX, responses=problems.RESPONSES)
    app.include_router(source_events.router, prefix=PREFIX, responses=problems.RESPONSES)
    for router in (health.router, viewer.router, *routers):
        app.include_router(router)
    return app
