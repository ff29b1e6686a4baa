"""What the providers that are reached over HTTP have in common."""

import asyncio
import dataclasses
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import httpx2

from handraise.core.drafting.prompt import Prompt
from handraise.core.drafting.tools import ToolSpec, Turn
from handraise.core.errors import ModelFailure
from handraise.models.base import Reply
from handraise.models.endpoint import Endpoint
from handraise.models.failures import NOT_A_REPLY, quotable
from handraise.models.http_errors import HttpError
from handraise.models.render import Rendered, render
from handraise.models.replies import RawReply, checked
from handraise.models.thinking import without_thinking
from handraise.models.truncation import why_unread

Client = TypeVar("Client")


@dataclass(frozen=True)
class Call:
    """What one request to a provider holds."""

    rendered: Rendered
    schema: dict[str, Any] | None
    tools: Sequence[ToolSpec]
    max_tokens: int


class HostedModel(ABC, Generic[Client]):
    _credential_errors: tuple[type[Exception], ...] = ()
    """What the cloud's library raises when it cannot sign in."""
    _credentials_fix = "set api_key_env"

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._clients: dict[asyncio.AbstractEventLoop, Client] = {}
        self._refused_schemas: set[str] = set()

    @abstractmethod
    def _connect(self) -> Client:
        """Make the SDK's client, with its retries off."""

    @abstractmethod
    async def _call(self, client: Client, call: Call) -> RawReply:
        """Send the request and read the reply. Raise `HttpError` for an HTTP error."""

    @property
    def _may_be_open_model(self) -> bool:
        """Servers of open models leave thinking in the text, and may cut a prompt short."""
        return self.endpoint.elsewhere

    def takes_tools(self) -> bool:
        return True

    async def generate(
        self,
        prompt: Prompt,
        *,
        schema: dict[str, Any] | None = None,
        tools: Sequence[ToolSpec] = (),
        turns: Sequence[Turn] = (),
    ) -> Reply:
        call = Call(render(prompt, schema, turns), schema, tools, self.endpoint.max_tokens)
        try:
            client = self._client()
            # The SDKs time each read, so a server that trickles would never meet their limit.
            async with asyncio.timeout(self.endpoint.timeout):
                raw = await self._reply(client, call)
        except ModelFailure as failure:
            raise failure from None
        except HttpError as error:
            raise self._refused(error) from None
        except Exception as error:
            # Without the cause, whose text may hold the key and would be written to the workflow's history.
            raise self._broken(error) from None
        raw.message = call.rendered.remember(raw.message)
        return checked(raw, tools_offered=bool(tools))

    async def _reply(self, client: Client, call: Call) -> RawReply:
        async def one_token(rendered: Rendered) -> RawReply:
            return await self._in_shape(client, dataclasses.replace(call, rendered=rendered, max_tokens=1))

        raw = await self._in_shape(client, call)
        if self._may_be_open_model:
            raw.text = without_thinking(raw.text)
            raw.problem = await why_unread(call.rendered, raw, one_token) or raw.problem
        return raw

    async def _in_shape(self, client: Client, call: Call) -> RawReply:
        """Where the server will not enforce the schema, go without: the system message asks for the same shape."""
        in_words, shape = dataclasses.replace(call, schema=None), json.dumps([call.schema, bool(call.tools)])
        if call.schema is None or shape in self._refused_schemas:
            return await self._call(client, in_words)
        try:
            return await self._call(client, call)
        except HttpError as error:
            if not error.is_about_schema:
                raise
            lasting = not error.is_about_one_reply
        raw = await self._call(client, in_words)
        # Only a call that works without the schema shows that the schema was the cause.
        if lasting:
            self._refused_schemas.add(shape)
        return raw

    def _client(self) -> Client:
        # Connections belong to the event loop that opened them.
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            self._clients = {other: client for other, client in self._clients.items() if not other.is_closed()}
            self._clients[loop] = self._connect()
        return self._clients[loop]

    def _quote(self, text: object) -> str:
        return quotable(text, self.endpoint.key)

    def _refused(self, error: HttpError) -> ModelFailure:
        return error.failure(f"{self.endpoint.name}: HTTP {error.status}: {self._cause(error)}".removesuffix(": "))

    def _cause(self, error: HttpError) -> str:
        if error.status != 401:
            return self._quote(error.text)
        # Not the server's words, which quote part of the key.
        if self.endpoint.key_variable:
            return f"the key in {self.endpoint.key_variable} was refused"
        if self.endpoint.foreign:
            return "the server wants a key; set api_key_env"
        return f"the credentials were refused; {self._credentials_fix}"

    def _broken(self, error: Exception) -> ModelFailure:
        name = self.endpoint.name
        for cause in (error, error.__cause__):
            if isinstance(cause, TimeoutError | httpx2.TimeoutException):
                return ModelFailure(f"{name}: no reply within {self.endpoint.timeout:g} s", retryable=True)
            if isinstance(cause, httpx2.TransportError | OSError):
                detail = self._quote(cause) or type(cause).__name__
                return ModelFailure(f"{name}: the connection failed: {detail}", retryable=True)
        if isinstance(error, self._credential_errors) or isinstance(error.__cause__, self._credential_errors):
            # A cloud's token service has outages too, and its library does not tell them from a wrong set-up.
            message = f"{name}: signing in failed; {self._credentials_fix} ({self._quote(error)})"
            return ModelFailure(message, retryable=True)
        # The SDKs do not validate replies, so a body of another shape shows as any error at all.
        return ModelFailure(f"{name}: {NOT_A_REPLY} ({type(error).__name__}: {self._quote(error)})")
