"""The gate that learns from decisions and adopted rows, in a running service."""

import asyncio

import pytest
from sqlalchemy import select, update

from handraise.core import proof
from handraise.core.learning import gate_fitting
from handraise.core.learning.labels import teaches
from handraise.learning import adopted, spot_checks
from handraise.store.learning import labels
from handraise.store.tables import learning as tables
from handraise.store.tables.requests import events
from tests.support.grounded import BAD, CONTEXT, GOOD, QUERY, SCORE, marked
from tests.support.learning import decided, give, ruling, statuses
from tests.support.service import agent


def checker(max_error=0.1, **more):
    return {"judge": {"scorer": lambda query, draft: SCORE}, "gate": {"max_error": max_error}, **more}


async def active(service):
    async with service.backend.store.read() as db:
        return await service.backend.policy(db, "support")


async def adopt(service, rows, source="past.csv"):
    return await adopted.add(service.backend, await active(service), rows, source=source, actor="ana")


async def taught(service):
    async with service.backend.store.read() as db:
        return await labels.teaching(db, "support", (await active(service)).spec.judging(), None)


async def released(service, draft=GOOD, query=QUERY):
    request = await service.client.submit("support", query, draft=draft, context=CONTEXT)
    found = await service.client.call(
        "GET", f"/requests/{request.id}", params={"wait": 25, "until": "held"}, person=True
    )
    return found["outcome"] == "released"


async def decide(service, good, bad):
    said = [("approve", GOOD)] * good + [("reject", BAD)] * bad
    await decided(service, *(ruling(QUERY, how, draft=draft, context=CONTEXT, teach=False) for how, draft in said))


@pytest.mark.both_databases
async def test_adopted_rows_prove_a_fitted_gate_that_is_a_version_like_any_other(start, draws):
    draws.all = False
    service = await start(support=checker())
    client, rows = service.client, marked(300)
    added = await adopt(service, rows)
    assert 50 < added.teaching < 100 and added.teaching + added.pool == 300
    assert (await adopt(service, rows[::-1], "again.csv")).model_dump() == {"teaching": 0, "pool": 0, "known": 300}
    assert not await released(service), "the judge's score proves nothing"

    report = await client.learn("support")

    assert (report.outcome, report.version) == ("promoted", 2)
    assert f"fitted to {added.teaching} decisions" in report.summary
    standing = await client.proof("support")
    assert (standing.fitted, standing.threshold, standing.adopted) == (True, report.threshold, added.pool)
    assert await released(service) and not await released(service, BAD)
    assert not await released(service, query="And a refund?"), "what is sensitive is still held"
    changes = {change.setting: change.after for change in (await client.diff("support", 2)).settings}
    assert changes["fitted_gate.weights.unsupported_numbers"] < 0
    assert "paint" not in (await client.policy("support")).model_dump_json().lower()
    assert (await client.learn("support")).outcome == "unchanged"

    await client.roll_back("support")
    assert not await released(service)
    assert (await client.learn("support")).outcome == "unchanged", "no run brings back what a person undid"

    await client.activate("support", 2)
    assert await adopted.remove(service.backend, "support", actor="ana", source="again.csv") == 0
    assert await adopted.remove(service.backend, "support", actor="ana") == 300
    assert (await client.policy("support")).fitted_gate is None and not await released(service)


async def test_decisions_with_context_teach_the_gate_and_checks_in_the_pool_only_prove_it(start, draws, monkeypatch):
    monkeypatch.setattr(gate_fitting, "LEAST_OF_EACH", 3)
    service = await start(support=checker(0.6))
    client = service.client
    await decide(service, 6, 6)
    assert await taught(service) == []

    draws.all = False
    await decide(service, 3, 2)
    assert "not fitted yet" in (await client.learn("support")).notes[0]
    last = await service.hold(QUERY, draft=BAD, context=CONTEXT)
    await client.decide(last.id, "reject", "Read.", teach=False)
    assert (await client.learn("support")).outcome == "promoted"
    assert await released(service) and not await released(service, BAD)

    monkeypatch.setattr(proof, "POOL_LIMIT", 12)
    draws.all = True
    await released(service)
    assert len(await taught(service)) == 7, "a check teaches once it has left the pool"
    await client.erase(last.id)
    assert len(await taught(service)) == 6


async def test_in_manual_mode_the_gate_waits_with_the_examples_and_a_new_judge_ends_it(start, draws):
    draws.all = False
    service = await start(support=checker(learning={"mode": "manual"}))
    client = service.client
    await adopt(service, marked(300))

    assert [(await client.learn("support")).outcome for _ in range(2)] == ["waiting", "waiting"]
    assert await statuses(client) == {1: "active", 2: "candidate"} and not await released(service)
    await client.activate("support", 2)
    assert await released(service)

    await service.stop()
    service = await start(support=checker() | {"judge": {"scorer": "tests.learning.test_fitted_gate:other_judge"}})
    assert (await service.client.policy("support")).fitted_gate is None
    assert (await service.client.proof("support")).checked == 0 and await taught(service) == []


def other_judge(query, draft):
    return SCORE


async def test_a_candidate_that_people_are_checking_does_not_hold_the_gate_back(start, draws):
    service = await start(agent(GOOD, SCORE, gate={"max_error": 0.1}))
    client = service.client
    await client.decide((await service.hold(QUERY, context=CONTEXT)).id, "approve", "Right.")
    draws.all = False
    await give(client, brushes="Aisle 4.")
    assert (await client.learn("support")).outcome == "proving"
    [check] = await client.spot_checks()
    await adopt(service, marked(300))

    report = await client.learn("support")

    assert await statuses(client) == {1: "retired", 2: "superseded", 3: "active", 4: "proving"}
    assert (report.outcome, report.version) == ("proving", 4) and "live in version 3" in report.summary
    assert [(one.id, one.policy_version) for one in await client.spot_checks()] == [(check.id, 4)]
    assert (await client.ask("support", QUERY, context=CONTEXT)).outcome == "released"


@pytest.mark.both_databases
async def test_checks_that_contradict_the_proof_stop_releases_until_there_is_another(start, draws):
    service = await start(support=checker(0.2))
    client = service.client
    await adopt(service, [row for row in marked(1500) if row.acceptable])
    assert (await client.proof("support")).draw_rate == 0.02

    wrong = 0
    while await released(service):
        [check] = await client.spot_checks()
        await client.decide_spot_check(check.id, "reject")
        wrong += 1

    standing = await client.proof("support")
    assert wrong == 9, "the whole pool would have taken some 140"
    assert (standing.threshold, standing.checked, standing.draw_rate) == (None, 0, 0.3)
    assert "contradict" in standing.warning
    await decide(service, standing.checks_needed, 0)
    assert await released(service) and (await client.proof("support")).warning is None
    async with service.backend.store.read() as db:
        told = await db.rows(select(events.c.type).where(events.c.type.startswith("proof.")).order_by(events.c.id))
    assert [row["type"] for row in told] == ["proof.lost", "proof.regained"]


async def test_by_default_some_released_answers_are_checked_but_prove_nothing(start, draws, monkeypatch):
    monkeypatch.setattr(spot_checks, "release_chance", draws)

    def described(**gate):
        return agent(GOOD, lambda query, draft: 0.5 if "Hm" in query else 0.9, gate=gate)

    service = await start(described())
    client = service.client
    await client.decide((await service.hold("Hm?")).id, "approve", "Right.")
    assert len(await client.examples("support")) == 1, "a held request teaches at once"
    await client.ask("support", QUERY, dry_run=True)
    await asyncio.gather(*(client.ask("support", QUERY) for _ in range(3)))
    first, second, third = await client.spot_checks()

    await client.decide_spot_check(first.id, "approve")
    assert (await client.proof("support")).warning is None
    for check in (second, third):
        await client.decide_spot_check(check.id, "reject")
    standing = await client.proof("support")
    assert (standing.draw_rate, standing.at_threshold.wrong, standing.curve) == (0.02, 2, [])
    assert "2 of 3" in standing.warning and "at most 20%" in standing.warning

    await service.stop()
    client = (await start(described(max_error=0.5))).client
    assert (await client.proof("support")).checked == 0, "they were not drawn from all requests"


async def test_a_pool_that_was_stored_without_inputs_still_proves_a_fitted_gate(start, draws):
    service = await start(support=checker(0.6))
    await decide(service, 6, 6)
    async with service.backend.store.write() as tx:
        await tx.run(update(tables.spot_checks).values(inputs=None))
    await adopt(service, [row for row in marked(200) if teaches(row.key)])

    assert (await service.client.learn("support")).outcome == "promoted"
