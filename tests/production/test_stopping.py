import asyncio
import socket
import time
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

from tests.support.service import agent, eventually


def is_closed(connection):
    try:
        return connection.recv(1, socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True


async def test_a_connection_made_as_the_service_stops_is_closed(start, caplog):
    """Left open, it would keep its client from ever reaching the service that starts next."""
    service = await start(agent(), worker=False)
    address = ("127.0.0.1", urlsplit(service.client.url).port)
    with ExitStack() as sockets:
        made = []

        async def connect_in_every_turn_of_the_loop():
            with suppress(ConnectionError):
                while True:
                    time.sleep(0.005)  # Keeps their number small, and the loop from turning meanwhile.
                    made.append(sockets.enter_context(socket.create_connection(address)))
                    await asyncio.sleep(0)

        connecting = asyncio.create_task(connect_in_every_turn_of_the_loop())
        await service.stop()
        await connecting

        assert made
        assert "graceful shutdown exceeded" not in caplog.text
        await eventually(lambda: all(map(is_closed, made)))
