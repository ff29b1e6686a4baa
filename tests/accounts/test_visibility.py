"""Every route of the OpenAPI spec that reads is tried, so a new one cannot be missed."""

import itertools
import re

import pytest

from handraise.core.learning.example import NewExample
from handraise.maintenance import erasure
from tests.support.actions import held
from tests.support.learning import learner
from tests.support.people import PASSWORD
from tests.support.service import agent, eventually, new_id

KEPT, ADMINS = "quokka", "wombat"
"""In all that belongs to the group, and in all that is for admins."""


async def shown_by(http, ids):
    """For each of the two words, the routes that show it for any value of their parameters."""
    values = {"agent": ["support"], "id": [*ids, "1", "2"], "version": ["1", "2"]}
    found = {KEPT: set(), ADMINS: set()}
    for path, methods in (await http.get("/openapi.json")).json()["paths"].items():
        if "get" not in methods or path == "/v1/events":
            continue
        names = re.findall(r"{(\w+)}", path)
        queries = [{}]
        for parameter in methods["get"].get("parameters", ()):
            if parameter["name"] == "state":
                queries += [{"state": "decided"}]
            if parameter["name"] == "conversation":
                queries += [{"conversation": "chat"}]
        assert set(names) <= values.keys(), f"Give this test values for the parameters of {path}."
        for chosen, query in itertools.product(itertools.product(*(values[name] for name in names)), queries):
            response = await http.get(path.format(**dict(zip(names, chosen, strict=True))), params=query)
            assert response.status_code < 500, path
            for word, paths in found.items():
                if word in response.text:
                    paths.add(path.removeprefix("/v1"))
    return found


async def streamed(http):
    """The stream's events, up to the request that everyone may see."""
    lines = []
    async with http.stream("GET", "/v1/events") as stream:
        async for line in stream.aiter_lines():
            lines.append(line)
            if "The last one" in line:
                break
    return "\n".join(lines)


@pytest.mark.both_databases
async def test_no_route_shows_what_is_another_groups_or_the_admins(start):
    billing = {"group": "billing"}
    tools = {"ask": ["*"], "deny": [f"{KEPT}_*"]}
    service = await start(
        learner(review=billing, tools=tools, gate={"spot_checks": 1.0}),
        open=agent(scores=0.6),
        coding={"tools": tools, "review": billing},
    )
    client = service.client
    await client.create_user(ADMINS, PASSWORD)
    await service.token(f"{ADMINS}-shop", "caller")
    answer, erased = await service.hold(f"Any {KEPT} food?"), await service.hold("To erase?", id=f"{KEPT}{new_id()}")
    await client.decide(answer.id, "override", f"A {KEPT} eats.", answer=f"Yes, for a {KEPT}.")
    rows = [NewExample(query=f"Do you sell {KEPT} {what}?", answer="Yes, we do.") for what in ("beds", "toys")]
    await client.call("POST", "/agents/support/examples", {"examples": [vars(row) for row in rows]}, person=True)
    await client.learn("support")
    await client.withdraw_example("support", 2, f"No {KEPT} toys.")
    await client.call("POST", "/agents/support/cases", {"query": f"A {KEPT}?", "hint": "Any."}, person=True)
    granted, rejected = [await held(service, f"feed_{KEPT}_{n}", {"n": n}, conversation="chat") for n in (1, 2)]
    await client.decide(granted.id, "approve", always="conversation")
    await client.decide(rejected.id, "reject", f"Not the {KEPT}.")
    task = await client.assign("chat", "do", f"Feed the {KEPT}")
    async with service.backend.store.write() as tx:
        await erasure.from_store(tx, erased.id, "test")
    await service.hold("The last one", agent="open")
    ids = [answer.id, granted.id, task.id, "chat"]

    member, outsider = [await service.http(name, "reviewer", [name]) for name in ("billing", "legal")]
    stranger = await service.http("shop", "caller")

    assert await shown_by(outsider, ids) == {KEPT: set(), ADMINS: set()}
    assert await shown_by(stranger, ids) == {KEPT: {"/agents/{agent}/tools"}, ADMINS: set()}
    seen = {"/events/log", "/requests.csv", "/grants", "/rejections", "/conversations", "/agents/{agent}/examples"}
    shown = await shown_by(member, ids)
    assert shown[KEPT] >= seen
    assert shown[ADMINS] == set()
    assert {event["agent"] for event in (await outsider.get("/v1/events/log")).json()["items"]} == {"open"}
    assert {event["agent"] for event in (await member.get("/v1/events/log")).json()["items"]} == {
        "open",
        "support",
        "coding",
    }
    assert not re.search(f"{KEPT}|{ADMINS}", await streamed(outsider))
    assert f"No {KEPT} toys." in await streamed(member)
    assert ADMINS in repr([event async for event in client.log("user.created")])


async def test_an_escalation_opens_one_request_and_not_what_its_agent_learned(start):
    service = await start(learner(review={"group": "support", "escalate_to": "leads", "escalate_after": "0.1s"}))
    example = {"query": "Do you sell ladders?", "answer": "Yes, we sell ladders."}
    await service.client.call("POST", "/agents/support/examples", {"examples": [example]}, person=True)
    await service.client.learn("support")
    review, lead = await service.hold("Do you sell rope?"), await service.client_as("lena", "reviewer", ["leads"])
    await eventually(lead.reviews)

    path = f"/reviews/{review.id}/similar"
    assert (await lead.call("GET", path))["items"] == []
    assert len((await service.client.call("GET", path, person=True))["items"]) == 1
    assert {event.request async for event in lead.log() if event.agent == "support"} == {review.id}
