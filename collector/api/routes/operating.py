"""Sources, syncs and tokens."""

from typing import Any, cast

from fastapi import APIRouter, Request

from collector.api.bodies import SourceSwitch, TokenRequest
from collector.api.callers import Admin, Member
from collector.api.gate import LOCAL
from collector.api.parameters import Cursor, Id, OptionalId, Paged, PageLimit, Text
from collector.graph.errors import Conflict
from collector.graph.permissions import tokens
from collector.graph.questions import sources
from collector.graph.replies.lineage import Page
from collector.graph.replies.records import Identity, NewToken, Source, Sync, SyncProblem, Token

router = APIRouter(tags=["Operate"])


@router.get("/me")
async def get_identity(caller: Member) -> Identity:
    """The caller's role and patterns."""
    access = caller.access
    return {
        "name": access.who,
        "role": cast(Any, access.role.value),
        "patterns": list(access.patterns),
        "open": access is LOCAL,
    }


@router.get("/sources")
def list_sources(caller: Member) -> Page[Source]:
    """Each source's lag, last sync and next run."""
    with caller.asking() as tx:
        return {"items": sources.list_sources(tx), "next": None}


@router.patch("/sources/{name}")
def switch_source(caller: Admin, name: str, body: SourceSwitch) -> Source:
    """Switch a source's collection on or off."""
    with caller.changing() as tx:
        return sources.switch_source(tx, name, body.enabled)


@router.post("/sources/{name}/sync", status_code=202)
def start_sync(request: Request, caller: Admin, name: str) -> dict[str, str]:
    """Start a sync. Follow it in `/syncs`."""
    if request.app.state.start_sync is None:
        raise Conflict("this server does not collect; start it with `lineage run`")
    with caller.asking() as tx:
        if any(row.name == name and not row.enabled for row in sources.collecting_sources(tx)):
            raise Conflict(f"source {name} is switched off")
    request.app.state.start_sync(name)
    with caller.changing() as tx:
        tx.record("sync_started", name)
    return {"source": name, "status": "queued"}


@router.get("/syncs")
def list_syncs(
    caller: Member, source: Text = None, limit: PageLimit = 100, cursor: Cursor = None
) -> Page[Sync]:
    """Syncs with their reports, newest first."""
    with caller.asking() as tx:
        return sources.list_syncs(tx, source, int(cursor) if cursor else None, limit)


@router.get("/syncs/{id}")
def get_sync(caller: Member, id: Id) -> Sync:
    """One sync's report."""
    with caller.asking() as tx:
        return sources.find_sync(tx, id)


@router.get("/problems")
def list_problems(
    caller: Member,
    paging: Paged,
    sync: OptionalId = None,
    source: Text = None,
    code: Text = None,
    mended: bool = False,
) -> Page[SyncProblem]:
    """What syncs could not understand and has not been mended, with an example and a remedy."""
    with caller.asking() as tx:
        return sources.list_problems(tx, sync, source, code, paging, mended=mended)


@router.get("/tokens")
def list_tokens(caller: Admin) -> Page[Token]:
    """Every token, revoked ones too. Their secrets are not kept."""
    with caller.asking() as tx:
        return {"items": tokens.list_tokens(tx), "next": None}


@router.post("/tokens", status_code=201)
def create_token(caller: Admin, body: TokenRequest) -> NewToken:
    """Create a token. The first one closes the API to callers without one, for good."""
    with caller.changing() as tx:
        return tokens.create_token(tx, body.role, body.name, body.patterns)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(caller: Admin, id: Id) -> None:
    """Revoke a token, with effect from its next request."""
    with caller.changing() as tx:
        tokens.revoke_token(tx, id)
