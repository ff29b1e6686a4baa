"""The server over HTTP. It keeps nothing between requests, so any API process can answer any of them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar

import httpx2
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.inbound import MCP_PROTOCOL_VERSION_HEADER
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message, Send

from handraise.client import Client
from handraise.hosts.coding.conversations import new_conversation
from handraise.inbox.server import build_server
from handraise.inbox.transport import Access, Surroundings, is_ours


class _InProcess(Client):
    """A client of the app that is serving `request`, wherever that is mounted and whatever stands before it."""

    def __init__(self, request: Request, token: str) -> None:
        root = request.scope.get("root_path", "")
        super().__init__(str(request.url.replace(path=root, query="")), token, patience=0)
        transport = httpx2.ASGITransport(request.app, raise_app_exceptions=False, root_path=root)
        self._http = httpx2.AsyncClient(base_url=f"{self.url}/v1", transport=transport, trust_env=False)


_current: ContextVar[tuple[Request, str]] = ContextVar("current")
"""The request that is being answered, and its token."""


def _session(request: Request) -> str | None:
    session = request.headers.get(MCP_SESSION_ID_HEADER, "")
    return session if is_ours(session) else None


class _HttpTransport:
    @asynccontextmanager
    async def access(self) -> AsyncIterator[Access]:
        """Never a person's: whoever holds this token is the one who assigned the tasks."""
        async with _InProcess(*_current.get()) as client:
            yield Access(client)

    def surroundings(self) -> Surroundings:
        request, _ = _current.get()
        given = request.query_params
        return Surroundings(given.get("conversation") or None, given.get("project") or None, _session(request))

    def entered(self, conversation: str) -> None:
        """Only the client knows when it is done: it then sends DELETE."""


class HttpServer:
    def __init__(self) -> None:
        server = build_server(_HttpTransport())
        server.streamable_http_app()  # The SDK's one public way to its protocol server.
        self._protocol = server.session_manager.app

    async def handle(self, request: Request, token: str, send: Send) -> None:
        """Answer a request whose token has been checked."""
        if request.method == "DELETE" and (session := _session(request)):
            async with _InProcess(request, token) as client:
                await client.end_conversation(session)
            return await Response(status_code=204)(request.scope, request.receive, send)

        async def with_session(message: Message) -> None:
            # Only the older protocol's handshake comes without a version. Its client repeats this id from then on.
            if message["type"] == "http.response.start" and MCP_PROTOCOL_VERSION_HEADER not in request.headers:
                MutableHeaders(scope=message)[MCP_SESSION_ID_HEADER] = _session(request) or new_conversation()
            await send(message)

        # A manager for each request, because one that lasts would need the app's lifespan.
        manager = StreamableHTTPSessionManager(
            self._protocol, json_response=True, stateless=True, json_cancel_on_disconnect=True
        )
        before = _current.set((request, token))
        try:
            async with manager.run():
                await manager.handle_request(request.scope, request.receive, with_session)
        finally:
            _current.reset(before)
