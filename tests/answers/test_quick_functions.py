import asyncio

import pytest

from handraise.activities.pace import IN_A_ROW, MOST_AT_ONCE
from handraise.config import Config
from handraise.core.errors import ModelFailure
from tests.support.service import agent, eventually


@pytest.fixture(autouse=True)
def whatever_the_load(monkeypatch):
    monkeypatch.setattr("handraise.activities.pace.QUICK_SECONDS", 120)


class Model:
    """Quick, except that it hangs on "slow" until `go` is set, and raises on "broken"."""

    def __init__(self):
        self.go, self.queries = asyncio.Event(), []

    async def draft(self, prompt):
        self.queries.append(prompt.query)
        if prompt.query == "broken":
            raise ModelFailure("no route", retryable=True)
        if prompt.query == "slow":
            await self.go.wait()
        return "A draft."


async def proved_quick(start, model, **more):
    service = await start(agent(model.draft, **more))
    for _ in range(IN_A_ROW):
        response = await service.client.ask("support", "quick")
        assert await regular_activities(service, response.id) == ["draft", "judge"]
    return service


async def regular_activities(service, id):
    return [name for name, _ in await service.scheduled(id)]


async def test_a_function_runs_as_a_local_activity_only_while_it_stays_quick(start):
    model = Model()
    service = await proved_quick(start, model, attempts=2)

    quick = await service.client.ask("support", "quick")
    assert (quick.outcome, quick.answer) == ("released", "A draft.")
    await service.temporal.get_workflow_handle(quick.id).result()
    assert await regular_activities(service, quick.id) == []
    await service.keep_history(quick.id, "answer/quick")

    review = await service.hold("broken")
    assert "no route" in review.reason
    assert model.queries.count("broken") == 2
    await service.keep_history(review.id, "answer/quick-then-failed", finished=False)

    after = await service.client.ask("support", "quick")
    assert await regular_activities(service, after.id) == ["draft"]


async def test_one_slow_call_ends_it(start, monkeypatch):
    service = await proved_quick(start, Model())
    monkeypatch.setattr("handraise.activities.pace.QUICK_SECONDS", 0)

    slow, after = [await service.client.ask("support", "quick") for _ in range(2)]

    assert await regular_activities(service, slow.id) == []
    assert await regular_activities(service, after.id) == ["draft", "judge"]


async def test_a_quick_function_still_waits_in_its_providers_queue(start):
    service = await start(Config(agents={"support": agent(Model().draft)}, model_calls_per_minute={"python": 6000}))

    answers = [await service.client.ask("support", "quick") for _ in range(IN_A_ROW + 1)]

    # The scorer, which no limit covers, has turned local by now.
    assert await regular_activities(service, answers[-1].id) == ["draft"]


async def test_functions_that_all_turn_slow_leave_room_for_other_requests(start):
    model, many = Model(), MOST_AT_ONCE + 5
    service = await proved_quick(start, model)

    slow = await asyncio.gather(*(service.client.submit("support", "slow") for _ in range(many)))
    await eventually(lambda: model.queries.count("slow") == many)
    assert (await service.client.ask("support", "quick")).outcome == "released"
    model.go.set()

    assert {(await service.client.wait_for(request.id)).outcome for request in slow} == {"released"}
    assert model.queries.count("slow") == many
    assert sum(["draft" in await regular_activities(service, request.id) for request in slow]) >= 5


async def test_a_function_that_turns_slow_does_not_keep_its_worker_from_stopping(start):
    model = Model()
    service = await proved_quick(start, model)
    request = await service.client.submit("support", "slow")
    await eventually(lambda: "slow" in model.queries)

    await service.stop()
    model.go.set()
    service = await start(agent(model.draft))

    assert (await service.client.wait_for(request.id)).outcome == "released"
    assert (await regular_activities(service, request.id))[0] == "draft"
    await service.keep_history(request.id, "answer/quick-then-regular")
