import asyncio

import pytest

from handraise import Conflict, Forbidden
from tests.support.service import agent, new_id

pytestmark = pytest.mark.both_databases


async def test_of_twenty_racing_decisions_one_wins_and_the_rest_are_told_who(start):
    service = await start(agent(scores=0.5))
    review = await service.hold()
    people = [await service.http(f"reviewer{n}", "reviewer") for n in range(20)]

    replies = await asyncio.gather(
        *(
            http.post(
                f"/v1/reviews/{review.id}/decision",
                json={"decision": "override", "reasoning": "Mine.", "answer": f"reviewer{n}"},
            )
            for n, http in enumerate(people)
        )
    )

    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 19
    winner = (await service.client.wait_for(review.id)).answer
    assert replies[int(winner.removeprefix("reviewer"))].status_code == 200
    assert {r.json()["error"]["details"]["decided_by"] for r in replies if r.status_code == 409} == {winner}
    assert [event.actor async for event in service.client.log("decision.recorded", "request.done")] == [winner] * 2


async def test_a_cancel_that_races_a_decision_ends_the_request_once(start):
    service = await start(agent(scores=0.5))
    client = service.client

    for review in await asyncio.gather(*(service.hold() for _ in range(5))):
        racers = client.cancel(review.id), client.decide(review.id, "approve", "Right.")
        cancel, decision = await asyncio.gather(*racers, return_exceptions=True)

        assert isinstance(cancel, Conflict) != isinstance(decision, Conflict)
        ends = [event.data["outcome"] async for event in client.log("request.done", request=review.id)]
        assert ends == ["approved" if isinstance(cancel, Conflict) else "cancelled"]


async def test_the_same_id_twenty_times_is_one_request(start):
    described, id = agent(), new_id()
    service = await start(described)

    responses = await asyncio.gather(*(service.client.ask("support", "Hi", id=id) for _ in range(20)))

    assert responses == [await service.client.ask("support", "Hi", id=id)] * 20
    assert len(described.model.prompts) == 1
    with pytest.raises(Conflict, match="another body"):
        await service.client.ask("support", "Another", id=id)


async def test_nobody_approves_their_own_request(start):
    service = await start(agent(scores=0.5))
    admin = await service.client_as("ada", "admin")
    review = await service.held((await admin.submit("support", "Hi", metadata={"caller": "someone else"})).id)

    for same in (admin, await service.client_as("ada", "reviewer"), await service.client_as("ADA", "admin")):
        with pytest.raises(Forbidden, match="someone else must decide"):
            await same.decide(review.id, "approve", "Mine is right.")
    with pytest.raises(Forbidden, match="reviewer role"):
        await (await service.client_as("app", "caller")).decide(review.id, "approve", "Right.")
    assert (await service.client.decide(review.id, "approve", "Right.")).decided_by == "local-person"
