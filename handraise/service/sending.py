"""A small worker for each channel. One that hangs fills only its own slots, never a request's or another channel's."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import NamedTuple

from temporalio.worker import PollerBehaviorSimpleMaximum, Worker

from handraise.activities.delivery import ChannelActivities, channel_queue
from handraise.activities.following import FollowsConfig
from handraise.core.errors import ConfigError
from handraise.core.notifications.channel import Channel, SlackChannel
from handraise.notifications import deliveries, slack_messages
from handraise.notifications.base import AT_ONCE
from handraise.notifications.senders import sender_of
from handraise.runtime.backend import Backend
from handraise.runtime.build import BUILD_ID

log = logging.getLogger(__name__)


class _Running(NamedTuple):
    activities: ChannelActivities
    worker: Worker
    task: asyncio.Task[None]


class ChannelWorkers:
    def __init__(self, backend: Backend, drain: timedelta) -> None:
        self._backend, self._drain = backend, drain
        self._running: dict[str, _Running] = {}

    async def follow_config(self) -> None:
        """Send to each channel of the config in force, and to no other."""
        channels, own = self._backend.config.channels, self._backend.own_config.channels
        for name, channel in channels.items():
            try:
                self._send_to(name, channel.with_secrets_of(own.get(name)))
            except ConfigError as error:
                then = "It sends as it did before" if name in self._running else "Its messages wait for one that can"
                log.error("This worker cannot follow the config: %s %s.", error.message, then)
        await deliveries.fail_orphans(self._backend)
        await self.stop(*self._running.keys() - channels.keys())

    def _send_to(self, name: str, channel: Channel) -> None:
        backend, sender = self._backend, sender_of(self._backend.config, name, channel)
        if name in self._running:
            self._running[name].activities.use(channel, sender)
            return
        activities = ChannelActivities(backend, name, channel, sender)
        per_second = slack_messages.PER_SECOND if isinstance(channel, SlackChannel) else None
        worker = Worker(
            backend.engine.client,
            task_queue=channel_queue(backend.engine.task_queue, name),
            activities=[activities.deliver],
            build_id=BUILD_ID,
            interceptors=[FollowsConfig(backend)],
            max_concurrent_activities=AT_ONCE,
            max_task_queue_activities_per_second=per_second,
            activity_task_poller_behavior=PollerBehaviorSimpleMaximum(2),
            max_heartbeat_throttle_interval=timedelta(seconds=2),
            graceful_shutdown_timeout=self._drain,
        )
        self._running[name] = _Running(activities, worker, asyncio.create_task(worker.run()))

    async def stop(self, *names: str) -> None:
        """Together, so that channels which hang do not each add a drain."""
        await asyncio.gather(*(self._running[name].worker.shutdown() for name in names))
        await asyncio.gather(*(self._running.pop(name).task for name in names))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            await self.follow_config()
            yield
        finally:
            await self.stop(*self._running)
