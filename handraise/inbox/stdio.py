"""The server on stdio: one process for one connection, beside the user's local service or a remote one."""

import asyncio
import logging
import os
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from handraise.client import Client
from handraise.core.errors import HandraiseError
from handraise.folder import DataFolder
from handraise.hosts import local_service
from handraise.hosts.coding.conversations import new_conversation
from handraise.inbox.server import build_server
from handraise.inbox.transport import Access, Surroundings

log = logging.getLogger(__name__)

# Together they stay under the 60 seconds after which some hosts give up on a call.
_START_SECONDS, _PATIENCE = 40, 5


class StdioTransport:
    def __init__(self, folder: DataFolder, conversation: str | None = None) -> None:
        self._folder = folder
        self._local = not os.environ.get("HANDRAISE_URL")
        project = os.environ.get("CLAUDE_PROJECT_DIR") or str(Path.cwd())
        self._surroundings = Surroundings(conversation, project, new_conversation(), os.environ)
        self._entered: set[str] = set()
        self._last: Access | None = None

    def surroundings(self) -> Surroundings:
        return self._surroundings

    def entered(self, conversation: str) -> None:
        self._entered.add(conversation)

    @asynccontextmanager
    async def access(self) -> AsyncIterator[Access]:
        """Looked up for each call, since the local service may have stopped, or moved to another port."""
        async with await local_service.caller(self._folder, within=_START_SECONDS) as client:
            client.patience = _PATIENCE
            self._last = Access(client, self._folder.person_token if self._local else None)
            yield self._last

    async def warm_up(self) -> None:
        """If this fails, the first call tries again and tells the agent why."""
        if self._local:
            try:
                await asyncio.to_thread(local_service.start, self._folder)
            except (HandraiseError, OSError) as error:
                log.warning("The local service did not start: %s", error)

    async def leave(self) -> None:
        """End the conversations that only this connection knew, so that a person can take their tasks over."""
        if self._last is not None:
            with suppress(HandraiseError, TimeoutError):
                async with (
                    asyncio.timeout(_PATIENCE),
                    Client(self._last.client.url, self._last.client.token, patience=0) as client,
                ):
                    for conversation in list(self._entered):
                        await client.end_conversation(conversation)


async def serve_stdio(folder: DataFolder, conversation: str | None) -> None:
    transport = StdioTransport(folder, conversation)
    warming = asyncio.create_task(transport.warm_up())
    signalled = asyncio.Event()
    with suppress(NotImplementedError):  # Windows has no such signals.
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, signalled.set)

    async def leave_when_signalled() -> None:
        await signalled.wait()
        await transport.leave()
        os._exit(0)  # A plain exit would wait for the thread that reads stdin.

    leaving = asyncio.create_task(leave_when_signalled())
    await build_server(transport).run_stdio_async()
    await transport.leave()
    await warming
    leaving.cancel()
