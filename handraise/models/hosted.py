"""What the providers that are reached over HTTP have in common."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

import httpx2

from handraise.core.errors import ModelFailure
from handraise.core.prompt import Prompt
from handraise.core.tools import ToolSpec, Turn
from handraise.models.base import Reply
from handraise.models.failures import NOT_A_REPLY, http_failure, quotable
from handraise.models.render import Rendered, render
from handraise.models.replies import RawReply, checked

Client = TypeVar("Client")


@dataclass(frozen=True)
class Endpoint:
    """A model's settings, with the defaults filled in and the key read."""

    name: str
    base_url: str | None
    key: str | None = field(repr=False)
    key_variable: str | None
    max_tokens: int
    max_tokens_name: Literal["max_completion_tokens", "max_tokens"] | None
    effort: str | None
    timeout: float

    @property
    def sdk_key(self) -> str:
        # Given no key, an SDK would look for one in the environment and send it to any server.
        return self.key or "none"


class HostedModel(ABC, Generic[Client]):
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._clients: dict[asyncio.AbstractEventLoop, Client] = {}

    @abstractmethod
    def _connect(self) -> Client:
        """Make the SDK's client, with its retries off."""

    @abstractmethod
    async def _call(
        self, client: Client, rendered: Rendered, schema: dict[str, Any] | None, tools: Sequence[ToolSpec]
    ) -> RawReply:
        """Send the request and read the reply. Raise `self._refused(...)` for an HTTP error."""

    async def generate(
        self,
        prompt: Prompt,
        *,
        schema: dict[str, Any] | None = None,
        tools: Sequence[ToolSpec] = (),
        turns: Sequence[Turn] = (),
    ) -> Reply:
        rendered = render(prompt, schema, turns)
        try:
            client = self._client()
            # The SDKs time each read, so a server that trickles would never meet their limit.
            async with asyncio.timeout(self.endpoint.timeout):
                raw = await self._call(client, rendered, schema, tools)
        except ModelFailure as failure:
            raise failure from None
        except Exception as error:
            # Without the cause, whose text may hold the key and would be written to the workflow's history.
            raise self._broken(error) from None
        raw.message = rendered.remember(raw.message)
        return checked(raw, tools_offered=bool(tools))

    def _client(self) -> Client:
        # Connections belong to the event loop that opened them.
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            self._clients = {other: client for other, client in self._clients.items() if not other.is_closed()}
            self._clients[loop] = self._connect()
        return self._clients[loop]

    def _quote(self, text: object) -> str:
        return quotable(text, self.endpoint.key)

    def _refused(self, status: int, headers: Mapping[str, str], body: object) -> ModelFailure:
        if status == 401:
            # Not the server's words, which quote part of the key.
            variable = self.endpoint.key_variable
            cause = f"the key in {variable} was refused" if variable else "the server wants a key; set api_key_env"
        else:
            cause = self._quote(_error_text(body))
        return http_failure(f"{self.endpoint.name}: HTTP {status}: {cause}".removesuffix(": "), status, headers)

    def _broken(self, error: Exception) -> ModelFailure:
        name = self.endpoint.name
        for cause in (error, error.__cause__):
            if isinstance(cause, TimeoutError | httpx2.TimeoutException):
                return ModelFailure(f"{name}: no reply within {self.endpoint.timeout:g} s", retryable=True)
            if isinstance(cause, httpx2.TransportError | OSError):
                detail = self._quote(cause) or type(cause).__name__
                return ModelFailure(f"{name}: the connection failed: {detail}", retryable=True)
        # The SDKs do not validate replies, so a body of another shape shows as any error at all.
        return ModelFailure(f"{name}: {NOT_A_REPLY} ({type(error).__name__}: {self._quote(error)})")


def _error_text(body: object) -> object:
    if isinstance(body, dict):
        return _error_text(body.get("error") or body.get("message") or body.get("detail") or "")
    return "an HTML page" if isinstance(body, str) and body.lstrip().startswith("<") else body or ""
