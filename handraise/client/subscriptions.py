"""One replica's share of a named subscription: take an event, show signs of life, and say how it ended."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from handraise.client.replies import read
from handraise.client.transport import LONG_POLL, Transport, log, segment
from handraise.core.errors import HandraiseError, RateLimited, Unavailable
from handraise.core.event import Event
from handraise.core.page import Page
from handraise.core.subscriptions import Taken
from handraise.models.functions import call_function

_GRACE = 5
"""Seconds that callbacks get to finish when the subscription ends, so that a deploy seldom cuts a tool short."""


class NotYet(Exception):
    """For a callback to raise: its event comes again after a pause, and nothing has gone wrong."""


class Replica:
    def __init__(
        self, client: Transport, name: str, callback: Callable[[Event], object], *, at_once: int, lease: float
    ) -> None:
        self._client, self._name, self._callback, self._at_once, self._lease = client, name, callback, at_once, lease

    async def _send(self, method: str, path: str, body: object, **options: Any) -> Any:
        path = f"/subscriptions/{segment(self._name)}{path}"
        return await self._client.call(method, path, body, person=True, in_subscription=True, **options)

    async def run(self, wanted: dict[str, Any], listening: Callable[[], None]) -> None:
        """Until it is cancelled, or the service refuses it."""
        await self._send("PUT", "", wanted, patience=math.inf)
        listening()
        busy: set[asyncio.Task[None]] = set()
        try:
            while True:
                busy = {task for task in busy if not task.done()}
                if len(busy) >= self._at_once:
                    await asyncio.wait(busy, return_when=asyncio.FIRST_COMPLETED)
                    continue
                terms = {"limit": self._at_once - len(busy), "lease": self._lease}
                waiting: dict[str, Any] = {"params": {"wait": LONG_POLL}, "timeout": LONG_POLL + 30}
                found = read(Page[Taken], await self._send("POST", "/take", terms, patience=math.inf, **waiting))
                busy.update(asyncio.create_task(self._deliver(taken)) for taken in found.items)
                if not found.items:  # A service that is stopping answers at once.
                    await asyncio.sleep(0.1)
        finally:
            with suppress(TimeoutError):  # The wait cancels those that are left, and they give their events back.
                await asyncio.wait_for(asyncio.gather(*busy, return_exceptions=True), _GRACE)

    async def _deliver(self, taken: Taken) -> None:
        event, body = taken.event, {"key": taken.key}
        beating = asyncio.create_task(self._beat(body))
        try:
            await call_function(self._callback, event)
            ending = "/done"
        except asyncio.CancelledError:
            with suppress(HandraiseError):
                await self._send("POST", "/fail", body, timeout=2)
            raise
        except NotYet:
            ending = "/fail"
        except Exception:
            log.exception("The callback of %s failed on event %s, which will come again.", self._name, event.id)
            ending = "/fail"
        finally:
            beating.cancel()
        with suppress(HandraiseError):  # Then the lease ends, and the event comes again.
            await self._send("POST", ending, body, patience=self._client.patience)

    async def _beat(self, body: dict[str, str]) -> None:
        with suppress(HandraiseError):
            while True:
                await asyncio.sleep(self._lease / 4)
                with suppress(Unavailable, RateLimited):
                    await self._send("POST", "/heartbeat", body)
