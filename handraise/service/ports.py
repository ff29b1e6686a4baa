"""Choosing ports."""

import socket
from contextlib import suppress

from handraise.core.errors import ConfigError

LOOPBACK = "127.0.0.1"


def listen(port: int, *, host: str = LOOPBACK, or_any: bool = False) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        if or_any and port:
            return listen(0, host=host)
        raise ConfigError(f"Cannot listen on {host}:{port} ({error}). Choose another with --port.") from None
    with suppress(OSError):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def free_ports(*wanted: int) -> list[int]:
    """Each wanted port, or any free one where it is taken."""
    listeners = [listen(port, or_any=True) for port in wanted]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports
