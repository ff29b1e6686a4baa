"""From credentials to an identity, and the roles that routes require."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer

from handraise.api.needs import TheBackend
from handraise.backend import Backend
from handraise.core.errors import Forbidden, Unauthenticated
from handraise.core.identity import Identity, Role
from handraise.store import tokens

_bearer = HTTPBearer(auto_error=False, description="From `handraise token create`.")


async def identify(request: Request, backend: Backend) -> Identity:
    credentials = await _bearer(request)
    if credentials is None:
        raise Unauthenticated("Send a token as `Authorization: Bearer TOKEN`. `handraise token create` makes one.")
    async with backend.store.read() as db:
        token = await tokens.find(db, credentials.credentials)
    if token is None or token.revoked_at is not None:
        raise Unauthenticated("This token is unknown or was revoked. `handraise token create` makes a new one.")
    return Identity(name=token.name, role=token.role, groups=token.groups)


async def _anyone(request: Request, backend: TheBackend, _: Annotated[object, Security(_bearer)]) -> Identity:
    return await identify(request, backend)


Anyone = Annotated[Identity, Depends(_anyone)]


def _with_role(role: Role) -> Callable[[Identity], Awaitable[Identity]]:
    async def check(who: Anyone) -> Identity:
        if not who.has(role):
            raise Forbidden(f"This needs the {role} role, and {who.name} has the {who.role} role.")
        return who

    return check


Caller = Annotated[Identity, Depends(_with_role("caller"))]
Reviewer = Annotated[Identity, Depends(_with_role("reviewer"))]
Admin = Annotated[Identity, Depends(_with_role("admin"))]
