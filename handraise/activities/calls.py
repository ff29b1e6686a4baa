"""What every activity that calls a model shares: heartbeats, one payment per step, and failures Temporal can retry."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Self

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from handraise.activities.limits import queue_of, require_queue
from handraise.core.drafting.model_choice import ModelChoice, seconds
from handraise.core.errors import Conflict, ModelFailure, Unavailable
from handraise.core.fields import Record
from handraise.core.learning.policy import Policy
from handraise.core.step import FailureDetail, Step
from handraise.core.text import excerpt
from handraise.runtime.backend import Backend
from handraise.store import requests, steps
from handraise.store.requests import RequestRow
from handraise.store.transaction import Transaction, now
from handraise.telemetry.traces import traced

log = logging.getLogger(__name__)

OUTAGE = "Outage"
"""The type of a failure that may pass."""


class CallOptions(Record):
    """How a workflow calls one model."""

    seconds: float
    attempts: int
    task_queue: str | None = None
    """Set where its provider has a limit."""
    local: bool = False
    """Only ever set in the history of a request that an earlier version began."""

    @classmethod
    def of(cls, backend: Backend, choice: ModelChoice | None) -> Self:
        choice = choice or ModelChoice()
        return cls(
            seconds=seconds(choice.model_timeout), attempts=choice.attempts, task_queue=queue_of(backend, choice)
        )


@asynccontextmanager
async def heartbeating() -> AsyncIterator[None]:
    """Lets Temporal notice a dead worker in seconds, however long the call may take."""

    async def beat() -> None:
        while True:
            await asyncio.sleep(1)
            activity.heartbeat()

    beating = asyncio.create_task(beat())
    try:
        yield
    finally:
        beating.cancel()


def for_temporal(failure: ModelFailure) -> ApplicationError:
    pause, retry = failure.retry_after, failure.worth_waiting
    return ApplicationError(
        excerpt(failure.message, 1000),
        type=OUTAGE if failure.retryable else "ModelFailure",
        non_retryable=not retry,
        next_retry_delay=timedelta(seconds=pause) if retry and pause else None,
        category=ApplicationErrorCategory.BENIGN,  # Recorded as a step, so not logged as a crash.
    )


async def once(
    backend: Backend,
    id: str,
    kind: str,
    number: int,
    make: Callable[[RequestRow, Policy], Awaitable[Step]],
    then: Callable[[Transaction, Step], Awaitable[None]] | None = None,
) -> Step:
    """The recorded step, or else the one that `make` gives, now recorded. A failure is recorded too.

    `then` runs in the transaction that records the step, and so not for one that an earlier attempt recorded.
    """
    async with heartbeating():
        async with backend.store.read() as db:
            if recorded := await steps.find(db, id, kind, number):
                return recorded
            request = await requests.get(db, id)
            policy = await backend.policy_of(db, request)
        if request.status == "done":
            raise Conflict("The request was cancelled.")
        require_queue(backend, policy.spec.judge if kind == "verdict" else policy.spec.drafter)
        started = time.monotonic()
        try:
            step = await traced(kind, make(request, policy))
        except ModelFailure as failure:
            failed = Step(
                kind="failure",
                number=number,
                at=now(),
                seconds=round(time.monotonic() - started, 3),
                error=excerpt(failure.message, 1000),
                detail=FailureDetail(of=kind, attempt=activity.info().attempt),
                **dict(failure.spent or {}),
            )
            async with backend.store.write() as tx:
                await steps.record(tx, id, failed)
            log.warning("The %s of request %s failed. Its timeline has the cause.", kind, id)
            raise for_temporal(failure) from None
        step = step.model_copy(update={"number": number})
        try:
            async with backend.store.write() as tx:
                recorded = await steps.record(tx, id, step)
                if then:
                    await then(tx, recorded)
        except Exception as error:
            if then and not isinstance(error, Unavailable):  # What was paid for is kept, whatever failed after it.
                async with backend.store.write() as tx:
                    await steps.record(tx, id, step)
            raise
        return recorded
