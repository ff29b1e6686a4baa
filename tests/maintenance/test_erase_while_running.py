import asyncio

import pytest

from handraise.core.errors import NotFound
from handraise.store import requests
from tests.support.service import agent


@pytest.mark.both_databases
async def test_a_verdict_on_a_request_that_was_just_erased_is_dropped_as_no_fault(start, caplog):
    judging, erased = asyncio.Event(), asyncio.Event()

    async def judge(query, draft):
        judging.set()
        await erased.wait()
        return 0.9

    service = await start(agent("Nine.", judge))
    request = await service.client.submit("support", "When do you open?")
    await judging.wait()
    async with service.backend.store.write() as tx:  # As an erasure does before it turns to Temporal.
        await requests.remove(tx, [request.id])
    erased.set()

    await asyncio.gather(service.temporal.get_workflow_handle(request.id).result(), return_exceptions=True)
    assert "IntegrityError" not in caplog.text
    with pytest.raises(NotFound):
        await service.client.wait_for(request.id)
