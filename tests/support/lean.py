"""What a service does that most tests never see. For a short test it would be half of the cost.

A service that a test starts in any other way than with `start` does all of it.
"""

import functools

from sqlalchemy import select
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.worker import PollerBehaviorSimpleMaximum, Worker

from handraise import worker
from handraise.runtime.engine import Engine
from handraise.service import running
from handraise.store.database import open_store
from handraise.store.tables.requests import events

_MEND_AT_START = worker.mend_at_start


def no_worker_heartbeats():
    """They list a worker in Temporal's UI, and take a second worker to send."""
    Runtime.set_default(
        Runtime(telemetry=TelemetryConfig(), worker_heartbeat_interval=None), error_if_already_set=False
    )


def few_pollers(patch):
    two = PollerBehaviorSimpleMaximum(2)
    few = functools.partial(Worker, workflow_task_poller_behavior=two, activity_task_poller_behavior=two)
    patch.setattr(worker, "Worker", few)


def no_other_process(patch):
    """As under `handraise dev`. Otherwise it asks SQLite 20 times a second what other processes have written."""
    patch.setattr(running, "open_store", lambda url, shared: open_store(url, shared=False))


def no_schedules(patch):
    """Nor does a learning run then start in the middle of a test because the clock has reached the hour."""

    async def nothing(*_, **__):
        pass

    for name in ("schedule", "unschedule", "pause_if_run", "resume"):
        patch.setattr(Engine, name, nothing)


def no_mending_of_an_empty_store(patch):
    has_started = False

    async def mend_at_start(backend):
        nonlocal has_started
        async with backend.store.read() as db:
            has_requests = await db.value(select(events.c.id).where(events.c.request.is_not(None)).limit(1))
        if has_started or has_requests:
            await _MEND_AT_START(backend)
        has_started = True

    patch.setattr(worker, "mend_at_start", mend_at_start)
