"""HTTP calls with the right token, errors as our own classes, and patience while a server restarts."""

import asyncio
import json
import logging
import math
import ssl
import time
from collections.abc import AsyncIterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar
from urllib.parse import quote, urlsplit

from pydantic_core import to_jsonable_python
from typing_extensions import TypeForm

from handraise.client.replies import read
from handraise.core import errors
from handraise.core.errors import ConfigError, HandraiseError, Invalid, RateLimited, Unavailable
from handraise.core.text import excerpt

if TYPE_CHECKING:  # It is loaded at the first call, so that an app starts sooner.
    import httpx2

log = logging.getLogger("handraise")
T = TypeVar("T")

LONG_POLL = 25.0
"""Seconds for which the service may hold a reply back. Shorter than the idle limit of most proxies."""
LOOPBACK = ("127.0.0.1", "localhost", "::1")
_BY_CODE = {error.code: error for error in errors.HandraiseError.__subclasses__()}


def segment(text: str | int) -> str:
    """Text as one segment of a URL's path."""
    return quote(str(text), safe="", errors="backslashreplace").replace(".", "%2E")


def agent_path(agent: str, *parts: str | int) -> str:
    return "/agents/" + "/".join(segment(part) for part in (agent, *parts))


def deadline(wait: float | None) -> float:
    return time.monotonic() + (math.inf if wait is None else wait)


def poll_seconds(end: float) -> float:
    """How long the next call may wait, on the way to the deadline `end`."""
    return round(min(max(end - time.monotonic(), 0), LONG_POLL), 3)


def as_json(body: object) -> str:
    try:
        return json.dumps(body, default=to_jsonable_python)
    except (TypeError, ValueError, RecursionError) as error:
        raise Invalid(f"This cannot be sent as JSON: {error}") from None


class Transport:
    def __init__(self, url: str, token: str, *, person_token: str | None = None, patience: float = 60.0) -> None:
        """With `person_token`, requests are submitted with `token`, and reviewed and decided as that person."""
        if urlsplit(url).scheme not in ("http", "https"):
            raise ConfigError(f"The service's URL must start with http:// or https://, not {excerpt(url)!r}.")
        if not (token.isascii() and token.isprintable() and token.strip()):
            raise ConfigError("That is not a token. `handraise token create` makes one.")
        self.url = url.rstrip("/")
        self.patience = patience
        """For how many seconds a call that is safe to repeat waits for a service that is away."""
        self.token = token.strip()
        """The token that this client submits with."""
        self._person_token = person_token or self.token
        self._subscribing: set[asyncio.Future[None]] = set()
        self._background: set[asyncio.Task[None]] = set()

    @cached_property
    def _http(self) -> "httpx2.AsyncClient":
        import httpx2

        is_local = urlsplit(self.url).hostname in LOOPBACK
        return httpx2.AsyncClient(
            base_url=f"{self.url}/v1",
            limits=httpx2.Limits(max_connections=None),
            trust_env=not is_local,
            # Plain HTTP on this machine needs no certificates, which are slow to load. This context trusts none.
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_local and self.url.startswith("http:") else True,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        await self._http.aclose()

    def _headers(self, person: bool) -> dict[str, str]:
        token = self._person_token if person else self.token
        return {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    async def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        params: dict[str, Any] | None = None,
        person: bool = False,
        patience: float | None = None,
        timeout: float = 30.0,
        in_subscription: bool = False,
    ) -> Any:
        """One call under /v1. Only a GET is repeated, unless `patience` says that this call is safe to repeat."""
        # So that a subscription made before this call sees its events. Its own calls must not wait for it.
        if self._subscribing and not in_subscription:
            await asyncio.wait(self._subscribing, timeout=self.patience)
        content = None if body is None else as_json(body)
        if patience is None:
            patience = self.patience if method == "GET" else 0
        params = {key: value for key, value in (params or {}).items() if value is not None}
        since, pause = None, 0.1
        while True:
            try:
                return await self._once(method, path, content, params, person, timeout)
            except (Unavailable, RateLimited) as error:
                if since is None and patience and isinstance(error, Unavailable):
                    log.warning("%s Waiting for it.", error.message)
                since = since or time.monotonic()
                left = since + patience - time.monotonic()
                if left <= 0:
                    raise
                asked = error.details.get("retry_after")
                await asyncio.sleep(min(asked if isinstance(asked, int | float) else pause, left))
                pause = min(pause * 2, 1.0)

    async def fetch(self, shape: TypeForm[T], method: str, path: str, body: object = None, **options: Any) -> T:
        """As `call`, with the reply read as a `shape`."""
        return read(shape, await self.call(method, path, body, **options))

    async def _once(
        self, method: str, path: str, content: str | None, params: dict[str, Any], person: bool, timeout: float
    ) -> Any:
        headers = self._headers(person)
        response = await self._request(method, path, content=content, params=params, headers=headers, timeout=timeout)
        try:
            return response.json() if response.content else None
        except ValueError:
            raise HandraiseError(f"{self.url} did not answer with JSON. Is that the address of handraise?") from None

    async def exchange(self, method: str, path: str, **sent: Any) -> str:
        """One call as the person, where a file goes in or comes out. `sent` is for httpx. It is never repeated."""
        headers = {"Authorization": self._headers(True)["Authorization"]}
        return (await self._request(method, path, headers=headers, timeout=900, **sent)).text

    async def _request(self, method: str, path: str, **sent: Any) -> "httpx2.Response":
        import httpx2

        try:
            response = await self._http.request(method, path, **sent)
        except httpx2.TransportError as error:
            cause = str(error) or type(error).__name__
            raise Unavailable(f"handraise does not answer at {self.url} ({cause}).") from None
        if not response.is_success:
            raise error_of(response)
        return response

    async def pages(self, path: str, item: TypeForm[T], **params: Any) -> AsyncIterator[T]:
        """Every item of a list, page after page."""
        cursor = params.pop("cursor", None)
        while True:
            page = await self.call("GET", path, params=params | {"cursor": cursor}, person=True)
            for found in page["items"]:
                yield read(item, found)
            if (cursor := page["next"]) is None:
                return

    async def listed(self, path: str, item: TypeForm[T], **params: Any) -> list[T]:
        """As `pages`, all at once."""
        return [each async for each in self.pages(path, item, **params)]


def error_of(response: "httpx2.Response") -> HandraiseError:
    try:
        problem = response.json()["error"]
        return _BY_CODE.get(problem["code"], HandraiseError)(problem["message"], **problem["details"])
    except (ValueError, KeyError, TypeError):  # A proxy's page, not our error.
        kind = Unavailable if response.status_code in (502, 503, 504) else HandraiseError
        return kind(f"{response.url.host} answered {response.status_code}: {excerpt(response.text)}")
