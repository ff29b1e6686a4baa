"""Sending copies of live traffic as dry runs, off the path of the user's own request."""

import asyncio
import json
import threading
import uuid
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from typing import Any

from handraise.client.requests import Requests, with_turns
from handraise.client.transport import agent_path, as_json, log
from handraise.core.drafting.prompt import Context
from handraise.core.errors import HandraiseError
from handraise.core.structured.values import GivenAnswer

MAX_WAITING = 1000
MAX_WAITING_BYTES = 20_000_000
_AT_ONCE = 4
_STALLED = 5.0
"""Seconds with nothing sent, after which a client that is closing gives up."""


class Queued:
    """What `mirror` returns. Awaiting it does nothing, so that neither writing nor forgetting `await` is a fault."""

    def __await__(self) -> Generator[None, None, None]:
        yield from ()


class Mirror(Requests):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.outbox = Outbox(self)

    def mirror(
        self,
        agent: str,
        query: str,
        draft: GivenAnswer | None = None,
        *,
        id: str | None = None,
        context: Context | dict[str, Any] | None = None,
        conversation: str | None = None,
        metadata: dict[str, Any] | None = None,
        confidence: float | None = None,
    ) -> Queued:
        """Send a dry run in the background. It returns at once and never raises: what goes wrong is logged."""
        given = {"query": query, "draft": draft, "confidence": confidence, "context": context, "metadata": metadata}
        given |= {"id": id or str(uuid.uuid4()), "conversation": conversation}
        try:
            body = with_turns({key: value for key, value in given.items() if value is not None})
            self.outbox.add(agent_path(agent, "requests"), as_json(body | {"dry_run": True}))
        except Exception as error:
            self.outbox.drop(error.message if isinstance(error, HandraiseError) else type(error).__name__)
        return Queued()

    async def close(self) -> None:
        """Send what `mirror` still holds, and close the connections."""
        try:
            await self.outbox.close()
        finally:
            await super().close()


class Outbox:
    """The mirrored requests that are not sent yet. Any thread may add one, and the client's loop sends them."""

    def __init__(self, client: Requests) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        with suppress(RuntimeError):  # Made before any loop runs. It is then that of the first call from one.
            self.loop = asyncio.get_running_loop()
        self.dropped = 0
        self._client, self._lock = client, threading.Lock()
        self._waiting: deque[tuple[str, str]] = deque()
        self._senders: set[asyncio.Task[None]] = set()
        self._count = self._bytes = self._sent = 0
        self._closed = False

    def add(self, path: str, body: str) -> None:
        with self._lock:
            fits = not self._closed and self._count < MAX_WAITING and self._bytes + len(body) <= MAX_WAITING_BYTES
            if fits:
                self._waiting.append((path, body))
                self._count, self._bytes = self._count + 1, self._bytes + len(body)
        if not fits:
            return self.drop("The client is closed." if self._closed else "Too much is waiting to be sent.")
        with suppress(RuntimeError):  # Where no loop runs for it, it waits for a later call or for `close`.
            if self.loop is None or self.loop.is_closed():
                self.loop = asyncio.get_running_loop()
            self.loop.call_soon_threadsafe(self._start_senders)
        return None

    def drop(self, why: str, count: int = 1) -> None:
        """Logged ever more rarely, so that an outage does not flood the user's log."""
        with self._lock:
            before, self.dropped = self.dropped, self.dropped + count
        if count > 1 or (before + 1).bit_count() == 1:
            log.warning("A mirrored request was dropped (%d so far). %s", before + count, why)

    def _start_senders(self) -> None:
        self._senders = {sender for sender in self._senders if not sender.done()}
        for _ in range(min(_AT_ONCE - len(self._senders), len(self._waiting))):
            self._senders.add(asyncio.create_task(self._send()))

    async def _send(self) -> None:
        while self._waiting:
            path, body = self._waiting.popleft()
            try:
                await self._client.call("POST", path, json.loads(body), patience=self._client.patience)
                self._sent += 1
            except Exception as error:
                self.drop(error.message if isinstance(error, HandraiseError) else type(error).__name__)
            with self._lock:
                self._count, self._bytes = self._count - 1, self._bytes - len(body)

    async def close(self) -> None:
        """Waits for as long as the service keeps taking them."""
        with self._lock:
            self._closed = True
        self._start_senders()
        sent = -1
        try:
            while self._count and self._senders and self._sent > sent:
                sent = self._sent
                await asyncio.wait(self._senders, timeout=_STALLED)
        finally:
            self._waiting.clear()
            for sender in self._senders:
                sender.cancel()
            await asyncio.gather(*self._senders, return_exceptions=True)
            if lost := self._count:
                self._count = 0
                self.drop("The service did not answer before the client closed.", lost)
