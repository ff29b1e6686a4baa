"""The inbox's MCP server, at /mcp."""

import asyncio
import functools
from typing import TYPE_CHECKING

from fastapi import FastAPI, Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from handraise.api.auth import identify
from handraise.core.errors import Forbidden, Unauthenticated

if TYPE_CHECKING:
    from handraise.inbox.http import HttpServer


@functools.cache
def _server() -> "HttpServer":
    # The SDK takes about a second to import, which a service that nobody reaches this way need not pay.
    from handraise.inbox.http import HttpServer

    return HttpServer()


class _Endpoint:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        # Never a cookie: with no credentials that a browser sends by itself, no other site can call this.
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Unauthenticated(
                "Send a caller's token as `Authorization: Bearer TOKEN`. `handraise token create` makes one."
            )
        who = await identify(request, await request.app.state.backend())
        if not who.has("caller"):
            raise Forbidden(f"This needs the caller role, and {who.name} has the {who.role} role.")
        await (await asyncio.to_thread(_server)).handle(request, token, send)


def serve_mcp(app: FastAPI) -> None:
    """Needs no lifespan, since a mounted app gets none."""
    app.router.routes.append(Route("/mcp", _Endpoint(), include_in_schema=False))
