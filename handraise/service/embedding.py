"""The whole service inside a user's own program."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import Any

from fastapi import FastAPI

from handraise.accounts.local_identities import local_identities
from handraise.api.app import build_app
from handraise.api.single_sign_on import Identify
from handraise.client import Client
from handraise.client.approvers import Approver, Callback, approving, as_approver
from handraise.client.embedded import announced
from handraise.config import Config, ConfigSource, as_config
from handraise.drafting.named_models import NamedModels
from handraise.folder import CONFIG_FILE, DataFolder
from handraise.notifications.senders import require_public_url, senders_of
from handraise.runtime.backend import Backend
from handraise.service.http import serving
from handraise.service.ports import listen
from handraise.service.running import running
from handraise.settings import Settings
from handraise.slack.listening import check_secrets

DataPath = str | os.PathLike[str] | None
_LAST_CONFIG = "last-config"
_COMMANDS_PORT = "commands.port"


@asynccontextmanager
async def embed(
    config: ConfigSource = CONFIG_FILE,
    *,
    data: DataPath = None,
    port: int | None = None,
    approve: Approver | Callback | None = None,
) -> AsyncIterator[Client]:
    """Run Temporal, a worker and the API on loopback, and yield a client. What is waiting goes on at the next start.

    `approve` decides held actions here: `handraise.console`, or a function `(agent, tool, arguments, call_id)` that
    returns "approve", "reject" or "always".
    """
    config, approver = as_config(config), None if approve is None else as_approver(approve)
    async with (
        embedded(config, Settings.embedded(DataFolder.choose(data, config.folder)), port=port) as (_, client),
        approving(client, approver) if approver else nullcontext(),
    ):
        yield client


@asynccontextmanager
async def embedded(
    config: Config, settings: Settings, *, port: int | None = None, **options: Any
) -> AsyncIterator[tuple[Backend, Client]]:
    folder = settings.folder
    # A file that is edited back by hand is meant, where an old copy of it that starts again is not.
    digest, _, file = (folder.read(_LAST_CONFIG) or "").partition(" ")
    edited_from = digest if config.file and file == str(config.file) else None
    async with running(config, settings, edited_from=edited_from, **options) as backend:
        folder.create()
        folder.write(_LAST_CONFIG, f"{config.digest()} {config.file}")
        await local_identities(backend.store, folder)
        with listen(folder.usual_port(0) if port is None else port, or_any=port is None) as listener:
            async with (
                serving(backend, listener) as url,
                Client(url, folder.caller_token or "", person_token=folder.person_token) as client,
            ):
                with announced(client):
                    yield backend, client


class _OnDemand:
    """A mounted app gets no start-up or shutdown from its host, so the service runs in a task of its own."""

    def __init__(self, config: Config, settings: Settings, *, has_sign_on: bool) -> None:
        self._config, self._settings, self._has_sign_on = config, settings, has_sign_on
        self._task: asyncio.Task[None] | None = None
        self._ready: asyncio.Future[Backend]

    async def backend(self) -> Backend:
        if self._task is None or self._task.done():
            self._ready = asyncio.get_running_loop().create_future()
            self._task = asyncio.create_task(self._run())
        return await asyncio.shield(self._ready)

    async def _run(self) -> None:
        try:
            async with running(self._config, self._settings) as backend, self._for_commands(backend):
                self._ready.set_result(backend)
                await asyncio.Event().wait()
        except Exception as error:
            if self._ready.done():
                raise
            self._ready.set_exception(error)

    @asynccontextmanager
    async def _for_commands(self, backend: Backend) -> AsyncIterator[None]:
        """A mounted app cannot know its own address, so commands reach it on a loopback port of its own."""
        if self._settings.temporal_address is not None:  # In a cluster, commands are given a URL and a token.
            yield
            return
        # Not the port that `dev` last used here, which the host may be about to take.
        folder = self._settings.folder
        with listen(int(folder.read(_COMMANDS_PORT) or 0), or_any=True) as listener:
            folder.write(_COMMANDS_PORT, str(listener.getsockname()[1]))
            # The host's sign-on works only behind the host, so with it this port takes nothing but tokens.
            nobody: Identify | None = (lambda _: None) if self._has_sign_on else None
            async with serving(backend, listener, nobody, beside_host=True):
                yield

    @asynccontextmanager
    async def lifespan(self, _: object = None) -> AsyncIterator[None]:
        await self.backend()
        try:
            yield
        finally:
            if self._task is not None:
                self._task.cancel()
                await asyncio.wait([self._task])


def create_app(
    config: ConfigSource = CONFIG_FILE, *, data: DataPath = None, identify: Identify | None = None, **options: Any
) -> FastAPI:
    """The API and dashboard with a worker, to serve or to mount in your own app.

    Mounted, it starts on its first request. To start it with your app, enter `its.state.running()` in your lifespan.
    `identify` is your single sign-on: a function from a request to a name and role, or to None.
    """
    config = as_config(config)
    NamedModels(config)  # A mistake stops the host's start-up, not its first request.
    senders_of(config)
    check_secrets(config)
    require_public_url(config)
    settings = Settings.embedded(DataFolder.choose(data, config.folder))
    service = _OnDemand(config, settings, has_sign_on=identify is not None)
    app = build_app(service.backend, identify=identify, lifespan=service.lifespan, **options)
    app.state.running = service.lifespan
    return app
