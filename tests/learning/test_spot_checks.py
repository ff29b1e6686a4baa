"""The pool, and the threshold that it proves. A lax `max_error` keeps the number of checks small."""

import asyncio

import pytest

from handraise.core import proof
from handraise.core.errors import Conflict, Forbidden, Invalid, NotFound
from tests.support.learning import Parrot, correction, decided, give, keep_run, learner, ruling, states, statuses
from tests.support.service import agent, eventually

PROVEN = {"max_error": 0.5, "sensitive": ["refund"]}
NEEDED = proof.prove([], 0.5).needed


async def approve(service, count, query="What are your hours, {}?"):
    """Drawn requests that are held for want of a proof, and found right."""
    await decided(service, *(ruling(query.format(n)) for n in range(count)))


@pytest.mark.both_databases
async def test_a_released_answer_is_checked_after_the_fact_and_teaches_only_once_it_is_old(start, draws, monkeypatch):
    monkeypatch.setattr(proof, "POOL_LIMIT", 3)
    service = await start(learner(gate={"spot_checks": 0.1}, review={"group": "shop"}), plain=learner())
    client, maker = service.client, await service.client_as("mo", "admin")
    await client.ask("plain", "What are your hours?")
    await client.call(
        "POST", "/agents/support/requests", {"query": "Your hours?", "dry_run": True}, params={"wait": 25}
    )
    released = await maker.ask("support", "What are your hours on Sunday?")
    held = await service.hold("Can I return opened paint?")

    [check] = await client.spot_checks()
    assert (check.request, check.draft, check.score, check.state) == (released.id, "We open 9 to 5.", None, "open")
    outsider = await service.client_as("oz", "reviewer")
    assert await outsider.spot_checks() == []
    for who, decision, error in (
        (outsider, "approve", NotFound),
        (maker, "approve", Forbidden),
        (client, "override", Invalid),
    ):
        with pytest.raises(error):
            await who.decide_spot_check(check.id, decision)
    racing = [client.decide_spot_check(check.id, "override", answer="Closed on Sunday.") for _ in range(2)]
    first, second = sorted(await asyncio.gather(*racing, return_exceptions=True), key=lambda r: isinstance(r, Conflict))
    assert (first.wrong, first.score, type(second)) == (True, 0.9, Conflict)
    assert await maker.wait_for(released.id) == released

    assert "spot check" in (await client.teaching(held.id)).note
    await client.decide(held.id, "approve", "Honest.", teach=False)
    standing = await client.proof("support")
    assert (standing.threshold, standing.checked, standing.at_threshold.error_rate) == (0.8, 2, 1.0)
    assert standing.at_threshold.low < 0.5 and standing.at_threshold.released == 0.5
    assert [(p.checked, p.wrong) for p in standing.curve if p.threshold in (0.91, 0.9, 0.5)] == [(0, 0), (1, 1), (2, 1)]
    await client.ask("support", "Your hours, 3?")
    assert await client.examples("support") == [], "nothing in the pool teaches"

    for n in range(3):
        await client.ask("support", f"Your hours, {n}?")
    assert [example.answer for example in await client.examples("support")] == ["Closed on Sunday."]
    assert ((await client.proof("support")).pool, len(await client.spot_checks())) == (3, 3)


async def test_a_drawn_review_that_expires_is_checked_later_and_one_with_no_verdict_leaves_the_pool(start, draws):
    gate = {"spot_checks": 0.1}
    service = await start(learner(gate=gate, timeout="1s"), broken=agent(scores=RuntimeError("down"), gate=gate))
    client = service.client
    expired = await client.ask("support", "Can I return opened paint?")
    await client.decide((await service.hold(agent="broken")).id, "approve", "Fine.")

    assert [check.request for check in await client.spot_checks()] == [expired.id]
    assert "spot check" in (await client.teach(expired.id, "reject")).note
    assert [check.wrong for check in await client.spot_checks(state="decided")] == [True]
    assert ((await client.proof("broken")).pool, await states(client, "broken")) == (0, {1: "new"})


@pytest.mark.both_databases
async def test_with_options_each_candidate_arrives_with_its_own_threshold(start, draws):
    def model(prompt):
        return (
            "NO"
            if any("always" in example.query for example in prompt.examples)
            else "YES" + " - " * len(prompt.examples)
        )

    def judge(query, draft):
        return 0.7 if " - " in draft and query != "Hm?" else 0.9

    def described(**more):
        return agent(
            model, judge, options=["YES", "NO"], gate=PROVEN, cases=[{"query": "Hm?", "hint": "Choose."}], **more
        )

    service = await start(described())
    client = service.client
    await approve(service, 1, "A refund, {}?")
    last = await service.hold()
    assert last.cause == "unproven" and f"at least {NEEDED} more" in last.reason
    await approve(service, NEEDED - 1)
    standing = await client.proof("support")
    assert (standing.threshold, standing.checks_needed, standing.draw_rate) == (None, 1, 0.3)
    await client.decide(last.id, "override", "Only the wording.", answer="YES, we are.")
    draws.all = False
    assert (await client.ask("support", "Open?")).outcome == "released"
    assert ((await client.proof("support")).threshold, await statuses(client)) == (0.9, {1: "active"})

    await give(client, sundays="YES")
    report = await client.learn("support")
    assert (report.outcome, report.threshold) == ("promoted", 0.7)
    assert (await client.ask("support", "Open?")).policy_version == 2
    await keep_run(service, report, "learning/reran-pool")

    await give(client, always="NO")
    report = await client.learn("support")
    assert (report.outcome, report.threshold) == ("proving", None), "it gets the whole pool wrong"
    assert (await client.ask("support", "Open?")).answer == "YES - "

    await service.stop()
    client = (await start(described(system_prompt="You choose."))).client

    async def proven():
        return (await client.proof("support")).threshold

    assert await eventually(proven) == 0.7, "a new config is run on the pool too"


@pytest.mark.both_databases
async def test_with_free_text_the_proven_version_serves_while_people_check_the_candidate(start, draws):
    service = await start(learner(Parrot(), gate=PROVEN))
    client = service.client
    await give(client, brushes="Aisle 4.")
    assert (await client.learn("support")).outcome == "promoted", "there is no proof to lose yet"
    await approve(service, NEEDED)
    draws.all = False
    await decided(service, correction("Can I return opened paint?", "Unopened only."))

    report = await client.learn("support")
    checks = await client.spot_checks()

    assert (report.outcome, report.version) == ("proving", 3)
    assert {(check.of_candidate, check.policy_version, check.score) for check in checks} == {(True, 3, None)}
    assert (await client.ask("support", "What are your hours?")).policy_version == 2
    await keep_run(service, report, "learning/proving")
    await give(client, dogs="Welcome.")
    assert ((await client.learn("support")).version, len(await client.spot_checks())) == (3, NEEDED)

    for check in checks:
        await client.decide_spot_check(check.id, "approve")

    async def promoted():
        return (await statuses(client))[3] == "active"

    await eventually(promoted)
    assert (await client.ask("support", "Is paint returnable?")).answer == "Unopened only."
    assert await states(client) == {1: "active", 2: "active", 3: "new"}

    assert (await client.learn("support")).outcome == "proving"
    await client.discard("support", 4)
    assert await client.spot_checks() == []


async def test_an_agent_that_only_checks_carries_peoples_results_over(start, draws):
    service = await start(support={"judge": {"scorer": lambda query, draft: 0.9}, "gate": PROVEN})
    client = service.client
    await decided(service, *(ruling("Can I return opened paint?", draft=f"Draft {n}.") for n in range(NEEDED)))
    await give(client, paint="Unopened only.")

    report = await client.learn("support")

    assert (report.outcome, report.threshold, await client.spot_checks()) == ("waiting", 0.9, [])
