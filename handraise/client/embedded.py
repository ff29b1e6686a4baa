"""The services that `embed()` is running in this process, for guarded tools that were declared before any client."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from handraise.client.connect import Client

_running: dict[Client, asyncio.AbstractEventLoop] = {}


@contextmanager
def announced(client: Client) -> Iterator[None]:
    _running[client] = asyncio.get_running_loop()
    try:
        yield
    finally:
        del _running[client]


def embedded_here() -> Client | None:
    """The client of the one that was started last."""
    return next(reversed(list(_running)), None)


def serves_on_this_loop(url: str) -> bool:
    with suppress(RuntimeError):  # No loop runs in this thread.
        here = asyncio.get_running_loop()
        return any(client.url == url and loop is here for client, loop in list(_running.items()))
    return False
