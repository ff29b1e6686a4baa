"""Following the event log."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Generator, Sequence
from contextlib import suppress
from typing import Any, Literal

from handraise.client.replies import read
from handraise.client.subscriptions import Replica
from handraise.client.transport import Transport, error_of, log, segment
from handraise.core.errors import HandraiseError, Invalid, RateLimited, Unavailable
from handraise.core.event import Event
from handraise.core.subscriptions import SubscriptionState
from handraise.models.functions import call_function

Position = int | Literal["now"]


class Subscription:
    """A callback that runs until `cancel()`, or until its client closes. Awaiting it waits until it is listening."""

    def __init__(self, task: asyncio.Task[None], listening: asyncio.Future[None]) -> None:
        self._task, self._listening = task, listening

    def cancel(self) -> None:
        self._task.get_loop().call_soon_threadsafe(self._task.cancel)

    def __await__(self) -> Generator[Any, None, "Subscription"]:
        yield from asyncio.shield(self._listening).__await__()
        if self._task.done():
            self._task.result()
        return self


class Events(Transport):
    async def events(self, *types: str, after: Position = 0) -> AsyncIterator[Event]:
        """Every event after the one with the id `after`, then new ones as they come. It resumes with no gap."""
        async for event in self._stream(types, after):
            if event is not None:
                yield event

    def log(self, *types: str, request: str | None = None, after: int = 0) -> AsyncIterator[Event]:
        """The events so far."""
        return self.pages("/events/log", Event, type=types, request=request, cursor=after)

    def on(
        self,
        type: str | Sequence[str],
        callback: Callable[[Event], object],
        *,
        after: Position = "now",
        name: str | None = None,
        agents: Sequence[str] = (),
        held: bool = False,
        at_once: int = 1,
        lease: float = 30,
    ) -> Subscription:
        """Call `callback`, plain or async, with each event of this type or these types, one at a time and in order.

        With a `name`, the service keeps the position, and `after` counts only the first time. Programs that give the
        same name share the events, and one comes again until its callback has returned. The rest needs a name:
        `agents` keeps to some agents, and `held` to requests that waited for a person. `at_once` conversations are
        worked on at a time, and `lease` seconds after this process dies, its events go to another.
        """
        types = [type] if isinstance(type, str) else list(type)
        if name is None and (agents or held or at_once != 1):
            raise Invalid("`agents`, `held` and `at_once` need a `name`.")
        if not (1 <= at_once <= 100 and 1 <= lease <= 86_400):
            raise Invalid("`at_once` must be from 1 to 100, and `lease` from 1 to 86,400 seconds.")
        listening: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        def ready(*_: object) -> None:
            self._subscribing.discard(listening)
            if not listening.done():
                listening.set_result(None)

        async def deliver() -> None:
            try:
                if name is not None:
                    wanted = {"types": types, "agents": agents, "held": held, "after": after}
                    return await Replica(self, name, callback, at_once=at_once, lease=lease).run(wanted, ready)
                async for event in self._stream(types, after):
                    ready()
                    if event is not None:
                        await _deliver(callback, event)
            except HandraiseError as error:
                log.error("No more %s events will be delivered: %s", ", ".join(types), error.message)
                raise

        task = asyncio.create_task(deliver())
        task.add_done_callback(ready)
        self._subscribing.add(listening)
        self._background.add(task)
        return Subscription(task, listening)

    async def subscriptions(self) -> list[SubscriptionState]:
        """The named subscriptions, and how far behind each is."""
        return await self.listed("/subscriptions", SubscriptionState)

    async def unsubscribe(self, name: str, *, owner: str | None = None) -> None:
        """Forget a named subscription and its position. An admin may name its `owner`."""
        await self.call("DELETE", f"/subscriptions/{segment(name)}", params={"owner": owner}, person=True)

    async def _stream(self, types: Sequence[str], after: Position) -> AsyncIterator[Event | None]:
        """None says that the stream is connected and its position known."""
        import httpx2

        position = str(after)
        while True:
            params = {"after": position, "type": list(types)}
            try:
                async with self._http.sse(
                    "/events", params=params, headers=self._headers(True), timeout=45, max_event_size=None
                ) as source:
                    if not source.response.is_success:
                        await source.response.aread()
                        raise error_of(source.response)
                    async for sent in source:
                        position = sent.id
                        yield _event(sent.data)
            except (httpx2.TransportError, Unavailable, RateLimited) as error:
                log.debug("The event stream broke (%r). Resuming after %s.", error, position)
            await asyncio.sleep(0.5)


def _event(data: str) -> Event | None:
    """A newer service may send what is no event to this client."""
    with suppress(ValueError, HandraiseError):
        return read(Event, json.loads(data))
    return None


async def _deliver(callback: Callable[[Event], object], event: Event) -> None:
    try:
        await call_function(callback, event)
    except Exception:
        log.exception("The callback for %s failed on event %s. Later events will still reach it.", event.type, event.id)
