"""Starting and stopping the gateway, with the checks that make a mistake show at once."""

import asyncio
import signal
import socket
from contextlib import suppress
from importlib.metadata import version

from mcp.types import CLIENT_CAPABILITIES_META_KEY, PROTOCOL_VERSION_META_KEY, ErrorData, JSONRPCNotification
from mcp.types.version import LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION

from handraise.client.transport import log
from handraise.core.errors import ConfigError, Forbidden, RateLimited, Unavailable
from handraise.gateway.connection import connected, report_unmatched
from handraise.gateway.link import Caller, Gateway
from handraise.gateway.messages import Json
from handraise.gateway.service import Service
from handraise.gateway.stdio import serve_stdio
from handraise.gateway.upstream import Lost

_FIRST_CONTACT_SECONDS = 60


async def run_until_signalled(gateway: Gateway, listen: tuple[str, int] | None) -> None:
    stop = asyncio.Event()
    with suppress(NotImplementedError):  # Windows has no such signals.
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await run(gateway, listen, stop)


async def run(gateway: Gateway, listen: tuple[str, int] | None, stop: asyncio.Event) -> None:
    def stop_if_failed(task: asyncio.Task[None]) -> None:
        if not task.cancelled() and task.exception():
            stop.set()

    checking = asyncio.create_task(_check(gateway.service))
    try:
        # A client would give up on its handshake before the user's own service had started for the first time.
        if listen or not gateway.service.on_demand:
            await checking
        else:
            checking.add_done_callback(stop_if_failed)
        if listen:
            await _serve_http(gateway, *listen, stop)
        elif not await serve_stdio(gateway, stop):
            raise Unavailable("The server has stopped.")
        if checking.done():
            checking.result()
    finally:
        checking.cancel()
        await gateway.service.close()


async def _check(service: Service) -> None:
    """A wrong agent or token stops the gateway. A service that is away does not, since calls fail until it is back."""
    if not service.has_token:
        return
    try:
        client = await service.client(patience=0)
        if (who := await client.call("GET", "/me"))["role"] not in ("caller", "admin"):
            raise Forbidden(f"HANDRAISE_TOKEN must be a caller's, and {who['name']} has the {who['role']} role.")
        await service.rules(client)
    except (Unavailable, RateLimited) as error:
        log.warning("%s No tool will run until it is back.", error.message)


async def _serve_http(gateway: Gateway, host: str, port: int, stop: asyncio.Event) -> None:
    import uvicorn

    from handraise.gateway.http import HttpGateway
    from handraise.gateway.stateless import STOP_SECONDS

    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ConfigError(f"The gateway cannot listen on port {port} of {host}: {error.strerror}.") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await _try_server(gateway)
        app = HttpGateway(gateway)
        config = uvicorn.Config(app, lifespan="off", log_config=None, timeout_graceful_shutdown=STOP_SECONDS)
        server = uvicorn.Server(config)
        serving = asyncio.create_task(server.serve([listener]))
        serving.add_done_callback(lambda _: stop.set())
        log.info("The gateway is at http://%s:%d/mcp", f"[{host}]" if ":" in host else host, listener.getsockname()[1])
        await stop.wait()
        server.should_exit = True
        await app.close()
        await serving


async def _try_server(gateway: Gateway) -> None:
    """No client has come yet, so the gateway itself asks for the tools, to compare them with the rules."""
    hello = {"protocolVersion": LATEST_HANDSHAKE_VERSION, "capabilities": {}}
    us = {"clientInfo": {"name": "handraise", "version": version("handraise")}}
    async with connected(gateway, Caller()) as connection:
        link, envelope = connection.link, Json()
        try:
            async with asyncio.timeout(_FIRST_CONTACT_SECONDS):
                if isinstance(await link.upstream.ask("initialize", hello | us), ErrorData):
                    envelope = {PROTOCOL_VERSION_META_KEY: LATEST_MODERN_VERSION, CLIENT_CAPABILITIES_META_KEY: {}}
                else:
                    await link.upstream.tell(JSONRPCNotification(jsonrpc="2.0", method="notifications/initialized"))
                await link.tools.names(envelope)
                if gateway.service.has_token:
                    await report_unmatched(link, envelope)
        except (Lost, TimeoutError) as error:
            log.warning("%s Each client will try it again.", str(error) or "The server does not answer.")
