"""Serving the API on a socket, inside a running event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import uvicorn
from fastapi import FastAPI

from handraise.api.app import build_app
from handraise.api.errors import handle_errors
from handraise.api.routes.maintenance import health
from handraise.api.single_sign_on import Identify
from handraise.runtime.backend import Backend
from handraise.service.ports import LOOPBACK


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the program that runs us."""
        yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn closes the connections that it knows, and learns of one two turns of the loop after accepting it."""
        with suppress(NotImplementedError):  # Windows' loop accepts in another way.
            for listener in sockets or []:
                asyncio.get_running_loop().remove_reader(listener)
        for _ in range(2):
            await asyncio.sleep(0)
        await super().shutdown(sockets)


@asynccontextmanager
async def serving(
    backend: Backend, listener: socket.socket, identify: Identify | None = None, *, beside_host: bool = False
) -> AsyncIterator[str]:
    """Yields the URL at which this machine reaches it.

    `beside_host` is for a port that an app's own middleware does not guard. People come in through that app, so this
    port takes no password, and no link leads to it.
    """
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    if not beside_host:
        backend.url = backend.url or url

    async def ready() -> Backend:
        return backend

    app = build_app(ready, identify=identify)
    app.state.takes_passwords = not beside_host
    async with _listening(app, listener):
        try:
            if backend.settings.folder.caller_token:
                backend.settings.folder.listens_at(url)
            yield url
        finally:
            await backend.store.feed.close()  # Answers every call that waits.


@asynccontextmanager
async def serving_health(backend: Backend, listener: socket.socket) -> AsyncIterator[None]:
    """Only /healthz, for a worker's probe."""

    async def ready() -> Backend:
        return backend

    app = FastAPI(openapi_url=None)
    app.state.backend = ready
    handle_errors(app)
    app.include_router(health.router)
    async with _listening(app, listener):
        yield


@asynccontextmanager
async def _listening(app: FastAPI, listener: socket.socket) -> AsyncIterator[None]:
    options = uvicorn.Config(
        app,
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
        yield
    finally:
        server.should_exit = True
        await task
