import pytest

from tests.support.service import agent


@pytest.mark.both_databases
async def test_sure_answer_is_released(start):
    service = await start(agent("We open at nine.", 0.8))

    response = await service.client.ask("support", "When do you open?")

    assert (response.status, response.outcome, response.answered_by) == ("done", "released", "agent")
    assert (response.answer, response.policy_version) == ("We open at nine.", 1)
    await service.keep_history(response.id, "answer/released")


@pytest.mark.both_databases
async def test_unsure_answer_waits_for_a_person(start):
    service = await start(agent("Probably.", 0.799))

    review = await service.hold()
    await service.keep_history(review.id, "answer/waiting", finished=False)
    await service.client.decide(review.id, "approve", "It is right.")
    response = await service.client.wait_for(review.id)

    assert review.reason == "The score 0.79 is below the 0.8 needed."
    assert (response.outcome, response.answer, response.answered_by) == ("approved", "Probably.", "agent")
    assert await service.temporal.get_workflow_handle(review.id).result() == response.model_dump(mode="json")
    await service.keep_history(review.id, "answer/approved")
