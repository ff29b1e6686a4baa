"""Waking those who wait for events, whichever process wrote them."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from typing import Any, TypeVar

from sqlalchemy import bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncEngine

from handraise.store.postgres import PING_SECONDS
from handraise.store.tables.requests import events
from handraise.store.transaction import Reader, Transaction, one_row

log = logging.getLogger(__name__)
T = TypeVar("T")

_CHANNEL = "handraise"
_PING_EVERY = 10
_LAST = one_row(select(func.max(events.c.id)))
_AFTER = select(events.c.id, events.c.request).where(events.c.id > bindparam("last"))


class Feed:
    """A wake-up is only a hint to read the store again, so one too many does no harm."""

    def __init__(
        self, engine: AsyncEngine, read: Callable[[], AbstractAsyncContextManager[Reader]], *, shared: bool
    ) -> None:
        self.closed = False
        self._engine, self._read, self._shared = engine, read, shared
        self._watchers: defaultdict[str | None, set[asyncio.Event]] = defaultdict(set)
        self._follower: asyncio.Task[None] | None = None

    @contextmanager
    def watch(self, request: str | None = None) -> Iterator[asyncio.Event]:
        """A flag that is set on each event of `request`, or on any event. Clear it, read, then wait on it."""
        if self._follower is None and not self.closed:
            self._follower = asyncio.create_task(self._follow())
        flag = asyncio.Event()
        self._watchers[request].add(flag)
        try:
            yield flag
        finally:
            self._watchers[request].discard(flag)
            if not self._watchers[request]:
                del self._watchers[request]

    async def wait_until(
        self,
        look: Callable[[Reader], Awaitable[T]],
        is_done: Callable[[T], bool],
        seconds: float,
        request: str | None = None,
    ) -> T:
        """What `look` finds, as soon as that `is_done`, or when the time is up or the server stops."""
        clock = asyncio.get_running_loop().time
        end = clock() + seconds
        with self.watch(request) as changed:
            while True:
                changed.clear()
                async with self._read() as db:
                    found = await look(db)
                if is_done(found) or self.closed or clock() >= end:
                    return found
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(end):
                        await changed.wait()

    def wake(self, requests: Iterable[str | None]) -> None:
        for request in {None, *requests}:
            for flag in self._watchers.get(request, ()):
                flag.set()

    async def announce(self, tx: Transaction) -> None:
        if tx.postgres:
            for request in {event["request"] for event in tx.events}:
                await tx.run(select(func.pg_notify(_CHANNEL, request or "")))

    async def close(self) -> None:
        """End every wait, so that a server can stop at once."""
        self.closed = True
        self.wake(list(self._watchers))
        if self._follower is not None:
            self._follower.cancel()
            await asyncio.wait([self._follower])

    async def _follow(self) -> None:
        while True:
            try:
                await (self._listen() if self._engine.dialect.name == "postgresql" else self._tail())
            except Exception as error:
                log.warning("Lost the database while following events (%s). Trying again.", type(error).__name__)
            await asyncio.sleep(1)

    async def _listen(self) -> None:
        async with self._engine.connect() as connection:
            driver: Any = (await connection.get_raw_connection()).driver_connection
            try:
                lost = asyncio.Event()
                driver.add_termination_listener(lambda _: lost.set())
                await driver.add_listener(_CHANNEL, lambda *notice: self.wake([notice[-1]]))
                self.wake(list(self._watchers))  # For whatever happened while nobody listened.
                while not lost.is_set():
                    with suppress(TimeoutError):
                        await asyncio.wait_for(lost.wait(), _PING_EVERY)
                    await driver.execute("SELECT 1", timeout=PING_SECONDS)  # A dead peer may say nothing.
            finally:
                driver.terminate()  # A polite goodbye would wait for a dead peer.
                await connection.invalidate()

    async def _tail(self) -> None:
        """SQLite cannot notify. One query per process covers every waiter, and with none there is no query."""
        last: int | None = None
        while True:
            if not self._watchers:
                last = None
            elif last is None:
                async with self._read() as db:
                    last = await db.value(_LAST) or 0
                self.wake(list(self._watchers))  # For whatever happened while nobody looked.
            else:
                async with self._read() as db:
                    new = await db.rows(_AFTER, last=last)
                if new:
                    last = max(row["id"] for row in new)
                    self.wake(row["request"] for row in new)
            await asyncio.sleep(0.05 if self._shared else 2)
