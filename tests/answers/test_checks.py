import pytest

from handraise import Agent, Invalid, Verdict
from handraise.testing import ScriptedJudge, ScriptedModel
from tests.support.service import agent

JUDGE = {"Bad.": Verdict(score=0.1, reasons=["It is rude."]), "Good.": 0.9}


async def test_a_check_judges_the_callers_own_draft(start):
    model = ScriptedModel("Ours.")
    service = await start(agent(model, ScriptedJudge(JUDGE)))

    good, bad = await service.client.check("support", "Hello?", "Good."), await service.hold(draft="Bad.")

    assert (good.kind, good.outcome, good.answer) == ("check", "released", "Good.")
    assert (bad.draft, model.prompts) == ("Bad.", [])
    await service.keep_history(good.id, "answer/checked")


async def test_confidence_can_only_lower_the_score(start):
    service = await start(Agent(judge={"scorer": ScriptedJudge(JUDGE)}))

    lowered, raised = (
        await service.hold(draft="Good.", confidence=0.5),
        await service.hold(draft="Bad.", confidence=1.0),
    )

    assert (lowered.verdict.score, raised.verdict.score) == (0.5, 0.1)
    with pytest.raises(Invalid, match="only checks"):
        await service.client.ask("support", "Hello?")


async def test_feedback_reaches_the_callers_drafter_only_where_the_agent_opts_in(start):
    judge = ScriptedJudge(JUDGE)
    service = await start(agent(scores=judge, share_feedback=True), closed=agent(scores=judge))
    heard = []

    def revise(feedback):
        heard.append(feedback)
        return "Good."

    response = await service.client.check("support", "Hello?", "Bad.", revise=revise)

    assert (response.outcome, response.answer, response.feedback) == ("released", "Good.", None)
    assert "It is rude." in heard[0]
    with pytest.raises(Invalid, match="share_feedback"):
        await service.client.check("closed", "Hello?", "Bad.", revise=revise)
    await service.keep_history(response.id, "answer/revised-by-caller")


async def test_a_redraft_that_fails_or_never_comes_sends_the_last_draft_to_review(start):
    service = await start(agent(scores=ScriptedJudge(JUDGE), share_feedback=True, model_timeout="2s"))
    client = service.client

    await client.check("support", "Hello?", "Bad.", revise=lambda feedback: 1 / 0, wait=3)
    await client.start("/agents/support/requests", {"query": "Hello?", "draft": "Bad.", "revise": True})

    held = 0
    async for event in client.events("review.requested"):
        assert event.data["draft"] == "Bad."
        assert event.data["reason"].endswith("The caller sent no redraft.")
        if (held := held + 1) == 2:
            break
