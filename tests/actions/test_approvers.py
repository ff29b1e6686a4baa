import asyncio
import io

import pytest

import handraise
from handraise import Agent, ConfigError
from handraise.client.approvers import approving, as_approver
from tests.support.actions import REFUND, events_of, held
from tests.support.service import eventually

ASK = Agent(tools={"ask": ["*"]})


async def test_a_callback_approves_rejects_and_grants_and_is_recorded(start):
    service, calls = await start(ASK), []
    client, earlier = service.client, await held(service, "approve")
    theirs = await held(service, "approve", client=await service.client_as("other", "caller"))

    def callback(agent, tool, arguments, call_id):
        calls.append((agent, tool, dict(arguments), call_id))
        arguments["amount"] = 1
        return tool

    async with approving(client, as_approver(callback)):
        await client.wait_for(earlier.id)
        tools = ["approve", "reject", "always", "always"]
        actions = [await client.act("support", tool, REFUND, call_id="call-1") for tool in tools]

    assert [action.outcome for action in actions] == ["approved", "rejected", "approved", "released"]
    assert calls == [("support", "approve", REFUND, earlier.id), *(("support", t, REFUND, "call-1") for t in tools[:3])]
    assert (await client.claim(actions[0].id)).arguments == REFUND
    [decision] = [event for event in await events_of(service, actions[0].id) if event.type == "decision.recorded"]
    assert (decision.actor, decision.data["via"]) == ("local-person", "callback")
    assert [review.id for review in await client.reviews()] == [theirs.id]


async def test_a_callback_that_raises_or_says_anything_else_approves_nothing(start, caplog):
    service, replies = await start(ASK), [True, "yes", "APPROVE", None, ["approve"], RuntimeError("down")]

    async def callback(agent, tool, arguments, call_id):
        if isinstance(reply := replies[arguments["n"]], Exception):
            raise reply
        return reply

    async with approving(service.client, as_approver(callback)):
        await asyncio.gather(*(held(service, "send", {"n": n}) for n in range(len(replies))))
        await eventually(lambda: caplog.text.count("was not decided") == len(replies))

    assert len(await service.client.reviews()) == len(replies)
    with pytest.raises(ConfigError, match=r"handraise\.console"):
        async with handraise.embed(handraise.Config(), approve="console"):
            pass


async def test_the_console_takes_yes_no_edit_and_always_and_approves_nothing_without_input(start, monkeypatch, capsys):
    service = await start(ASK)
    typed = ["yes", "n", "Too late", "e", "amount", "lots", "amount", "50", "-order", "", "y", "Half", "what", "a"]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed) + "\n"))
    printed = []

    async with approving(service.client, handraise.console):
        actions = [await service.client.act("support", "refund", REFUND | {"n": n}) for n in range(5)]
        unanswered = await held(service, "send")
        await eventually(lambda: printed.append(capsys.readouterr().out) or "waits for a person" in "".join(printed))

    assert [action.outcome for action in actions] == ["approved", "rejected", "overridden", "approved", "released"]
    assert (actions[1].reason, actions[2].reason, actions[2].arguments) == ("Too late", "Half", {"amount": 50, "n": 2})
    assert [review.id for review in await service.client.reviews()] == [unanswered.id]
