"""Refusing what is too large or unstorable before any route reads it."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handraise.api.errors import error_response
from handraise.core.errors import Invalid, TooLarge
from handraise.core.fields import MAX_BODY

# JSON may spell one byte as six, so a request within its own limit always gets through.
MAX_WIRE = 8 * MAX_BODY
_TOO_LARGE = f"The body is too large: a request may be up to {MAX_BODY:,} bytes of JSON."


class Limits:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        declared = Headers(scope=scope).get("content-length", "")
        if declared.isdecimal() and (len(declared) > 18 or int(declared) > MAX_WIRE):
            return await error_response(TooLarge(_TOO_LARGE))(scope, receive, send)
        if "\0" in scope["path"] or b"%00" in scope["query_string"]:
            return await error_response(Invalid("The URL holds a NUL character."))(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_WIRE:
                raise HTTPException(413, _TOO_LARGE)
            return message

        return await self.app(scope, counted, send)
