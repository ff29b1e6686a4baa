"""Starting and stopping everything behind the API."""

from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager
from datetime import timedelta

from filelock import FileLock, Timeout

from handraise.accounts.local_identities import local_identities
from handraise.config import Config
from handraise.core.errors import ConfigError
from handraise.drafting.rule_functions import check_functions
from handraise.folder import DataFolder
from handraise.maintenance import copied_folder, erased_bytes, former_agents
from handraise.maintenance.after_restore import ask_temporal
from handraise.notifications.deliveries import outbox
from handraise.notifications.senders import require_public_url
from handraise.runtime import configs
from handraise.runtime.backend import Backend
from handraise.runtime.background import in_background
from handraise.runtime.connection import check_keys, connect_temporal
from handraise.runtime.engine import Engine
from handraise.service.dev_server import dev_server
from handraise.service.live_config import checked
from handraise.service.sending import ChannelWorkers
from handraise.settings import Settings, metrics_token
from handraise.slack.listening import Listener, check_secrets
from handraise.store.database import open_store
from handraise.store.maintenance.gauges import oldest_and_newest_live
from handraise.telemetry.events import log_events
from handraise.worker import working


@asynccontextmanager
async def running(
    config: Config,
    settings: Settings,
    *,
    worker: bool = True,
    clicks: bool = True,
    usual_ports: bool = True,
    drain: timedelta = timedelta(),
    edited_from: str | None = None,
) -> AsyncIterator[Backend]:
    """The store, Temporal (our own, unless `settings` names one) and optionally a worker.

    `clicks` is for a process that serves the API, and so takes decisions from Slack too.
    `edited_from` is the digest of what the config's file said when this program last started.
    """
    metrics_token()
    check_functions(config)  # The API calls these too.
    models = await checked(config) if worker else None
    if clicks:
        check_secrets(config)
    if settings.temporal_address is not None and not settings.own_temporal:
        require_public_url(config)
    alone = settings.temporal_address is None
    local = settings.database_url == settings.folder.database_url
    async with AsyncExitStack() as stack:
        if alone or local:
            settings.folder.create()
        if alone:
            stack.enter_context(_only_service_on(settings.folder))
        if local:
            await copied_folder.take_folder(settings)
        if alone:
            settings = await stack.enter_async_context(dev_server(settings, usual_ports=usual_ports))
        client = await connect_temporal(settings)
        store = await stack.enter_async_context(open_store(settings.database_url, shared=not alone))
        async with store.read() as db:
            waiting = await oldest_and_newest_live(db, 1)
        await check_keys(client, waiting)
        log_events(store)
        if local:
            await stack.enter_async_context(copied_folder.keeping_track(store, settings.folder))
        if alone or local:
            await local_identities(store, settings.folder)
        backend = Backend(config, settings, store, Engine(client, settings))
        # A service that runs alone cannot be a leftover from before a deploy.
        await configs.offer(backend, may_go_back=alone or edited_from or False)
        await former_agents.announce(backend)
        await ask_temporal(backend)
        await erased_bytes.clear(backend, any_size=True)
        await stack.enter_async_context(outbox(backend))
        began_with, steps = backend.config_number, list[configs.Following]()
        if models is not None:
            channels = ChannelWorkers(backend, drain)
            models.following(lambda: backend.config)
            await stack.enter_async_context(channels.running())
            steps = await stack.enter_async_context(working(backend, models, drain=drain))
            steps = [
                lambda: models.renew(backend.own_config),
                channels.follow_config,
                *steps,
                lambda: former_agents.announce(backend),
            ]
        if clicks:
            await stack.enter_async_context((listener := Listener(backend)).running())
            steps.append(listener.follow_config)
        await stack.enter_async_context(in_background(configs.follow(backend, steps, since=began_with)))
        yield backend


def _only_service_on(folder: DataFolder) -> AbstractContextManager[object]:
    # The system lets go of it when the process dies, however that happens.
    lock = FileLock(folder.path / "service.lock", thread_local=False)
    try:
        return lock.acquire(timeout=1)
    except Timeout:
        raise ConfigError(
            f"handraise is already running on {folder.path}, at {folder.url}. Stop it, connect to it, or use "
            "another data folder."
        ) from None
