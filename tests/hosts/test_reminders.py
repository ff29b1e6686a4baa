"""The inbox's hooks, as processes against a real service."""

import asyncio

import pytest

from handraise.config import Config
from handraise.hosts.coding.notes import Notes
from tests.support.service import eventually


@pytest.fixture
async def client(machine, start):
    machine.use_as_local()
    return (await start(Config())).client


async def answered(client, session, title, answer):
    task = await client.assign(session.conversation, "answer", title)
    await client.decide(task.id, "override", answer=answer)


async def deliveries(client, session):
    return [response.delivery for response in (await client.inbox(session.conversation)).unread]


async def test_a_conversation_from_start_to_end(machine, client, session):
    if session.host == "codex":  # Each step runs in a new Python once.
        machine.fork_hooks()
    start, prompt = session.event("SessionStart", source="startup"), session.event("UserPromptSubmit", prompt="Go on.")
    stop = session.event("Stop", stop_hook_active=False)
    assert (await session.send(start)).silent

    await client.assign(session.conversation, "do", "Rotate the key")
    await answered(client, session, "Which region?", "Frankfurt")
    await answered(client, session, "Which size?", "Large")
    hook = await session.send(stop)
    assert hook.reply["decision"] == "block"
    assert "Frankfurt" in hook.reply["reason"] and "Large" in hook.reply["reason"]
    assert hook.reply["systemMessage"].endswith(f"1 task waiting for you: {client.tasks_url(session.conversation)}")
    assert await deliveries(client, session) == ["accepted", "accepted"]

    await answered(client, session, "Which colour?", "Teal")
    assert list((await session.send(stop | {"stop_hook_active": True})).reply) == ["systemMessage"]
    assert (await client.inbox(session.conversation)).conversation.idle

    hook = await session.send(prompt)
    told = hook.specific["additionalContext"]
    assert hook.specific["hookEventName"] == "UserPromptSubmit"
    assert [text in told for text in ("Teal", "Rotate the key", "Which region?", "Frankfurt")] == [1, 1, 1, 0]
    assert await deliveries(client, session) == ["accepted"] * 3

    assert (await session.send(session.event("SessionEnd", reason="other"))).silent
    assert (await client.inbox(session.conversation)).conversation.ended_at

    other = machine.session(session.host)
    hook = await other.send(other.event("SessionStart", source="startup"))
    assert list(hook.reply) == ["systemMessage"]
    assert "left 1 task" in hook.reply["systemMessage"]

    assert "Rotate the key" in (await session.send(start | {"source": "resume"})).specific["additionalContext"]
    assert not (await client.inbox(session.conversation)).conversation.ended_at


async def test_a_long_response_is_cut_and_an_unclear_send_is_not_repeated(machine, client):
    session = machine.session("codex")
    await answered(client, session, "Lost?", "Perhaps never seen")
    await client.hand_over(session.conversation)
    await answered(client, session, "The log?", "line\n" * 15_000)
    await answered(client, session, "Which region?", "Frankfurt")

    reason = (await session.send(session.event("Stop", stop_hook_active=False))).reply["reason"]

    assert len(reason) < 10_000
    assert [text in reason for text in ("list_tasks", "Frankfurt", "Perhaps never seen")] == [True, True, False]
    assert await deliveries(client, session) == ["unknown", "accepted", "accepted"]


async def test_a_response_wakes_an_idle_claude_code_once(machine, client):
    session = machine.session("claude-code")
    stop = session.event("Stop", stop_hook_active=False)
    assert (await session.send(stop, "--wake")).silent  # No task is open, so there is nothing to wait for.
    task = await client.assign(session.conversation, "answer", "Which region?")
    await session.send(stop)
    assert (await session.send(stop, "--wake", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})).silent
    assert (await session.send(stop, "--wake", "--wait", "1s")).silent

    watchers = []
    for _ in range(2):
        watchers.append(await session.begin(stop, "--wake"))
        newest = str(watchers[-1].process.pid)
        await eventually(lambda pid=newest: Notes(machine.folder, "watchers").read(session.conversation) == pid)
    await client.decide(task.id, "override", answer="Frankfurt")
    await asyncio.gather(*(each.ended() for each in watchers))

    assert sorted((each.code, "Frankfurt" in each.errors) for each in watchers) == [(0, False), (2, True)]
    assert await deliveries(client, session) == ["accepted"]
    assert (await client.inbox(session.conversation)).conversation.idle is False
