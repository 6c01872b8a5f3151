"""Route parameters that demand a role, and give the caller's way into the store."""

from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from collector.graph.permissions.access import Role
from collector.graph.permissions.transaction import Caller

# The gate has checked the token; this only puts it in the API's description.
_BEARER = HTTPBearer(auto_error=False, description="From `lineage token create`.")


def _with_role(role: Role) -> Any:
    async def caller(request: Request, _: Annotated[object, Depends(_BEARER)]) -> Caller:
        request.state.access.require(role)
        return Caller(request.app.state.store, request.state.access, request.app.state.clock)

    return Depends(caller)


Member = Annotated[Caller, _with_role(Role.MEMBER)]
Manager = Annotated[Caller, _with_role(Role.MANAGER)]
Admin = Annotated[Caller, _with_role(Role.ADMIN)]
