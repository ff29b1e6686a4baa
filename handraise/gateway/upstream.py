"""The guarded server: starting or reaching it, and matching its responses to our requests."""

import asyncio
import os
import sys
import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import inbound
from mcp.shared.exceptions import SessionNotFoundError
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp.types import (
    CONNECTION_CLOSED,
    INTERNAL_ERROR,
    PARSE_ERROR,
    PROTOCOL_VERSION_META_KEY,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)

from handraise.client.transport import LOOPBACK, log
from handraise.core.errors import ConfigError
from handraise.gateway.messages import CANCELLED, NAMED_BY, Json, Reply, Send, envelope_of, notification

# The SDK's stand-in for an HTTP error that has no JSON-RPC in it, such as a proxy's 502.
_NOT_THE_SERVERS = (INTERNAL_ERROR, "Server returned an error response")


class Lost(Exception):
    """No response will come, so nobody knows what the server did with the request."""


@dataclass(frozen=True)
class Command:
    """A server that we start, on stdio."""

    words: tuple[str, ...]

    @property
    def identity(self) -> object:
        return [self.words, str(Path.cwd())]

    @asynccontextmanager
    async def streams(self, secrets: list[str]) -> AsyncIterator[Any]:
        # The client's config gives this process the variables that it used to give the server.
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.upper().startswith("HANDRAISE_") and not any(secret in value for secret in secrets)
        }
        server = StdioServerParameters(command=self.words[0], args=list(self.words[1:]), env=environment)
        try:
            async with stdio_client(server, sys.stderr) as streams:
                yield streams
        except OSError as error:
            raise ConfigError(f"The server {self.words[0]!r} cannot be started: {error.strerror}.") from None


@dataclass(frozen=True)
class Address:
    """A server on streamable HTTP. It gets these headers, and none of a client's."""

    url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def identity(self) -> object:
        return [self.url, dict(self.headers)]

    @asynccontextmanager
    async def streams(self, secrets: list[str]) -> AsyncIterator[Any]:
        if any(secret in value for secret in secrets for value in (self.url, *self.headers.values())):
            raise ConfigError("--url or --header holds a token of handraise's, which the server must never get.")
        is_local = httpx2.URL(self.url).host in LOOPBACK
        async with (
            httpx2.AsyncClient(
                headers=dict(self.headers),
                timeout=httpx2.Timeout(30, read=None),
                limits=httpx2.Limits(max_connections=None),
                trust_env=not is_local,
                event_hooks={"response": [_tell_of_refusal]},
            ) as http,
            streamable_http_client(
                self.url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams


async def _tell_of_refusal(response: httpx2.Response) -> None:
    """The SDK passes on no status, and this one has a remedy."""
    if response.status_code in (401, 403):
        log.warning("The server answered %d. Give the gateway a key for it with --header.", response.status_code)


Server = Command | Address


class Upstream:
    def __init__(self, streams: Any) -> None:
        self._read, self._write = streams
        self._waiting: dict[object, asyncio.Future[Reply]] = {}
        self._version: object = None
        """What the handshake settled on."""
        self._shaking_hands = asyncio.Lock()
        self._cancelling: set[asyncio.Task[None]] = set()
        self.is_over = False

    async def listen(self, pass_on: Send) -> None:
        """Until the server ends. Its requests and notifications are passed on in order, before any later response."""
        try:
            async for item in self._read:
                if isinstance(item, Exception):
                    continue
                if isinstance(item.message, JSONRPCRequest | JSONRPCNotification):
                    await pass_on(item.message)
                    continue
                self._settle(item.message, item.metadata)
                if getattr(item.metadata, "error_type", None) is SessionNotFoundError:
                    return
        except anyio.ClosedResourceError:
            return
        finally:
            self.is_over = True
            for waiting in self._waiting.values():
                if not waiting.done():
                    waiting.set_exception(Lost("The server has stopped."))

    def _settle(self, message: JSONRPCResponse | JSONRPCError, metadata: object) -> None:
        if (waiting := self._waiting.get(message.id)) is None or waiting.done():
            return
        if isinstance(message, JSONRPCResponse):
            waiting.set_result(message.result)
            return
        error = message.error
        # Only the transport can set metadata, so a server's own error with this code is not taken for a broken line.
        is_broken = error.code == CONNECTION_CLOSED and metadata is not None
        if is_broken or error.code == PARSE_ERROR or (error.code, error.message) == _NOT_THE_SERVERS:
            waiting.set_exception(Lost(f"The server gave no answer ({error.message})."))
        else:
            waiting.set_result(error)

    async def ask(self, method: str, params: Json, *, id: str | None = None, schema: object = None) -> Reply:
        """Raises `Lost`. Cancelling this cancels the request at the server. `schema` is that of a tool's input."""
        id = id or uuid.uuid4().hex
        request = JSONRPCRequest(jsonrpc="2.0", id=id, method=method, **({"params": params} if params else {}))
        if self.is_over:
            raise Lost("The server has stopped.")
        waiting = self._waiting[id] = asyncio.Future[Reply]()
        try:
            if method != "initialize":
                await self.tell(request, schema)
                return await waiting
            async with self._shaking_hands:  # On HTTP, what follows needs the session that the response names.
                await self._send(request, {})
                reply = await waiting
                self._version = None if isinstance(reply, ErrorData) else reply.get("protocolVersion")
                return reply
        except asyncio.CancelledError as cancel:
            if method != "initialize":
                said = {"requestId": id} | ({"reason": cancel.args[0]} if cancel.args else {})
                self._cancelling.add(task := asyncio.create_task(self.tell(notification(CANCELLED, said))))
                task.add_done_callback(self._cancelling.discard)
            raise
        finally:
            del self._waiting[id]

    async def tell(self, message: JSONRPCMessage, schema: object = None) -> None:
        if isinstance(message, JSONRPCRequest | JSONRPCNotification):
            async with self._shaking_hands:
                pass
        await self._send(message, self._headers(message, schema))

    async def _send(self, message: JSONRPCMessage, headers: dict[str, str]) -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):  # `listen` ends too, and says so.
            await self._write.send(SessionMessage(message, ClientMessageMetadata(headers=headers)))

    def _headers(self, message: JSONRPCMessage, schema: object) -> dict[str, str]:
        """Made from the message, so that they agree with arguments that a person has edited."""
        params = getattr(message, "params", None) or {}
        version = envelope_of(params).get(PROTOCOL_VERSION_META_KEY)
        if not (isinstance(version, str) and isinstance(message, JSONRPCRequest | JSONRPCNotification)):
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: self._version} if isinstance(self._version, str) else {}
        said = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: message.method}
        if isinstance(name := params.get(NAMED_BY.get(message.method, "")), str):
            said[inbound.MCP_NAME_HEADER] = name
        mirrored = inbound.mcp_param_headers(inbound.x_mcp_header_map(schema), params.get("arguments") or {})
        return {name: inbound.encode_header_value(value) for name, value in said.items()} | mirrored
