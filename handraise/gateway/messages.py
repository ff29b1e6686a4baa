"""A client's request while it is open, and the replies that the gateway words itself."""

import json
import math
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from mcp.shared.inbound import NAME_BEARING_METHODS
from mcp.types import (
    CLIENT_CAPABILITIES_META_KEY,
    CLIENT_INFO_META_KEY,
    PROTOCOL_VERSION_META_KEY,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
    RequestId,
)

Json = dict[str, Any]
Reply = Json | ErrorData
Send = Callable[[JSONRPCMessage], Awaitable[None]]

CANCELLED, PROGRESS = "notifications/cancelled", "notifications/progress"
NAMED_BY = {**NAME_BEARING_METHODS, **dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId")}
"""For each method, the parameter that HTTP repeats in the header `Mcp-Name`."""
_ENVELOPE = (PROTOCOL_VERSION_META_KEY, CLIENT_CAPABILITIES_META_KEY, CLIENT_INFO_META_KEY)
_STEP = 2**-20


def object_at(value: object, *keys: str) -> Json:
    """The object at these keys, or an empty one. Neither side's JSON can be relied on to have its shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def list_at(value: Json, key: str) -> list[Any]:
    found = value.get(key)
    return found if isinstance(found, list) else []


def envelope_of(params: Json | None) -> Json:
    """What each request says of its client from protocol 2026-07-28 on. It is empty where a handshake said that."""
    meta = object_at(params, "_meta")
    return {key: meta[key] for key in _ENVELOPE if key in meta} if PROTOCOL_VERSION_META_KEY in meta else {}


def notification(method: str, params: Json) -> JSONRPCNotification:
    return JSONRPCNotification(jsonrpc="2.0", method=method, params=params)


def response(id: RequestId, reply: Reply) -> JSONRPCResponse | JSONRPCError:
    if isinstance(reply, ErrorData):
        return JSONRPCError(jsonrpc="2.0", id=id, error=reply)
    return JSONRPCResponse(jsonrpc="2.0", id=id, result=reply)


def complete(result: Json, params: Json) -> Json:
    """A result of our own, in the protocol of the request with these `params`."""
    return {"resultType": "complete"} | result if envelope_of(params) else result


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def text_of(result: Json) -> str:
    texts = [object_at(block).get("text") for block in list_at(result, "content")]
    return "\n".join(text for text in texts if isinstance(text, str)) or json.dumps(result)


def no_result(text: str, params: Json) -> Json:
    """Tells the model why a tool gave no result. Only an error may leave out what the tool's output schema asks for."""
    return complete({"content": [text_block(text)], "isError": True}, params)


@dataclass(eq=False)
class OpenRequest:
    request: JSONRPCRequest
    send: Send
    """For what belongs to this request and comes before its response."""
    alias: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Its id at the server, where it meets the ids of the gateway's own requests and of other clients'."""
    shares_token: bool = False
    """Another open request has the same progress token, so the server gets `alias` in its place."""
    dropped: bool = False
    """The client's stream broke, which is not the same as cancelling."""
    _waited: float | None = None

    @property
    def token(self) -> object:
        return object_at(self.request.params, "_meta").get("progressToken")

    @property
    def token_at_server(self) -> object:
        return self.alias if self.shares_token else self.token

    @property
    def params(self) -> Json:
        """As the server is to get them."""
        params = self.request.params or {}
        return params | {"_meta": params["_meta"] | {"progressToken": self.alias}} if self.shares_token else params

    async def still_waiting(self, text: str) -> None:
        """Progress must rise. Ours rises by so little that the server's own can follow it."""
        if self.token is not None:
            self._waited = (self._waited or 0) + _STEP
            await self._progress({"progress": self._waited, "message": text})

    async def pass_progress(self, params: Json) -> None:
        value = params.get("progress")
        if self._waited is not None and isinstance(value, int | float) and value <= self._waited:
            self._waited = math.nextafter(self._waited, 1)
            params = params | {"progress": self._waited}
        await self._progress(params)

    async def _progress(self, params: Json) -> None:
        await self.send(notification(PROGRESS, params | {"progressToken": self.token}))
