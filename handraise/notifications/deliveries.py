"""The life of a delivery: written with its event, handed to a workflow, and then sent, failed, retried or dismissed."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

from temporalio.client import WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError

from handraise.core.drafting.model_choice import seconds
from handraise.core.errors import Conflict, NotFound, Unavailable
from handraise.core.notifications.channel import Channel
from handraise.core.notifications.delivery import ChannelTest, Delivery, Sending
from handraise.core.text import excerpt
from handraise.notifications import slack_messages
from handraise.runtime.backend import Backend
from handraise.store import notifications, requests
from handraise.store.notifications import Job
from handraise.store.transaction import Transaction

_FIRST_BATCH = 50
"""How many workflows a retry starts before it answers. Mending starts the rest."""


def channel_named(backend: Backend, name: str) -> Channel:
    if name not in backend.config.channels:
        raise NotFound(f"There is no channel {excerpt(name)!r} in the config.")
    return backend.config.channels[name]


def workflow_id(backend: Backend, job: Job) -> str:
    return backend.engine.own_id(f"delivery/{job.id}/{job.round}")


@asynccontextmanager
async def outbox(backend: Backend) -> AsyncIterator[None]:
    """Meanwhile, each event that a channel is for commits together with its delivery."""
    starting: set[asyncio.Task[None]] = set()

    async def start_later(jobs: list[Job]) -> None:
        # The request that caused the event does not wait for Temporal on a channel's account.
        for job in jobs:
            starting.add(task := asyncio.create_task(_start(backend, job)))
            task.add_done_callback(starting.discard)

    async def fill(tx: Transaction) -> None:
        channels, slack = backend.config.channels, backend.config.slack
        due = await slack_messages.to_update(tx, slack, tx.events) if slack else set()
        for event in tx.events:
            if names := [name for name, channel in channels.items() if channel.hears(event["type"])]:
                request = await requests.find(tx, event["request"]) if event["request"] else None
                due |= {(event["id"], name) for name in names if channels[name].covers(event["agent"], request)}
        jobs = [await notifications.add(tx, name, event) for event, name in sorted(due)]
        tx.afterwards.append(lambda: start_later(jobs))

    backend.store.before_commit.append(fill)
    try:
        yield
    finally:
        await asyncio.gather(*starting, return_exceptions=True)


async def _start(backend: Backend, job: Job) -> None:
    engine, channel = backend.engine, backend.config.channels.get(job.channel)
    if channel is None:  # It has just left the config.
        return
    starting = engine.client.start_workflow(
        "delivery",
        Sending(id=job.id, channel=job.channel, attempts=channel.attempts, first_pause=seconds(channel.retry_after)),
        id=workflow_id(backend, job),
        task_queue=engine.task_queue,
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        static_summary=f"Delivery to `{job.channel}`",
    )
    await engine.attempt(starting, f"start delivery {job.id}")


async def mend(backend: Backend, before: datetime) -> None:
    """Start the pending deliveries that have no workflow."""
    async with backend.store.read() as db:
        jobs = [job for job in await notifications.pending(db, before=before) if job.channel in backend.config.channels]
    if not jobs:
        return
    running = await backend.engine.running_ids(["delivery"])
    for job in jobs:
        if workflow_id(backend, job) not in running:
            await _start(backend, job)


async def fail_orphans(backend: Backend) -> None:
    """No worker would ever take what is pending for a channel that has left the config."""
    reason = "The channel is no longer in the config."
    async with backend.store.write() as tx:
        jobs = await notifications.fail_all_but(tx, backend.config.channels, reason)
    for job in jobs:
        await backend.engine.terminate(workflow_id(backend, job), reason)


async def retry(backend: Backend, id: int) -> Delivery:
    async with backend.store.write() as tx:
        if (delivery := await notifications.find(tx, id)) is None:
            raise notifications.missing(id)
        channel_named(backend, delivery.channel)
        if not (jobs := await notifications.reopen(tx, delivery.channel, id)):
            raise Conflict("This delivery is still being tried.")
    await _start(backend, jobs[0])
    return delivery.model_copy(update={"state": "pending", "round": jobs[0].round})


async def retry_channel(backend: Backend, name: str) -> None:
    channel_named(backend, name)
    async with backend.store.write() as tx:
        jobs = await notifications.reopen(tx, name)
    await asyncio.gather(*(_start(backend, job) for job in jobs[:_FIRST_BATCH]))


async def dismiss(backend: Backend, id: int) -> None:
    async with backend.store.write() as tx:
        job = await notifications.remove(tx, id)
    if job is None:
        raise notifications.missing(id)
    await backend.engine.terminate(workflow_id(backend, job), "An admin dismissed it.")


async def send_test(backend: Backend, name: str) -> ChannelTest:
    """It takes the way of a real delivery, so it tests the worker's URL, secret and network."""
    channel_named(backend, name)
    try:
        error = await backend.engine.client.execute_workflow(
            "delivery",
            Sending(channel=name),
            id=backend.engine.own_id(f"delivery/test/{uuid.uuid4()}"),
            task_queue=backend.engine.task_queue,
            execution_timeout=timedelta(seconds=60),
            static_summary=f"Test of `{name}`",
        )
    except WorkflowFailureError:
        error = "No worker sent it within a minute. Check that one is running with this channel in its config."
    except RPCError as cause:
        raise Unavailable(f"Temporal cannot be reached: {cause}") from None
    return ChannelTest(error=error)
