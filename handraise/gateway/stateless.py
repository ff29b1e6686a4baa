"""One request on HTTP under protocol 2026-07-28, which has no sessions, and where hanging up cancels."""

import asyncio
from collections.abc import AsyncIterator

from mcp.shared import inbound
from mcp.types import (
    HEADER_MISMATCH,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    PARSE_ERROR,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
    RequestId,
)
from pydantic import ValidationError
from pydantic_core import from_json
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Send

from handraise.gateway.connection import Connection
from handraise.gateway.messages import CANCELLED, NAMED_BY, OpenRequest, object_at

STOP_SECONDS = 2
"""How long an open request gets to end when the gateway stops."""
_KEEP_ALIVE_SECONDS = 15


async def exchange(connection: Connection, http: Request, body: bytes, send: Send) -> bool:
    """Returns whether the server answered with an error."""
    request = await _read(connection, http, body)
    if isinstance(request, Response):
        await request(http.scope, http.receive, send)
        return False
    messages = asyncio.Queue[JSONRPCMessage | None]()
    answering = connection.take(OpenRequest(request, messages.put))
    answering.add_done_callback(lambda _: messages.put_nowait(None))
    hanging_up = asyncio.ensure_future(http.receive())
    hanging_up.add_done_callback(lambda _: answering.cancel())
    try:
        first = await _first(messages)
        if isinstance(first, JSONRPCResponse | JSONRPCError):
            # For a request in good shape, the code for bad params is the server's own failure and no 400.
            code = first.error.code if isinstance(first, JSONRPCError) else INVALID_PARAMS
            response = _json(first, 200 if code == INVALID_PARAMS else inbound.ERROR_CODE_HTTP_STATUS.get(code, 200))
        else:
            response = EventSourceResponse(
                _events(first, messages),
                headers={"Cache-Control": "no-cache, no-transform"},
                ping=_KEEP_ALIVE_SECONDS,
                shutdown_grace_period=STOP_SECONDS,
            )
        await response(http.scope, http.receive, send)
        return isinstance(first, JSONRPCError)
    finally:
        hanging_up.cancel()


async def _read(connection: Connection, http: Request, body: bytes) -> JSONRPCRequest | Response:
    """The request, or the response to what is not one."""
    if http.method != "POST":
        return Response(status_code=405, headers={"Allow": "POST"})
    try:
        decoded = from_json(body)
        if "id" not in object_at(decoded):
            note = JSONRPCNotification.model_validate(decoded)
            if note.method != CANCELLED:  # It could name another client's request.
                await connection.pass_on(note)
            return Response(status_code=202)
        request = JSONRPCRequest.model_validate(decoded)
    except ValidationError:
        return _refusal(None, INVALID_REQUEST, "The body must be one JSON-RPC request or notification.")
    except ValueError:
        return _refusal(None, PARSE_ERROR, "The body is not JSON.")
    if twice := inbound.find_duplicated_routing_header(http.headers.items()):
        return _refusal(request.id, HEADER_MISMATCH, f"The header {twice} appears more than once.")
    verdict: object = inbound.classify_inbound_request(
        decoded, headers=http.headers, name_param=NAMED_BY.get(request.method)
    )
    if isinstance(verdict, inbound.InboundModernRoute) and request.method == "tools/call":
        schema = await connection.input_schema(request.params or {})
        verdict = inbound.validate_mcp_param_headers(schema, object_at(request.params, "arguments"), http.headers)
    if isinstance(verdict, inbound.InboundLadderRejection):
        return _refusal(request.id, verdict.code, verdict.message, verdict.data)
    if request.method == "initialize":  # It would turn a connection that others share to an earlier protocol.
        return _refusal(request.id, METHOD_NOT_FOUND, "This protocol has no handshake.")
    return request


def _refusal(id: RequestId | None, code: int, text: str, data: object = None) -> Response:
    error = ErrorData(code=code, message=text, **({} if data is None else {"data": data}))
    return _json(JSONRPCError(jsonrpc="2.0", id=id, error=error), inbound.ERROR_CODE_HTTP_STATUS.get(code, 400))


def _text(message: JSONRPCMessage) -> str:
    return message.model_dump_json(by_alias=True, exclude_unset=True)


def _json(message: JSONRPCMessage, status: int) -> Response:
    return Response(_text(message), status, media_type="application/json")


async def _first(messages: asyncio.Queue[JSONRPCMessage | None]) -> JSONRPCMessage | ServerSentEvent | None:
    """A comment if nothing comes for a while, which opens a stream that can be kept alive. None at the end."""
    try:
        return await asyncio.wait_for(messages.get(), _KEEP_ALIVE_SECONDS)
    except TimeoutError:
        return ServerSentEvent(comment="waiting")


async def _events(
    message: JSONRPCMessage | ServerSentEvent | None, messages: asyncio.Queue[JSONRPCMessage | None]
) -> AsyncIterator[ServerSentEvent]:
    while message is not None:
        yield message if isinstance(message, ServerSentEvent) else ServerSentEvent(_text(message), event="message")
        message = await messages.get()
