"""The gateway on streamable HTTP, at /mcp. Each request brings a caller's token, and its calls are made with that."""

import asyncio
import dataclasses
import time
import uuid
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from urllib.parse import urlsplit

from mcp.server.streamable_http import MCP_SESSION_ID_HEADER, StreamableHTTPServerTransport
from mcp.server.transport_security import DEFAULT_MAX_REQUEST_BODY_SIZE, RequestBodyLimitMiddleware
from mcp.shared.inbound import MCP_METHOD_HEADER, MCP_PROTOCOL_VERSION_HEADER
from mcp.types import INTERNAL_ERROR, INVALID_REQUEST
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from handraise.client import Client
from handraise.client.transport import LOOPBACK, log
from handraise.core.errors import ConfigError, Forbidden, HandraiseError, NotFound, Unauthenticated, Unavailable
from handraise.gateway.connection import DROPPED, Connection, connected, sender
from handraise.gateway.link import Caller, Gateway
from handraise.gateway.messages import object_at
from handraise.gateway.stateless import exchange
from handraise.hosts.coding.conversations import new_conversation

IDLE_SECONDS = 30 * 60
MAX_CONNECTIONS = 100
"""Each has a server of its own, which may be a process."""
_SEND_A_TOKEN = "Send a caller's token as `Authorization: Bearer TOKEN`. `handraise token create` makes one."


@dataclasses.dataclass
class _Client:
    """A session, or all that one token sends under a protocol that has no sessions."""

    caller: Caller
    transport: StreamableHTTPServerTransport | None
    connection: Connection
    end: asyncio.Event
    requests: int = 0
    seen: float = dataclasses.field(default_factory=time.monotonic)

    @property
    def idle_for(self) -> float:
        return 0 if self.requests or self.connection.is_busy else time.monotonic() - self.seen

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self.requests += 1
        try:
            yield
        finally:
            self.requests, self.seen = self.requests - 1, time.monotonic()


class HttpGateway:
    """An ASGI app. Call `close` when it has stopped."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._clients: dict[object, _Client] = {}
        self._admitted: set[str] = set()
        self._running: set[asyncio.Task[None]] = set()
        self._opening = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await RequestBodyLimitMiddleware(self._handle, DEFAULT_MAX_REQUEST_BODY_SIZE)(scope, receive, send)

    async def _handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            await self._route(request, send)
        except ClientDisconnect:
            return
        except HandraiseError as error:
            await _refusal(error.status, error.message)(scope, receive, send)

    async def _route(self, request: Request, send: Send) -> None:
        if request.url.path.rstrip("/") != "/mcp":
            raise NotFound("The gateway is at /mcp.")
        if (origin := request.headers.get("origin")) and _host(origin) not in LOOPBACK:
            raise Forbidden("A web page cannot use this gateway.")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (token := token.strip()):
            raise Unauthenticated(_SEND_A_TOKEN)
        body = await request.body()
        try:
            await self._admit(token)
        except Unavailable:
            # The call will be refused in words that its model can read, unless the service is back and checks it.
            if token not in self._admitted or _method(body) != "tools/call":
                raise
        caller = Caller(token, request.query_params.get("conversation") or self._gateway.conversation)
        if request.headers.get(MCP_PROTOCOL_VERSION_HEADER) not in (None, *HANDSHAKE_PROTOCOL_VERSIONS):
            await self._without_session(request, body, caller, send)
        elif id := request.headers.get(MCP_SESSION_ID_HEADER):
            if (client := self._clients.get(id)) is None or client.caller.token != token:
                raise NotFound("Session not found")
            await self._in_session(client, request, body, send)
        elif request.method == "POST" and _method(body) == "initialize":
            transport = StreamableHTTPServerTransport(uuid.uuid4().hex)
            caller = dataclasses.replace(caller, session=new_conversation())
            await self._in_session(await self._open(transport.mcp_session_id, caller, transport), request, body, send)
        else:
            refusal = _refusal(400, "Send `initialize` first, and then the session's id.")
            await refusal(request.scope, request.receive, send)

    async def _admit(self, token: str) -> None:
        """On every request, so that a revoked token stops at once."""
        service = self._gateway.service
        if not (token.isascii() and token.isprintable()):
            raise Unauthenticated(_SEND_A_TOKEN)
        if token in self._admitted:
            await (await service.client(token)).call("GET", "/me", patience=0)
            return
        async with Client(await service.url(), token, patience=0) as client:
            who = await client.call("GET", "/me")
            if who["role"] not in ("caller", "admin"):
                raise Forbidden(f"This needs the caller role, and {who['name']} has the {who['role']} role.")
            try:
                await service.rules(client)
            except NotFound:
                raise Forbidden(f"{who['name']} has no agent {await service.agent()!r}.") from None
        self._admitted.add(token)

    async def _without_session(self, request: Request, body: bytes, caller: Caller, send: Send) -> None:
        key = (caller.token, caller.conversation)
        async with self._opening:
            client = self._clients.get(key) or await self._open(key, caller, None)
        with client.in_use():
            is_refused = await exchange(client.connection, request, body, send)
        # The server speaks an earlier protocol, and the client will come back with a handshake.
        if request.headers.get(MCP_METHOD_HEADER) == "server/discover" and is_refused and client.idle_for:
            self._end(key)

    async def _in_session(self, client: _Client, request: Request, body: bytes, send: Send) -> None:
        transport = client.transport
        assert transport is not None
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        async def watch(message: Message) -> None:
            if message.get("status", 0) >= 400 and MCP_SESSION_ID_HEADER not in request.headers:
                self._end(transport.mcp_session_id)
            await send(message)

        dropped = request.scope[DROPPED] = asyncio.get_running_loop().create_future()
        try:
            with client.in_use():
                await transport.handle_request(request.scope, receive, watch)
        finally:
            dropped.set_result(None)

    async def _open(self, key: object, caller: Caller, transport: StreamableHTTPServerTransport | None) -> _Client:
        if len(self._clients) >= MAX_CONNECTIONS:  # Many clients never end their sessions.
            idlest = max(self._clients, key=lambda other: self._clients[other].idle_for)
            if self._clients[idlest].idle_for < 60:
                raise Unavailable(f"The gateway already has {MAX_CONNECTIONS} clients at work.")
            self._end(idlest)
        opened: asyncio.Future[_Client] = asyncio.get_running_loop().create_future()
        self._running.add(task := asyncio.create_task(self._run(key, caller, transport, opened)))
        task.add_done_callback(self._running.discard)
        return await asyncio.shield(opened)

    async def _run(
        self,
        key: object,
        caller: Caller,
        transport: StreamableHTTPServerTransport | None,
        opened: asyncio.Future[_Client],
    ) -> None:
        """A task of its own, since the SDK's streams must be opened and closed in one."""
        try:
            async with AsyncExitStack() as stack:
                streams = await stack.enter_async_context(transport.connect()) if transport else None
                if transport:
                    stack.push_async_callback(transport.terminate)
                link = connected(self._gateway, caller, sender(streams[1]) if streams else None)
                connection = await stack.enter_async_context(link)
                client = self._clients[key] = _Client(caller, transport, connection, asyncio.Event())
                serving = asyncio.create_task(connection.serve(*streams) if streams else connection.until_server_ends())
                serving.add_done_callback(lambda _: client.end.set())
                opened.set_result(client)
                while not client.end.is_set() and (left := IDLE_SECONDS - client.idle_for) > 0:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(client.end.wait(), left)
                if self._clients.get(key) is client:
                    del self._clients[key]
                serving.cancel()
        except* ConfigError as group:
            log.error("%s", group.exceptions[0])
        finally:
            if not opened.done():
                opened.set_exception(Unavailable("The server cannot be started. The gateway's log has the cause."))

    def _end(self, key: object) -> None:
        if client := self._clients.pop(key, None):
            client.end.set()

    async def close(self) -> None:
        for key in list(self._clients):
            self._end(key)
        await asyncio.gather(*self._running, return_exceptions=True)


def _refusal(status: int, text: str) -> JSONResponse:
    error = {"code": INTERNAL_ERROR if status >= 500 else INVALID_REQUEST, "message": text}
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, status, headers)


def _host(origin: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(origin).hostname
    return None


def _method(body: bytes) -> object:
    with suppress(ValueError):
        return object_at(from_json(body)).get("method")
    return None
