import asyncio
from datetime import timedelta

import pytest
from temporalio import activity
from temporalio.exceptions import ApplicationError

from handraise import Context, Invalid, Verdict
from handraise.activities import answer as answer_steps
from handraise.core.reviews import Hold
from handraise.maintenance.holding import hold
from handraise.store import requests, steps
from handraise.testing import ScriptedJudge, ScriptedModel
from tests.support.service import agent, eventually


@pytest.mark.both_databases
async def test_sure_answer_is_released(start):
    service = await start(agent("We open at nine.", 0.8))

    response = await service.client.ask("support", "When do you open?")

    assert (response.status, response.outcome, response.answered_by) == ("done", "released", "agent")
    assert (response.answer, response.policy_version) == ("We open at nine.", 1)
    await service.keep_history(response.id, "answer/released-with-its-verdict")


@pytest.mark.both_databases
async def test_a_caller_has_its_answer_before_the_judges_step_ends_and_a_repeat_pays_nothing(start, monkeypatch):
    answered, once = asyncio.Event(), answer_steps.once

    async def dies_after_the_verdict(backend, id, kind, *more):
        step = await once(backend, id, kind, *more)
        if kind == "verdict" and activity.info().attempt == 1:
            await answered.wait()
            raise ApplicationError("The worker died.", next_retry_delay=timedelta(milliseconds=1))
        return step

    monkeypatch.setattr(answer_steps, "once", dies_after_the_verdict)
    judge = ScriptedJudge(0.9)
    service = await start(agent("We open at nine.", judge))

    response = await service.client.ask("support", "When do you open?")
    answered.set()

    assert (response.outcome, response.answer) == ("released", "We open at nine.")
    assert await service.temporal.get_workflow_handle(response.id).result() == response.model_dump(mode="json")
    assert len(judge.calls) == 1
    await service.keep_history(response.id, "answer/released-after-a-repeat")


@pytest.mark.both_databases
async def test_a_verdict_that_comes_after_a_hold_leaves_the_review_to_its_workflow(start, monkeypatch):
    judging, held = asyncio.Event(), asyncio.Event()

    async def late(query, draft):
        judging.set()
        await held.wait()
        return 0.9

    once = answer_steps.once

    async def never_heard_of(backend, id, kind, *more):
        step = await once(backend, id, kind, *more)
        return await asyncio.Future() if kind == "verdict" else step

    monkeypatch.setattr(answer_steps, "once", never_heard_of)
    service = await start(agent("We open at nine.", late))
    backend, id = service.backend, (await service.client.submit("support", "When do you open?")).id
    await judging.wait()
    async with backend.store.write() as tx:  # As when Temporal has given this attempt up.
        await hold(backend, tx, await requests.lock(tx, id), Hold(cause="judge_failed", reason="No answer."))
    held.set()

    async def once_judged():
        async with backend.store.read() as db:
            return await steps.find(db, id, "verdict", 0) and await requests.get(db, id)

    request = await eventually(once_judged)
    assert (request.status, request.live) == ("waiting", True)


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


async def test_a_sensitive_topic_holds_a_sure_answer_in_any_spelling(start):
    drafts = {"Is it broken?": "Ask for a ReFund."}
    service = await start(agent(ScriptedModel(drafts, default="Yes."), 1.0))

    for query in ("Is it broken?", "REFUNDS?", "ｒｅｆｕｎｄ", "re\u200bfund me", "a réfund", "re\u00adfund"):
        review = await service.hold(query)
        assert (review.cause, review.reason) == ("sensitive", "It touches a sensitive topic: refund."), query
    assert (await service.client.ask("support", "Is it red?")).outcome == "released"


async def test_a_topic_that_the_judge_finds_by_meaning_holds_the_answer(start):
    service = await start(agent("Of course.", Verdict(score=1.0, sensitive=["refund"])))

    assert (await service.hold("I want my money back")).cause == "sensitive"


async def test_a_bad_draft_is_redrafted_with_feedback_and_judged_again(start):
    model = ScriptedModel(["Dunno.", "At nine."])
    judge = ScriptedJudge({"Dunno.": Verdict(score=0.1, reasons=["It gives no time."]), "At nine.": 0.9})
    service = await start(agent(model, judge))

    response = await service.client.ask("support", "When do you open?")

    assert (response.outcome, response.answer) == ("released", "At nine.")
    assert model.prompts[0].feedback is None
    assert "It gives no time." in model.prompts[1].feedback
    assert [draft for _, draft in judge.calls] == ["Dunno.", "At nine."]
    await service.keep_history(response.id, "answer/redrafted")


async def test_redrafts_are_bounded_and_a_middling_draft_gets_none(start):
    model = ScriptedModel({"bad": ["One.", "Two.", "Three.", "Four."], "middling": "So-so."})
    service = await start(agent(model, ScriptedJudge({"So-so.": 0.4}, default=0.39), gate={"max_revisions": 2}))

    assert (await service.hold("bad")).draft == "Three."
    assert (await service.hold("middling")).draft == "So-so."
    assert len(model.prompts) == 4


async def test_a_draft_that_is_no_option_is_never_released_or_approved(start):
    model = ScriptedModel({"clear": "YES - it is.", "vague": "Maybe."})
    service = await start(agent(model, 1.0, options=["YES", "NO"]))
    client = service.client

    clear, review = await client.ask("support", "clear"), await service.hold("vague")

    assert (clear.choice, clear.answer, review.cause) == ("YES", "YES - it is.", "not_an_option")
    with pytest.raises(Invalid, match="one of: YES, NO"):
        await client.decide(review.id, "approve", "Fine.")
    with pytest.raises(Invalid, match="one of: YES, NO"):
        await client.decide(review.id, "override", "Fine.", answer="Perhaps")
    await client.decide(review.id, "override", "It is not.", answer="NO")
    assert (await client.wait_for(review.id)).choice == "NO"


async def test_context_reaches_drafter_judge_and_reviewer(start):
    seen = []

    def scorer(query, draft, context):
        seen.append(context)
        return 0.5

    model = ScriptedModel("The blue one.")
    service = await start(agent(model, scorer))
    context = {"messages": [{"role": "user", "content": "Red or blue?"}], "documents": ["Blue is in stock."]}

    review = await service.hold("Which is in stock?", context=context)

    assert model.prompts[0].context == seen[0] == review.context == Context.model_validate(context)


@pytest.mark.both_databases
async def test_a_dry_run_says_what_would_be_held_and_opens_no_review(start):
    service = await start(
        agent(ScriptedModel({"unsure": "Hm."}, default="Yes."), ScriptedJudge({"Hm.": 0.5}, default=1))
    )
    client = service.client

    ends = [await client.ask("support", query, dry_run=True) for query in ("sure", "unsure", "refund", "refund!")]
    await client.ask("support", "A real one")

    assert [end.would_hold for end in ends] == [None, "low_score", "sensitive", "sensitive"]
    assert "Hm." not in ends[1].model_dump_json()
    assert [event async for event in client.log("review.requested")] == []
    report = await client.dry_runs("support")
    assert (report.released, report.would_hold) == (1, {"low_score": 1, "sensitive": 2})
    await service.keep_history(ends[1].id, "answer/dry-run")


async def test_a_topic_in_an_earlier_turn_holds_the_answer(start):
    service = await start(agent("Done.", 1.0))

    review = await service.hold(
        "Yes, do that", context={"messages": [{"role": "user", "content": "Can I get a re-fund?"}]}
    )

    assert (review.cause, review.verdict.sensitive) == ("sensitive", ["refund"])
