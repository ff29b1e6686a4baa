import asyncio

import pytest
from sqlalchemy import update

from handraise import Agent, Claim, Config, Conflict, Invalid
from handraise.core.actions.endings import ending
from handraise.store.tables.requests import requests
from tests.support.actions import REFUND, events_of, held, settled
from tests.support.service import agent, eventually, new_id

ALLOW = Agent(tools={"allow": ["*"]})


@pytest.mark.both_databases
async def test_twenty_racing_claims_give_one_run(start):
    service = await start(ALLOW)
    action = await settled(service)

    claims = await asyncio.gather(*(service.client.claim(action.id) for _ in range(20)), return_exceptions=True)

    assert [claim.arguments for claim in claims if not isinstance(claim, Conflict)] == [REFUND]
    assert [event.type for event in await events_of(service, action.id)].count("action.claimed") == 1


@pytest.mark.both_databases
async def test_an_allowed_call_is_sent_and_claimed_in_one_step_with_no_workflow(start):
    service = await start(Agent(tools={"allow": ["refund"], "deny": ["drop"]}), worker=False)
    client, id, keys = service.client, new_id(), [f"runner-{n}" for n in range(8)]

    async def send(key, tool="refund", id=id):
        return await client.act("support", tool, REFUND, id=id, claim=Claim(key=key), or_held=True)

    replies = await asyncio.gather(*map(send, keys))
    [winner] = [key for key, reply in zip(keys, replies, strict=True) if reply.run_now]
    resent, denied, asked = await send(winner), await send("k", "drop", new_id()), await send("k", "mail", new_id())
    await client.decide(asked.id, "approve")

    assert ({reply.run for reply in replies}, resent.run_now, resent.arguments) == ({"claimed"}, True, REFUND)
    assert [event.type for event in await events_of(service, id)] == [
        "request.created",
        "request.done",
        "action.claimed",
    ]
    assert (denied.outcome, denied.run_now, asked.status, asked.run_now) == ("rejected", False, "waiting", False)
    assert [await service.backend.engine.status(each) for each in (id, denied.id)] == [None, None]
    assert (await client.claim(asked.id)).run_now
    assert (await client.report(id, "Done.")).run == "succeeded"
    assert not (await send(winner)).run_now


async def test_a_result_is_recorded_once_and_only_after_a_claim(start):
    service = await start(agent(tools={"allow": ["*"]}))
    client, action, answer = service.client, await settled(service), await service.client.ask("support", "Hello?")
    claim = f"/requests/{action.id}/claim"

    with pytest.raises(Conflict, match="not claimed"):
        await client.report(action.id, "Done.")
    first, resent = [await client.call("POST", claim, {"key": "mine"}) for _ in range(2)]
    with pytest.raises(Conflict, match="runs only once"):
        await client.call("POST", claim, {"key": "another"})
    with pytest.raises(Invalid, match="not both"):
        await client.report(action.id, 1, error="No.")
    with pytest.raises(Invalid, match="limit is 500,000"):
        await client.report(action.id, "x" * 500_000)
    failed, again = [await client.report(action.id, error="Card closed.") for _ in range(2)]

    assert (first, failed) == (resent, again)
    assert (failed.outcome, failed.run, ending(failed)) == ("released", "failed", "refund ran and failed: Card closed.")
    for late in (
        client.report(action.id, "Done."),
        client.call("POST", claim, {"key": "mine"}),
        client.claim(answer.id),
    ):
        with pytest.raises(Conflict):
            await late


@pytest.mark.both_databases
async def test_an_approval_lapses_and_a_silent_runner_makes_the_run_unknown(start):
    agents = {
        "support": Agent(tools={"allow": ["*"], "result_within": "0.2s"}),
        "brief": Agent(tools={"allow": ["*"], "claim_within": "0.2s"}),
    }
    service = await start(Config(agents=agents, mend_every="1s"))
    client = service.client
    handed_over, silent, unused = await settled(service), await settled(service), await settled(service, agent="brief")
    await client.claim(handed_over.id, reports=False)
    await client.claim(silent.id)

    async def finished():
        runs = {event.request: event.data["run"] async for event in client.log("action.finished")}
        return len(runs) > 1 and runs

    lost = await client.result(silent.id)

    assert (lost.outcome, lost.run, "may or may not" in ending(lost)) == ("released", "unknown", True)
    assert await eventually(finished) == {silent.id: "unknown", unused.id: "lapsed"}
    assert (await client.result(handed_over.id)).run == "claimed"
    for action in (silent, unused):
        with pytest.raises(Conflict):
            await client.claim(action.id)
    assert (await client.report(silent.id, "It was only slow.")).run == "succeeded"


async def test_claims_and_lapses_need_no_worker(start):
    service = await start(ALLOW, brief=Agent(tools={"allow": ["*"], "claim_within": "0.5s"}))
    kept, unused = await settled(service), await settled(service, agent="brief")
    await service.stop()
    client = (await start(ALLOW, worker=False)).client

    async def lapsed():
        return (await client.get(unused.id)).run == "lapsed"

    claimed = await client.claim(kept.id, lease=600)
    await client.heartbeat(kept.id)
    await eventually(lapsed)

    assert (await client.get(kept.id)).due > claimed.due
    with pytest.raises(Conflict, match="lapsed"):
        await client.claim(unused.id)


async def test_a_stored_call_that_would_be_refused_today_can_still_be_approved_and_run(start):
    service = await start(Agent(tools={"ask": ["*"]}), worker=False)
    review = await held(service)
    async with service.backend.store.write() as tx:
        await tx.run(update(requests).values(body={"tool": "refund", "arguments": REFUND, "call_id": " "}))

    await service.client.decide(review.id, "approve")

    assert (await service.client.claim(review.id)).arguments == REFUND
