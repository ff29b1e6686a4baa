"""Requests at the documented limits, and workflows that cannot take a step."""

import asyncio

import pytest
from temporalio import workflow

from handraise import Agent, Config
from handraise.activities.tool_loop import MAX_CALLS
from handraise.core.fields import MAX_BODY, MAX_TEXT
from handraise.core.request import Question
from handraise.maintenance import stalls
from handraise.testing import ScriptedJudge, ScriptedModel
from tests.support.actions import held
from tests.support.provider import Calls, ProviderServer
from tests.support.service import agent, eventually

LONGEST = "\x01" * MAX_TEXT
"""JSON spells each of these in six bytes."""
FILLER = "x" * (MAX_BODY - 200)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("TEST_KEY", "test-key")
    with ProviderServer() as server:
        yield server


def shop(server, ran, **more):
    def lookup(order: int, note: str = "") -> str:
        ran.append(order)
        return "Found."

    model = {"model": "openai:m", "base_url": server.base_url("openai"), "api_key_env": "TEST_KEY"}
    return agent(functions=[lookup], **{"tools": {"allow": ["*"]}} | model | more)


async def history_size(service, id):
    return sum(event.ByteSize() for event in (await service.temporal.get_workflow_handle(id).fetch_history()).events)


@pytest.mark.both_databases
@pytest.mark.parametrize("large", [{"context": {"documents": [FILLER]}}, {"metadata": {"notes": FILLER}}], ids=list)
async def test_the_largest_answer_makes_the_most_calls_of_a_turn(start, server, large):
    ran = []
    service = await start(shop(server, ran))
    server.play(Calls(*(("lookup", {"order": n, "note": "y" * 20_000}) for n in range(MAX_CALLS))), "All found.")

    response = await asyncio.wait_for(service.client.ask("support", "Where are they?", **large), 120)

    assert (response.answer, sorted(ran)) == ("All found.", list(range(MAX_CALLS)))
    assert (await service.temporal.get_workflow_handle(response.id).result())["answer"] == "All found."
    assert await history_size(service, response.id) < 4 * MAX_BODY


async def test_a_calls_judge_and_reviewer_get_its_answers_context(start, server):
    judged, context = [], {"documents": [{"title": None, "text": "Order 1 is Ann's."}], "messages": []}

    def scorer(query, draft, context):
        judged.append(context.model_dump())
        return {"score": 0.5, "reasons": ["Unsure."]}

    service = await start(shop(server, [], scores=scorer, tools={"judge": ["*"]}))
    server.play(Calls(("lookup", {"order": 1})))
    asked = await service.client.send("support", Question(query="Hi", context=context, metadata={"customer": 7}))
    review = await service.client.review(asked.waiting_on[0])

    assert (judged, review.context.model_dump(), review.metadata) == ([context], context, {"customer": 7})
    assert review.verdict.reasons == ["Unsure."]


async def test_a_long_loop_goes_on_in_new_runs_and_repeats_nothing(start, server, monkeypatch):
    monkeypatch.setattr(workflow.Info, "is_continue_as_new_suggested", lambda _: True)
    ran = []
    service = await start(shop(server, ran))
    server.play(*(Calls(("lookup", {"order": n})) for n in range(3)), "All found.")

    response = await service.client.ask("support", "Where are they?")

    assert (response.answer, ran, len(server.requests)) == ("All found.", [0, 1, 2], 4)
    assert [name for name, _ in await service.scheduled(response.id) if name == "run_tool"] == []


async def test_the_longest_drafts_and_verdicts_stay_out_of_the_history(start):
    verdict = {"score": 0.1, "reasons": [LONGEST] * 4}
    service = await start(agent(LONGEST, lambda query, draft: verdict, gate={"max_revisions": 10}))

    review = await service.hold(metadata={"notes": FILLER})
    assert (review.draft, review.verdict.reasons) == (LONGEST, verdict["reasons"])
    assert await history_size(service, review.id) < 1.1 * MAX_BODY
    await service.client.decide(review.id, "approve", LONGEST)

    assert (await service.temporal.get_workflow_handle(review.id).result())["answer"] == LONGEST


async def test_the_largest_check_action_and_task_end_their_workflows(start):
    described = agent(scores=0.5, tools={"ask": ["*"]})
    service = await start(described)
    client = service.client
    check = await client.check("support", "Hi", "\x02" * MAX_TEXT, metadata={"notes": FILLER[6 * MAX_TEXT :]}, wait=0)
    await service.held(check.id)
    action = await held(service, "save", {"text": FILLER})
    task = await client.assign("chat", "answer", "Why?", metadata={"notes": FILLER})
    # With no worker up, the action has its result too by the time its workflow ends.
    await service.stop()
    service = await start(described, worker=False)
    await service.client.decide(check.id, "override", LONGEST, answer=LONGEST)
    await service.client.decide(action.id, "approve", LONGEST)
    await service.client.claim(action.id)
    await service.client.report(action.id, "z" * 499_000)
    await service.client.decide(task.id, "override", LONGEST, answer=LONGEST)
    await service.stop()
    service = await start(described)

    ending = (service.temporal.get_workflow_handle(each.id).result() for each in (check, action, task))
    results = await asyncio.wait_for(asyncio.gather(*ending), 60)

    assert [result["outcome"] for result in results] == ["overridden", "approved", "overridden"]
    assert (results[0]["answer"], results[1]["arguments"]) == (LONGEST, {"text": FILLER})
    assert [result.get("left_out") for result in results[:2]] == [None, ["reason"]]


@pytest.fixture
def mending(start, monkeypatch):
    monkeypatch.setattr(stalls, "ATTEMPTS", 2)  # Temporal makes the later attempts ten seconds or more apart.
    return lambda described: start(Config(agents={"support": described}, mend_every="1s"))


def bug(*_, **__):
    raise KeyError("a bug")


@pytest.mark.both_databases
async def test_a_workflow_that_keeps_failing_asks_a_person_who_can_retry_it(mending, monkeypatch):
    model, judge = ScriptedModel("A draft."), ScriptedJudge(0.9)
    service = await mending(agent(model, judge))
    with monkeypatch.context() as broken:
        broken.setattr("handraise.core.drafting.loop.route", bug)
        await service.client.submit("support", "Hi")
        [review] = await eventually(service.client.reviews)
    await service.client.retry(review.id)

    assert (review.cause, "kept failing" in review.reason) == ("workflow_failed", True)
    assert (await service.client.wait_for(review.id)).outcome == "released"
    assert (len(model.prompts), len(judge.calls)) == (1, 1)


async def test_a_review_expires_though_a_step_of_its_workflow_keeps_failing(mending, monkeypatch, caplog):
    service = await mending(Agent(tools={"ask": ["*"]}, review={"timeout": "1s"}))
    monkeypatch.setattr("handraise.answers.tool_calls.show_wait", bug)

    action = await asyncio.wait_for(service.client.act("support", "refund", {}), 90)

    assert action.outcome == "expired"
    await eventually(lambda: f"request {action.id} kept failing" in caplog.text)
