import pytest

from handraise.core.errors import Conflict
from tests.maintenance.test_backup import back_up, restore
from tests.support.actions import held
from tests.support.learning import give, learner, states, statuses
from tests.support.people import PASSWORD, sign_in


@pytest.mark.both_databases
async def test_replacing_carries_over_every_revocation_withdrawal_and_ending(start, database_url, tmp_path, cli):
    described = learner(tools={"ask": ["*"]})
    service, backup = await start(described), tmp_path / "backup"
    client = service.client
    leaked, kept = await service.token("leaked", "admin"), await service.token("kept", "caller")
    for name, role in (("left", "reviewer"), ("demoted", "admin"), ("promoted", "reviewer")):
        await client.create_user(name, PASSWORD, role=role)
    for topic in ("ladders", "brushes"):
        await give(client, **{topic: "We sell them."})
        await client.learn("support")
    case = await client.call("POST", "/agents/support/cases", {"query": "Open?", "hint": "Yes."}, person=True)
    decided, cancelled, still_open = [await service.hold(f"Question {n}?") for n in range(3)]
    granted, ran, rejected = [await held(service, tool, conversation="c") for tool in ("grant", "run", "refuse")]
    await client.decide(granted.id, "approve", always="conversation")
    task = await client.assign("chat", "do", "Call back")
    await back_up(database_url, backup)

    await client.call("DELETE", "/tokens/leaked", person=True)
    await client.change_user("left", disabled=True)
    await client.change_user("demoted", role="reviewer", groups=["billing"], password="another long password")
    await client.change_user("promoted", role="admin")
    await client.withdraw_example("support", 1, "Wrong.")
    await client.call("POST", "/agents/support/rollback", person=True)
    await client.call("DELETE", f"/agents/support/cases/{case['id']}", person=True)
    await client.call("DELETE", f"/grants/{granted.id}", person=True)
    await client.decide(decided.id, "override", "Better.", answer="It is so.")
    await client.cancel(cancelled.id)
    await client.decide(ran.id, "approve")
    await client.claim(ran.id)
    await client.report(ran.id, "Done.")
    await client.decide(rejected.id, "reject", "Never.")
    await client.decide(task.id, "approve")
    await client.hand_over("chat")
    ended = [await client.get(each.id) for each in (decided, cancelled, ran, rejected, task)]
    review, versions = await client.review(decided.id), await statuses(client)
    await service.stop()

    for _ in range(2):  # What was carried over once is carried over again.
        assert (await restore(database_url, backup, replace=True))[2].credentials == []
    service = await start(described)
    client, http = service.client, await service.http()

    assert [await client.get(each.id) for each in ended] == ended
    assert await client.review(decided.id) == review
    assert [each.id for each in await client.reviews()] == [still_open.id]
    with pytest.raises(Conflict, match="already edited"):
        await client.decide(decided.id, "reject")
    assert [event.request async for event in client.log("decision.recorded")][1] == decided.id
    assert (await client.grants(), await client.hand_over("chat")) == ([], [])
    assert (await client.call("GET", "/rejections", person=True))["items"][0]["id"] == rejected.id
    assert await states(client) == {1: "withdrawn", 2: "set_aside"}
    assert await statuses(client) == versions
    assert case["id"] not in [each.id for each in await client.cases("support")]
    for token, status in ((leaked, 401), (kept, 200)):
        assert (await http.get("/v1/me", headers={"Authorization": f"Bearer {token}"})).status_code == status
    assert [(user.name, user.role, user.groups, bool(user.disabled_at)) for user in await client.users()] == [
        ("demoted", "reviewer", ["billing"], False),
        ("left", "reviewer", [], True),
        ("promoted", "reviewer", [], False),
    ]
    assert (await sign_in(http, "demoted")).status_code == 401

    listed = await cli("data", "restore", backup, "--data", tmp_path / "new")
    assert "leaked (admin)" in listed.out and "account: left (reviewer)" in listed.out
    assert leaked not in listed.out


@pytest.mark.both_databases
async def test_replacing_brings_back_no_erased_evaluation_adopted_row_or_subscription(start, database_url, tmp_path):
    service, backup = await start(learner()), tmp_path / "backup"
    client = service.client
    rows = [{"query": f"Question {n}?", "draft": "Yes.", "acceptable": n % 2} for n in range(2)]
    erased, kept = [await client.evaluate("support", each, adopt=each is rows) for each in (rows, rows[:1])]
    for name in ("deleted", "kept"):
        await client.call("PUT", f"/subscriptions/{name}", {"types": ["request.done"]}, person=True)
    await back_up(database_url, backup)

    await client.remove_evaluation("support", erased.id)
    assert await client.unadopt("support") == 2
    await client.unsubscribe("deleted")
    await service.stop()

    for _ in range(2):
        await restore(database_url, backup, replace=True)
    client = (await start(learner())).client

    assert [each.id for each in await client.evaluations("support")] == [kept.id]
    assert await client.unadopt("support") == 0
    assert [each.name for each in await client.subscriptions()] == ["kept"]
