"""The event log, live or by the page."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent

from handraise.api.auth import Anyone, identify
from handraise.api.dependencies import Limit, TheBackend
from handraise.core.errors import HandraiseError
from handraise.core.event import Event
from handraise.core.page import Page
from handraise.store import events
from handraise.store.paging import position

router = APIRouter(tags=["events"])

_POSITION = r"^([0-9]{1,18}|now)$"
_QUIET = 15
Types = Annotated[list[str] | None, Query(alias="type", max_length=50, description="Only these types. May repeat.")]
Unnamed = Annotated[bool, Query(description="Send every event as a `message`, and a `ping` at least every 30 seconds.")]


async def _start(
    _: Anyone,
    backend: TheBackend,
    response: Response,
    after: Annotated[str, Query(pattern=_POSITION, description='An event\'s id, or "now".')] = "0",
    last_event_id: Annotated[str | None, Header(pattern=_POSITION)] = None,
) -> int:
    """Found before the response begins, so that a client which is connected misses nothing."""
    response.headers["Cache-Control"] = "no-store"
    start = last_event_id or after
    async with backend.store.read() as db:
        return await events.last_id(db) if start == "now" else int(start)


@router.get("/events", response_class=EventSourceResponse)
async def stream_events(
    http: Request,
    who: Anyone,
    backend: TheBackend,
    at: Annotated[int, Depends(_start)],
    types: Types = None,
    unnamed: Unnamed = False,
) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events. Resume with `Last-Event-ID` or `after`, and nothing is missed.

    A browser's `EventSource` hears only the types that it names. With `unnamed=true`, its `onmessage` hears them all.
    """
    store, checked = backend.store, time.monotonic()
    pinged = checked
    # An id with no data gives the client its place before any event has come.
    yield ServerSentEvent(id=str(at), retry=1000)
    with store.feed.watch() as changed, suppress(HandraiseError):
        while not store.feed.closed:
            changed.clear()
            if time.monotonic() - checked > 1:  # Revoked credentials end the stream.
                checked, who = time.monotonic(), await identify(http, backend)
            async with store.read() as db:
                found, at = await events.after(db, who, at, agents=backend.config.agents, types=types or ())
            for event in found:
                name = None if unnamed else event.type
                yield ServerSentEvent(id=str(event.id), event=name, raw_data=_one_line(event))
            # The usual ping is a comment, which an EventSource does not pass on.
            if unnamed and time.monotonic() - pinged >= _QUIET:
                pinged = time.monotonic()
                yield ServerSentEvent(event="ping", raw_data="{}")
            if not found:
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), _QUIET)


def _one_line(event: Event) -> str:
    # Some clients split lines on these too, which would let users' text forge an event.
    return event.model_dump_json().translate({0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"})


@router.get("/events/log")
async def list_events(
    who: Anyone,
    backend: TheBackend,
    types: Types = None,
    request: str | None = None,
    cursor: str = "0",
    limit: Limit = 200,
) -> Page[Event]:
    """The same events as a list, oldest first."""
    async with backend.store.read() as db:
        found, at = await events.after(
            db, who, position(cursor)[0], agents=backend.config.agents, types=types or (), request=request, limit=limit
        )
    return Page(items=found, next=str(at) if len(found) == limit else None)
