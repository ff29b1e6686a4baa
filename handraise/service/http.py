"""Serving the API on a socket, inside a running event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn

from handraise.api.app import build_app
from handraise.backend import Backend
from handraise.service.ports import LOOPBACK


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the program that runs us."""
        yield


@asynccontextmanager
async def serving(backend: Backend, listener: socket.socket) -> AsyncIterator[str]:
    """Yields the URL at which this machine reaches it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    backend.url = backend.url or url

    async def ready() -> Backend:
        return backend

    options = uvicorn.Config(
        build_app(ready),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        # Longer than clients keep a connection, so that they never write to one that we have just closed.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
    )
    server = _Server(options)
    task = asyncio.create_task(server.serve([listener]))
    try:
        while not server.started:
            if task.done():
                task.result()
            await asyncio.sleep(0.005)
        if backend.settings.folder.caller_token:
            backend.settings.folder.write("url", url)
        yield url
    finally:
        server.should_exit = True
        await backend.store.feed.close()
        await task
