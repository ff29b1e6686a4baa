import asyncio
import json

import pytest

from handraise.api.routes import events
from tests.support.service import agent, eventually


@pytest.mark.both_databases
async def test_subscribers_hear_of_a_request_with_its_conversation_and_metadata(start):
    service = await start(agent("Probably.", 0.5))
    client, done = service.client, []
    client.on("review.requested", lambda event: client.decide(event.request, "approve", "It is right."))
    client.on("request.done", done.append)

    response = await client.ask("support", "Line\u2028break?", conversation="chat-1", metadata={"ticket": 7})

    [event] = await eventually(lambda: done)
    assert (event.request, event.conversation, event.metadata) == (response.id, "chat-1", {"ticket": 7})
    assert (event.data["outcome"], event.data["answer"]) == ("approved", "Probably.")


@pytest.mark.both_databases
async def test_a_stream_that_keeps_resuming_misses_and_repeats_nothing(start):
    service = await start(agent())
    client, seen = service.client, [0]
    asking = asyncio.gather(*(client.ask("support", f"Question {n}") for n in range(12)))

    while len(seen) <= 24:
        stream = client.events("request.created", "request.done", after=seen[-1])
        seen.append((await anext(stream)).id)
        await stream.aclose()

    await asking
    assert seen[1:] == [event.id async for event in client.log("request.created", "request.done")]


async def test_last_event_id_resumes_a_plain_stream_and_an_unnamed_one_names_only_its_pings(start, monkeypatch):
    service = await start(agent())
    http = await service.http("app", "caller")
    await http.post("/v1/agents/support/requests?wait=30", json={"query": "Hi"})
    created, done = (await http.get("/v1/events/log")).json()["items"]

    async with http.stream("GET", "/v1/events", headers={"Last-Event-ID": str(created["id"])}) as response:
        first = await anext(line async for line in response.aiter_lines() if line.startswith("event:"))

    assert response.headers["content-type"].startswith("text/event-stream")
    assert first == f"event: {done['type']}" == "event: request.done"

    monkeypatch.setattr(events, "_QUIET", 0.01)
    async with http.stream("GET", "/v1/events", params={"after": created["id"], "unnamed": True}) as response:
        lines = (line async for line in response.aiter_lines() if line.startswith(("event:", "data:")))
        assert json.loads((await anext(lines)).removeprefix("data:")) == done
        assert [await anext(lines) for _ in range(4)] == ["event: ping", "data: {}"] * 2


async def test_a_callback_that_raises_goes_on_getting_events(start):
    service = await start(agent())
    heard = []
    service.client.on("request.done", lambda event: heard.append(event) / 0)

    for query in ("One", "Two"):
        await service.client.ask("support", query)

    assert await eventually(lambda: len(heard) == 2)
