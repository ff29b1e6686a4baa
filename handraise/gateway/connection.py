"""One client's connection to one server. A `tools/call` is guarded, and every other message passes as it is."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY
from mcp.types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    LOG_LEVEL_META_KEY,
    METHOD_NOT_FOUND,
    PROTOCOL_VERSION_META_KEY,
    ErrorData,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    RequestId,
)

from handraise.client.transport import log
from handraise.core.errors import HandraiseError
from handraise.gateway import tasks, waiting
from handraise.gateway.call import ToolCall
from handraise.gateway.link import Caller, Gateway, Link
from handraise.gateway.messages import (
    CANCELLED,
    PROGRESS,
    Json,
    OpenRequest,
    Reply,
    Send,
    envelope_of,
    object_at,
    response,
)
from handraise.gateway.tools import Tools, unmatched
from handraise.gateway.upstream import Lost, Upstream

DROPPED = "handraise.dropped"
"""In the ASGI scope of a request on HTTP: a future that is done once its stream has ended."""
_GRACE = 2.0


class Connection:
    def __init__(self, link: Link, unrelated: Send | None) -> None:
        """`unrelated` takes what the server sends outside any request, if the client has a channel for that."""
        self.link, self._unrelated = link, unrelated
        self._tasks = tasks.Tasks(link)
        self._open: dict[OpenRequest, asyncio.Task[None]] = {}
        self._has_tasks = False
        """The client said so in its handshake."""
        self._checking: asyncio.Task[None] | None = None
        self.listening = asyncio.create_task(link.upstream.listen(self._from_server))
        """Done when the server has ended."""

    @property
    def is_busy(self) -> bool:
        return bool(self._open or self.link.work)

    def take(self, asked: OpenRequest) -> asyncio.Task[None]:
        """Answer a request through its `send`. Cancelling what this returns cancels the request."""
        asked.shares_token = asked.token is not None and any(other.token == asked.token for other in self._open)
        self._open[asked] = answering = asyncio.create_task(self._respond(asked))
        answering.add_done_callback(lambda _: self._open.pop(asked))
        return answering

    async def _respond(self, asked: OpenRequest) -> None:
        try:
            reply = await self._answer(asked)
        except Lost as error:
            reply = ErrorData(code=INTERNAL_ERROR, message=str(error))
        except Exception:
            log.exception("The gateway failed on a request.")
            reply = ErrorData(code=INTERNAL_ERROR, message="The gateway failed on this request. Its log has the cause.")
        await asked.send(response(asked.request.id, reply))

    async def _answer(self, asked: OpenRequest) -> Reply:
        method, params = asked.request.method, asked.params
        if method == "tools/call":
            return await self._call(asked)
        if method in tasks.METHODS and self._tasks.knows(params):
            return await self._tasks.answer(asked)
        reply = await self.link.upstream.ask(method, params, id=asked.alias)
        if isinstance(reply, ErrorData):
            # A client that can have tasks from us must not hear from the server that there are none.
            is_offered = method in tasks.METHODS and (self._has_tasks or bool(envelope_of(params)))
            return tasks.no_such_task(method, params) if is_offered and reply.code == METHOD_NOT_FOUND else reply
        if object_at(reply, "_meta").get(SUBSCRIPTION_ID_META_KEY) == asked.alias:
            reply["_meta"][SUBSCRIPTION_ID_META_KEY] = asked.request.id
        if method in ("initialize", "server/discover", "tools/list"):
            self.link.tools.learn(reply)
        if method == "initialize":
            is_asked_for = "tasks" in object_at(params, "capabilities")
            self._has_tasks = is_asked_for and reply.get("protocolVersion") == "2025-11-25"
            return tasks.with_capability(reply, params) if self._has_tasks else reply
        if method == "server/discover":
            if envelope_of(params).get(PROTOCOL_VERSION_META_KEY) in (reply.get("supportedVersions") or ()):
                self._check_rules(params)
            return tasks.with_capability(reply, params) if tasks.wants_task(params) else reply
        if method == "tools/list":
            self._check_rules(params)
            return tasks.with_task_support(reply) if self._has_tasks else reply
        return self._tasks.listed(reply, params) if method == "tasks/list" else reply

    async def _call(self, asked: OpenRequest) -> Reply:
        params, until = asked.params, time.monotonic() + self.link.gateway.wait
        if not isinstance(params.get("name"), str) or not isinstance(params.get("arguments"), dict | None):
            return ErrorData(code=INVALID_PARAMS, message="A call needs a tool's `name`, and `arguments` as an object.")
        call = ToolCall(self.link, params)
        await waiting.step_in_time(call)
        if tasks.wants_task(params):
            return await self._tasks.begin(call, asked)
        await waiting.until_outcome(call, asked, until)
        reply = await waiting.result(call, asked)
        if call.server_task:  # The client has no way to follow it.
            await call.record_unknown()
        return reply

    async def input_schema(self, params: Json) -> Json:
        """That of the tool which a call names."""
        with suppress(Lost):
            tool = await self.link.tools.last_seen(str(params.get("name")), envelope_of(params))
            return object_at(tool.listed, "inputSchema")
        return {}

    def _check_rules(self, params: Json | None) -> None:
        self._checking = self._checking or asyncio.create_task(report_unmatched(self.link, envelope_of(params)))

    async def pass_on(self, message: JSONRPCMessage) -> None:
        """A client's notification, or its response to one of the server's requests."""
        method = getattr(message, "method", None)
        if method == "tools/call":  # With no id it is a notification, which a careless server might still run.
            return
        await self.link.upstream.tell(message)
        if method == "notifications/initialized":
            self._check_rules(None)

    async def _from_server(self, message: JSONRPCMessage) -> None:
        assert isinstance(message, JSONRPCRequest | JSONRPCNotification)
        if message.params:
            message.params = self._tasks.renamed(message.params)
        asked = self._cause_of(message)
        if asked is None:
            if self._unrelated:
                await self._unrelated(message)
        elif message.method == PROGRESS:
            await asked.pass_progress(message.params or {})
        else:
            if SUBSCRIPTION_ID_META_KEY in (meta := object_at(message.params, "_meta")):
                meta[SUBSCRIPTION_ID_META_KEY] = asked.request.id
            elif message.method == CANCELLED and message.params:
                message.params["requestId"] = asked.request.id
            await asked.send(message)

    def _cause_of(self, message: JSONRPCRequest | JSONRPCNotification) -> OpenRequest | None:
        """The open request on whose stream a message of the server's belongs."""
        params, newest_first = message.params or {}, reversed(self._open)
        if message.method == PROGRESS:
            token = params.get("progressToken")
            return next((each for each in newest_first if each.token_at_server == token), None)
        about = params.get("requestId") if message.method == CANCELLED else None
        if about := about or object_at(params, "_meta").get(SUBSCRIPTION_ID_META_KEY):
            return next((each for each in newest_first if each.alias == about), None)
        if isinstance(message, JSONRPCRequest) or message.method == "notifications/message":
            # On stdio a server does not say which request these are for, and a client on HTTP may have no other stream.
            able = (each for each in newest_first if not envelope_of(each.params) or _wants_logs(each))
            return next(able, None)
        return None

    async def serve(self, read: Any, write: Any) -> None:
        """For a client with one stream each way. It returns when the client or the server has ended."""
        reading = asyncio.create_task(self._read(read, write))
        try:
            await asyncio.wait([reading, self.listening], return_when=asyncio.FIRST_COMPLETED)
        finally:
            reading.cancel()
        if not self.listening.done():
            # No tool starts now. But a client that has closed its input may still read, as at the end of a pipe.
            self._drop(lambda method: method in ("tools/call", "subscriptions/listen", *tasks.METHODS))
        await _wait_for(self._open.values(), 2 * _GRACE)

    def _drop(self, is_meant: Callable[[str], bool]) -> None:
        for asked, answering in self._open.items():
            if is_meant(asked.request.method):
                asked.dropped = True
                answering.cancel()

    async def until_server_ends(self) -> None:
        """Wait until the server has ended, and the client has heard what became of each request."""
        await asyncio.wait([self.listening])
        await _wait_for(self._open.values(), 2 * _GRACE)

    async def _read(self, read: Any, write: Any) -> None:
        with suppress(anyio.ClosedResourceError):
            async for item in read:
                message = getattr(item, "message", None)
                if isinstance(message, JSONRPCRequest):
                    self._take_from_stream(OpenRequest(message, sender(write, message.id)), item.metadata)
                elif isinstance(message, JSONRPCNotification) and message.method == CANCELLED:
                    self._cancel(message.params or {})
                elif message is not None:
                    self.link.begin(self.pass_on(message))  # A task, as each request is, which keeps their order.

    def _take_from_stream(self, asked: OpenRequest, metadata: object) -> None:
        answering = self.take(asked)
        if not isinstance(metadata, ServerMessageMetadata):
            return

        def drop(_: object) -> None:
            if not answering.cancelling():
                asked.dropped = True
                answering.cancel()

        def end_stream(_: object) -> None:
            if answering.cancelled() and metadata.on_request_unanswered:
                self.link.begin(_quietly(metadata.on_request_unanswered()))

        metadata.request_context.scope[DROPPED].add_done_callback(drop)
        answering.add_done_callback(end_stream)

    def _cancel(self, params: Json) -> None:
        reason = params.get("reason")
        for asked, answering in self._open.items():
            if asked.request.id == params.get("requestId"):
                answering.cancel(reason if isinstance(reason, str) else None)

    async def close(self) -> None:
        """A run has a moment to end, and is `unknown` if it does not."""
        self._drop(lambda _: True)
        if self._checking:
            self._checking.cancel()
        await _wait_for([*self._open.values(), *self.link.work], _GRACE)
        self.listening.cancel()
        await asyncio.wait([self.listening])
        await self._tasks.close()
        await _wait_for(self.link.work, _GRACE)


async def _wait_for(work: Collection[asyncio.Task[Any]], seconds: float) -> None:
    if work:
        await asyncio.wait(work, timeout=seconds)


@asynccontextmanager
async def connected(gateway: Gateway, caller: Caller, unrelated: Send | None = None) -> AsyncIterator[Connection]:
    """Start or reach the server, for one client."""
    async with gateway.server.streams([*gateway.service.secrets, *filter(None, [caller.token])]) as streams:
        upstream = Upstream(streams)
        connection = Connection(Link(gateway, caller, upstream, Tools(upstream)), unrelated)
        try:
            yield connection
        finally:
            await connection.close()


def sender(write: Any, related: RequestId | None = None) -> Send:
    async def send(message: JSONRPCMessage) -> None:
        await _quietly(write.send(SessionMessage(message, ServerMessageMetadata(related_request_id=related))))

    return send


async def _quietly(sending: Any) -> None:
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):  # The client has left.
        await sending


def _wants_logs(asked: OpenRequest) -> bool:
    return LOG_LEVEL_META_KEY in object_at(asked.params, "_meta") and asked.request.method != "subscriptions/listen"


async def report_unmatched(link: Link, envelope: Json) -> None:
    service, reported = link.gateway.service, link.gateway.reported
    with suppress(HandraiseError, Lost):  # The first call meets the same failure, and tells of it.
        names = await link.tools.names(envelope)
        for sentence in unmatched(await service.rules(await service.client(link.caller.token)), names):
            if sentence not in reported:
                reported.add(sentence)
                log.warning("%s", sentence)
