"""Keeping a client's request open while its call is held or runs, and answering before the client gives up."""

import asyncio
import math
import time
from contextlib import suppress

from handraise.gateway.call import ToolCall
from handraise.gateway.messages import OpenRequest, Reply, no_result

_PROGRESS_SECONDS = 5.0
_RULING_SECONDS, _CLAIM_SECONDS = 30.0, 8.0


async def step_in_time(call: ToolCall, seconds: float = _RULING_SECONDS) -> None:
    """One step, which may take as long as a judge does, or another runner of the same action."""
    with suppress(TimeoutError):
        async with asyncio.timeout(min(seconds, _RULING_SECONDS)):
            await call.step()


async def until_outcome(call: ToolCall, asked: OpenRequest, until: float = math.inf) -> None:
    """Wait until the call runs or is over, and no longer than `until`. No claim is cut short by that."""
    if call.outcome is not None:
        return
    telling = asyncio.create_task(_tell_progress(call, asked))
    try:
        while call.outcome is None and (left := until - time.monotonic()) > 0:
            try:
                async with asyncio.timeout(None if left == math.inf else left):
                    await call.decided()
            except TimeoutError:
                return
            await step_in_time(call, max(until - time.monotonic(), _CLAIM_SECONDS))
    finally:
        telling.cancel()


async def _tell_progress(call: ToolCall, asked: OpenRequest) -> None:
    while True:
        await asked.still_waiting(call.status)
        await asyncio.sleep(_PROGRESS_SECONDS)


async def result(call: ToolCall, asked: OpenRequest) -> Reply:
    """What the request that made the call is answered. Cancelling this cancels a run, and leaves a review open."""
    if call.outcome is None:
        again = "To get its outcome, make the same call again with the same arguments. It will not run twice."
        return no_result(f"{call.status}\n{'It has not run. ' * call.is_held}{again}", call.params)
    try:
        reply = await asyncio.shield(call.outcome)
    except asyncio.CancelledError as cancel:
        call.missed()
        if not asked.dropped:
            call.outcome.cancel(*cancel.args)
        raise
    call.heard()
    return reply
