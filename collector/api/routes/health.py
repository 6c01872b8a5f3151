"""Probes."""

from fastapi import APIRouter, Request

from collector.api.problems import RESPONSES
from collector.store.admin.tokens import any_token

router = APIRouter(tags=["Health"])


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@router.get("/readyz", responses={503: RESPONSES["503"]})
def readiness(request: Request) -> dict[str, str]:
    """The store answers."""
    with request.app.state.store.asking() as db:
        any_token(db)
    return {"status": "ok"}
